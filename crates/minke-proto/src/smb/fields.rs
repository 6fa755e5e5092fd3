//! What SMB adds to the rule language.

use crate::field::{FRAME, NUMBER, STICKY, block_of, fields};
use crate::protocol::events;
use crate::{dcerpc, file, ids};

fields! {
    block: block_of(ids::SMB);
    shares: dcerpc::CALL_FIELDS, file::FIELDS;

    /// The path that a tree connect asks for, if it is that of the named pipes, `IPC$`.
    NAMED_PIPE: ["smb.named_pipe", "smb_named_pipe"], STICKY, ToServer, Head;
    /// The path that any other tree connect asks for.
    SHARE: ["smb.share", "smb_share"], STICKY, ToServer, Head;
    /// The user that a session setup names in NTLMSSP.
    NTLMSSP_USER: ["smb.ntlmssp_user"], STICKY, ToServer, Head;
    /// The domain that a session setup names in NTLMSSP.
    NTLMSSP_DOMAIN: ["smb.ntlmssp_domain"], STICKY, ToServer, Head;
    /// The format of a message: 1, or 2 for both SMB 2 and SMB 3.
    VERSION: ["smb.version"], NUMBER, Both, Head;
    /// A whole NetBIOS session message.
    NETBIOS_PDU: ["smb.nbss.pdu"], FRAME, Both, Head;
    /// The four bytes that start a NetBIOS session message.
    NETBIOS_HEADER: ["smb.nbss.hdr"], FRAME, Both, Head;
    /// What a NetBIOS session message carries.
    NETBIOS_DATA: ["smb.nbss.data"], FRAME, Both, Head;
    /// A whole SMB 1 message.
    VERSION_1_PDU: ["smb.smb1.pdu"], FRAME, Both, Head;
    /// The header of an SMB 1 message.
    VERSION_1_HEADER: ["smb.smb1.hdr"], FRAME, Both, Head;
    /// What follows the header of an SMB 1 message.
    VERSION_1_DATA: ["smb.smb1.data"], FRAME, Both, Head;
    /// A whole SMB 2 command.
    VERSION_2_PDU: ["smb.smb2.pdu"], FRAME, Both, Head;
    /// The header of an SMB 2 command.
    VERSION_2_HEADER: ["smb.smb2.hdr"], FRAME, Both, Head;
    /// What follows the header of an SMB 2 command.
    VERSION_2_DATA: ["smb.smb2.data"], FRAME, Both, Head;
    /// A whole encrypted SMB 3 message.
    ENCRYPTED_PDU: ["smb.smb3.pdu"], FRAME, Both, Head;
    /// The transform header of an encrypted message.
    ENCRYPTED_HEADER: ["smb.smb3.hdr"], FRAME, Both, Head;
    /// The ciphertext of an encrypted message.
    ENCRYPTED_DATA: ["smb.smb3.data"], FRAME, Both, Head;
}

events! {
    InternalError = "internal_error",
    MalformedData = "malformed_data",
    MalformedNtlmsspRequest = "malformed_ntlmssp_request",
    MalformedNtlmsspResponse = "malformed_ntlmssp_response",
    UnusualNtlmsspOrder = "unusual_ntlmssp_order",
    DuplicateNegotiate = "duplicate_negotiate",
    NegotiateMalformedDialects = "negotiate_malformed_dialects",
    FileOverlap = "file_overlap",
    RequestToClient = "request_to_client",
    ResponseToServer = "response_to_server",
    NegotiateMaxReadSizeTooLarge = "negotiate_max_read_size_too_large",
    NegotiateMaxWriteSizeTooLarge = "negotiate_max_write_size_too_large",
    ReadRequestTooLarge = "read_request_too_large",
    ReadResponseTooLarge = "read_response_too_large",
    ReadQueueSizeExceeded = "read_queue_size_exceeded",
    ReadQueueCountExceeded = "read_queue_cnt_exceeded",
    WriteRequestTooLarge = "write_request_too_large",
    WriteQueueSizeExceeded = "write_queue_size_exceeded",
    WriteQueueCountExceeded = "write_queue_cnt_exceeded",
    TooManyTransactions = "too_many_transactions",
}
