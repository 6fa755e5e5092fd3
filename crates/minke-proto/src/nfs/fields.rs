//! What NFS adds to the rule language.

use crate::field::{FRAME, NUMBER, block_of, fields};
use crate::protocol::events;
use crate::{file, ids};

fields! {
    block: block_of(ids::NFS);
    shares: file::FIELDS;

    /// The number of the procedure that is called, or in version 4 of the operation.
    PROCEDURE: ["nfs_procedure", "nfs.procedure"], NUMBER, ToServer, Head;
    /// The version of NFS that a call uses.
    VERSION: ["nfs.version", "nfs_version"], NUMBER, ToServer, Head;
    /// An RPC call or reply, on TCP with its record mark.
    RPC_PDU: ["nfs.rpc.pdu"], FRAME, Both, Head;
    /// A call up to its arguments.
    RPC_HEADER: ["nfs.rpc.hdr"], FRAME, Both, Head;
    /// The arguments of a call.
    RPC_DATA: ["nfs.rpc.data"], FRAME, Both, Head;
    /// The credentials of a call.
    RPC_CREDENTIALS: ["nfs.rpc.creds"], FRAME, Both, Head;
    /// The arguments or results of version 2 or 3.
    PDU: ["nfs.nfs.pdu"], FRAME, Both, Head;
    /// The status that starts such results.
    STATUS: ["nfs.nfs.status"], FRAME, Both, Head;
    /// A compound of version 4, or its results.
    COMPOUND_PDU: ["nfs.nfs4.pdu"], FRAME, Both, Head;
    /// A compound up to its count of operations.
    COMPOUND_HEADER: ["nfs.nfs4.hdr"], FRAME, Both, Head;
    /// The operations of a compound, with their count.
    COMPOUND_OPERATIONS: ["nfs.nfs4.ops"], FRAME, Both, Head;
    /// The status of a compound.
    COMPOUND_STATUS: ["nfs.nfs4.status"], FRAME, Both, Head;
}

events! {
    MalformedData = "malformed_data",
    NonExistingVersion = "non_existing_version",
    TooManyTransactions = "too_many_transactions",
}
