//! What HTTP adds to the rule language.

use minke_net::Direction;

use crate::field::{BLOCK_SIZE, FRAME, STICKY, block_of, fields, modified};
use crate::protocol::events;
use crate::{Field, file, ids};

fields! {
    block: block_of(ids::HTTP);
    shares: file::FIELDS;

    /// The request's path, query and fragment, decoded and normalised.
    URI: ["http.uri"], modified(&["http_uri"], 'U'), ToServer, Head;
    /// The request's target, as sent.
    RAW_URI: ["http.uri.raw"], modified(&["http_raw_uri"], 'I'), ToServer, Head;
    /// The request's method.
    METHOD: ["http.method"], modified(&["http_method"], 'M'), ToServer, Head;
    /// The request's first line, without its line break.
    REQUEST_LINE: ["http.request_line", "http_request_line"], STICKY, ToServer, Head;
    /// The response's first line, without its line break.
    RESPONSE_LINE: ["http.response_line", "http_response_line"], STICKY, ToClient, Head;
    /// The version in the first line, such as `HTTP/1.1`.
    VERSION: ["http.protocol", "http_protocol"], STICKY, Both, Head;
    /// The response's status code, as text.
    STATUS_CODE: ["http.stat_code"], modified(&["http_stat_code"], 'S'), ToClient, Head;
    /// The words after the response's status code.
    STATUS_MESSAGE: ["http.stat_msg"], modified(&["http_stat_msg"], 'Y'), ToClient, Head;
    /// Every header but a request's `Cookie` and a response's `Set-Cookie`, as `Name: value` and CRLF.
    HEADER: ["http.header"], modified(&["http_header"], 'H'), Both, Head;
    /// The headers and the empty line after them, as sent.
    RAW_HEADER: ["http.header.raw"], modified(&["http_raw_header"], 'D'), Both, Head;
    /// CRLF, the name of each header followed by CRLF, and a last CRLF.
    HEADER_NAMES: ["http.header_names", "http_header_names"], STICKY, Both, Head;
    /// Each header of the request in turn, as `Name: value`.
    REQUEST_HEADER: ["http.request_header"], STICKY, ToServer, Head;
    /// Each header of the response in turn, as `Name: value`.
    RESPONSE_HEADER: ["http.response_header"], STICKY, ToClient, Head;
    /// The host in the target or else in `Host`, in lower case and without the port.
    HOST: ["http.host"], modified(&["http_host"], 'W'), ToServer, Head;
    /// The host in the target, or else the value of `Host`, as sent.
    RAW_HOST: ["http.host.raw"], modified(&["http_raw_host"], 'Z'), ToServer, Head;
    /// The value of a request's `Cookie` or a response's `Set-Cookie`.
    COOKIE: ["http.cookie"], modified(&["http_cookie"], 'C'), Both, Head;
    /// The value of `User-Agent`.
    USER_AGENT: ["http.user_agent"], modified(&["http_user_agent"], 'V'), ToServer, Head;
    /// The value of `Accept`.
    ACCEPT: ["http.accept", "http_accept"], STICKY, ToServer, Head;
    /// The value of `Accept-Encoding`.
    ACCEPT_ENCODING: ["http.accept_enc", "http_accept_enc"], STICKY, ToServer, Head;
    /// The value of `Accept-Language`.
    ACCEPT_LANGUAGE: ["http.accept_lang", "http_accept_lang"], STICKY, ToServer, Head;
    /// The value of `Referer`.
    REFERER: ["http.referer", "http_referer"], STICKY, ToServer, Head;
    /// The value of `Connection`.
    CONNECTION: ["http.connection", "http_connection"], STICKY, Both, Head;
    /// The value of `Content-Length`, as text.
    CONTENT_LENGTH: ["http.content_len", "http_content_len"], STICKY, Both, Head;
    /// The value of `Content-Type`.
    CONTENT_TYPE: ["http.content_type", "http_content_type"], STICKY, Both, Head;
    /// The value of `Location`.
    LOCATION: ["http.location"], STICKY, ToClient, Head;
    /// The value of `Server`.
    SERVER: ["http.server"], STICKY, ToClient, Head;
    /// The request's body, with chunking and compression undone.
    REQUEST_BODY: ["http.request_body"], modified(&["http_client_body"], 'P'), ToServer, Body;
    /// The response's body, with chunking and compression undone.
    RESPONSE_BODY: ["http.response_body"], modified(&["http_server_body"], 'Q'), ToClient, Body;
    /// The body of either message, with chunking and compression undone.
    ANY_BODY: ["http_raw_body"], STICKY, Both, Body;
    /// Each parameter of the query and of a form, decoded, as `name=value`.
    PARAMETER: ["http.parameter"], minke_rules::FieldSyntax::Internal, ToServer, Head;
    /// The first line, every header as `Name: value`, and after any header an empty line.
    START: ["http.start", "http_start"], STICKY, Both, Head;
    /// A request as sent, from its first line to the end of its body.
    REQUEST_FRAME: ["http1.request", "http.request"], FRAME, ToServer, Head;
    /// A response as sent, from its first line to the end of its body.
    RESPONSE_FRAME: ["http1.response", "http.response"], FRAME, ToClient, Head;
}

