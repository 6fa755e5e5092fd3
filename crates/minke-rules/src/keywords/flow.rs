//! Keywords that test a flow, or change how it is handled.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::model::{Condition, Effect, FlowTest, FlowUnit, StreamSide};
use crate::values::{RELATIONS, arguments, choose, comparison, no_more, number, relate};

macro_rules! one_way {
    ($name:literal, $unit:ident, $way:literal) => {
        Keyword {
            names: &[concat!($name, "_", $way)],
            argument: "COMPARISON",
            help: concat!("The same as `", $name, ":", $way, ",...`."),
            parse: |draft, text| count(draft, FlowUnit::$unit, &format!("{},{text}", $way)),
        }
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["flow"],
        argument: "STATE, ...",
        help: "Tests the direction, the connection's state, and whether the data was reassembled.",
        parse: flow,
    },
    Keyword {
        names: &["flow.age"],
        argument: "COMPARISON",
        help: "Tests the seconds since the flow's first packet.",
        parse: |draft, text| draft.require(Condition::FlowAge(comparison(text, u32::MAX.into())?)),
    },
    Keyword {
        names: &["stream_size"],
        argument: "client|server|both|either,OPERATOR,NUMBER",
        help: "Tests how many bytes a side has sent, by its sequence numbers.",
        parse: stream_size,
    },
    Keyword {
        names: &["stream_reassemble"],
        argument: "enable,client|server|both[,noalert]",
        help: "Snort's request to reassemble a stream, which minke does with all. `disable` is refused.",
        parse: stream_reassemble,
    },
    Keyword {
        names: &["flow.pkts"],
        argument: "toserver|toclient|either|both,COMPARISON",
        help: "Tests how many packets the flow has carried.",
        parse: |draft, text| count(draft, FlowUnit::Packets, text),
    },
    Keyword {
        names: &["flow.bytes"],
        argument: "toserver|toclient|either|both,COMPARISON",
        help: "Tests how many bytes the flow has carried.",
        parse: |draft, text| count(draft, FlowUnit::Bytes, text),
    },
    one_way!("flow.pkts", Packets, "toserver"),
    one_way!("flow.pkts", Packets, "toclient"),
    one_way!("flow.bytes", Bytes, "toserver"),
    one_way!("flow.bytes", Bytes, "toclient"),
    Keyword {
        names: &["bypass"],
        argument: "",
        help: "Ends the inspection of the flow.",
        parse: |draft, _| draft.cause(Effect::Bypass),
    },
];

/// The sender of the traffic that goes each way.
pub(crate) const WAYS: &[(&str, StreamSide)] = &[
    ("toserver", StreamSide::Client),
    ("to_server", StreamSide::Client),
    ("toclient", StreamSide::Server),
    ("to_client", StreamSide::Server),
    ("either", StreamSide::Either),
    ("both", StreamSide::Both),
];

#[derive(Clone, Copy)]
enum State {
    ToServer(bool),
    Established(bool),
    Stream(bool),
    Defragmented(bool),
    Stateless,
}

const STATES: &[(&str, State)] = &[
    ("established", State::Established(true)),
    ("to_server", State::ToServer(true)),
    ("to_client", State::ToServer(false)),
    ("from_server", State::ToServer(false)),
    ("from_client", State::ToServer(true)),
    ("not_established", State::Established(false)),
    ("stateless", State::Stateless),
    ("only_stream", State::Stream(true)),
    ("no_stream", State::Stream(false)),
    ("only_frag", State::Defragmented(true)),
    ("no_frag", State::Defragmented(false)),
];

fn flow(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (mut test, mut stateless) = (FlowTest::default(), None);
    for word in arguments(text) {
        let (slot, wanted) = match choose(word, STATES)? {
            State::ToServer(wanted) => (&mut test.to_server, wanted),
            State::Established(wanted) => (&mut test.established, wanted),
            State::Stream(wanted) => (&mut test.stream, wanted),
            State::Defragmented(wanted) => (&mut test.defragmented, wanted),
            State::Stateless => (&mut stateless, true),
        };
        if slot.replace(wanted) == Some(!wanted) || stateless.and(test.established).is_some() {
            refuse!("{} contradicts a state before it", Quoted(word));
        }
    }
    draft.require(Condition::Flow(test))
}

fn stream_size(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const SIDES: &[(&str, StreamSide)] = &[
        ("client", StreamSide::Client),
        ("server", StreamSide::Server),
        ("both", StreamSide::Both),
        ("either", StreamSide::Either),
    ];
    let mut arguments = arguments(text);
    let mut next = || arguments.next().unwrap_or_default();
    let (side, relation) = (choose(next(), SIDES)?, choose(next(), RELATIONS)?);
    let size = relate(relation, number(next(), 0..=u64::MAX)?, u64::MAX)?;
    no_more(arguments)?;
    draft.require(Condition::StreamSize(side, size))
}

fn count(draft: &mut Draft<'_>, unit: FlowUnit, text: &str) -> Parsed {
    let (way, test) = text.split_once(',').unwrap_or((text, ""));
    let (side, test) = (choose(way.trim(), WAYS)?, comparison(test.trim(), u64::MAX)?);
    draft.require(Condition::FlowCount(unit, side, test))
}

fn stream_reassemble(draft: &mut Draft<'_>, text: &str) -> Parsed {
    for argument in arguments(text) {
        // Snort 3 writes `action enable, direction client`.
        match argument.rsplit(' ').next().unwrap_or_default() {
            "enable" | "client" | "server" | "both" => {}
            "noalert" => draft.set_alerts(false)?,
            "fastpath" => draft.cause(Effect::Bypass)?,
            "disable" => refuse!("reassembly cannot be switched off for one flow; use `bypass`"),
            _ => {
                return Err(Fault::expected("`enable`, a side, `noalert` or `fastpath`", argument));
            }
        }
    }
    Ok(())
}
