use minke_rules::Dialect::Suricata;

use crate::run::*;

const OK: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

fn post(body: &[u8]) -> minke_craft::Pcap {
    let head = format!(
        "POST /a%20b+c HTTP/1.1\r\nHost: www.shop.co.uk\r\nX-Mixed: Case\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    exchange(&[head.as_bytes(), body].concat(), OK)
}

#[test]
fn each_transform_gives_its_bytes() {
    assert_alerts(
        Suricata,
        post(b"One \t\r\n two"),
        &[
            (r#"http (http.request_body; strip_whitespace; content:"Onetwo"; bsize:6;"#, 1),
            (r#"http (http.request_body; compress_whitespace; content:"One two"; bsize:7;"#, 1),
            (r#"http (http.request_body; to_lowercase; content:"one"; startswith;"#, 1),
            (r#"http (http.request_body; to_lowercase; content:"One";"#, 0),
            (r#"http (http.request_body; strip_whitespace; to_uppercase; content:"ONETWO";"#, 1),
            (r#"http (http.request_body; xor:"2001"; content:"ooE"; startswith;"#, 1),
            (r#"http (http.header; header_lowercase; content:"x-mixed: Case";"#, 1),
            (r#"http (http.uri.raw; url_decode; content:"/a b c";"#, 1),
            (r#"http (http.host; domain; content:"shop.co.uk"; bsize:10;"#, 1),
            (r#"http (http.host; tld; content:"co.uk"; bsize:5;"#, 1),
            (r#"http (http.request_line; pcrexform:"\s(\S+)\s"; content:"/a%20b+c"; bsize:8;"#, 1),
            (r#"http (http.method; pcrexform:"(x)"; content:"POST";"#, 1),
        ],
    );
    // The digests of "abc", from RFC 1321 and FIPS 180.
    assert_alerts(
        Suricata,
        post(b"abc"),
        &[
            (
                r#"http (http.request_body; to_md5; content:"|90 01 50 98 3c d2|"; startswith; bsize:16;"#,
                1,
            ),
            (
                r#"http (http.request_body; to_sha1; content:"|a9 99 3e 36 47 06|"; startswith; bsize:20;"#,
                1,
            ),
            (
                r#"http (http.request_body; to_sha256; content:"|ba 78 16 bf 8f 01|"; startswith; bsize:32;"#,
                1,
            ),
        ],
    );
    // "abc" in a stored zlib block, in base64.
    assert_alerts(
        Suricata,
        post(b"x=eAEBAwD8/2FiYwJNASc="),
        &[
            (
                r#"http (http.request_body; from_base64:offset 2; zlib_deflate; content:"abc"; bsize:3;"#,
                1,
            ),
            (
                r#"http (http.request_body; from_base64:offset 2; zlib_deflate:max-size 2; bsize:2;"#,
                1,
            ),
            (r#"http (http.request_body; from_base64:offset 2; gunzip; content:"abc";"#, 0),
        ],
    );
}

#[test]
fn absence_is_known_once_the_buffer_could_have_come() {
    assert_alerts(
        Suricata,
        exchange(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n", OK),
        &[
            ("http (http.referer; absent;", 1),
            ("http (http.host; absent;", 0),
            (r#"http (http.referer; absent:or_else; content:!"b";"#, 1),
            (r#"http (http.host; absent:or_else; content:"a";"#, 1),
            (r#"http (http.host; absent:or_else; content:"b";"#, 0),
            (r#"http (http.method; content:"GET"; http.request_body; absent;"#, 1),
            ("http (http.response_body; absent;", 0),
        ],
    );
}

#[test]
fn a_rule_on_a_transaction_reads_both_messages() {
    let rule = |options| format!("alert http any any => any 8000 ({options}");
    assert_alerts(
        Suricata,
        post(b"x"),
        &[
            (&rule(r#"http.method; content:"POST"; http.stat_code; content:"200";"#), 1),
            (&rule(r#"http.method; content:"GET"; http.stat_code; content:"200";"#), 0),
            (
                &rule(
                    r#"http.header:to_server; content:"X-Mixed"; http.header:to_client; content:"Length: 2";"#,
                ),
                1,
            ),
            (r#"http (http.method; content:"POST"; xbits:set,posted,track tx; noalert;"#, 0),
            (r#"http (http.stat_code; content:"200"; xbits:isset,posted,track tx;"#, 1),
            (r#"http (http.stat_code; content:"200"; xbits:isnotset,posted,track tx;"#, 0),
        ],
    );
}

#[test]
fn frames_are_searched_apart_from_transactions() {
    assert_alerts(
        Suricata,
        post(b"x"),
        &[
            (r#"http1 (frame:request; content:"POST"; startswith; content:"|0a|x"; endswith;"#, 1),
            ("tcp (frame:http1.response;", 1),
            (r#"http (frame:http1.response; content:"POST";"#, 0),
            (r#"tcp (frame:http1.stream; content:"X-Mixed";"#, 1),
        ],
    );
}

#[test]
fn an_odd_method_or_status_hides_nothing() {
    let request = format!("{} / HTTP/1.1\r\n\r\n", "LONG".repeat(20));
    let response = b"HTTP/1.1 101 Switching\r\nContent-Length: 6\r\n\r\nchisel";
    assert_alerts(
        Suricata,
        exchange(request.as_bytes(), response),
        &[
            (r#"http (content:"LONGLONG"; depth:8;"#, 1),
            ("http (http.method; bsize:80;", 1),
            (r#"http (file.data; content:"chi"; pcre:"/^sel/QR";"#, 1),
        ],
    );
}
