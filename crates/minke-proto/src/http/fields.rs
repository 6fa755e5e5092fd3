//! What HTTP adds to the rule language.

use crate::field::{STICKY, block_of, fields, modified, shared};
use crate::protocol::events;
use crate::{file, ids};

fields! {
    block: block_of(ids::HTTP);
    shares: shared(file::FIELDS, file::DATA);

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
    /// The first line, every header as `Name: value`, and an empty line, each ended by CRLF.
    START: ["http.start", "http_start"], STICKY, Both, Head;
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
}

events! {}
