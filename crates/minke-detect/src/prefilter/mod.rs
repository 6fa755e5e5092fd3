//! Narrows tens of thousands of rules to the few that a buffer might match.
//!
//! Each rule has one [`Trigger`]. A [`Prefilter`] holds the triggers of the rules that look at one
//! kind of buffer, and [`Groups`] knows which prefilters a buffer needs.

mod addresses;
mod describe;
mod fields;
mod groups;
mod ports;
mod position;
pub(crate) mod rarity;
mod trigger;

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use minke_match::{Algorithm, Matcher, Pattern};

pub(crate) use self::describe::{Weakness, weakness};
pub(crate) use self::groups::Groups;
use self::position::PositionTable;
use self::trigger::{Bounds, Trigger};
pub(crate) use self::trigger::{
    MAX_STREAM_LITERAL, POSITION_REACH, UNBOUNDED, possible_ends, target_of,
};
use crate::compile::{RuleId, Traits};

/// A rule, as a prefilter needs to know it.
#[derive(Clone, Debug)]
struct Member {
    rule: RuleId,
    trigger: Trigger,
    needs: Traits,
    needs_bits: u64,
    sets_bits: u64,
}

impl Member {
    fn is_rare(&self) -> bool {
        matches!(&self.trigger, Trigger::Scan(literal) if !literal.is_weak)
    }
}

/// What prefilters are built with.
#[derive(Debug)]
struct Workshop {
    algorithm: Algorithm,
    built: AtomicUsize,
}

/// All occurrences of one literal in one buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub(crate) literal: u32,
    pub(crate) first_end: u32,
    pub(crate) last_end: u32,
}

/// A rule whose literal was found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listener {
    pub(crate) rule: RuleId,
    bounds: Bounds,
}

impl Listener {
    /// Whether an occurrence may lie where the rule wants it, in a buffer of `length` bytes.
    pub(crate) fn fits(&self, hit: &Hit, length: usize) -> bool {
        let Bounds { min_end, max_end, at_end } = self.bounds;
        hit.first_end <= max_end
            && hit.last_end >= min_end
            && (!at_end || hit.last_end as usize == length)
    }

    /// Whether an occurrence that ends at `end` is near enough to the start.
    pub(crate) fn reaches(&self, end: usize) -> bool {
        end <= self.bounds.max_end as usize
    }
}

/// A rule without a trigger in the buffer.
#[derive(Clone, Copy, Debug)]
struct Standing {
    rule: RuleId,
    needs: Traits,
    needs_bits: u64,
    sets_bits: u64,
}

#[derive(Debug)]
pub(crate) struct Prefilter {
    /// Prefilters are numbered from 0 as they are built.
    pub(crate) number: usize,
    pub(crate) matcher: Option<Matcher>,
    /// Whether any of its rules can match without bytes.
    pub(crate) minds_nothing: bool,
    /// The listeners of literal `i` are `listeners[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    listeners: Vec<Listener>,
    /// The literals end to end, and for each where it ends and whether it is caseless. A device builds its own tables.
    literals: (Vec<u8>, Vec<(u32, bool)>),
    positions: PositionTable,
    sizes: HashMap<u32, Vec<RuleId>>,
    standing: Vec<Standing>,
    /// Those that need a flowbit, which most flows can skip at once.
    gated: Vec<Standing>,
}

