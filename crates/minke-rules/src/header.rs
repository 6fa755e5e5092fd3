//! The part of a rule before its options.

use crate::context::Context;
use crate::diagnostic::{Fault, Parsed, Quoted};
use crate::lexicon::Lexicon;
use crate::model::{Action, Endpoint, Header, HeaderProtocol};
use crate::source::Line;
use crate::syntax::split_outside_brackets;
use crate::values::{choose, find};

/// Each action, and whether it alerts.
const ACTIONS: &[(&str, (Action, bool))] = &[
    ("alert", (Action::Alert, true)),
    ("pass", (Action::Pass, true)),
    ("drop", (Action::Drop, true)),
    ("block", (Action::Drop, true)),
    ("sdrop", (Action::Drop, false)),
    ("sblock", (Action::Drop, false)),
    ("reject", (Action::Drop, true)),
    ("rejectsrc", (Action::Drop, true)),
    ("rejectdst", (Action::Drop, true)),
    ("rejectboth", (Action::Drop, true)),
];

const PROTOCOLS: &[(&str, HeaderProtocol)] = &[
    ("tcp", HeaderProtocol::Tcp),
    ("udp", HeaderProtocol::Udp),
    ("ip", HeaderProtocol::Ip),
    ("pkthdr", HeaderProtocol::Ip),
    ("ipv4", HeaderProtocol::Ipv4),
    ("ip4", HeaderProtocol::Ipv4),
    ("ipv6", HeaderProtocol::Ipv6),
    ("ip6", HeaderProtocol::Ipv6),
    ("tcp-pkt", HeaderProtocol::TcpPacket),
    ("tcp-stream", HeaderProtocol::TcpStream),
    ("sctp", HeaderProtocol::Sctp),
    ("icmp", HeaderProtocol::Icmp),
    ("icmpv4", HeaderProtocol::Icmpv4),
    ("icmpv6", HeaderProtocol::Icmpv6),
];

/// The action that `word` names, and whether it alerts.
pub(crate) fn action(word: &str) -> Parsed<(Action, bool)> {
    find(word, ACTIONS).ok_or_else(|| {
        Fault::new(format!("the action {} is unknown or not supported", Quoted(word)))
            .help("a rule starts with `alert`, `pass`, `drop` or `reject`, and a comment with `#`")
            .suggest(word, ACTIONS.iter().map(|&(name, _)| name))
    })
}

/// Reads `text`, which starts with the action.
pub(crate) fn parse(
    text: &str,
    line: &Line<'_>,
    lexicon: &Lexicon,
    context: &mut Context,
) -> Parsed<Header> {
    let mut words = split_outside_brackets(text, char::is_whitespace).skip(1);
    let mut next = |wanted: &str| {
        words.next().ok_or_else(|| {
            Fault::new(format!("the header ends before its {wanted}"))
                .help("a header reads like `alert tcp any any -> $HOME_NET 80`")
                .at(line.span(text))
        })
    };
    let name = next("protocol")?;
    let source = (next("source address")?, next("source port")?);
    let arrow = next("arrow")?;
    let destination = (next("destination address")?, next("destination port")?);

    let at = |word| move |fault: Fault| fault.at(line.span(word));
    let protocol = match find(name, PROTOCOLS) {
        Some(protocol) => protocol,
        None => HeaderProtocol::Application(lexicon.protocols(name).map_err(at(name))?),
    };
    let mut endpoint = |(addresses, ports)| -> Parsed<Endpoint> {
        Ok(Endpoint {
            addresses: context.addresses(addresses).map_err(at(addresses))?,
            ports: context.ports(ports).map_err(at(ports))?,
        })
    };
    let header = Header {
        protocol,
        source: endpoint(source)?,
        either_way: choose(arrow, &[("->", false), ("<>", true)]).map_err(at(arrow))?,
        destination: endpoint(destination)?,
        span: line.span(text),
    };
    match words.next() {
        Some(extra) => Err(Fault::expected("`(`", extra).at(line.span(extra))),
        None => Ok(header),
    }
}
