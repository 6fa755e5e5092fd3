//! PostgreSQL's protocol, version 3. A transaction is a request and all that answers it.

mod parser;
mod record;

use minke_net::Direction::ToServer;

use crate::field::{STICKY, block_of, fields};
use crate::messages::{self, direction_by_port};
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::reader::Reader;
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::PGSQL,
    names: &["pgsql", "postgresql"],
    events: EVENTS,
    fields: FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: messages::open::<parser::Session>,
    records: record::records,
    describe_for_alert: |transaction, _, out| record::describe(transaction, out),
};

fields! {
    block: block_of(ids::PGSQL);

    /// The text of a simple query, or of a statement that is being prepared.
    QUERY: ["pgsql.query"], STICKY, ToServer, Head;
}

events! {
    InvalidLength = "invalid_length",
    TooManyTransactions = "too_many_transactions",
}

const PORT: u16 = 5432;

/// What an opening message has in the place of a version.
const CANCEL_REQUEST: u32 = 1234 << 16 | 5678;
const TLS_REQUEST: u32 = 1234 << 16 | 5679;
const GSS_REQUEST: u32 = 1234 << 16 | 5680;

/// The client's opening message, or a query in a session whose start was missed.
fn probe(sample: &Sample<'_>) -> Verdict {
    if direction_by_port(sample, PORT) != Some(ToServer) {
        return Verdict::No;
    }
    let mut reader = Reader(sample.bytes);
    match (reader.array::<4>(), reader.u32()) {
        (Some([0, 0, ..]), Some(0x3_0000..=0x3_ffff | CANCEL_REQUEST..=GSS_REQUEST))
        | (Some([b'Q' | b'P', 0, 0, _]), Some(_)) => Verdict::Yes(ToServer),
        (_, Some(_)) => Verdict::No,
        (_, None) => Verdict::Undecided,
    }
}
