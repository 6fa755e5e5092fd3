//! A query and its answer.

use minke_craft::{Side, dns};

use super::{Script, Turn, raw};
use crate::attempt::Attempt;
use crate::demand::{Demand, PAYLOAD, Transport};
use crate::solve::{ByteSet, Shape};

pub(super) const QUERY: &str = "dns.query";
const USUAL_NAME: &str = "example.test";
const MAX_LABEL: usize = 63;
const MAX_NAME: usize = 253;
const NAME: Shape = Shape {
    alphabet: ByteSet::range(0, 0x7f),
    filler: ByteSet::LOWER.or(ByteSet::one(b'.')),
    separator: "",
    usual: &[USUAL_NAME],
};

pub(super) fn compose(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    let name = String::from_utf8(attempt.fill(&demand.needs_of(QUERY), &NAME, &[])?).ok()?;
    if name.len() > MAX_NAME || !name.split('.').all(|label| (1..=MAX_LABEL).contains(&label.len()))
    {
        return None;
    }
    let id = attempt.random.next() as u16;
    let record_type = if attempt.strays() { dns::TXT } else { dns::A };
    let frame = |message: Vec<u8>| match demand.transport {
        Transport::Tcp => dns::over_tcp(&message),
        _ => message,
    };
    let mut script = Script::default();
    script.turns.push(Turn::client(frame(dns::query(id, &name, record_type))));
    script.turns.push(Turn::server(frame(dns::response(id, &name, record_type, &[b"\x03abc"]))));
    if demand.reads(PAYLOAD) {
        let bytes = raw::payload(demand, attempt)?;
        if !demand.reads(QUERY) {
            // A flow stays DNS after its first exchange, whatever follows.
            script.opening =
                std::mem::replace(&mut script.turns, vec![Turn { from: demand.sender, bytes }]);
        } else if attempt.strays() {
            script.turns[Side::Client as usize].bytes.extend(bytes);
        }
    }
    if demand.established == Some(true) && script.opening.is_empty() {
        script.opening = vec![
            Turn::client(frame(dns::query(!id, USUAL_NAME, dns::A))),
            Turn::server(frame(dns::response(!id, USUAL_NAME, dns::A, &[]))),
        ];
    }
    script.buffers.push((QUERY, name.into_bytes()));
    Some(script)
}
