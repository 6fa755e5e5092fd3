//! What SIP adds to the rule language. Either host may send requests, so all fields go both ways.

use minke_rules::grammar::{arguments, negation, number, unquoted};
use minke_rules::{FieldSyntax, FieldTest};

use crate::field::{FRAME, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;
use crate::text::decimal;

fields! {
    block: block_of(ids::SIP);

    /// The method of a request.
    METHOD: ["sip.method"], STICKY, Both, Head;
    /// The target of a request.
    URI: ["sip.uri"], STICKY, Both, Head;
    /// The version in the first line, such as `SIP/2.0`.
    VERSION: ["sip.protocol"], STICKY, Both, Head;
    /// The status code of a response.
    STATUS_CODE: ["sip.stat_code"], STICKY, Both, Head;
    /// The reason phrase of a response.
    REASON: ["sip.stat_msg"], STICKY, Both, Head;
    /// The first line of a request, without its line ending.
    REQUEST_LINE: ["sip.request_line"], STICKY, Both, Head;
    /// The first line of a response, without its line ending.
    RESPONSE_LINE: ["sip.response_line"], STICKY, Both, Head;
    /// The value of each `From` or `f` header.
    FROM: ["sip.from"], STICKY, Both, Head;
    /// The value of each `To` or `t` header.
    TO: ["sip.to"], STICKY, Both, Head;
    /// The value of each `Via` or `v` header.
    VIA: ["sip.via"], STICKY, Both, Head;
    /// The value of each `User-Agent` header.
    USER_AGENT: ["sip.user_agent"], STICKY, Both, Head;
    /// The value of each `Content-Type` or `c` header.
    CONTENT_TYPE: ["sip.content_type"], STICKY, Both, Head;
    /// The value of each `Content-Length` or `l` header.
    CONTENT_LENGTH: ["sip.content_length"], STICKY, Both, Head;
    /// All headers of a message, as sent.
    HEADERS: ["sip_header"], STICKY, Both, Head;
    /// The body of a message.
    BODY: ["sip_body"], STICKY, Both, Head;
    /// Tests a request's method, in any case, against a list. `!` rules a method out.
    METHOD_TEST: ["sip_method"], METHODS, Both, Head;
    /// Tests a response's status against a list of codes. One digit stands for its hundred.
    STATUS_TEST: ["sip_stat_code"], STATUSES, Both, Head;
    /// A whole message.
    MESSAGE_FRAME: ["sip.pdu"], FRAME, Both, Head;
    /// The first line of a request, with its line ending.
    REQUEST_LINE_FRAME: ["sip.request.line"], FRAME, Both, Head;
    /// The headers of a request.
    REQUEST_HEADERS_FRAME: ["sip.request.headers"], FRAME, Both, Head;
    /// The body of a request.
    REQUEST_BODY_FRAME: ["sip.request.body"], FRAME, Both, Head;
    /// The first line of a response, with its line ending.
    RESPONSE_LINE_FRAME: ["sip.response.line"], FRAME, Both, Head;
    /// The headers of a response.
    RESPONSE_HEADERS_FRAME: ["sip.response.headers"], FRAME, Both, Head;
    /// The body of a response.
    RESPONSE_BODY_FRAME: ["sip.response.body"], FRAME, Both, Head;
}

events! {
    IncompleteData = "incomplete_data",
    InvalidData = "invalid_data",
}

const METHODS: FieldSyntax =
    FieldSyntax::Custom { argument: "[!]METHOD[,...]", field: "sip.method", parse: methods };
const STATUSES: FieldSyntax =
    FieldSyntax::Custom { argument: "CODE[,...]", field: "sip.stat_code", parse: statuses };

fn methods(text: &str) -> Result<FieldTest, String> {
    let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
    for (negated, name) in arguments(unquoted(text)).map(negation) {
        if name.is_empty() {
            return Err("a method is missing".into());
        }
        if negated { &mut unwanted } else { &mut wanted }.push(name.as_bytes().to_vec());
    }
    Ok(FieldTest::bytes(move |method| {
        let is_in = |list: &[Vec<u8>]| list.iter().any(|name| name.eq_ignore_ascii_case(method));
        !is_in(&unwanted) && (wanted.is_empty() || is_in(&wanted))
    }))
}

fn statuses(text: &str) -> Result<FieldTest, String> {
    let read = |word: &str| match number(word, 999)? {
        code @ (1..=9 | 100..) => Ok(code),
        code => Err(format!("{code} is neither a status code nor its first digit")),
    };
    let words = text.split([',', ' ']).filter(|word| !word.is_empty());
    let codes = words.map(read).collect::<Result<Vec<_>, String>>()?;
    if codes.is_empty() {
        return Err("a status code is missing".into());
    }
    Ok(FieldTest::bytes(move |digits| {
        decimal(digits).is_some_and(|code| codes.contains(&code) || codes.contains(&(code / 100)))
    }))
}
