//! A failed test, in words.

use std::net::SocketAddr;

use minke_detect::{Attempt, Cause, Ends, Miss, buffer_name};
use minke_net::Direction;
use minke_proto::Recognition;
use minke_rules::model::{Buffer, Condition, Inspection, Rule, Side, Span, Step};

pub(super) fn of_miss(rule: &Rule, attempt: &Attempt, miss: &Miss) -> String {
    let word = text_at(rule, culprit(rule, miss));
    match miss.cause {
        Cause::Transport => {
            format!("no packet is of this kind; this one is {}", transport_of(&attempt.ends))
        }
        Cause::Address(_, address) => format!("{address} is not in {word:.60}"),
        Cause::Port(_, port) => format!("port {port} is not in {word:.60}"),
        Cause::Handshake => "the connection is not established: its handshake was not seen".into(),
        Cause::Direction => format!(
            "these bytes go {}, and the rule looks the other way",
            way_of(attempt).unwrap_or("in no flow")
        ),
        Cause::FlowState => "the flow is not in this state".into(),
        Cause::Protocol => match protocol_of(attempt) {
            Some(name) => format!("the connection carries {name}"),
            None => "the connection's protocol was not recognised".into(),
        },
        Cause::Absent(Buffer::Payload) => "there is no payload to search".into(),
        Cause::Absent(buffer) => format!("there is no {} here", buffer_name(buffer)),
        Cause::Encrypted => {
            "the payload is TLS or SSH ciphertext, which rules do not search".into()
        }
        Cause::NoMessage => "no message of the protocol was parsed here".into(),
        Cause::NotTried => "every test holds, but such a rule is not tried on this packet".into(),
        Cause::Condition => {
            match rule.conditions.iter().find(|test| test.span == miss.span).map(|test| &test.value)
            {
                Some(Condition::Flowbits { set: true, .. }) => {
                    "this flowbit is not set on the connection".into()
                }
                Some(Condition::Flowbits { set: false, .. }) => {
                    "this flowbit is set on the connection".into()
                }
                _ => "this test does not hold".into(),
            }
        }
        Cause::Step => step_at(rule, miss.span)
            .map_or("this test does not hold".into(), |(inspection, step)| {
                of_step(inspection, step)
            }),
    }
}

fn of_step(inspection: &Inspection, step: &Step) -> String {
    let buffer = buffer_name(inspection.buffer);
    match step {
        Step::Content(content) if content.negated => {
            format!("{buffer} has the content that this forbids")
        }
        Step::Content(content) if content.relative => {
            format!("this content is not in {buffer} at that distance from the last match")
        }
        Step::Content(content)
            if content.skip.is_some() || content.reach.is_some() || content.at_end =>
        {
            format!("this content is not at that place in {buffer}")
        }
        Step::Content(_) => format!("this content is not in {buffer}"),
        Step::Regex(regex) if regex.negated => {
            format!("{buffer} matches the regex that this forbids")
        }
        Step::Regex(_) => format!("this regex does not match {buffer}"),
        _ => format!("this test of {buffer} does not hold"),
    }
}

pub(super) fn step_at(rule: &Rule, span: Span) -> Option<(&Inspection, &Step)> {
    rule.inspections.iter().find_map(|inspection| {
        Some((inspection, &inspection.all_steps().find(|step| step.span == span)?.value))
    })
}

pub(super) fn text_at(rule: &Rule, span: Span) -> &str {
    rule.origin.text.get(span.start as usize..span.end as usize).unwrap_or_default()
}

/// The text to underline. In a header, that is one word.
pub(super) fn culprit(rule: &Rule, miss: &Miss) -> Span {
    let word = header_words(rule).filter(|_| miss.span == rule.header.span).and_then(|words| {
        match miss.cause {
            Cause::Transport | Cause::Protocol => Some(words[0]),
            Cause::Address(side, _) => Some(words[if side == Side::Source { 1 } else { 4 }]),
            Cause::Port(side, _) => Some(words[if side == Side::Source { 2 } else { 5 }]),
            _ => None,
        }
    });
    word.unwrap_or(miss.span)
}

/// The source and the destination addresses, as written.
pub(super) fn addresses_in(rule: &Rule) -> [&str; 2] {
    header_words(rule).map_or([""; 2], |words| [1, 4].map(|index| text_at(rule, words[index])))
}

/// The protocol, an address, a port, the arrow, an address and a port. Snort 3 can leave them out.
fn header_words(rule: &Rule) -> Option<[Span; 6]> {
    let (mut depth, mut words, mut start) = (0_usize, Vec::new(), None);
    for (byte, at) in
        text_at(rule, rule.header.span).bytes().chain([b' ']).zip(rule.header.span.start..)
    {
        depth = (depth + usize::from(byte == b'[')).saturating_sub(usize::from(byte == b']'));
        if depth > 0 || !(byte.is_ascii_whitespace() || byte == b'\\') {
            start = start.or(Some(at));
        } else if let Some(start) = start.take() {
            words.push(Span { start, end: at });
        }
    }
    words.last_chunk().copied()
}

pub(super) fn transport_of(ends: &Ends) -> String {
    match ends.protocol {
        1 | 58 => "ICMP".into(),
        6 => "TCP".into(),
        17 => "UDP".into(),
        132 => "SCTP".into(),
        number => format!("IP protocol {number}"),
    }
}

pub(super) fn protocol_of(attempt: &Attempt) -> Option<&'static str> {
    let Recognition::Known(id) = attempt.recognition else { return None };
    Some(minke_proto::protocol(id).names[0])
}

pub(super) fn way_of(attempt: &Attempt) -> Option<&'static str> {
    attempt.direction.map(|direction| {
        if direction == Direction::ToServer { "to the server" } else { "to the client" }
    })
}

/// The sender and the receiver.
pub(super) fn sockets_of(ends: &Ends) -> [SocketAddr; 2] {
    [ends.source, ends.destination]
        .map(|(address, port)| SocketAddr::new(address.to_ip(ends.version), port))
}
