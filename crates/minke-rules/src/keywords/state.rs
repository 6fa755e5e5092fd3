//! Keywords that store bits and counters, and test them.

use std::sync::Arc;

use super::{Keyword, content};
use crate::Dialect;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{
    BitChange, Condition, CounterChange, Effect, FlowintOperand, FlowintTest, Side, TextVariable,
    Xbit,
};
use crate::values::{
    RELATIONS, arguments, choose, find, first_word, no_more, number, required, set_once, unquoted,
};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["flowbits"],
        argument: "set|unset|toggle|isset|isnotset,NAME",
        help: "Changes or tests bits of the flow. `&` joins names, and in a test `|` offers a choice.",
        parse: flowbits,
    },
    Keyword {
        names: &["xbits"],
        argument: "set|unset|toggle|isset|isnotset,NAME,track ip_src|ip_dst|ip_pair|tx[,expire SECONDS]",
        help: "Changes or tests a bit of a host, a pair of hosts or a transaction. It lasts 30 seconds by default.",
        parse: xbits,
    },
    Keyword {
        names: &["hostbits"],
        argument: "set|unset|toggle|isset|isnotset,NAME[,src|dst]",
        help: "Changes or tests a bit of a host, by default the source. It lasts 300 seconds.",
        parse: hostbits,
    },
    Keyword {
        names: &["flowint"],
        argument: "NAME,OPERATOR[,NUMBER|NAME]",
        help: "Changes (`=`, `+`, `-`) or tests (`==`, `<`, `isset`, `notset` ...) a counter of the flow.",
        parse: flowint,
    },
    Keyword {
        names: &["flowvar"],
        argument: r#"NAME,"TEXT|HEX|""#,
        help: "Tests that a text which a `pcre` stored for the flow holds these bytes.",
        parse: |draft, text| text_contains(draft, text, true),
    },
    Keyword {
        names: &["pktvar"],
        argument: r#"NAME,"TEXT|HEX|""#,
        help: "The same for a text that was stored for this packet.",
        parse: |draft, text| text_contains(draft, text, false),
    },
];

const XBIT_SECONDS: u32 = 30;
const HOSTBIT_SECONDS: u32 = 300;

#[derive(Clone, Copy)]
enum Command {
    Change(BitChange),
    Test(bool),
}

const COMMANDS: &[(&str, Command)] = &[
    ("set", Command::Change(BitChange::Set)),
    ("unset", Command::Change(BitChange::Unset)),
    ("toggle", Command::Change(BitChange::Toggle)),
    ("isset", Command::Test(true)),
    ("isnotset", Command::Test(false)),
];

/// Splits off the command and the name. There are none in `noalert`.
fn command(text: &str) -> Parsed<Option<(Command, &str, impl Iterator<Item = &str>)>> {
    if text.eq_ignore_ascii_case("noalert") {
        return Ok(None);
    }
    let mut rest = arguments(text);
    let command = choose(rest.next().unwrap_or_default(), COMMANDS)?;
    Ok(Some((command, rest.next().unwrap_or_default(), rest)))
}

fn name(draft: &mut Draft<'_>, text: &str) -> Parsed<Arc<str>> {
    let text = text.trim();
    if text.is_empty() || text.contains(char::is_whitespace) {
        return Err(Fault::expected("a name without spaces", text));
    }
    Ok(draft.context.intern(text))
}

fn flowbits(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let Some((command, names, mut rest)) = command(text)? else { return draft.set_alerts(false) };
    // Snort 2 lets `set` put the bit in a group, which matters only to commands that are refused.
    if rest.next().is_some() && !matches!(command, Command::Change(BitChange::Set)) {
        refuse!("groups of flowbits are not supported");
    }
    no_more(rest)?;
    if names.contains('|') && (names.contains('&') || matches!(command, Command::Change(_))) {
        refuse!("`|` is only for `isset` and `isnotset`, and does not mix with `&`");
    }
    // Snort 3 negates the whole expression, and Suricata each name in it.
    let swapped: String;
    let names = if matches!(command, Command::Test(false)) && draft.dialect == Dialect::Snort3 {
        swapped =
            if names.contains('&') { names.replace('&', "|") } else { names.replace('|', "&") };
        &swapped
    } else {
        names
    };
    names.split('&').try_for_each(|part| match command {
        Command::Change(change) => {
            let name = name(draft, part)?;
            draft.cause(Effect::Flowbit(name, change))
        }
        Command::Test(set) => {
            let mut names: Vec<_> =
                part.split('|').map(|it| name(draft, it)).collect::<Parsed<_>>()?;
            names.shrink_to_fit();
            draft.require(Condition::Flowbits { names, set })
        }
    })
}

