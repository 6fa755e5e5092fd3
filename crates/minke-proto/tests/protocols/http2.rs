//! The expected buffers and records are Suricata 7's, but for the departures in the manual.

use minke_net::Direction::ToClient;
use minke_proto::{Recognition, ids};
use minke_rules::FieldTest;

use crate::files::custom_test;
use crate::harness::{Run, Step, client, run, server};
use crate::http_bodies::gzip;
use crate::segmentation;

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const DATA: u8 = 0;
const HEADERS: u8 = 1;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;
const END_BOTH: u8 = 5;

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

fn block(headers: &[(&str, &str)]) -> Vec<u8> {
    let counted = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
    headers
        .iter()
        .flat_map(|(name, value)| [vec![0], counted(name), counted(value)].concat())
        .collect()
}

fn get(stream: u32) -> Vec<u8> {
    frame(HEADERS, END_BOTH, stream, b"\x82\x84")
}

fn ok(stream: u32) -> Vec<u8> {
    frame(HEADERS, END_HEADERS, stream, b"\x88")
}

fn from_client(frames: &[Vec<u8>]) -> Run {
    run(&[client(PREFACE), client(frames.concat())])
}

fn exchange() -> Vec<Step> {
    let request = block(&[
        (":method", "POST"),
        (":path", "/a/../b%20c"),
        (":authority", "Ex.org:81"),
        ("cookie", "a=1"),
        ("cookie", "b=2"),
    ]);
    let (front, back) = request.split_at(7);
    let body = gzip(b"hello");
    vec![
        client([PREFACE, &frame(4, 0, 0, b"\0\x03\0\0\0\x64")].concat()),
        client(frame(HEADERS, 0x28, 1, &[b"\x01\0\0\0\0\x10", front, b"\0"].concat())),
        client(frame(9, END_HEADERS, 1, back)),
        client(frame(DATA, 0x08 | END_STREAM, 1, b"\x02up\0\0")),
        server(frame(
            HEADERS,
            END_HEADERS,
            1,
            &block(&[(":status", "200"), ("content-encoding", "gzip")]),
        )),
        server([frame(DATA, 0, 1, &body[..9]), frame(DATA, 0, 1, &body[9..])].concat()),
        server(frame(HEADERS, END_BOTH, 1, &block(&[("late", "1")]))),
        server(frame(7, 0, 0, b"\0\0\0\x01\0\0\0\x01")),
    ]
}

#[test]
fn an_exchange_fills_every_buffer_and_its_records() {
    let run = run(&exchange());
    for (keyword, values) in [
        ("http.uri", &["/a/../b%20c", "/b c"][..]),
        ("http.request_line", &["POST /a/../b%20c HTTP/2\r\n"]),
        ("http.host", &["ex.org"]),
        ("http.host.raw", &["Ex.org:81"]),
        ("http.cookie", &["a=1, b=2"]),
        ("http.request_body", &["up"]),
        ("http.response_line", &["HTTP/2 200\r\n"]),
        ("http.response_header", &[":status: 200", "content-encoding: gzip", "late: 1"]),
        ("file.data", &["up", "hello"]),
        ("http2.priority", &["16"]),
        ("http2.errorcode", &["1"]),
        ("http2.frametype", &["4", "1", "9", "0", "1", "0", "1", "7"]),
    ] {
        assert_eq!(run.text(keyword), values, "{keyword}");
    }
    assert!(run.text("http.header")[0].ends_with("%20c\r\n:authority: Ex.org:81\r\n"));
    assert_eq!(run.bytes("http2.hdr")[0], b"\0\0\x06\x04\0\0\0\0\0");
    assert_eq!((run.text("http.protocol").len(), run.files.len(), run.events.len()), (6, 2, 0));
    assert!(
        run.records[0]
            .contains("settings[{settings_id=SETTINGSMAXCONCURRENTSTREAMS settings_value=100}]")
    );
    assert!(run.records[1].ends_with(
        "{name=late value=1}] http_method=POST url=/a/../b%20c status=200 \
         http2{stream_id=1 request{priority=16} response{}}}"
    ));
    assert!(run.records[2].contains("response{error_code=PROTOCOLERROR}"));
}

/// The first two blocks are those of RFC 7541, appendix C.4.
#[test]
fn the_table_outlasts_blocks_and_unknown_indices() {
    let run = from_client(&[
        frame(
            HEADERS,
            END_BOTH,
            1,
            b"\x82\x86\x84\x41\x8c\xf1\xe3\xc2\xe5\xf2\x3a\x6b\xa0\xab\x90\xf4\xff",
        ),
        frame(HEADERS, END_BOTH, 3, b"\x82\x86\x84\xbe\x58\x86\xa8\xeb\x10\x64\x9c\xbf"),
        frame(HEADERS, END_BOTH, 5, b"\x3f\xe1\x1f\xf0\xbf"),
    ]);
    assert_eq!(run.text("http.host"), ["www.example.com"; 3]);
    assert_eq!(run.text("http2.size_update"), ["4096"]);
    assert!(run.records[2].contains("[{table_size_update=4096} {error="));
}

fn upgrade(settings: &str) -> Vec<Step> {
    vec![
        client(format!(
            "GET /up HTTP/1.1\r\nHost: h\r\nUpgrade: h2c\r\nHTTP2-Settings: {settings}\r\n\r\n"
        )),
        server([&b"HTTP/1.1 101 OK\r\nUpgrade: h2c\r\n\r\n"[..], &frame(4, 0, 0, b"")].concat()),
        client([PREFACE, &get(3)].concat()),
        server([ok(1), frame(DATA, END_STREAM, 1, b"hello")].concat()),
    ]
}

