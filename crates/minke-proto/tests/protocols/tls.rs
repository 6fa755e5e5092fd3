use minke_proto::{FieldSet, vocabulary};
use minke_rules::{FieldSyntax, FieldTest};

use crate::harness::{Setup, Step, client, counted, run, server};
use crate::segmentation;

const CHANGE_CIPHER: &[u8] = b"\x14\x03\x03\0\x01\x01";
const CIPHERTEXT: &[u8] = b"\x17\x03\x03\0\x02ab";

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind], &counted(3, body)[..]].concat()
}

/// Handshake messages in records of `size` bytes.
fn records(messages: &[u8], size: usize) -> Vec<u8> {
    messages.chunks(size).flat_map(|piece| [&[22, 3, 3], &counted(2, piece)[..]].concat()).collect()
}

pub fn hello(kind: u8, ciphers: &[u8], extensions: &[(u16, &[u8])]) -> Vec<u8> {
    let extensions: Vec<u8> = extensions
        .iter()
        .flat_map(|(kind, data)| [&kind.to_be_bytes(), &counted(2, data)[..]].concat())
        .collect();
    message(
        kind,
        &[&[3, 3][..], &[kind; 32], b"\x02id", ciphers, &counted(2, &extensions)].concat(),
    )
}

pub fn client_hello() -> Vec<u8> {
    let extensions: [(u16, &[u8]); 4] = [
        (0x1a1a, b""),
        (0, b"\0\x0e\0\0\x0bExample.org"),
        (10, b"\0\x04\x2a\x2a\0\x1d"),
        (11, b"\x01\0"),
    ];
    records(&hello(1, b"\0\x06\x0a\x0a\x13\x01\0\x2f\x01\0", &extensions), 7)
}

fn der(tag: u8, content: &[&[u8]]) -> Vec<u8> {
    let content = content.concat();
    [&[tag][..], if content.len() < 128 { &[] } else { &[0x81] }, &counted(1, &content)].concat()
}

fn certificate(subject: &str) -> Vec<u8> {
    let attribute = |kind, text: &str| {
        der(0x31, &[&der(0x30, &[&[6, 3, 0x55, 4, kind], &der(0x0c, &[text.as_bytes()])])])
    };
    let name = |common| der(0x30, &[&attribute(6, "SE"), &attribute(3, common)]);
    let algorithm = der(0x30, &[b"\x06\x03\x2b\x65\x70"]);
    let bits = der(3, &[&[0, 1]]);
    let validity = der(0x30, &[b"\x17\x0d200102030405Z", b"\x17\x0d300102030405Z"]);
    let key = der(0x30, &[&algorithm, &bits]);
    let names = der(4, &[&der(0x30, &[b"\x82\x05a.org\x87\x04\xc0\0\x02\x01"])]);
    let extensions = der(0xa3, &[&der(0x30, &[&der(0x30, &[b"\x06\x03\x55\x1d\x11", &names])])]);
    let version_and_serial = b"\xa0\x03\x02\x01\x02\x02\x02\0\xab";
    let signed = der(
        0x30,
        &[
            version_and_serial,
            &algorithm,
            &name("ca"),
            &validity,
            &name(subject),
            &key,
            &extensions,
        ],
    );
    der(0x30, &[&signed, &algorithm, &bits])
}

fn chain(subjects: &[&str]) -> Vec<u8> {
    let list: Vec<u8> =
        subjects.iter().flat_map(|subject| counted(3, &certificate(subject))).collect();
    message(11, &counted(3, &list))
}

pub fn handshake() -> Vec<Step> {
    let flight =
        [hello(2, b"\0\x2f\0", &[(11, b"\x01\0")]), chain(&["site", "ca"]), message(14, b"")];
    vec![
        client(client_hello()),
        server(records(&flight.concat(), 100)),
        client(
            [&records(&chain(&["user"]), 999), CHANGE_CIPHER, &records(b"\x01garbled", 99)]
                .concat(),
        ),
        server(CHANGE_CIPHER),
        client(CIPHERTEXT),
    ]
}

