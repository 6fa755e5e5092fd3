//! Contents, regexes and numbers, and the buffers that they end up in.

use minke_rules::model::Operand::{Number, Variable as Stored};
use minke_rules::model::*;

use crate::{FIELDS, assert_refused, load, rule, with_options};

/// The inspections in short: `buffer[step step]`, with `+` before each relative step.
fn layout(options: &str) -> String {
    fn steps(list: &[Located<Step>]) -> String {
        let words = list.iter().map(|Located { value, .. }| {
            let name = match value {
                Step::Content(content) => content.bytes.escape_ascii().to_string(),
                Step::Regex(regex) => format!("/{}/", regex.pattern),
                Step::Base64(decode) => format!("Base64[{}]", steps(&decode.steps)),
                other => format!("{other:?}").split(['(', ' ']).next().unwrap().to_owned(),
            };
            format!("{}{name}", if value.is_relative() { "+" } else { "" })
        });
        words.collect::<Vec<_>>().join(" ")
    }
    let describe = |inspection: &Inspection| {
        let name = match inspection.buffer {
            Buffer::Field(field) => FIELDS[usize::from(field.0)].0[0].to_owned(),
            other => format!("{other:?}"),
        };
        format!("{}{name}[{}]", ".".repeat(inspection.transforms.len()), steps(&inspection.steps))
    };
    rule(options).inspections.iter().map(describe).collect::<Vec<_>>().join(" ")
}

fn last_step(options: &str) -> Step {
    rule(options).inspections.pop().unwrap().steps.pop().unwrap().value
}

fn content(options: &str) -> Content {
    let Step::Content(content) = last_step(options) else { panic!("{options}") };
    content
}