#[test]
fn an_upgraded_request_is_answered_on_stream_1() {
    assert_eq!(run(&upgrade("AAMA")).events, ["invalid_http1_settings"]);
    let run = run(&upgrade("AAMAAABk"));
    assert_eq!((run.recognition, run.events.len()), (Recognition::Known(ids::HTTP2), 0));
    assert_eq!(run.text("http.uri"), ["/up", "/up", "/"]);
    assert!(run.files[0].contains("url=/up status=200"));
    let Ok(FieldTest::Number(test)) =
        custom_test("http2.settings", "SETTINGS_MAX_CONCURRENT_STREAMS>99")
    else {
        panic!()
    };
    assert!(test(run.text("http2.settings")[0].parse().unwrap()) && !test(100));
}

#[test]
fn a_promise_begins_the_promised_stream() {
    let promise = [&b"\0\0\0\x02"[..], &block(&[(":path", "/pushed")])].concat();
    let run = run(&[
        client([PREFACE, &get(1)].concat()),
        server(
            [frame(5, END_HEADERS, 1, &promise), ok(2), frame(DATA, END_STREAM, 2, b"a")].concat(),
        ),
        server(frame(3, 0, 1, b"\0\0\0\x08")),
    ]);
    assert!(run.records[0].contains("url=/pushed status=200 http2{stream_id=2"));
    assert!(run.records[1].contains("response{error_code=Cancel}"));
}

#[test]
fn anomalies_are_named() {
    let head = |headers: &[_]| frame(HEADERS, END_BOTH, 1, &block(headers));
    let coded = frame(HEADERS, END_HEADERS, 1, &block(&[("content-encoding", "gzip")]));
    for (frames, event) in [
        (vec![frame(6, 0, 1, b"12345678")], "invalid_frame_header"),
        (vec![frame(3, 0, 1, b"1")], "invalid_frame_length"),
        (vec![frame(DATA, 0x08, 1, b"\x09a")], "invalid_frame_data"),
        (vec![frame(DATA, 0, 1, &vec![0; 70_000])], "long_frame_data"),
        (vec![frame(HEADERS, END_BOTH, 1, b"\0\x05a")], "invalid_header"),
        (vec![frame(HEADERS, END_BOTH, 1, &[0xff; 12])], "header_integer_overflow"),
        (vec![frame(9, END_HEADERS, 1, b"\x82")], "extra_header_data"),
        (vec![get(1), get(1)], "stream_id_reuse"),
        (vec![coded, frame(DATA, END_STREAM, 1, b"<html>plain</html>")], "failed_decompression"),
        (vec![head(&[("content-range", "junk")])], "invalid_range"),
        (vec![head(&[(":authority", "a"), ("host", "b")])], "authority_host_mismatch"),
        (vec![head(&[(":authority", "user@a")])], "userinfo_in_uri"),
    ] {
        assert_eq!(from_client(&frames).events, [event]);
    }
    let run = run(&[server(frame(4, 0, 0, b"")), client(get(1))]);
    assert_eq!(
        (run.text("http.uri"), run.events),
        (vec!["/".into()], vec!["invalid_client_magic"])
    );
}

#[test]
fn floods_and_header_bombs_are_bounded() {
    let flood = from_client(&Vec::from_iter((0..600).map(|index| get(2 * index + 1))));
    assert_eq!((flood.records.len(), flood.counters.pipeline_overflows), (600, 88));
    assert_eq!(flood.events[0], "too_many_streams");
    let cancelled =
        |index: u32| [get(2 * index + 1), frame(3, 0, 2 * index + 1, b"\0\0\0\x08")].concat();
    assert!(from_client(&Vec::from_iter((0..600).map(cancelled))).events.is_empty());

    let entry = [&b"\x40\x01a\x7f\xb9\x16"[..], &[b'x'; 3000]].concat();
    let replays = (1..20).map(|index| frame(HEADERS, END_BOTH, 2 * index + 1, &[0xbe; 100]));
    let bomb = from_client(&[frame(HEADERS, END_BOTH, 1, &entry), replays.flatten().collect()]);
    assert!(bomb.bytes("http.header.raw").concat().len() < (256 << 10) + 1900 * 512);
    assert_eq!(bomb.events[0], "reassembly_limit_reached");
}

#[test]
fn only_a_gap_in_data_is_survived() {
    let data = frame(DATA, END_STREAM, 1, b"abcdefghi");
    let with_gap = |length| {
        run(&[
            client([PREFACE, &get(1), &get(3)].concat()),
            server([&ok(1), &data[..12]].concat()),
            Step::Gap(ToClient, length),
            server([&data[15..], &ok(3)].concat()),
        ])
    };
    let within = with_gap(3);
    assert_eq!(
        (within.text("file.data"), within.text("http.stat_code").len()),
        (vec!["abc".into()], 2)
    );
    assert!(within.files[0].contains("gaps=true state=TRUNCATED stored=false size=9"));
    let beyond = with_gap(30);
    assert_eq!((beyond.text("http.stat_code").len(), beyond.counters.lost_place), (1, 1));
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(80, &exchange());
    segmentation::check(80, &upgrade("AAMAAABk"));
}
