//! What HTTP/2 adds to the rule language.

use minke_rules::grammar::{choose, comparison, number};
use minke_rules::{FieldSyntax, FieldTest};

use super::frame::{self, ERROR_CODES, SETTING_NAMES};
use crate::field::{FRAME, NUMBER, STICKY, block_of, fields};
use crate::protocol::events;
use crate::{file, http, ids};

fields! {
    block: block_of(ids::HTTP2);
    shares: http::fields::OF_ANY_VERSION, file::FIELDS;

    /// The type of any frame of a stream, as a number or a name such as `GOAWAY`.
    FRAME_TYPE: ["http2.frametype"], FieldSyntax::Number { names: frame::TYPES }, Both, Head;
    /// The error in `RST_STREAM` or `GOAWAY`, as a number or a name such as `CANCEL`.
    ERROR_CODE: ["http2.errorcode"], FieldSyntax::Number { names: ERROR_CODES }, Both, Head;
    /// The weight in `PRIORITY` or `HEADERS`.
    PRIORITY: ["http2.priority"], NUMBER, Both, Head;
    /// The increment in `WINDOW_UPDATE`.
    WINDOW: ["http2.window"], NUMBER, Both, Head;
    /// A new size that a block of headers gives to the compression table.
    SIZE_UPDATE: ["http2.size_update"], NUMBER, Both, Head;
    /// A setting and optionally its value, as in `SETTINGS_HEADER_TABLE_SIZE>4096`.
    SETTINGS: ["http2.settings"], SETTINGS_SYNTAX, Both, Head;
    /// The name of each header in turn.
    HEADER_NAME: ["http2.header_name"], STICKY, Both, Head;
    /// The nine bytes that start a frame.
    HEADER_FRAME: ["http2.hdr"], FRAME, Both, Head;
    /// The payload of a frame of any type.
    DATA_FRAME: ["http2.data"], FRAME, Both, Head;
    /// A whole frame.
    WHOLE_FRAME: ["http2.pdu"], FRAME, Both, Head;
}

events! {
    InvalidClientMagic = "invalid_client_magic",
    InvalidFrameHeader = "invalid_frame_header",
    InvalidFrameLength = "invalid_frame_length",
    InvalidFrameData = "invalid_frame_data",
    LongFrameData = "long_frame_data",
    InvalidHeader = "invalid_header",
    HeaderIntegerOverflow = "header_integer_overflow",
    ExtraHeaderData = "extra_header_data",
    ReassemblyLimitReached = "reassembly_limit_reached",
    StreamIdReuse = "stream_id_reuse",
    TooManyStreams = "too_many_streams",
    InvalidHttp1Settings = "invalid_http1_settings",
    FailedDecompression = "failed_decompression",
    InvalidRange = "invalid_range",
    AuthorityHostMismatch = "authority_host_mismatch",
    UserinfoInUri = "userinfo_in_uri",
}

const SETTINGS_SYNTAX: FieldSyntax =
    FieldSyntax::Custom { argument: "NAME[=|<|>VALUE]", field: "http2.settings", parse: setting };

/// A value of [`SETTINGS`] has the identifier above the setting's 32 bits.
fn setting(text: &str) -> Result<FieldTest, String> {
    let text = text.trim();
    let (name, test) = text.split_at(text.find(['=', '<', '>', '!', ' ']).unwrap_or(text.len()));
    let identifier = number(name, u16::MAX.into()).or_else(|_| choose(name, SETTING_NAMES))?;
    let test = match test.trim().trim_start_matches('=') {
        "" => None,
        test => Some(comparison(test, u32::MAX.into())?),
    };
    Ok(FieldTest::number(move |setting| {
        setting >> 32 == identifier && test.is_none_or(|test| test.holds(setting & 0xffff_ffff))
    }))
}
