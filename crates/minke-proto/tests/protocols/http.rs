//! The expected buffers are those that Suricata 7 fills, but for the departures in the manual.

use minke_net::Direction::{ToClient, ToServer};

use crate::harness::{Run, Setup, Step, client, run, server};

pub const GET: &str = "GET / HTTP/1.1\r\nHost: h\r\n\r\n";
pub const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

fn with_headers(headers: &str) -> Run {
    run(&[client(format!("GET / HTTP/1.1\r\n{headers}\r\n"))])
}

#[test]
fn an_exchange_fills_every_buffer_and_its_record() {
    let headers = "Host: Ex.org:81\r\nCookie: a=1\r\nUser-Agent: u\r\nAccept:\r\n\r\n";
    let run = run(&[
        client(format!("GET /a%20b HTTP/1.1\r\n{headers}")),
        server("HTTP/1.1 206 Some of it\r\nContent-Type: a/b; c\r\nSet-Cookie: b=2\r\n"),
        server("Content-Range: bytes 1-2/*\r\nContent-Length: 2\r\n\r\nhi"),
    ]);
    for (keyword, first) in [
        ("http.request_line", "GET /a%20b HTTP/1.1"),
        ("http.uri", "/a b"),
        ("http.uri.raw", "/a%20b"),
        ("http.host", "ex.org"),
        ("http.host.raw", "Ex.org:81"),
        ("http.accept", ""),
        ("http.header", "Host: Ex.org:81\r\nUser-Agent: u\r\nAccept: \r\n"),
        ("http.header.raw", headers),
        ("http.header_names", "\r\nHost\r\nCookie\r\nUser-Agent\r\nAccept\r\n\r\n"),
        (
            "http.start",
            "GET /a%20b HTTP/1.1\r\nHost: Ex.org:81\r\nCookie: a=1\r\nUser-Agent: u\r\nAccept: \r\n\r\n",
        ),
        ("http.response_line", "HTTP/1.1 206 Some of it"),
        ("http.stat_msg", "Some of it"),
        ("http.response_header", "Content-Type: a/b; c"),
        ("http.response_body", "hi"),
    ] {
        assert_eq!(run.text(keyword)[0], first, "{keyword}");
    }
    assert_eq!(run.text("http.cookie"), ["a=1", "b=2"]);
    assert_eq!(
        run.text("http.header")[1],
        "Content-Type: a/b; c\r\nContent-Range: bytes 1-2/*\r\nContent-Length: 2\r\n"
    );
    assert!(run.text("http.referer").is_empty());
    assert_eq!(run.events, ["request_server_port_tcp_port_mismatch"]);
    assert_eq!(run.signals, ["MessageEnd(ToServer)", "MessageEnd(ToClient)"]);
    let record = "http{hostname=ex.org http_port=81 url=/a%20b http_user_agent=u http_content_type=a/b \
        content_range{raw=bytes 1-2/* start=1 end=2} http_method=GET protocol=HTTP/1.1 status=206 length=2}";
    assert_eq!(run.records, [record]);
}

#[test]
fn targets_are_normalised() {
    for (target, normal) in [
        ("/a/../b/./c//d", "/b/c/d"),
        ("/A%41%2f%5c\\x+y?q=%41+b%2f/../\\#f%41", "/AA/x+y?q=A+b//../\\#fA"),
        ("/%u0041%uff0f?%u0041", "/A/?%u0041"),
        ("/%zz%4?%zz%", "/%zz%4?%zz%"),
        ("/%2541?%2541", "/%41?%41"),
        ("/%2e%2e/../x", "/x"),
        ("/a/b/..", "/a"),
        ("/a/../", ""),
        ("/a/.../b", "/a/.../b"),
        ("../a", "a"),
        ("/%c0%af%ef%bc%a1", "//A"),
        ("http://user:secret@Ex.org:8080/p/../q?x", "/q?x"),
        ("http://ex.org", ""),
        ("/%u0101dm%c4%b1n%u4e00%ff%e2%80", "/admin??"),
        ("*", "*"),
    ] {
        let run = run(&[client(format!("GET {target} HTTP/1.0\r\n\r\n"))]);
        assert_eq!(run.text("http.uri"), [normal], "{target}");
    }
    let mut setup = Setup::default();
    setup.config.double_decode_query = true;
    let run = setup.run(&[client("GET /%2541?%2541 HTTP/1.0\r\n\r\n")]);
    assert_eq!(
        (run.text("http.uri"), run.events),
        (vec!["/%41?A".into()], vec!["double_encoded_uri"])
    );
}

#[test]
fn untidy_headers_are_normalised() {
    for (sent, normal) in [
        ("A: 1\r\nB:  2  \r\na: 3\r\nb: 4\r\nA: 5\r\n", "A: 1, 3, 5\r\nB: 2, 4\r\n"),
        ("A: 1\r\n  2\r\n\t3: 4 \r\nB : 5\r\n", "A: 1  2\t3: 4\r\nB: 5\r\n"),
        ("NoColon\r\n: v\r\n", ": NoColon, v\r\n"),
        ("A:b\nC: d\n", "A: b\r\nC: d\r\n"),
        ("Content-Length: 0\r\nContent-Length: 0\r\n", "Content-Length: 0\r\n"),
    ] {
        assert_eq!(with_headers(sent).text("http.header"), [normal]);
    }
}

