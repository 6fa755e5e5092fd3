use minke_net::Direction::{ToClient, ToServer};
use minke_proto::{Recognition, ids};

use crate::harness::{Run, Step, client, run, server};
use crate::{segmentation, tls};

/// A message with text, and one attachment that says "hello".
pub const MESSAGE: &str = "From: A <a@b>\r\nTo: c@d, \"e, f\" <g@h>\r\nSubject: two\r\n lines\r\n\
    Received: 1\r\nReceived: 2\r\nContent-Type: multipart/mixed; boundary=\"B\"\r\n\r\n\
    --B\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nSee <http://Exam=\r\nple.org/a.exe>\r\n\
    --B\r\nContent-Type: a/b; name=a.txt\r\nContent-Transfer-Encoding: base64\r\n\r\naGV\r\nsbG8=\r\n\
    --B--\r\n";
const NAMED: &str = "Content-Disposition: attachment; filename=a\r\n";

/// The events of a run, each of which must have been raised in both directions.
pub fn events(run: &Run) -> Vec<&'static str> {
    assert!(run.events.chunks(2).all(|pair| pair[0] == pair[1]));
    run.events.iter().step_by(2).copied().collect()
}

fn session(rest: &[Step]) -> Vec<Step> {
    let hello = [server("220 mx\r\n"), client("EHLO me\r\n"), server("250-mx\r\n250 CHUNKING\r\n")];
    [&hello, rest].concat()
}

fn delivery(message: &str) -> Vec<Step> {
    session(&[
        client("MAIL FROM:<a@b> SIZE=1\r\nRCPT TO: <c@d>\r\nrcpt to:<g@h>\r\nDATA\r\n"),
        server("250 a\r\n250 b\r\n250 c\r\n354 go\r\n"),
        client(format!("{message}.\r\n")),
        server("250 queued\r\n"),
        client("QUIT\r\n"),
    ])
}

fn multipart(boundary: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--{boundary}\r\n{part}\r\n")).collect();
    format!("Content-Type: multipart/mixed; boundary={boundary}\r\n\r\n{parts}--{boundary}--\r\n")
}

fn encoded(encoding: &str, content: &str) -> String {
    format!("{NAMED}Content-Transfer-Encoding: {encoding}\r\n\r\n{content}\r\n")
}

#[test]
fn a_delivery_fills_fields_and_records() {
    let run = run(&delivery(MESSAGE));
    assert_eq!(run.transactions("smtp.helo"), [0, 1]);
    assert_eq!(run.text("smtp.mail_from"), ["<a@b>"]);
    assert_eq!(run.text("smtp.rcpt_to"), ["<c@d>", "<g@h>"]);
    assert_eq!(run.text("email.subject"), ["two lines"]);
    assert_eq!(run.text("email.received"), ["1", "2"]);
    assert_eq!(run.text("email.url"), ["example.org/a.exe"]);
    assert_eq!(run.text("file.data"), ["hello"]);
    assert_eq!(run.text("smtp.data"), [format!("{MESSAGE}.\r\n")]);
    assert_eq!(run.text("smtp.command_line")[0], "EHLO me\r\n");
    assert_eq!(run.text("smtp.response_line")[0], "220 mx\r\n");
    assert_eq!(
        run.records,
        [
            "tx_id=0 smtp{helo=me mail_from=<a@b> rcpt_to[<c@d> <g@h>]} email{status=PARSE_DONE \
             from=A <a@b> to[c@d \\\"e, f\\\" <g@h>] attachment[a.txt] url[example.org/a.exe] \
             has_ipv6_url=false has_ipv4_url=false has_exe_url=true}",
            "tx_id=1 smtp{helo=me}"
        ]
    );
    assert!(run.events.is_empty());
}

#[test]
fn a_farewell_that_waits_for_nothing_opens_no_transaction() {
    let reset = run(&session(&[client("RSET\r\n"), server("250 a\r\n"), client("QUIT\r\n")]));
    let hasty = run(&session(&[client("DATA\r\n"), server("354 a\r\n"), client(".\r\nQUIT\r\n")]));
    assert_eq!((reset.records.len(), hasty.records.len()), (1, 1));
}

#[test]
fn chunks_are_joined() {
    let (front, back) = MESSAGE.split_at(MESSAGE.len() - 12);
    let chunks = format!("BDAT {}\r\n{front}BDAT 12\r\n{back}BDAT 0 LAST\r\n", front.len());
    let run = run(&session(&[client(chunks)]));
    assert_eq!(run.text("file.data"), ["hello"]);
    assert!(run.events.is_empty() && run.files[0].contains("CLOSED"));
}

#[test]
fn credentials_are_no_commands() {
    let steps = [client("AUTH LOGIN\r\n"), server("334 a\r\n"), client("DATA\r\nMAIL FROM:a\r\n")];
    assert_eq!(run(&session(&steps)).text("smtp.mail_from"), ["a"]);
}

#[test]
fn tls_takes_over() {
    let upgrade = session(&[client("STARTTLS\r\n"), server("220 go\r\n")]);
    let run = run(&[upgrade, tls::handshake()].concat());
    assert_eq!(run.recognition, Recognition::Known(ids::TLS));
    assert_eq!(run.records[0], "tx_id=0 smtp{helo=me}");
}

