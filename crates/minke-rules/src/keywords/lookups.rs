//! Keywords that look a buffer or an address up in a list.

use std::sync::Arc;

use maxminddb::PathElement::Key;

use super::Keyword;
use crate::datasets::DatasetSpec;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{AddressTest, Buffer, Condition, Hosts, Lookup, LookupCommand, Side, Step};
use crate::values::{
    RELATIONS, arguments, choose, find, first_word, negation, no_more, number, relate, set_once,
    size, unquoted,
};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["dataset"],
        argument: "isset|isnotset|set|unset,NAME[,type TYPE][,load FILE][,save FILE][,state FILE][,memcap SIZE]",
        help: "Tests or changes whether the sticky buffer is in a set. A change matches if the set did change.",
        parse: dataset,
    },
    Keyword {
        names: &["datarep"],
        argument: "NAME,OPERATOR,SCORE[,type TYPE][,load FILE]",
        help: "Tests the score that a set gives to the sticky buffer.",
        parse: datarep,
    },
    Keyword {
        names: &["iprep"],
        argument: "any|both|src|dst,CATEGORY,OPERATOR,SCORE|isset|isnotset",
        help: "Tests the score that the reputation lists give to an address.",
        parse: iprep,
    },
    Keyword {
        names: &["geoip"],
        argument: "[any|both|src|dst,][!]COUNTRY, ...",
        help: "Tests the country of an address, in the MaxMind file that `geoip-database` names.",
        parse: geoip,
    },
];

const HOSTS: &[(&str, Hosts)] = &[
    ("any", Hosts::Either),
    ("both", Hosts::Both),
    ("src", Hosts::One(Side::Source)),
    ("dst", Hosts::One(Side::Destination)),
];

fn dataset(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const COMMANDS: &[(&str, LookupCommand)] = &[
        ("isset", LookupCommand::Test(true)),
        ("isnotset", LookupCommand::Test(false)),
        ("set", LookupCommand::Change(true)),
        ("unset", LookupCommand::Change(false)),
    ];
    let mut rest = arguments(text);
    let command = choose(rest.next().unwrap_or_default(), COMMANDS)?;
    look_up(draft, rest.next().unwrap_or_default(), command, rest)
}

fn datarep(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut rest = arguments(text);
    let mut next = || rest.next().unwrap_or_default();
    let (name, relation) = (next(), choose(next(), RELATIONS)?);
    let score = relate(relation, number(next(), 0..=u16::MAX.into())?, u16::MAX.into())?;
    look_up(draft, name, LookupCommand::Score(score), rest)
}

fn look_up<'a>(
    draft: &mut Draft<'_>,
    name: &'a str,
    command: LookupCommand,
    settings: impl Iterator<Item = &'a str>,
) -> Parsed {
    if name.is_empty() || name.contains(char::is_whitespace) {
        return Err(Fault::expected("the dataset's name", name));
    }
    if !draft.searches.has_whole_buffer() {
        refuse!("a dataset needs a sticky buffer before it, such as `dns.query`");
    }
    let mut spec = DatasetSpec { name, ..DatasetSpec::default() };
    for setting in settings.filter(|setting| !setting.is_empty()) {
        match first_word(setting) {
            (key @ "type", kind) => set_once(&mut spec.kind, kind, key)?,
            (key @ "load", file) => set_once(&mut spec.load, file, key)?,
            (key @ "save", file) => set_once(&mut spec.save, file, key)?,
            (key @ "state", file) => set_once(&mut spec.state, file, key)?,
            ("memcap", bytes) => spec.memory_cap = Some(size(bytes, u32::MAX.into())? as usize),
            // A table's first size changes no result: these grow as they fill.
            ("hashsize", slots) => _ = size(slots, u32::MAX.into())?,
            ("format", "csv") => {}
            _ => {
                return Err(Fault::expected(
                    "`type`, `load`, `save`, `state` or `memcap`",
                    setting,
                ));
            }
        }
    }
    let dataset = draft.context.datasets_in_order()?.define(spec, draft.file)?;
    draft.search(Step::Lookup(Lookup { dataset, command }))
}

/// `filemd5` and its kin, which test the digest in `buffer`.
pub(super) fn digests(draft: &mut Draft<'_>, buffer: Buffer, length: usize, text: &str) -> Parsed {
    let (negated, file) = negation(text);
    let dataset = draft.context.datasets_in_order()?.digests(unquoted(file), length, draft.file)?;
    let lookup = Lookup { dataset, command: LookupCommand::Test(!negated) };
    draft.searches.push_alone(buffer, draft.locate(Step::Lookup(lookup)));
    Ok(())
}

fn iprep(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let mut rest = arguments(text);
    let mut next = || rest.next().unwrap_or_default();
    let hosts = choose(next(), HOSTS)?;
    let scores = draft.context.reputation.category(next())?;
    let operator = next();
    let test = match find(operator, &[("isset", true), ("isnotset", false)]) {
        Some(listed) => {
            AddressTest(Arc::new(move |address| scores.of(address).is_some() == listed))
        }
        None => {
            let wanted = relate(choose(operator, RELATIONS)?, number(next(), 0..=127)?, 255)?;
            AddressTest(Arc::new(move |address| {
                scores.of(address).is_some_and(|score| wanted.holds(score.into()))
            }))
        }
    };
    no_more(rest)?;
    draft.require(Condition::Address(hosts, test))
}

fn geoip(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let Some(countries) = draft.context.countries.clone() else {
        refuse!("`geoip` needs a database: name a MaxMind country file with `geoip-database`");
    };
    let sided =
        text.split_once(',').and_then(|(side, rest)| Some((find(side.trim(), HOSTS)?, rest)));
    let (hosts, list) = sided.unwrap_or((Hosts::Either, text));
    let (negated, list) = negation(list.trim());
    let code = |code: &str| match code.len() {
        2 => Ok(code.to_ascii_uppercase()),
        _ => Err(Fault::expected("a country's two letters", code)),
    };
    let codes: Vec<String> = arguments(list).map(code).collect::<Parsed<_>>()?;
    let test = move |address| {
        let path = [Key("country"), Key("iso_code")];
        let found = countries.lookup(address).and_then(|entry| entry.decode_path::<&str>(&path));
        matches!(found, Ok(Some(country)) if codes.iter().any(|code| code == country) != negated)
    };
    draft.require(Condition::Address(hosts, AddressTest(Arc::new(test))))
}