#[test]
fn a_handshake_fills_its_fields_and_its_record() {
    let run = run(&handshake());
    assert_eq!(run.text("tls.sni"), ["Example.org"]);
    assert_eq!(run.text("ja3.string"), ["771,4865-47,0-10-11,29,0"]);
    assert_eq!(run.text("ja3.hash"), ["55bdf6340a33551b4df744bb66f05988"]);
    assert_eq!(run.text("ja3s.string"), ["771,47,11"]);
    assert_eq!(run.bytes("tls.random_time"), [[1; 4], [2; 4]]);
    assert_eq!(run.bytes("tls.certs"), ["site", "ca", "user"].map(certificate));
    assert_eq!(run.text("tls.cert_chain_len"), ["2", "1"]);
    assert_eq!(run.text("tls.cert_subject"), ["C=SE, CN=site", "C=SE, CN=user"]);
    assert_eq!(run.signals.last().unwrap(), "Encrypted");
    assert!(run.events.is_empty());
    for piece in [
        "tls{subject=C=SE, CN=site issuerdn=C=SE, CN=ca serial=00:AB fingerprint=",
        " sni=Example.org version=TLS 1.2 notbefore=2020-01-02T03:04:05 notafter=2030-01-02T03:04:05 ja3{",
        " client{subject=C=SE, CN=user ",
    ] {
        assert!(run.records[0].contains(piece), "{}", run.records[0]);
    }
}

#[test]
fn an_alert_describes_a_certificate_that_nobody_had_wanted() {
    let run =
        Setup { wanted: FieldSet::default(), logged: false, ..Setup::default() }.run(&handshake());
    assert!(
        run.alerts[0].starts_with("tls{subject=C=SE, CN=site ") && !run.alerts[0].contains("ja3")
    );
}

#[test]
fn early_data_does_not_end_a_handshake_of_version_1_3() {
    let offer = hello(1, b"\0\x02\x13\x01\x01\0", &[(42, b""), (43, b"\x04\x3a\x3a\x03\x04")]);
    let choice = hello(2, b"\x13\x01\0", &[(43, b"\x03\x04")]);
    let run = run(&[
        client(records(&offer, 999)),
        client(CIPHERTEXT),
        server(records(&choice, 999)),
        server(CIPHERTEXT),
    ]);
    assert_eq!(run.text("tls.version"), ["772", "772"]);
    assert!(run.records[0].starts_with("tls{version=TLS 1.3 "));
}

#[test]
fn a_resumed_session_is_logged_without_a_certificate() {
    let run = run(&[
        client(client_hello()),
        server(records(&hello(2, b"\0\x2f\0", &[]), 99)),
        server(CHANGE_CIPHER),
    ]);
    assert!(run.records[0].starts_with("tls{session_resumed=true sni=Example.org"));
}

#[test]
fn an_ssl2_hello_may_open_a_later_version() {
    let mut steps = handshake();
    steps[0] = client(b"\x80\x09\x01\x03\x01\0\0\0\0\0\0");
    let run = run(&steps);
    assert_eq!(run.text("tls.version"), ["769", "771"]);
    assert_eq!(run.text("tls.cert_serial"), ["00:AB", "00:AB"]);
}

fn damaged_chain(sound: &[u8], damaged: &[u8]) -> Vec<u8> {
    let mut bytes = chain(&["site"]);
    let at = bytes.windows(sound.len()).position(|window| window == sound).unwrap();
    bytes[at..][..damaged.len()].copy_from_slice(damaged);
    records(&bytes, 999)
}

#[test]
fn anomalies_are_named() {
    for (bytes, event) in [
        (b"\x18\x03\x03\0\x03\x01\x40\0".to_vec(), "overflow_heartbeat_message"),
        (b"\x63\x03\x03\0\0".to_vec(), "invalid_record_type"),
        (records(&message(11, b"\0\0\x04\0\0\x01a"), 99), "invalid_certificate"),
        (records(&message(11, b"\0\0\x09"), 99), "certificate_invalid_length"),
        (records(&message(99, b""), 99), "invalid_handshake_message"),
        (records(&message(12, &[0; 300]), 1), "too_many_records_in_packet"),
        (b"\x16\x03\x03\x50\0".to_vec(), "invalid_tls_header"),
        (b"\x16\x09\x09\0\0".to_vec(), "invalid_record_version"),
        (b"\x80\x03\0\0\x01".to_vec(), "error_message_encountered"),
        (damaged_chain(b"\xa0\x03\x02", b"\xa0\x03\x04"), "certificate_invalid_version"),
        (damaged_chain(b"\x02\x02\0\xab", b"\x05\x02\0\xab"), "certificate_invalid_serial"),
        (damaged_chain(b"200102", b"20x102"), "certificate_invalid_date"),
        (damaged_chain(b"200102", b"400102"), "certificate_invalid_validity"),
        (damaged_chain(b"site", b"s\0te"), "certificate_invalid_subject"),
        (damaged_chain(b"\x02ca", b"\x02c\0"), "certificate_invalid_issuer"),
        (records(&message(2, b"\x03\x03"), 99), "handshake_invalid_length"),
    ] {
        assert!(run(&[client(client_hello()), server(bytes)]).events.contains(&event), "{event}");
    }
}

