//! RFB (RFC 6143), the protocol of VNC. The handshake is the flow's one transaction.

mod handshake;
mod record;

use minke_net::Direction::ToServer;
use minke_rules::FieldSyntax;

use crate::field::{FRAME, NUMBER, STICKY, block_of, fields};
use crate::messages;
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::RFB,
    names: &["rfb", "vnc", "vnc-server"],
    events: EVENTS,
    fields: FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: messages::open::<handshake::Handshake>,
    records: |transaction, sink| sink("rfb", ToServer, &|out| record::describe(transaction, out)),
    describe_for_alert: |transaction, _, out| record::describe(transaction, out),
};

fields! {
    block: block_of(ids::RFB);

    /// The name of the desktop.
    NAME: ["rfb.name"], STICKY, ToClient, Head;
    /// The security type that was agreed on: 1 for none, 2 for a VNC password.
    SECURITY_TYPE: ["rfb.sectype"], NUMBER, ToServer, Head;
    /// The outcome of authentication: `ok`, `fail`, `toomany` or `unknown`.
    SECURITY_RESULT: ["rfb.secresult"], RESULTS, ToClient, Head;
    /// A message of the handshake.
    MESSAGE_FRAME: ["rfb.pdu"], FRAME, Both, Head;
}

events! {
    UnimplementedSecurityType = "unimplemented_security_type",
    UnknownSecurityResult = "unknown_security_result",
    MalformedMessage = "malformed_message",
    ConfusedState = "confused_state",
}

/// Stands for every result that has no name.
const UNKNOWN_RESULT: u64 = 3;
const RESULTS: FieldSyntax = FieldSyntax::Number {
    names: &[("ok", 0), ("fail", 1), ("toomany", 2), ("unknown", UNKNOWN_RESULT)],
};

const SIGNATURE: &[u8] = b"RFB ";

/// Both sides start with the same words.
fn probe(sample: &Sample<'_>) -> Verdict {
    if sample.bytes.starts_with(SIGNATURE) {
        Verdict::Yes(sample.direction)
    } else if SIGNATURE.starts_with(sample.bytes) {
        Verdict::Undecided
    } else {
        Verdict::No
    }
}
