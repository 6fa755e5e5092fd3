//! Puts the buffers that a rule reads into the messages of its protocol.

mod dns;
mod http;
mod raw;
mod smtp;
mod tls;

use minke_craft::Side;
use minke_proto::Protocol;

use crate::attempt::Attempt;
use crate::demand::{Demand, PAYLOAD};
use crate::solve::{self, Patterns};

/// The protocols that can be spoken, and their usual ports.
const SPOKEN: [(&str, u16); 7] =
    [("http", 80), ("dns", 53), ("tls", 443), ("smtp", 25), ("ftp", 21), ("ssh", 22), ("smb", 445)];

/// The name of the first protocol that can be spoken and is `wanted`.
pub(crate) fn first_spoken(wanted: impl Fn(&Protocol) -> bool) -> Option<&'static str> {
    let mut names = SPOKEN.into_iter().map(|(name, _)| name);
    names.find(|name| minke_proto::protocol_named(name).is_some_and(&wanted))
}

pub(crate) fn usual_port(application: &str) -> Option<u16> {
    SPOKEN.into_iter().find_map(|(name, port)| (name == application).then_some(port))
}

/// Whether the scripts of a protocol can fill the field with this keyword.
pub(crate) fn fills(application: &str, keyword: &str) -> bool {
    match application {
        "http" => http::fills(keyword),
        "dns" => keyword == dns::QUERY,
        "tls" => tls::FIELDS.contains(&keyword),
        "smtp" => smtp::FIELDS.contains(&keyword),
        "ssh" => raw::SSH_FIELDS.contains(&keyword),
        _ => false,
    }
}

/// One guess at a script for `demand`.
pub(crate) fn compose(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    match demand.application {
        Some("http") => http::compose(demand, attempt),
        Some("dns") => dns::compose(demand, attempt),
        Some("tls") => tls::compose(demand, attempt),
        Some("smtp") => smtp::compose(demand, attempt),
        Some("ssh") => raw::compose_ssh(demand, attempt),
        _ => raw::compose(demand, attempt),
    }
}

/// What one side says before the other answers.
#[derive(Clone, Debug)]
pub(crate) struct Turn {
    pub(crate) from: Side,
    pub(crate) bytes: Vec<u8>,
}

impl Turn {
    fn client(bytes: impl Into<Vec<u8>>) -> Self {
        Self { from: Side::Client, bytes: bytes.into() }
    }

    fn server(bytes: impl Into<Vec<u8>>) -> Self {
        Self { from: Side::Server, bytes: bytes.into() }
    }
}

/// Who says what in a connection.
#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    /// What makes the protocol known. A connection that joins scripts has only the first's.
    pub(crate) opening: Vec<Turn>,
    pub(crate) turns: Vec<Turn>,
    /// The buffers that an engine will find in the sender's turns, by keyword.
    buffers: Vec<(&'static str, Vec<u8>)>,
}

impl Script {
    /// Whether the buffers pass, and one turn holds all that the raw options ask for.
    pub(crate) fn satisfies(&self, demand: &Demand, patterns: &mut Patterns) -> bool {
        let sent = self.turns.iter().filter(|turn| turn.from == demand.sender);
        self.passes(demand, &Vec::from_iter(sent.map(|turn| &turn.bytes[..])), patterns)
    }

    /// The same, but raw options may also span turns, those of `earlier` scripts included.
    pub(crate) fn might_satisfy(
        &self,
        demand: &Demand,
        earlier: &[Self],
        patterns: &mut Patterns,
    ) -> bool {
        let scripts = earlier.iter().chain([self]);
        let turns = scripts.flat_map(|script| script.opening.iter().chain(&script.turns));
        let sent = turns.filter(|turn| turn.from == demand.sender);
        let mut payloads: Vec<&[u8]> = sent.map(|turn| &turn.bytes[..]).collect();
        let stream = payloads.concat();
        payloads.push(&stream);
        self.passes(demand, &payloads, patterns)
    }

    fn passes(&self, demand: &Demand, payloads: &[&[u8]], patterns: &mut Patterns) -> bool {
        let mut passes = |need, bytes| solve::passes(need, bytes, patterns);
        let (raw, parsed): (Vec<_>, Vec<_>) =
            demand.needs.iter().partition(|need| need.buffer == PAYLOAD);
        parsed.into_iter().all(|need| {
            self.buffers.iter().any(|(name, bytes)| *name == need.buffer && passes(need, bytes))
        }) && payloads.iter().any(|bytes| raw.iter().all(|need| passes(need, bytes)))
    }
}

/// The bytes before and after the first `separator`.
fn split_once<'a>(bytes: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(separator.len()).position(|window| window == separator.as_bytes())?;
    Some((&bytes[..at], &bytes[at + separator.len()..]))
}
