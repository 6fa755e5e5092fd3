//! What SMTP adds to the rule language.

use crate::field::{FRAME, STICKY, block_of, fields};
use crate::mime::Fault;
use crate::protocol::events;
use crate::{file, ids};

fields! {
    block: block_of(ids::SMTP);
    shares: file::FIELDS;

    /// The argument of the connection's first `HELO` or `EHLO`, in each of its transactions.
    HELO: ["smtp.helo"], STICKY, ToServer, Head;
    /// The address of the first `MAIL FROM`, with its angle brackets.
    MAIL_FROM: ["smtp.mail_from"], STICKY, ToServer, Head;
    /// The address of each `RCPT TO`, with its angle brackets.
    RCPT_TO: ["smtp.rcpt_to"], STICKY, ToServer, Head;
    /// The message's `From` header.
    FROM: ["email.from"], STICKY, ToServer, Head;
    /// The message's `To` header.
    TO: ["email.to"], STICKY, ToServer, Head;
    /// The message's `Cc` header.
    CC: ["email.cc"], STICKY, ToServer, Head;
    /// The message's `Subject` header, as it was sent.
    SUBJECT: ["email.subject"], STICKY, ToServer, Head;
    /// The message's `Date` header.
    DATE: ["email.date"], STICKY, ToServer, Head;
    /// The message's `Message-ID` header.
    MESSAGE_ID: ["email.message_id"], STICKY, ToServer, Head;
    /// The message's `X-Mailer` header.
    X_MAILER: ["email.x_mailer"], STICKY, ToServer, Head;
    /// Each of the message's `Received` headers.
    RECEIVED: ["email.received"], STICKY, ToServer, Head;
    /// Each web address in the message's text, in lower case and without its scheme.
    URL: ["email.url"], STICKY, ToServer, Body;
    /// A command, with its line break.
    COMMAND_FRAME: ["smtp.command_line"], FRAME, ToServer, Head;
    /// All that follows `DATA`, as it was sent.
    DATA_FRAME: ["smtp.data"], FRAME, ToServer, Head;
    /// A line of a reply, with its line break.
    RESPONSE_FRAME: ["smtp.response_line"], FRAME, ToClient, Head;
}

events! {
    InvalidReply = "invalid_reply",
    UnmatchedReply = "unable_to_match_reply_with_request",
    LongCommand = "max_command_line_len_exceeded",
    LongReply = "max_reply_line_len_exceeded",
    TruncatedLine = "truncated_line",
    InvalidPipelining = "invalid_pipelined_sequence",
    ChunkOverrun = "bdat_chunk_len_exceeded",
    NoGreeting = "no_server_welcome_message",
    TlsRejected = "tls_rejected",
    DataRejected = "data_command_rejected",
    DuplicateFields = "duplicate_fields",
    UnparsableContent = "unparsable_content",
    FailedProtocolChange = "failed_protocol_change",
    MimeParseFailed = "mime_parse_failed",
    MimeMalformed = "mime_malformed_msg",
    MimeInvalidBase64 = "mime_invalid_base64",
    MimeInvalidQuotedPrintable = "mime_invalid_qp",
    MimeLongLine = "mime_long_line",
    MimeLongEncodedLine = "mime_long_enc_line",
    MimeLongHeaderName = "mime_long_header_name",
    MimeLongHeaderValue = "mime_long_header_value",
    MimeLongBoundary = "mime_long_boundary",
    MimeLongFileName = "mime_long_filename",
}

impl From<Fault> for Event {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Unsplittable => Self::MimeParseFailed,
            Fault::Unclosed => Self::MimeMalformed,
            Fault::InvalidBase64 => Self::MimeInvalidBase64,
            Fault::InvalidQuotedPrintable => Self::MimeInvalidQuotedPrintable,
            Fault::LongLine => Self::MimeLongLine,
            Fault::LongEncodedLine => Self::MimeLongEncodedLine,
            Fault::LongHeaderName => Self::MimeLongHeaderName,
            Fault::LongHeaderValue => Self::MimeLongHeaderValue,
            Fault::LongBoundary => Self::MimeLongBoundary,
            Fault::LongFileName => Self::MimeLongFileName,
        }
    }
}
