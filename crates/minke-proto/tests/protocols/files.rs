//! Files, as HTTP/1 carries them. Names, sizes and states are those that Suricata 7 logs.

use minke_net::Direction::{ToClient, ToServer};
use minke_proto::*;
use minke_rules::{FieldSyntax, FieldTest};

use crate::harness::{Run, Setup, Step, client, run, server};
use crate::http::GET;
use crate::http_bodies::{gzip, response, upload};
use crate::segmentation;

fn answer(headers: &str, body: &[u8]) -> Step {
    let head = format!("HTTP/1.1 200 OK\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
    server([head.as_bytes(), body].concat())
}

fn wanting(keywords: &[&str]) -> Setup {
    let fields = vocabulary().fields.into_iter();
    let wanted = fields.filter(|field| keywords.contains(&field.keyword.names[0]));
    Setup { wanted: wanted.map(|field| field.id).collect::<FieldSet>(), ..Setup::default() }
}

fn infos(run: &Run) -> Vec<&str> {
    run.files.iter().map(|record| record.split_once("fileinfo").unwrap().1).collect()
}

/// The test that a keyword with a grammar of its own makes of `argument`.
pub fn custom_test(keyword: &str, argument: &str) -> Result<FieldTest, String> {
    let field = vocabulary().fields.into_iter().find(|field| field.keyword.names[0] == keyword);
    let FieldSyntax::Custom { parse, .. } = field.unwrap().keyword.syntax else { unreachable!() };
    parse(argument)
}

#[test]
fn a_record_has_what_was_computed() {
    let steps = [client(GET), server(response("gzip", &gzip(b"abc")))];
    assert_eq!(
        infos(&wanting(&["file.magic", "filemd5", "filesha1"]).run(&steps)),
        ["{filename=/ magic=ASCII text, with no line terminators gaps=false state=CLOSED \
          md5=900150983cd24fb0d6963f7d28e17f72 sha1=a9993e364706816aba3e25717850c26c9cd0d89d \
          stored=false size=3 tx_id=0}"]
    );
    assert_eq!(
        infos(&wanting(&[]).run(&steps)),
        ["{filename=/ gaps=false state=CLOSED stored=false size=3 tx_id=0}"]
    );
    assert!(run(&steps).bytes("filesha256")[0].starts_with(b"\xba\x78\x16\xbf"));
}

#[test]
fn a_file_is_named_by_its_disposition_or_else_its_path() {
    for (disposition, name) in [
        ("inline", "/b c.txt"),
        ("attachment; FILENAME=a.txt; x=1", "a.txt"),
        (r#"x="; filename=no"; filename="a;\"b""#, r#"a;\"b"#),
        ("attachment; filename*=UTF-8''a.txt", "/b c.txt"),
    ] {
        let run = run(&[
            client("GET /a/../b%20c.txt?q HTTP/1.0\r\n\r\n"),
            answer(&format!("Content-Disposition: {disposition}\r\n"), b"hi"),
        ]);
        assert_eq!(run.text("file.name"), [name]);
    }
}

#[test]
fn each_upload_of_a_form_is_a_file() {
    let run = run(&[client(upload())]);
    assert_eq!(run.text("file.name"), ["f", "g"]);
    assert_eq!(run.text("filesize"), ["3", "5"]);
    assert_eq!((run.files.len(), run.bytes("filemd5").len()), (2, 2));
}

#[test]
fn faults_in_a_form_are_named_and_its_files_are_limited() {
    let post = |body: &str| {
        let kind = "Content-Type: multipart/form-data; boundary=B";
        let length = body.len();
        run(&[client(format!(
            "POST / HTTP/1.0\r\n{kind}\r\nContent-Length: {length}\r\n\r\n{body}"
        ))])
    };
    for (part, event) in [
        ("A: filename=a\r\n", "multipart_no_filedata"),
        ("no colon\r\n\r\ntext", "multipart_invalid_header"),
        ("A: b", "multipart_generic_error"),
    ] {
        assert_eq!(post(&format!("--B\r\n{part}\r\n--B--\r\n")).events, [event]);
    }
    let many = post(&"--B\r\nA: filename=a\r\n\r\ntext\r\n".repeat(300));
    assert_eq!((many.files.len(), many.bytes("file.data").len()), (256, 300));
    assert_eq!(many.counters.oversized_messages, 1);
}

#[test]
fn only_whole_files_have_digests() {
    let head = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc";
    let gapped = [client(GET), server(head), Step::Gap(ToClient, 3), server("ghi")];
    let long = [client(GET), answer("", &vec![0; 200_000])];
    for keywords in [&[][..], &["filemd5"]] {
        let state = |steps| infos(&wanting(keywords).run(steps)).concat();
        assert!(state(&gapped[..]).contains("gaps=true state=TRUNCATED stored=false size=9 "));
        assert!(state(&long[..]).contains("gaps=false state=TRUNCATED stored=false size=102400 "));
    }
}

#[test]
fn a_file_that_is_only_logged_is_not_kept() {
    let mut setup = wanting(&["filesize"]);
    setup.config.memory_limit = 1;
    let run = setup.run(&[client(GET), server("HTTP/1.1 200 OK\r\n\r\nabc"), server("def")]);
    assert_eq!((run.text("filesize"), run.counters.memory_refusals), (vec!["6".into()], 0));
}

#[test]
fn ranges_in_order_make_one_more_file() {
    let steps = [
        client(GET.repeat(2)),
        answer("Content-Range: bytes 0-2/5\r\n", b"hel"),
        answer("Content-Range: bytes 2-4/5\r\n", b"llo"),
    ];
    assert_eq!(run(&steps).text("file.data"), ["hel", "llo", "hello"]);
    segmentation::check(80, &steps);
}

#[test]
fn stored_files_pair_names_with_contents() {
    let mut context = Context::new(ProtoConfig::default(), FieldSet::all(), []);
    let (mut conversation, ports) = (Conversation::default(), Ports { client: 50000, server: 80 });
    let long = [&b"HTTP/1.1 200 OK\r\n\r\n"[..], &vec![0; 200_000]].concat();
    conversation.feed_stream(&mut context, ToServer, upload().as_bytes(), ports);
    conversation.feed_stream(&mut context, ToClient, &long, ports);
    conversation.close(&mut context);
    let parts = context.drain().filter_map(|parsed| match parsed {
        Parsed::Part(part) if part.transaction == 0 => Some(part),
        _ => None,
    });
    let transaction = Transaction { protocol: ids::HTTP, id: 0, parts: parts.collect() };
    let expected: [(_, &[u8], &[u8], _); 3] = [
        (ToServer, b"f", b"one", true),
        (ToServer, b"g", b"two\r\n", true),
        (ToClient, b"/", &long[19..][..100 * 1024], false),
    ];
    assert!(stored_files(&transaction).eq(expected));
}

#[test]
fn extensions_and_sizes_are_tested() {
    let Ok(FieldTest::Bytes(is_pdf)) = custom_test("fileext", "\"PDF\"") else { panic!() };
    assert!(is_pdf(b"/a.pdf") && !is_pdf(b"/apdf") && !is_pdf(b"f"));
    let size_of = |length| {
        let run = run(&[client(GET), answer("", &vec![0; length])]);
        run.text("filesize")[0].parse::<u64>().unwrap()
    };
    let (whole, cut) = (size_of(2048), size_of(200_000));
    for (argument, verdicts) in
        [("2KB", [true, false]), (">1KB", [true, true]), ("<1MB", [true, false])]
    {
        let Ok(FieldTest::Number(test)) = custom_test("filesize", argument) else { panic!() };
        assert_eq!([test(whole), test(cut)], verdicts, "{argument}");
    }
}

fn placed(pieces: &[(usize, &[u8])]) -> Vec<u8> {
    let mut file = Vec::new();
    for &(offset, bytes) in pieces {
        file.resize(offset, 0);
        file.extend(bytes);
    }
    file
}

/// Each description starts what `file` 5.44 says.
#[test]
fn types_are_described_as_by_libmagic() {
    let zip = |name: &[u8]| {
        placed(&[(0, b"PK\x03\x04\x14\0\0\0\x08"), (26, &[name.len() as u8]), (30, name)])
    };
    let library = placed(&[
        (0, b"MZ"),
        (60, b"\x80"),
        (128, b"PE\0\0\x64\x86\x03"),
        (150, b"\0\x20\x0b\x02"),
        (220, b"\x03"),
        (376, b"\x48\0\0\0"),
    ]);
    for (content, description) in [
        (
            library,
            "PE32+ executable (DLL) (console) x86-64 Mono/.Net assembly, for MS Windows, 3 sections",
        ),
        (b"MZ\0".to_vec(), "MS-DOS executable"),
        (
            placed(&[(0, b"\x7fELF\x02\x01\x01\x03"), (16, b"\x03\0\xb7\0")]),
            "ELF 64-bit LSB shared object, ARM aarch64, version 1 (GNU/Linux)",
        ),
        (
            placed(&[(0, b"\xcf\xfa\xed\xfe\x07\0\0\x01"), (12, b"\x02\0\0\0")]),
            "Mach-O 64-bit x86_64 executable",
        ),
        (b"\xca\xfe\xba\xbe\0\0\0\x34".to_vec(), "compiled Java class data, version 52.0"),
        (zip(b"a"), "Zip archive data, at least v2.0 to extract, compression method=deflate"),
        ([zip(b"[Content_Types].xml"), zip(b"word/a.xml")].concat(), "Microsoft Word 2007+"),
        (placed(&[(0, b"MZ"), (257, b"ustar\0")]), "POSIX tar archive"),
        (placed(&[(0x8000, b"\x01CD001")]), "ISO 9660 CD-ROM filesystem data"),
        (b"%PDF-1.5\n".to_vec(), "PDF document, version 1.5"),
        (b"7z\xbc\xaf\x27\x1c\0\x04".to_vec(), "7-zip archive data, version 0.4"),
        (b"#!/bin/sh\n".to_vec(), "POSIX shell script, ASCII text executable"),
        (b"x <HTML>\r\n".to_vec(), "HTML document, ASCII text, with CRLF line terminators"),
        ("BMW \u{e9}\n".into(), "Unicode text, UTF-8 text"),
        (b"\x01\x02".to_vec(), "data"),
    ] {
        let magic = |content| wanting(&["file.magic"]).run(&[client(GET), answer("", content)]);
        assert_eq!(magic(&content).text("file.magic"), [description]);
        for length in 1..content.len().min(40) {
            assert!(!magic(&content[..length]).text("file.magic")[0].is_empty());
        }
    }
}
