//! Keywords that test a flow, or change how it is handled.

use super::Keyword;
use crate::diagnostic::{Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::model::{Condition, Effect, FlowTest, Side, StreamSide, Tag, TagUnit};
use crate::values::{RELATIONS, arguments, choose, comparison, no_more, number, relate};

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
        names: &["tag"],
        argument: "session|host[,COUNT,packets|bytes|seconds[,src|dst]]",
        help: "Marks the packets that follow a match for logging.",
        parse: tag,
    },
    Keyword {
        names: &["bypass"],
        argument: "",
        help: "Ends the inspection of the flow.",
        parse: |draft, _| draft.cause(Effect::Bypass),
    },
];

/// The packets that `tag` marks when it gives no count.
const DEFAULT_TAG_PACKETS: u32 = 256;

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

fn tag(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const UNITS: &[(&str, TagUnit)] =
        &[("packets", TagUnit::Packets), ("bytes", TagUnit::Bytes), ("seconds", TagUnit::Seconds)];
    let mut arguments = arguments(text);
    let scope = arguments.next().unwrap_or_default();
    let is_host = choose(scope, &[("session", false), ("host", true)])?;
    let (count, unit) = match arguments.next() {
        Some(count) => {
            (number(count, 0..=u32::MAX)?, choose(arguments.next().unwrap_or_default(), UNITS)?)
        }
        None => (DEFAULT_TAG_PACKETS, TagUnit::Packets),
    };
    let side = arguments.next().unwrap_or("dst");
    let side = choose(side, &[("src", Side::Source), ("dst", Side::Destination)])?;
    no_more(arguments)?;
    draft.cause(Effect::Tag(Tag { host: is_host.then_some(side), count, unit }))
}