/// The fields that HTTP/2 has too: those before `http.start`.
pub(crate) const OF_ANY_VERSION: &[Field] = FIELDS.split_at((START.0 % BLOCK_SIZE) as usize).0;

events! {
    GzipDecompressionFailed = "gzip_decompression_failed",
    CompressionBomb = "compression_bomb",
    TooManyEncodingLayers = "too_many_encoding_layers",
    AbnormalCeHeader = "abnormal_ce_header",
    RequestFieldMissingColon = "request_field_missing_colon",
    ResponseFieldMissingColon = "response_field_missing_colon",
    RequestHeaderInvalid = "request_header_invalid",
    ResponseHeaderInvalid = "response_header_invalid",
    InvalidRequestFieldFolding = "invalid_request_field_folding",
    InvalidResponseFieldFolding = "invalid_response_field_folding",
    RequestHeaderRepetition = "request_header_repetition",
    ResponseHeaderRepetition = "response_header_repetition",
    RequestFieldTooLong = "request_field_too_long",
    ResponseFieldTooLong = "response_field_too_long",
    RequestTooManyHeaders = "request_too_many_headers",
    ResponseTooManyHeaders = "response_too_many_headers",
    InvalidRequestChunkLen = "invalid_request_chunk_len",
    InvalidResponseChunkLen = "invalid_response_chunk_len",
    RequestChunkExtension = "request_chunk_extension",
    InvalidTransferEncodingValueInRequest = "invalid_transfer_encoding_value_in_request",
    InvalidTransferEncodingValueInResponse = "invalid_transfer_encoding_value_in_response",
    ResponseAbnormalTransferEncoding = "response_abnormal_transfer_encoding",
    ResponseChunkedOldProto = "response_chunked_old_proto",
    InvalidContentLengthFieldInRequest = "invalid_content_length_field_in_request",
    InvalidContentLengthFieldInResponse = "invalid_content_length_field_in_response",
    DuplicateContentLengthFieldInRequest = "duplicate_content_length_field_in_request",
    DuplicateContentLengthFieldInResponse = "duplicate_content_length_field_in_response",
    ContinueAlreadySeen = "100_continue_already_seen",
    UnableToMatchResponseToRequest = "unable_to_match_response_to_request",
    MissingHostHeader = "missing_host_header",
    HostHeaderAmbiguous = "host_header_ambiguous",
    RequestUriHostInvalid = "request_uri_host_invalid",
    RequestHeaderHostInvalid = "request_header_host_invalid",
    UriDelimNonCompliant = "uri_delim_non_compliant",
    MethodDelimNonCompliant = "method_delim_non_compliant",
    RequestLineLeadingWhitespace = "request_line_leading_whitespace",
    RequestLineMissingProtocol = "request_line_missing_protocol",
    RequestAuthUnrecognized = "request_auth_unrecognized",
    RequestBodyUnexpected = "request_body_unexpected",
    ResponseInvalidProtocol = "response_invalid_protocol",
    ResponseInvalidStatus = "response_invalid_status",
    ResponseMultipartByteranges = "response_multipart_byteranges",
    DoubleEncodedUri = "double_encoded_uri",
    RequestLineIncomplete = "request_line_incomplete",
    RequestLineInvalid = "request_line_invalid",
    InvalidAuthorityPort = "invalid_authority_port",
    InvalidServerPortInRequest = "invalid_server_port_in_request",
    RequestServerPortTcpPortMismatch = "request_server_port_tcp_port_mismatch",
    MultipartGenericError = "multipart_generic_error",
    MultipartNoFiledata = "multipart_no_filedata",
    MultipartInvalidHeader = "multipart_invalid_header",
    FileNameTooLong = "file_name_too_long",
    RangeInvalid = "range_invalid",
    LzmaMemlimitReached = "lzma_memlimit_reached",
    FailedProtocolChange = "failed_protocol_change",
    TooManyWarnings = "too_many_warnings",
    UnknownError = "unknown_error",
}

/// Whichever of two events belongs to `direction`.
pub(super) fn either(direction: Direction, in_request: Event, in_response: Event) -> Event {
    match direction {
        Direction::ToServer => in_request,
        Direction::ToClient => in_response,
    }
}