fn xbits(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const HOLDERS: &[(&str, Option<Side>)] =
        &[("ip_src", Some(Side::Source)), ("ip_dst", Some(Side::Destination)), ("ip_pair", None)];
    let Some((command, bit, rest)) = command(text)? else { return draft.set_alerts(false) };
    let (mut host, mut seconds) = (None, None);
    for argument in rest {
        match first_word(argument) {
            ("track", "tx") => return transaction_bit(draft, command, bit),
            ("track", holder) => set_once(&mut host, choose(holder, HOLDERS)?, "track")?,
            ("expire", time) => set_once(&mut seconds, number(time, 1..=u32::MAX)?, "expire")?,
            _ => return Err(Fault::expected("`track` or `expire`", argument)),
        }
    }
    let bit = Xbit { name: name(draft, bit)?, host: required(host, "track")? };
    use_xbit(draft, command, bit, seconds.unwrap_or(XBIT_SECONDS))
}

fn transaction_bit(draft: &mut Draft<'_>, command: Command, bit: &str) -> Parsed {
    let bit = name(draft, bit)?;
    match command {
        Command::Test(set) => draft.require(Condition::TransactionBit(bit, set)),
        Command::Change(BitChange::Set) => draft.cause(Effect::TransactionBit(bit)),
        Command::Change(_) => refuse!("a transaction's bit cannot be cleared"),
    }
}

fn text_contains(draft: &mut Draft<'_>, text: &str, lasts: bool) -> Parsed {
    let (variable, wanted) = text.split_once(',').unwrap_or((text, ""));
    let variable = TextVariable { name: name(draft, variable)?, lasts };
    let wanted = content::literal(unquoted(wanted.trim()), draft.latin1)?;
    draft.require(Condition::TextContains(variable, content::anywhere(wanted, false)?.bytes))
}

fn hostbits(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let Some((command, bit, mut rest)) = command(text)? else { return draft.set_alerts(false) };
    let side = rest.next().unwrap_or("src");
    let side = choose(side, &[("src", Side::Source), ("dst", Side::Destination)])?;
    no_more(rest)?;
    let bit = Xbit { name: name(draft, bit)?, host: Some(side) };
    use_xbit(draft, command, bit, HOSTBIT_SECONDS)
}

fn use_xbit(draft: &mut Draft<'_>, command: Command, bit: Xbit, expire_seconds: u32) -> Parsed {
    match command {
        Command::Change(change) => draft.cause(Effect::Xbit { bit, change, expire_seconds }),
        Command::Test(set) => draft.require(Condition::Xbit { bit, set }),
    }
}

fn flowint(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const CHANGES: &[(&str, CounterChange)] =
        &[("=", CounterChange::Assign), ("+", CounterChange::Add), ("-", CounterChange::Subtract)];
    let mut rest = arguments(text);
    let counter = name(draft, rest.next().unwrap_or_default())?;
    let operator = rest.next().unwrap_or_default();
    if let Some(set) = find(operator, &[("isset", true), ("notset", false), ("isnotset", false)]) {
        no_more(rest)?;
        return draft.require(Condition::Flowint(counter, FlowintTest::IsSet(set)));
    }
    let operand = rest.next().unwrap_or_default();
    let operand = if operand.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        FlowintOperand::Counter(name(draft, operand)?)
    } else {
        FlowintOperand::Number(number(operand, 0..=u32::MAX)?)
    };
    no_more(rest)?;
    match (find(operator, CHANGES), find(operator, RELATIONS)) {
        (Some(change), _) => draft.cause(Effect::Flowint(counter, change, operand)),
        (_, Some(relation)) => {
            draft.require(Condition::Flowint(counter, FlowintTest::Compare(relation, operand)))
        }
        _ => Err(Fault::expected("`=`, `+`, `-`, a comparison, `isset` or `notset`", operator)),
    }
}