#[test]
fn contents_are_decoded() {
    let long = "a".repeat(10_000);
    for (message, content) in [
        (encoded("7bit", "a\r\n..b\n\r\nc"), "a\r\n.b\n\r\nc"),
        (encoded("8bit", &long), &long),
        (encoded("BASE64", "YQ==Y!m\r\n M"), "abc"),
        (encoded("quoted-printable", "=41b= \r\nc=4\r\n=ZZ"), "Abc=4\r\n=ZZ"),
        (format!("no header\r\n{NAMED}\r\nx\r\n"), "x"),
        (multipart("B", &[&format!("Content-Type: message/rfc822\r\n\r\n{NAMED}\r\nx")]), "x"),
        (multipart("B.1", &[&multipart("B", &["\r\ntext"]), &format!("{NAMED}\r\nx")]), "x"),
    ] {
        assert_eq!(run(&delivery(&message)).text("file.data"), [content]);
    }
}

#[test]
fn names_are_decoded() {
    for (parameters, name) in [
        ("", ""),
        ("; x=\"filename=no\";\r\n FileName = \"a\\\";b\"", "a\";b"),
        ("; filename=\"=?utf-8?B?YQ==?= =?utf-8?q?_=62?=.exe\"", "a b.exe"),
        ("; filename=old; filename*=utf-8'en'a%20b", "a b"),
        ("; filename*1=\"%2e\"; filename*0*=''%61; filename*2*=%62", "a%2eb"),
    ] {
        let message = format!("Content-Disposition: attachment{parameters}\r\n\r\nx\r\n");
        assert_eq!(run(&delivery(&message)).text("file.name"), [name]);
    }
}

#[test]
fn anomalies_of_the_dialogue_are_named() {
    let long = "a".repeat(5000);
    for (steps, expected) in [
        (vec![server("what\r\n")], &["invalid_reply"][..]),
        (vec![server("354 go\r\n")], &["unable_to_match_reply_with_request"]),
        (vec![client(&long)], &["max_command_line_len_exceeded", "truncated_line"]),
        (vec![server(format!("250 {long}"))], &["max_reply_line_len_exceeded", "truncated_line"]),
        (vec![client("DATA\r\na")], &["invalid_pipelined_sequence"]),
        (vec![client("BDAT 1\r\nabc\r\n")], &["bdat_chunk_len_exceeded"]),
        (vec![client("BDAT x\r\n")], &["unparsable_content"]),
        (vec![client("STARTTLS\r\n"), server("454 no\r\n")], &["tls_rejected"]),
        (vec![client("DATA\r\n"), server("554 no\r\n")], &["data_command_rejected"]),
        (vec![client("MAIL FROM:a\r\nMAIL FROM:b\r\n")], &["duplicate_fields"]),
        (
            vec![client("STARTTLS\r\nNOOP\r\n"), server("220 go\r\n")],
            &["invalid_pipelined_sequence", "failed_protocol_change"],
        ),
    ] {
        assert_eq!(events(&run(&session(&steps))), expected);
    }
    assert_eq!(events(&run(&session(&[])[1..])), ["no_server_welcome_message"]);
}

#[test]
fn anomalies_of_messages_are_named() {
    let letters = |count| "a".repeat(count);
    for (message, event) in [
        ("Content-Type: multipart/mixed\r\n\r\n".into(), "mime_parse_failed"),
        (MESSAGE.replace("--B--", ""), "mime_malformed_msg"),
        (encoded("base64", "!"), "mime_invalid_base64"),
        (encoded("quoted-printable", "=Z"), "mime_invalid_qp"),
        (encoded("7bit", &letters(999)), "mime_long_line"),
        (encoded("base64", &letters(80)), "mime_long_enc_line"),
        (format!("{}: a\r\n", letters(76)), "mime_long_header_name"),
        (format!("A:{}", format!(" {}\r\n", letters(900)).repeat(3)), "mime_long_header_value"),
        (multipart(&letters(255), &[]), "mime_long_boundary"),
        (format!("Content-Type: a/b; name={}\r\n\r\n", letters(256)), "mime_long_filename"),
    ] {
        assert_eq!(events(&run(&delivery(&message))), [event]);
    }
}

#[test]
fn what_is_nested_too_deeply_is_one_file() {
    let nest = |inner: String, depth| multipart(&format!("{depth:02}"), &[&inner]);
    let run = run(&delivery(&(0..40).fold("\r\nsecret".into(), nest)));
    assert_eq!(events(&run), ["mime_parse_failed"]);
    assert!(run.text("file.data")[0].contains("secret"));
}

#[test]
fn lists_are_bounded() {
    let files = run(&delivery(&multipart("B", &[NAMED; 1100])));
    assert_eq!((files.files.len(), files.counters.oversized_messages), (1024, 1));
    let recipients = run(&session(&[client("RCPT TO:a\r\n".repeat(2050))]));
    assert_eq!(recipients.text("smtp.rcpt_to").len(), 1000);
    assert_eq!(recipients.counters.pipeline_overflows, 2);
}

#[test]
fn the_server_shows_what_a_gap_hid() {
    let run = run(&session(&[
        Step::Gap(ToServer, 6),
        server("354 go\r\n"),
        client(format!("{NAMED}\r\nfront")),
        Step::Gap(ToServer, 9),
        server("250 queued\r\n"),
        Step::Gap(ToClient, 2),
        server("tail\r\n"),
        client("MAIL FROM:a\r\n"),
    ]));
    assert_eq!(run.text("file.data"), ["front"]);
    assert_eq!(run.transactions("smtp.mail_from"), [1]);
    assert!(run.files[0].contains("TRUNCATED") && run.events.is_empty());
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(25, &delivery(MESSAGE));
    let chunk = client(format!("BDAT {} LAST\r\n{MESSAGE}STARTTLS\r\n", MESSAGE.len()));
    segmentation::check(25, &session(&[chunk, server("250 a\r\n220 go\r\n\x16\x03")]));
}