impl Prefilter {
    fn new(members: &[&Member], workshop: &Workshop) -> Self {
        let mut scanned = Vec::new();
        let mut positioned = Vec::new();
        let mut sizes: HashMap<u32, Vec<RuleId>> = HashMap::default();
        let (mut standing, mut gated) = (Vec::new(), Vec::new());
        for &&Member { rule, ref trigger, needs, needs_bits, sets_bits } in members {
            match trigger {
                Trigger::Scan(literal) => scanned.push((literal, rule)),
                Trigger::Position(literal) => positioned.push((rule, literal)),
                Trigger::Size(range) => {
                    range.clone().for_each(|size| sizes.entry(size).or_default().push(rule))
                }
                Trigger::Always => {
                    let list = if needs_bits == 0 { &mut standing } else { &mut gated };
                    list.push(Standing { rule, needs, needs_bits, sets_bits });
                }
            }
        }

        scanned.sort_by_key(|(literal, _)| (&literal.bytes, literal.caseless));
        let (mut patterns, mut starts, mut literals) =
            (Vec::new(), vec![0], (Vec::new(), Vec::new()));
        for same in
            scanned.chunk_by(|(a, _), (b, _)| (&a.bytes, a.caseless) == (&b.bytes, b.caseless))
        {
            patterns.push(Pattern::new(&same[0].0.bytes).caseless(same[0].0.caseless));
            literals.0.extend_from_slice(&same[0].0.bytes);
            literals.1.push((literals.0.len() as u32, same[0].0.caseless));
            starts.push(starts[starts.len() - 1] + same.len() as u32);
        }
        let mut listeners: Vec<Listener> = scanned
            .iter()
            .map(|&(literal, rule)| Listener { rule, bounds: literal.bounds })
            .collect();
        let matcher = Matcher::builder().algorithm(workshop.algorithm).lazy().build(patterns).ok();
        if matcher.is_none() {
            // A set too large for the matcher costs speed, and no alert.
            let always = |listener: Listener| Standing {
                rule: listener.rule,
                needs: Traits::NONE,
                needs_bits: 0,
                sets_bits: 0,
            };
            standing.extend(listeners.drain(..).map(always));
        }
        let matcher = matcher.filter(|_| !listeners.is_empty());
        let positions = PositionTable::new(positioned.into_iter());
        let number = workshop.built.fetch_add(1, Ordering::Relaxed);
        let minds_nothing = !standing.is_empty() || !gated.is_empty() || sizes.contains_key(&0);
        literals.0.shrink_to_fit();
        Self {
            literals,
            number,
            matcher,
            minds_nothing,
            starts,
            listeners,
            positions,
            sizes,
            standing,
            gated,
        }
    }

    pub(crate) fn scans(&self) -> bool {
        self.matcher.is_some()
    }

    pub(crate) fn literals(&self) -> impl Iterator<Item = (&[u8], bool)> {
        let (bytes, ends) = &self.literals;
        ends.iter().scan(0, |start, &(end, caseless)| {
            Some((&bytes[std::mem::replace(start, end as usize)..end as usize], caseless))
        })
    }

    pub(crate) fn listeners(&self, hit: &Hit) -> &[Listener] {
        let literal = hit.literal as usize;
        &self.listeners[self.starts[literal] as usize..self.starts[literal + 1] as usize]
    }

    /// The rules whose literals are in their places, but perhaps not those in the first `known` bytes.
    pub(crate) fn by_position(&self, bytes: &[u8], known: usize, found: impl FnMut(RuleId)) {
        self.positions.find(bytes, known, found);
    }

    #[inline]
    pub(crate) fn by_size(&self, size: usize) -> &[RuleId] {
        u32::try_from(size)
            .ok()
            .filter(|_| !self.sizes.is_empty())
            .and_then(|size| self.sizes.get(&size))
            .map_or(&[], Vec::as_slice)
    }

    /// The rules that need nothing of the buffer, nor of flowbits.
    #[inline]
    pub(crate) fn by_traits(&self, traits: impl Fn() -> Traits, mut found: impl FnMut(RuleId)) {
        if !self.standing.is_empty() {
            let traits = traits();
            let possible = self.standing.iter().filter(|rule| traits.contains(rule.needs));
            possible.for_each(|rule| found(rule.rule));
        }
    }

    pub(crate) fn waits_for_flowbits(&self) -> bool {
        !self.gated.is_empty()
    }

    /// The rules that wait for flowbits. `bits` summarises those that are set or may be set by a
    /// rule before them, and gains those that they may set in turn.
    pub(crate) fn by_flowbits(
        &self,
        traits: Traits,
        bits: &mut u64,
        mut found: impl FnMut(RuleId),
    ) {
        if *bits == 0 {
            return;
        }
        for rule in &self.gated {
            if rule.needs_bits & !*bits == 0 && traits.contains(rule.needs) {
                *bits |= rule.sets_bits;
                found(rule.rule);
            }
        }
    }
}
