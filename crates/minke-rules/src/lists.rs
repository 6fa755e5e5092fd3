//! Lists of addresses and ports, to sets.
//!
//! A list holds what its plain members name, less what its negated members name. With no plain
//! member it starts from everything. Nested lists and variables add their members to the list
//! around them, so `[$NET,!10.0.0.1]` means the same however `$NET` is written.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::model::{AddressSet, PortSet};
use crate::syntax::split_outside_brackets;
use crate::values::{negation, number};

/// How many members one list may expand to. Variables that repeat each other grow exponentially.
const MEMBER_LIMIT: usize = 1 << 20;

/// What lists of addresses and lists of ports have in common.
pub(crate) trait Set: Default + PartialEq {
    const NOUN: &str;
    fn everything() -> Self;
    /// Adds one member that is neither a list nor a variable.
    fn add(&mut self, member: &str) -> Parsed;
    fn add_all(&mut self, other: Self);
    /// The set without `other`, with its ranges in order.
    fn without(self, other: Self) -> Self;
}

/// Expands one list.
pub(crate) struct Resolver<'a> {
    variables: &'a BTreeMap<String, String>,
    /// The variables being expanded, outermost first.
    open: Vec<&'a str>,
    depth_limit: usize,
    members: usize,
    pub saw_negation: bool,
    /// A variable that was defined as "not any", and was read as "any".
    pub widened: Option<&'a str>,
}

#[derive(Default)]
struct Members<S> {
    included: Option<S>,
    excluded: S,
}

impl<'a> Resolver<'a> {
    pub fn new(variables: &'a BTreeMap<String, String>, depth_limit: usize) -> Self {
        Self {
            variables,
            open: Vec::new(),
            depth_limit,
            members: 0,
            saw_negation: false,
            widened: None,
        }
    }

    pub fn resolve<S: Set>(&mut self, text: &str) -> Parsed<S> {
        let set = self.set(text, 0)?;
        if set == S::default() {
            refuse!("{} leaves no {}", Quoted(text), S::NOUN);
        }
        Ok(set)
    }

    fn set<S: Set>(&mut self, text: &str, depth: usize) -> Parsed<S> {
        let mut members = Members::default();
        self.list(text, depth, &mut members)?;
        Ok(members.included.unwrap_or_else(S::everything).without(members.excluded))
    }

    fn list<S: Set>(&mut self, text: &str, depth: usize, into: &mut Members<S>) -> Parsed {
        if depth > self.depth_limit {
            refuse!("lists and variables nest more than {} deep", self.depth_limit);
        }
        let mut members = split_outside_brackets(text, |c| c == ',').peekable();
        if members.peek().is_none() {
            refuse!("the {} list is empty", S::NOUN);
        }
        members.try_for_each(|member| self.member(member, depth + 1, into))
    }

    fn member<S: Set>(&mut self, text: &str, depth: usize, into: &mut Members<S>) -> Parsed {
        self.members += 1;
        if self.members > MEMBER_LIMIT {
            refuse!("the list has more than {MEMBER_LIMIT} members");
        }
        if let (true, rest) = negation(text) {
            self.saw_negation = true;
            into.excluded.add_all(self.set(rest, depth)?);
        } else if let Some(rest) = text.strip_prefix('[') {
            let Some(inner) = rest.strip_suffix(']') else {
                refuse!("the list {} does not end with `]`", Quoted(text));
            };
            self.list(inner, depth, into)?;
        } else if let Some(name) = text.strip_prefix('$') {
            self.variable(name, depth, into)?;
        } else if text.eq_ignore_ascii_case("any") {
            into.included = Some(S::everything());
        } else {
            into.included.get_or_insert_default().add(text)?;
        }
        Ok(())
    }

    fn variable<S: Set>(&mut self, name: &str, depth: usize, into: &mut Members<S>) -> Parsed {
        let Some((name, text)) = self.variables.get_key_value(name) else {
            let message = format!("the {} variable {} is not defined", S::NOUN, Quoted(name));
            return Err(Fault::new(message)
                .help(format!("define it under `vars.{}-groups`", S::NOUN))
                .suggest(name, self.variables.keys().map(String::as_str)));
        };
        if self.open.contains(&name.as_str()) {
            refuse!(
                "${name} is defined in terms of itself: ${} -> ${name}",
                self.open.join(" -> $")
            );
        }
        self.open.push(name);
        let saw_negation = self.saw_negation;
        let mut own = Members::<S>::default();
        self.list(text, depth, &mut own)?;
        self.open.pop();
        let excluded = own.excluded.without(S::default());
        if own.included.is_none() && excluded == S::everything() && text.contains('$') {
            // The stock `EXTERNAL_NET: "!$HOME_NET"`, with HOME_NET set to `any`.
            self.widened = Some(name);
            self.saw_negation = saw_negation;
            into.included = Some(S::everything());
            return Ok(());
        }
        if let Some(included) = own.included {
            into.included.get_or_insert_default().add_all(included);
        }
        into.excluded.add_all(excluded);
        Ok(())
    }
}