#[test]
fn a_long_answer_to_an_encrypted_heartbeat_is_a_leak() {
    let heartbeat = |size| [&[24, 3, 3], &counted(2, &vec![0; size])[..]].concat();
    let events = |answer| {
        let choice = records(&hello(2, b"\0\x2f\0", &[(15, b"\x01")]), 99);
        let steps = [
            client(client_hello()),
            server(choice),
            client(CIPHERTEXT),
            client(heartbeat(32)),
            server(heartbeat(answer)),
        ];
        Setup { wanted: FieldSet::default(), ..Setup::default() }.run(&steps).events
    };
    assert!(events(32).is_empty());
    assert_eq!(events(320), ["dataleak_heartbeat_mismatch"; 2], "one for each direction");
}

#[test]
fn records_are_frames_beyond_the_handshake() {
    let run = run(&[handshake(), vec![server(b"\x15\x03\x03\0\x02\x01\0")]].concat());
    assert!(run.bytes("tls.pdu").contains(&CIPHERTEXT));
    assert_eq!(run.bytes("tls.hdr").last().unwrap(), b"\x15\x03\x03\0\x02");
    assert_eq!(run.bytes("tls.alert"), [b"\x01\0"]);
    assert_eq!(run.records.len(), 1);
    segmentation::check(443, &[handshake(), vec![server(CIPHERTEXT)]].concat());
}

#[test]
fn ja4_sorts_and_counts_without_grease() {
    let extensions: [(u16, &[u8]); 5] = [
        (43, b"\x06\x3a\x3a\x03\x03\x03\x04"),
        (0x1a1a, b""),
        (16, b"\0\x0c\x02h2\x08http/1.1"),
        (13, b"\0\x04\x08\x04\x04\x03"),
        (0, b"\0\x04\0\0\x01a"),
    ];
    let offer = hello(1, b"\0\x06\x0a\x0a\x13\x01\0\x2f\x01\0", &extensions);
    let run = run(&[client(records(&offer, 999))]);
    // The digests are those of `002f,1301` and `000d,002b_0804,0403`.
    assert_eq!(run.text("ja4.hash"), ["t13d0204h2_84cdcbea686c_9cb16391150f"]);
    assert_eq!(run.text("tls.alpn"), ["h2", "http/1.1"]);
}

/// How many values of a handshake in 1970 pass a keyword.
fn passing(keyword: &str, text: &str) -> Result<usize, String> {
    let word = vocabulary().fields.into_iter().find(|word| word.keyword.names[0] == keyword);
    let FieldSyntax::Custom { field, parse, .. } = word.unwrap().keyword.syntax else { panic!() };
    let FieldTest::Number(test) = parse(text)? else { panic!() };
    Ok(run(&handshake()).text(field).iter().filter(|value| test(value.parse().unwrap())).count())
}

#[test]
fn keywords_take_lists_and_dates() {
    for (keyword, text, count) in [
        ("ssl_state", "client_hello", 1),
        ("ssl_state", "client_hello | server_hello,unknown", 2),
        ("ssl_state", "!client_hello,!server_hello", 2),
        ("ssl_version", "sslv3, tls1.2", 2),
        ("ssl_version", "!tls1.2", 0),
        ("tls_cert_notbefore", "2020-01-02T03:04:05", 1),
        ("tls_cert_notbefore", "1577934245", 1),
        ("tls_cert_notbefore", "<2020", 0),
        ("tls_cert_notafter", "2029-12<>2030-01-02 04", 1),
        ("tls_cert_notafter", ">2030-03", 0),
        ("tls_cert_expired", "", 1),
        ("tls_cert_valid", "", 0),
    ] {
        assert_eq!(passing(keyword, text), Ok(count), "{keyword}:{text}");
    }
    for (keyword, text) in
        [("ssl_state", "hello"), ("tls_cert_notafter", "2020-13"), ("tls_cert_valid", "1")]
    {
        assert!(passing(keyword, text).is_err(), "{keyword}:{text}");
    }
    assert_eq!(run(&handshake()).text("tls.subjectaltname"), ["a.org", "192.0.2.1"]);
}
