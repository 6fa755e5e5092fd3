//! The part of a rule before its options.

use crate::Dialect;
use crate::context::Context;
use crate::diagnostic::{Fault, Parsed, Quoted};
use crate::lexicon::Lexicon;
use crate::model::{Action, Endpoint, Header, HeaderProtocol, Hosts, Side, Sight};
use crate::snort3;
use crate::source::Line;
use crate::syntax::split_outside_brackets;
use crate::values::{choose, find};

/// Each action, and whether it alerts.
const ACTIONS: &[(&str, (Action, bool))] = &[
    ("alert", (Action::Alert, true)),
    ("pass", (Action::Pass, false)),
    ("drop", (Action::Drop, true)),
    ("block", (Action::Drop, true)),
    ("sdrop", (Action::Drop, false)),
    ("sblock", (Action::Drop, false)),
    ("reject", (Action::Reject(Hosts::One(Side::Source)), true)),
    ("rejectsrc", (Action::Reject(Hosts::One(Side::Source)), true)),
    ("rejectdst", (Action::Reject(Hosts::One(Side::Destination)), true)),
    ("rejectboth", (Action::Reject(Hosts::Both), true)),
    ("config", (Action::Alert, false)),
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
    dialect: Dialect,
) -> Parsed<Header> {
    let mut words = split_outside_brackets(text, char::is_whitespace).skip(1);
    let is_snort3 = dialect == Dialect::Snort3;
    let is_short = is_snort3 && text.split_whitespace().count() == 2;
    let mut next = |wanted: &str| {
        words.next().ok_or_else(|| {
            Fault::new(format!("the header ends before its {wanted}"))
                .help("a header reads like `alert tcp any any -> $HOME_NET 80`")
                .at(line.span(text))
        })
    };
    let name = next("protocol")?;
    let (source, arrow, destination) = if is_short {
        (("any", "any"), "->", ("any", "any"))
    } else {
        let source = (next("source address")?, next("source port")?);
        (source, next("arrow")?, (next("destination address")?, next("destination port")?))
    };

    let at = |word| move |fault: Fault| fault.at(line.span(word));
    let protocol = match find(name, PROTOCOLS) {
        Some(protocol) => protocol,
        None if is_snort3 && name == "file" => HeaderProtocol::Ip,
        None if is_snort3 && !snort3::service(name, lexicon).is_empty() => {
            HeaderProtocol::Application(snort3::service(name, lexicon))
        }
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
        either_way: choose(arrow, &[("->", false), ("<>", true), ("=>", false)])
            .map_err(at(arrow))?,
        services: None,
        sight: match (arrow, dialect) {
            ("=>", _) => Sight::Transaction,
            (_, Dialect::Snort3) => Sight::BackToRequest,
            (_, Dialect::Suricata) => Sight::Message,
        },
        destination: endpoint(destination)?,
        span: line.span(text),
    };
    match words.next() {
        Some(extra) => Err(Fault::expected("`(`", extra).at(line.span(extra))),
        None => Ok(header),
    }
}
