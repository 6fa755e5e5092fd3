//! What DCERPC adds to the rule language.

use minke_net::Direction;
use minke_rules::FieldSyntax;

use super::grammar;
use crate::field::{FRAME, STICKY, block_of, fields, shared};
use crate::protocol::events;
use crate::{Context, Field, ids};

const INTERFACE_SYNTAX: FieldSyntax = FieldSyntax::Custom {
    argument: "UUID[,<|>|=|!VERSION][,any_frag]",
    field: "dcerpc.iface",
    parse: grammar::interface,
};

const OPERATION_SYNTAX: FieldSyntax = FieldSyntax::Custom {
    argument: "NUMBER[-NUMBER],...",
    field: "dcerpc.opnum",
    parse: grammar::operations,
};

fields! {
    block: block_of(ids::DCERPC);

    /// The interface that a call is bound to, and its major version.
    INTERFACE: ["dcerpc.iface", "dce_iface"], INTERFACE_SYNTAX, Both, Head;
    /// The number of the operation that is called.
    OPERATION: ["dcerpc.opnum", "dce_opnum"], OPERATION_SYNTAX, Both, Head;
    /// The arguments or results of a call, with its fragments joined.
    STUB_DATA: ["dcerpc.stub_data", "dce_stub_data"], STICKY, Both, Head;
    /// 1 if the numbers in the stub are big-endian.
    BYTE_ORDER: ["dcerpc.byte_order"], FieldSyntax::Internal, Both, Head;
    /// A whole fragment, on TCP or UDP.
    PDU_FRAME: ["dcerpc.pdu"], FRAME, Both, Head;
    /// The header of a fragment.
    HEADER_FRAME: ["dcerpc.hdr"], FRAME, Both, Head;
    /// What follows the header of a fragment.
    DATA_FRAME: ["dcerpc.data"], FRAME, Both, Head;
}

/// The fields that SMB fills too.
pub(crate) const CALL_FIELDS: &[Field] = &[
    shared(FIELDS, INTERFACE),
    shared(FIELDS, OPERATION),
    shared(FIELDS, STUB_DATA),
    shared(FIELDS, BYTE_ORDER),
];

/// The number that is 1 where a DCERPC header declares big-endian numbers.
pub const BIG_ENDIAN: minke_rules::FieldId = BYTE_ORDER;

events! {
    MalformedData = "malformed_data",
}

pub(super) fn emit_frames(context: &mut Context, direction: Direction, pdu: &[u8], header: usize) {
    let (header, data) = pdu.split_at(header.min(pdu.len()));
    for (frame, bytes) in [(PDU_FRAME, pdu), (HEADER_FRAME, header), (DATA_FRAME, data)] {
        if !bytes.is_empty() {
            context.frame(ids::DCERPC, direction, frame, bytes);
        }
    }
}
