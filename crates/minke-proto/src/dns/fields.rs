//! What DNS adds to the rule language.

use minke_rules::FieldSyntax::Number;

use super::mnemonics::{RECORD_TYPES, RESPONSE_CODES};
use crate::field::{FRAME, NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

fields! {
    block: block_of(ids::DNS);

    /// Each name that a request asks about, with dots between its labels.
    QUERY: ["dns.query", "dns_query"], STICKY, ToServer, Head;
    /// The operation code in the header.
    OPCODE: ["dns.opcode"], NUMBER, Both, Head;
    /// The response code in the header, as a number or a name such as `NXDOMAIN`.
    RESPONSE_CODE: ["dns.rcode"], Number { names: RESPONSE_CODES }, Both, Head;
    /// The type of each question of a request and each answer of a response, as a number or a name such as `TXT`.
    RECORD_TYPE: ["dns.rrtype"], Number { names: RECORD_TYPES }, Both, Head;
    /// The name of each question, in requests and responses.
    QUESTION_NAME: ["dns.queries.rrname"], STICKY, Both, Head;
    /// The name of each answer.
    ANSWER_NAME: ["dns.answers.rrname"], STICKY, Both, Head;
    /// The name of each authority record.
    AUTHORITY_NAME: ["dns.authorities.rrname"], STICKY, Both, Head;
    /// The name of each additional record.
    ADDITIONAL_NAME: ["dns.additionals.rrname"], STICKY, Both, Head;
    /// Each name in a response, with the targets of its `CNAME`, `MX`, `NS`, `PTR` and `SOA` records.
    RESPONSE_NAME: ["dns.response.rrname"], STICKY, ToClient, Head;
    /// A whole message, without the length that precedes it on TCP.
    MESSAGE_FRAME: ["dns.pdu"], FRAME, Both, Head;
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