impl Set for AddressSet {
    const NOUN: &str = "address";

    fn everything() -> Self {
        Self { v4: vec![(0, u32::MAX)], v6: vec![(0, u128::MAX)], has_negation: false }
    }

    fn add(&mut self, member: &str) -> Parsed {
        let address = |text: &str| {
            text.trim().parse::<IpAddr>().map_err(|_| Fault::expected("an IP address", text))
        };
        let (first, last) = match (member.split_once('/'), member.split_once('-')) {
            (Some((base, prefix)), _) => network(address(base)?, prefix)?,
            (_, Some((first, last))) => (address(first)?, address(last)?),
            _ => address(member).map(|only| (only, only))?,
        };
        match (first, last) {
            (IpAddr::V4(a), IpAddr::V4(b)) if a <= b => self.v4.push((a.into(), b.into())),
            (IpAddr::V6(a), IpAddr::V6(b)) if a <= b => self.v6.push((a.into(), b.into())),
            _ => refuse!("{} does not run upwards within one IP version", Quoted(member)),
        }
        Ok(())
    }

    fn add_all(&mut self, other: Self) {
        self.v4.extend(other.v4);
        self.v6.extend(other.v6);
    }

    fn without(self, other: Self) -> Self {
        Self { v4: subtract(self.v4, other.v4), v6: subtract(self.v6, other.v6), ..self }
    }
}

/// The first and last address of a network, given by a prefix length or an IPv4 netmask.
fn network(base: IpAddr, prefix: &str) -> Parsed<(IpAddr, IpAddr)> {
    Ok(match base {
        IpAddr::V4(base) => {
            let length = match prefix.parse::<Ipv4Addr>().map(u32::from) {
                Ok(mask) if mask.leading_ones() == mask.count_ones() => mask.count_ones(),
                Ok(_) => refuse!("the netmask {prefix} has a gap"),
                Err(_) => number(prefix, 0..=32)?,
            };
            let hosts = Ipv4Addr::from(u32::MAX.unbounded_shr(length));
            ((base & !hosts).into(), (base | hosts).into())
        }
        IpAddr::V6(base) => {
            let hosts = std::net::Ipv6Addr::from(u128::MAX.unbounded_shr(number(prefix, 0..=128)?));
            ((base & !hosts).into(), (base | hosts).into())
        }
    })
}

impl Set for PortSet {
    const NOUN: &str = "port";

    fn everything() -> Self {
        Self { ranges: vec![(0, u16::MAX)] }
    }

    fn add(&mut self, member: &str) -> Parsed {
        let port = |text: &str, open: u16| match text.trim() {
            "" => Ok(open),
            text => text.parse().map_err(|_| Fault::expected("a port from 0 to 65535", text)),
        };
        let (first, last) = member.split_once(':').unwrap_or((member, member));
        let (first, last) = (port(first, 0)?, port(last, u16::MAX)?);
        if first > last {
            refuse!("the port range {first}:{last} runs backwards");
        }
        self.ranges.push((first, last));
        Ok(())
    }

    fn add_all(&mut self, other: Self) {
        self.ranges.extend(other.ranges);
    }

    fn without(self, other: Self) -> Self {
        Self { ranges: subtract(self.ranges, other.ranges) }
    }
}

/// An address or a port.
trait Point: Copy + Ord {
    /// The neighbours, which stop at the type's ends.
    fn before(self) -> Self;
    fn after(self) -> Self;
}

macro_rules! points {
    ($($type:ty),*) => {$(
        impl Point for $type {
            fn before(self) -> Self {
                self.saturating_sub(1)
            }
            fn after(self) -> Self {
                self.saturating_add(1)
            }
        }
    )*};
}
points!(u16, u32, u128);

fn merge<T: Point>(mut ranges: Vec<(T, T)>) -> Vec<(T, T)> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.after();
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

fn subtract<T: Point>(ranges: Vec<(T, T)>, holes: Vec<(T, T)>) -> Vec<(T, T)> {
    let (ranges, holes) = (merge(ranges), merge(holes));
    let mut rest = Vec::with_capacity(ranges.len());
    'ranges: for (mut first, last) in ranges {
        let behind = holes.partition_point(|hole| hole.1 < first);
        for hole in holes[behind..].iter().take_while(|hole| hole.0 <= last) {
            if first < hole.0 {
                rest.push((first, hole.0.before()));
            }
            if last <= hole.1 {
                continue 'ranges;
            }
            first = hole.1.after();
        }
        rest.push((first, last));
    }
    rest.shrink_to_fit();
    rest
}
