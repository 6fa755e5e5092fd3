//! The grammar of the `modbus` keyword.

use std::ops::RangeInclusive;

use minke_net::Direction::ToServer;
use minke_rules::grammar::{arguments, choose, comparison, first_word, negation, number, unquoted};
use minke_rules::{FieldSyntax, FieldTest};

use super::packet::Category::{self, *};
use super::packet::{Packet, Span, Table};

pub(super) const SYNTAX: FieldSyntax = FieldSyntax::Custom {
    argument: "[unit RANGE,] function NUMBER[, subfunction NUMBER] | function [!]CATEGORY \
               | access read|write [TABLE][, address RANGE[, value RANGE]]",
    field: "modbus",
    parse,
};

const CATEGORIES: &[(&str, &[Category])] = &[
    ("assigned", &[Assigned]),
    ("unassigned", &[Unassigned]),
    ("public", &[Assigned, Unassigned]),
    ("user", &[User]),
    ("reserved", &[Reserved]),
    ("all", &[Assigned, Unassigned, User, Reserved]),
];
const TABLES: &[(&str, Table)] = &[
    ("discretes", Table::Discretes),
    ("coils", Table::Coils),
    ("input", Table::Input),
    ("holding", Table::Holding),
];

type Range = RangeInclusive<u64>;

enum Test {
    Function { code: u8, subfunction: Option<u16> },
    Category { negated: bool, categories: &'static [Category] },
    Access(AccessTest),
}

struct AccessTest {
    writes: bool,
    table: Option<Table>,
    addresses: Option<Range>,
    values: Option<Range>,
}

fn parse(text: &str) -> Result<FieldTest, String> {
    let mut settings = arguments(unquoted(text)).map(first_word).peekable();
    let mut take = |name: &str| settings.next_if(|&(word, _)| word == name).map(|(_, value)| value);
    let units = take("unit").map(range).transpose()?;
    let test = if let Some(function) = take("function") {
        Some(function_test(function, take("subfunction"))?)
    } else if let Some(access) = take("access") {
        Some(Test::Access(access_test(access, take("address"), take("value"))?))
    } else {
        None
    };
    if let Some((word, _)) = settings.next() {
        return Err(format!("`{word}` does not belong here"));
    }
    Ok(FieldTest::bytes(move |bytes| {
        Packet::read(bytes).is_some_and(|request| {
            units.as_ref().is_none_or(|units| units.contains(&request.unit.into()))
                && test.as_ref().is_none_or(|test| test.passes(&request))
        })
    }))
}

fn range(text: &str) -> Result<Range, String> {
    let test = comparison(text, u64::from(u16::MAX) + 1)?;
    if test.negated { Err("a range cannot be negated".into()) } else { Ok(test.low..=test.high) }
}

fn function_test(function: &str, subfunction: Option<&str>) -> Result<Test, String> {
    if function.starts_with(|first: char| first.is_ascii_digit()) {
        let subfunction = subfunction.map(|text| number(text, u16::MAX.into())).transpose()?;
        let code = number(function, u8::MAX.into())? as u8;
        return Ok(Test::Function { code, subfunction: subfunction.map(|code| code as u16) });
    }
    if subfunction.is_some() {
        return Err("a category has no subfunction".into());
    }
    let (negated, name) = negation(function);
    Ok(Test::Category { negated, categories: choose(name, CATEGORIES)? })
}

fn access_test(
    access: &str,
    address: Option<&str>,
    value: Option<&str>,
) -> Result<AccessTest, String> {
    let (verb, table) = first_word(access);
    let writes = choose(verb, &[("read", false), ("write", true)])?;
    let table = (!table.is_empty()).then(|| choose(table, TABLES)).transpose()?;
    if writes && matches!(table, Some(Table::Discretes | Table::Input)) {
        return Err("only coils and holding registers can be written".into());
    }
    if value.is_some() && !writes {
        return Err("only a write has a value".into());
    }
    let (addresses, values) = (address.map(range).transpose()?, value.map(range).transpose()?);
    Ok(AccessTest { writes, table, addresses, values })
}

impl Test {
    fn passes(&self, request: &Packet<'_>) -> bool {
        match self {
            Self::Function { code, subfunction } => {
                request.function == *code
                    && (subfunction.is_none() || request.subfunction() == *subfunction)
            }
            Self::Category { negated, categories } => request
                .category()
                .is_some_and(|category| categories.contains(&category) != *negated),
            Self::Access(test) => test.passes(request).unwrap_or(false),
        }
    }
}

impl AccessTest {
    fn passes(&self, request: &Packet<'_>) -> Option<bool> {
        let table =
            request.table().filter(|&table| self.table.is_none_or(|wanted| wanted == table))?;
        if self.addresses.is_none() && self.values.is_none() {
            return Some(if self.writes { request.writes() } else { request.reads() });
        }
        let access = request.access(ToServer)?;
        if !self.writes {
            return Some(self.indices(access.read?).next().is_some());
        }
        let write = access.write?;
        let mut indices = self.indices(write.span());
        Some(match &self.values {
            Some(wanted) => {
                let mut values = indices.map_while(|index| write.value(table, index as usize));
                values.any(|value| wanted.contains(&value.into()))
            }
            None => indices.next().is_some(),
        })
    }

    /// The places within `span` whose addresses are wanted.
    fn indices(&self, span: Span) -> std::ops::Range<u64> {
        let (low, high) = self.addresses.clone().unwrap_or(0..=u64::MAX).into_inner();
        let first = u64::from(span.address) + 1;
        let end = high.checked_sub(first).map_or(0, |last| last + 1);
        low.saturating_sub(first)..end.min(span.quantity.into())
    }
}
