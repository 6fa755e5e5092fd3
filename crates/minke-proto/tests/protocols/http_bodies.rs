use std::io::Read;

use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use minke_proto::FieldSet;

use crate::harness::{Run, Setup, client, run, server};
use crate::http::GET;

fn all(mut encoder: impl Read) -> Vec<u8> {
    let mut out = Vec::new();
    encoder.read_to_end(&mut out).unwrap();
    out
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    all(GzEncoder::new(bytes, Compression::fast()))
}

pub fn response(coding: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Encoding: {coding}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

fn download(coding: &str, body: &[u8]) -> Run {
    run(&[client(GET), server(response(coding, body))])
}

#[test]
fn codings_are_undone_whatever_they_are_called() {
    let text = b"plain text";
    let zlib = all(ZlibEncoder::new(&text[..], Compression::fast()));
    let named = all(flate2::GzBuilder::new()
        .filename("a")
        .extra([1, 2])
        .read(&text[..], Compression::fast()));
    for (coding, body) in [
        ("gzip", gzip(text)),
        ("gzip", named),
        ("GZIP", zlib.clone()),
        ("deflate", all(DeflateEncoder::new(&text[..], Compression::fast()))),
        ("deflate, gzip", gzip(&zlib)),
        ("br", b"\x8b\x04\x80plain text\x03".to_vec()),
    ] {
        let run = download(coding, &body);
        assert_eq!(
            (run.bytes("file.data"), &run.events[..]),
            (vec![&text[..]], &[][..]),
            "{coding}"
        );
    }
}

#[test]
fn what_cannot_be_decoded_is_inspected_as_it_is() {
    for coding in ["gzip", "br"] {
        let run = download(coding, b"<html>not compressed at all</html>");
        assert_eq!(run.text("file.data"), ["<html>not compressed at all</html>"]);
        assert_eq!(run.events, ["gzip_decompression_failed"]);
    }
    let run = download("gzip,gzip,gzip", &gzip(&gzip(&gzip(b"a"))));
    assert_eq!(
        (run.bytes("file.data"), &run.events[..]),
        (vec![&gzip(b"a")[..]], &["too_many_encoding_layers"][..])
    );
}

#[test]
fn bodies_and_bombs_are_cut_at_the_limit() {
    let zeros = vec![0; 3 << 20];
    for (coding, body) in [("gzip,gzip", gzip(&gzip(&zeros))), ("identity", zeros.clone())] {
        let run = download(coding, &body);
        assert_eq!(run.bytes("file.data"), [&zeros[..100 * 1024]]);
        assert!(run.records[0].ends_with(&format!("length={}}}", body.len())));
    }
}

#[test]
fn empty_blocks_do_not_push_content_past_the_limit() {
    let padded = |blocks| {
        [b"\x00\x00\x00\xff\xff".repeat(blocks), b"\x01\x01\x00\xfe\xffa".to_vec()].concat()
    };
    assert_eq!(download("deflate", &padded(100_000)).text("file.data"), ["a"]);
    let bomb = download("deflate", &padded(300_000));
    assert_eq!((bomb.events, bomb.counters.compression_bombs), (vec!["compression_bomb"], 1));
}

pub const CHUNKED: &str = "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nchu\r\n02 \r\nnk\r\n0\r\nLate: 1\r\n\r\n";

#[test]
fn chunks_are_joined_and_trailers_follow() {
    let run = run(&[client(CHUNKED), client(GET)]);
    assert_eq!(run.text("http.request_body"), ["chunk"]);
    assert_eq!(run.text("file.data"), ["chunk"]);
    assert_eq!(run.text("http.header")[1], "Late: 1\r\n");
    assert_eq!(run.transactions("http.header"), [0, 0, 1]);
}

pub fn upload() -> String {
    let part = |disposition, content| {
        format!("--B\r\nContent-Disposition: form-data; {disposition}\r\n\r\n{content}\r\n")
    };
    let body =
        [part("name=a", "field"), part("filename=\"f\"", "one"), part("FILENAME=g", "two\r\n")]
            .concat()
            + "--B--\r\n";
    format!(
        "POST / HTTP/1.0\r\nContent-Type: multipart/form-data; boundary=\"B\"\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

#[test]
fn only_named_parts_of_a_form_are_files() {
    assert_eq!(run(&[client(upload())]).text("file.data"), ["one", "two\r\n"]);
}

#[test]
fn unwanted_bodies_are_not_kept() {
    let mut setup = Setup { wanted: FieldSet::default(), logged: false, ..Setup::default() };
    setup.config.memory_limit = 0;
    let run = setup.run(&[client(GET), server("HTTP/1.1 200 OK\r\n\r\nabc"), server("def")]);
    assert_eq!((run.fields.len(), run.counters.memory_refusals), (0, 0));
    assert!(run.alerts[0].contains("hostname=h url=/"));
}