#[test]
fn anomalies_in_a_request_are_named() {
    for (headers, event) in [
        ("", "missing_host_header"),
        ("Host: a b\r\n", "request_header_host_invalid"),
        ("Host: h\r\nNoColon\r\n", "request_field_missing_colon"),
        (" Host: h\r\n", "invalid_request_field_folding"),
        ("Host: h\r\nAuthorization: Other x\r\n", "request_auth_unrecognized"),
        ("Host: h\r\nTransfer-Encoding: other\r\n", "invalid_transfer_encoding_value_in_request"),
        ("Host: h\r\nTransfer-Encoding: chunked\r\n\r\n0 ;a\r\n", "request_chunk_extension"),
        ("Host: h\r\nContent-Length: x\r\n", "invalid_content_length_field_in_request"),
        (
            "Host: h\r\nContent-Length: 0\r\nContent-Length: 1\r\n",
            "duplicate_content_length_field_in_request",
        ),
        (
            "Host: h\r\nTransfer-Encoding: chunked\r\n\r\nffffffffffffffffff",
            "invalid_request_chunk_len",
        ),
    ] {
        assert_eq!(with_headers(headers).events[0], event);
    }
}

#[test]
fn pipelined_responses_find_their_requests() {
    let run = run(&[
        client(["HEAD /0 HTTP/1.0\r\n\r\n", GET, GET, GET].concat()),
        server(
            "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n",
        ),
        server(
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 None\r\n\r\nHTTP/1.0 404 No\r\n\r\nuntil close",
        ),
    ]);
    assert_eq!(run.text("http.stat_code"), ["200", "304", "204", "404"]);
    assert_eq!(run.transactions("http.stat_code"), [0, 1, 2, 3]);
    assert_eq!(
        (run.text("file.data"), run.transactions("file.data")),
        (vec!["until close".into()], vec![3])
    );
}

#[test]
fn a_refused_expectation_has_no_body() {
    let run = run(&[
        client("PUT /a HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 99\r\n\r\n"),
        server("HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n"),
        client(GET),
    ]);
    assert_eq!(run.text("http.method"), ["PUT", "GET"]);
}

#[test]
fn version_0_9_has_neither_headers_nor_a_status() {
    let run = run(&[client("GET /old\r\n"), server("<html>Hi")]);
    assert_eq!(run.text("file.data"), ["<html>Hi"]);
    assert_eq!(run.records, ["http{url=/old http_method=GET length=8}"]);
}

#[test]
fn unannounced_bytes_are_inspected_as_a_body() {
    let run = run(&[
        client("POST / HTTP/1.0\r\n\r\na=1\r\n"),
        client(GET),
        server([OK, "junk", OK].concat()),
    ]);
    assert_eq!(run.text("file.data"), ["a=1\r\n", "junk"]);
    assert_eq!(run.transactions("http.request_body"), [0]);
    assert_eq!(run.transactions("http.stat_code"), [0, 1]);
}

#[test]
fn parsing_resumes_after_gaps() {
    let run = run(&[
        client(GET),
        server("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"),
        Step::Gap(ToClient, 3),
        server("ghi"),
        client("POST /1 HTTP/1.1\r\nHo"),
        Step::Gap(ToServer, 50),
        client("END OF A BODY"),
        Step::Gap(ToClient, 50),
        server("end of a Head"),
        client(GET),
        server(OK),
    ]);
    assert_eq!(run.text("file.data"), ["abcghi", "end of a Head"]);
    assert_eq!(run.text("http.uri"), ["/", "/1", "/"]);
    assert_eq!(run.transactions("http.stat_code"), [0, 2]);
}

#[test]
fn endless_heads_and_pipelines_are_cut_and_counted() {
    let endless =
        run(&[client(format!("GET /a HTTP/1.0\r\nA: {}\r\n\r\n{GET}", "a".repeat(300_000)))]);
    assert_eq!(endless.text("http.uri"), ["/a", "/"]);
    assert_eq!(
        (endless.events, endless.counters.oversized_messages),
        (vec!["request_field_too_long"], 1)
    );
    let pipeline = run(&[client(GET.repeat(600))]);
    assert_eq!((pipeline.records.len(), pipeline.counters.pipeline_overflows), (600, 88));
}

#[test]
fn anomalies_in_an_exchange_are_named() {
    let get = |target: &str| format!("GET {target} HTTP/1.0\r\n\r\n");
    let ok = |header: &str| format!("HTTP/1.1 200 OK\r\n{header}\r\n\r\nbody");
    for (request, response, event) in [
        (get("http://h:99999/"), OK.into(), "invalid_authority_port"),
        (GET.replace(": h", ": h:x"), OK.into(), "invalid_server_port_in_request"),
        ("ASK /\r\n\r\n".into(), OK.into(), "request_line_invalid"),
        ("GET /cut".into(), String::new(), "request_line_incomplete"),
        (get(&"/a".repeat(3000)), ok("A: b"), "file_name_too_long"),
        (get("/"), ok("Content-Range: bytes 5-1/9"), "range_invalid"),
        (get("/"), ok("Transfer-Encoding: x"), "invalid_transfer_encoding_value_in_response"),
        (get("/"), ok("Content-Encoding: lzma"), "lzma_memlimit_reached"),
        (get("/"), "HTTP/1.1 101 To what\r\n\r\n".into(), "failed_protocol_change"),
        ("GET / HTTP/1.1\r\n\r\n".repeat(512), String::new(), "too_many_warnings"),
    ] {
        assert!(run(&[client(request), server(response)]).events.contains(&event), "{event}");
    }
    let mut scarce = Setup::default();
    scarce.config.memory_limit = 0;
    assert!(scarce.run(&[client("GET / HTTP/1.0\r\n")]).events.contains(&"unknown_error"));
}

#[test]
fn frames_are_whole_messages_as_sent() {
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n";
    let run = run(&[client(GET.repeat(2)), server([chunked, OK].concat())]);
    assert_eq!(run.text("http1.request"), [GET, GET]);
    assert_eq!(run.text("http1.response"), [chunked, OK]);
}
