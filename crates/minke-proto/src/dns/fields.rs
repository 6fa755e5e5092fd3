//! What DNS adds to the rule language.

use crate::field::{NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

fields! {
    block: block_of(ids::DNS);

    /// Each name that a request asks about, with dots between its labels.
    QUERY: ["dns.query", "dns_query"], STICKY, ToServer, Head;
    /// The operation code in the header.
    OPCODE: ["dns.opcode"], NUMBER, Both, Head;
}

events! {
    MalformedData = "malformed_data",
    NotRequest = "not_request",
    NotResponse = "not_response",
    ZFlagSet = "z_flag_set",
    InvalidOpcode = "invalid_opcode",
    NameTooLong = "name_too_long",
    InfiniteLoop = "infinite_loop",
    TooManyLabels = "too_many_labels",
}