#[test]
fn sticky_buffers_hold_the_steps_after_them() {
    for (options, expected) in [
        (
            r#"content:"a"; http.uri; content:"b"; pkt_data; content:"c";"#,
            "Payload[a c] http.uri[b]",
        ),
        (r#"dns.query; content:"a"; dns_query; content:"b";"#, "dns.query[a] dns.query[b]"),
        (
            r#"http.uri; content:"a"; http.header; content:"x"; http.uri; content:"b"; distance:0;"#,
            "http.uri[a +b] http.header[x]",
        ),
        (r#"http.uri; content:"a"; http.uri; bsize:9; pcre:"/b/R";"#, "http.uri[a Size +/b/]"),
        (
            r#"http.uri; content:"a"; urilen:9; content:"b"; within:3;"#,
            "http.uri[a +b] http.uri[Size]",
        ),
        (r#"urilen:>9,raw; tls.subject:"CN=a";"#, "http.uri.raw[Size] tls.cert_subject[CN=a]"),
        (r#"dns.query; dotprefix; content:"a";"#, ".dns.query[a]"),
        (r#"dns.query; content:"a"; dotprefix; content:"b";"#, "dns.query[a] .dns.query[b]"),
        (r#"dns.query; content:"a"; dotprefix;"#, "dns.query[a]"),
        (r#"tcp.hdr; content:"a"; byte_test:1,=,1,0;"#, "Header(Tcp)[a ByteTest]"),
        (r#"http.uri; content:"a"; pcre:"/b/UR";"#, "http.uri[a +/b/]"),
    ] {
        assert_eq!(layout(options), expected, "{options}");
    }
}

#[test]
fn modifiers_and_flags_move_steps_as_suricata_does() {
    for (options, expected) in [
        (
            r#"content:"a"; http_uri; content:"x"; content:"b"; distance:0; http_uri;"#,
            "Payload[x] http.uri[a +b]",
        ),
        (r#"content:"a"; content:"b"; distance:1; http_uri;"#, "Payload[a] http.uri[b]"),
        (r#"content:"a"; http_uri; content:"b"; distance:1;"#, "Payload[b] http.uri[a]"),
        (r#"content:"x"; content:"a"; http_uri; pcre:"/b/R";"#, "Payload[x +/b/] http.uri[a]"),
        (
            r#"uricontent:"a"; content:"x"; uricontent:"b"; distance:1;"#,
            "http.uri[a +b] Payload[x]",
        ),
        (
            r#"content:"a"; http_uri; pcre:"/b/H"; pcre:"/c/UR";"#,
            "http.uri[a +/c/] http.header[/b/]",
        ),
        (
            r#"content:"a"; http_uri; isdataat:1,relative; byte_jump:1,0,relative; isdataat:1;"#,
            "Payload[IsDataAt] http.uri[a +IsDataAt +ByteJump]",
        ),
        (
            r#"content:"a"; http_uri; base64_decode; base64_data; content:"b"; pkt_data; content:"c";"#,
            "Payload[c] http.uri[a Base64[b]]",
        ),
    ] {
        assert_eq!(layout(options), expected, "{options}");
    }
}

#[test]
fn snort_2_rules_with_a_clear_meaning_load() {
    let header_after_file = r#"file_data; content:"a"; content:"b"; http_header; content:"c";"#;
    assert_eq!(layout(header_after_file), "file.data[a c] http.header[b]");
    assert_eq!(layout(r#"file_data; file_data; content:"a";"#), "file.data[a]");
    for (options, expected) in [
        (r#"content:"a"; http_uri; pcre:"/b/R";"#, "http.uri[a +/b/]"),
        (r#"content:"a"; file_data;"#, "Payload[a]"),
    ] {
        assert_eq!(layout(options), expected);
        assert_eq!(load(&with_options(options)).diagnostics.len(), 1, "{options} warns");
    }
}

#[test]
fn a_value_is_stored_before_another_buffer_reads_it() {
    let options = r#"content:"a"; http.uri; byte_extract:1,0,n; pkt_data; content:"b"; offset:n;"#;
    assert_eq!(layout(options), "http.uri[ByteExtract] Payload[a b]");
    assert_refused(&[(
        "byte_extract:1,0,a; http.uri; byte_extract:1,a,b; pkt_data; byte_test:1,=,b,0;",
        "stored only after",
    )]);
}

#[test]
fn contents_resolve_hex_and_escapes() {
    for (text, bytes) in [
        (r#""a|0d0A 4 1||2c,3b|b""#, &b"a\r\nA,;b"[..]),
        (r#""\"\;\:\\""#, br#"";:\"#),
        (r#"" (é) ""#, " (é) ".as_bytes()),
    ] {
        assert_eq!(&*content(&format!("Content : {text} ;")).bytes, bytes);
    }
}

#[test]
fn modifiers_shape_the_last_content() {
    let first = content(r#"content:! "abc"; nocase; offset:010; depth:0x10; fast_pattern:1,2;"#);
    assert!(first.negated && first.caseless && !first.relative);
    assert_eq!((first.skip, first.reach), (Some(Number(8)), Some(Number(16))));
    assert_eq!(first.fast_pattern, Some((1, 3)));

    let next = content(r#"byte_extract:1,0,n; content:"b"; distance:-4; within:n; prefilter;"#);
    assert_eq!((next.skip, next.reach), (Some(Number(-4)), Some(Stored(Variable(0)))));
    assert!(next.relative && next.fast_pattern == Some((0, 1)));

    let exact = content(r#"content:"abc"; http_uri; startswith; endswith; ttl:1; prefilter;"#);
    assert_eq!((exact.reach, exact.at_end, exact.fast_pattern), (Some(Number(3)), true, None));
}

#[test]
fn no_data_after_a_content_is_endswith() {
    assert!(content(r#"content:"a"; http_uri; isdataat:!1,relative;"#).at_end);
    assert!(content(r#"content:"a"; content:!"b"; isdataat:!1,relative;"#).at_end);
    assert_eq!(layout(r#"pcre:"/a/"; isdataat:!1,relative;"#), "Payload[/a/ +IsDataAt]");
}

#[test]
fn a_regex_ends_at_its_last_slash() {
    let expected = Regex {
        pattern: r#"^["']/\;"#.into(),
        caseless: true,
        multi_line: true,
        ungreedy: true,
        negated: true,
        ..Regex::default()
    };
    assert_eq!(last_step(r#"pcre:!"/^["']/\;/imGO";"#), Step::Regex(expected));
}

#[test]
fn byte_keywords_keep_every_argument() {
    let read = NumberRead {
        length: Number(2),
        offset: Number(-1),
        relative: true,
        encoding: NumberEncoding::LittleEndian,
        mask: Some(0xf0),
    };
    assert_eq!(
        last_step("byte_test:2,!&,0xffffffffffffffff,-1,relative,little,bitmask 0xf0;"),
        Step::ByteTest(ByteTest {
            read,
            operator: ByteOperator::And,
            negated: true,
            value: Number(-1)
        })
    );
    assert_eq!(
        last_step(
            "byte_jump:2,-1,relative,little,multiplier 3,align,from_end,post_offset -4,bitmask 240;"
        ),
        Step::ByteJump(ByteJump {
            read,
            multiplier: 3,
            align: true,
            from: JumpStart::End,
            post_offset: -4
        })
    );
    assert_eq!(
        last_step(
            "byte_extract:1,0,n; byte_math:bytes 2,offset -1,oper <<,rvalue n,result r,relative,\
             endian little,bitmask 0xf0;"
        ),
        Step::ByteMath(ByteMath {
            read,
            operator: MathOperator::ShiftLeft,
            value: Stored(Variable(0)),
            into: Variable(1),
        })
    );
    let decode = Base64 { length: Some(8), offset: 1, relative: true, steps: Vec::new() };
    assert_eq!(last_step("base64_decode:bytes 8, offset 1, relative;"), Step::Base64(decode));
}

#[test]
fn text_without_a_base_is_decimal_only_for_byte_extract() {
    let Step::ByteTest(test) = last_step("byte_test:3,=,8,0,string;") else { panic!() };
    let Step::ByteExtract(extract) = last_step("byte_extract:3,0,n,string;") else { panic!() };
    assert_eq!(test.read.encoding, NumberEncoding::Text(0));
    assert_eq!(extract.read.encoding, NumberEncoding::Text(10));
}

#[test]
fn broken_searches_are_refused() {
    assert_refused(&[
        (r#"content:"";"#, "empty"),
        (r#"content:abc;"#, "double quotes"),
        (r#"content:"a;b";"#, "closing quote"),
        (r#"content:"a"b";"#, "a quote inside"),
        (r#"content:"a" nocase;"#, "`;` after the closing quote"),
        (r#"content:"a\n";"#, "not an escape"),
        (r#"content:"|4|";"#, "odd number"),
        (r#"content:"|4g|";"#, "hex digit"),
        (r#"content:"|41";"#, "no closing `|`"),
        (r#"content:"abc"; depth:2;"#, "3 bytes"),
        (r#"content:"a"; depth:2; distance:1;"#, "do not mix"),
        (r#"content:"a"; startswith; offset:1;"#, "already"),
        (r#"content:"a"; within:size;"#, "`size`"),
        (r#"content:"abc"; fast_pattern:1,5;"#, "reaches past"),
        (r#"content:"a"; nocase:1;"#, "no value"),
        (r#"content:"a"; http_uri; http_header;"#, "needs a `content`"),
        (r#"http.header; content:"a"; http_uri;"#, "another is sticky"),
        (r#"http.uri; content:"a"; rawbytes;"#, "payload"),
        (r#"http.uri; content:"abcd"; bsize:3;"#, "at most 3"),
        (r#"dsize:<4; content:"abcd";"#, "at most 3"),
        (r#"content:"a"; http.uri;"#, "nothing searches"),
        (r#"pcre:"/a/R";"#, "a match before"),
        (r#"pcre:"/a/UH";"#, "two buffers"),
        (r#"pcre:"/a/z";"#, "flag `z`"),
        (r#"pcre:"/(a)/, flow:name, host:name";"#, "`flow`, `pkt`"),
        ("nocase;", "needs a `content`"),
        ("dotprefix;", "sticky buffer"),
        ("bsize:3;", "sticky buffer"),
        ("base64_data;", "`base64_decode`"),
        ("byte_test:9,=,1,0;", "0 to 8"),
        ("byte_test:1,=,1;", "offset is missing"),
        ("byte_jump:1,0,hex;", "`string`"),
        ("byte_jump:1,0,dce,little;", "twice"),
        ("byte_math:bytes 1,offset 0,oper /,rvalue 0,result r;", "zero"),
        (&"byte_extract:1,0,n;".repeat(17), "at most 16"),
    ]);
}
