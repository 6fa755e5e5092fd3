use minke_net::Direction::ToServer;
use minke_proto::{FieldSet, protocol_named};
use minke_rules::{FieldSyntax, FieldTest};

use crate::harness::{Setup, Step, client, counted, run, server};
use crate::segmentation;
use crate::smtp::events;

fn record(code: u8, payload: &[u8]) -> Vec<u8> {
    counted(4, &[&[4, code], payload, &[0; 4]].concat())
}

fn handshake() -> Vec<Step> {
    let lists = (0..10).flat_map(|index| counted(4, format!("l{index}").as_bytes()));
    let offer = record(20, &Vec::from_iter([0; 16].into_iter().chain(lists)));
    vec![
        server("SSH-1.99-a-1 comment\n"),
        client("SSH-2.0-b\r\n"),
        client(&offer),
        server(&offer),
        client([&record(21, b"")[..], b"\0\0\0\0"].concat()),
        server(record(21, b"")),
    ]
}

#[test]
fn the_handshake_is_one_transaction() {
    let run = run(&handshake());
    assert_eq!(run.text("ssh.proto"), ["1.99", "2.0"]);
    assert_eq!(run.text("ssh.software"), ["a-1", "b"]);
    assert_eq!(run.text("ssh.hassh"), ["c76a87231273725a9013874b11885bbf"]);
    assert_eq!(run.text("ssh.hassh.server.string"), ["l0;l3;l5;l7"]);
    assert_eq!(run.bytes("ssh.record_hdr")[2..], [b"\0\0\0\x06\x04\x15"; 2]);
    assert!(run.records[0].contains("hassh{hash=247dcde3667f108730e29d6506babb5e string=l0;l3;"));
    assert_eq!(run.signals, ["Encrypted"]);
    assert!(run.events.is_empty());
}

#[test]
fn fingerprints_wait_for_a_rule() {
    assert_eq!(
        Setup { wanted: FieldSet::default(), ..Setup::default() }.run(&handshake()).records,
        ["tx_id=0 ssh{client{proto_version=2.0 software_version=b} \
          server{proto_version=1.99 software_version=a-1}}"]
    );
}

#[test]
fn inspection_goes_on_until_both_sides_change_keys() {
    assert!(run(&handshake()[..5]).signals.is_empty());
    let mut steps = handshake();
    steps.insert(2, Step::Gap(ToServer, 3));
    let run = run(&steps);
    assert_eq!((run.signals.len(), run.counters.lost_place, run.records.len()), (0, 1, 1));
}

#[test]
fn anomalies_are_named() {
    let banner = b"SSH-2.0-a\r\n";
    for (bytes, event) in [
        (b"SSH-2.0\r\n".to_vec(), "invalid_banner"),
        ([b"SSH-2.0-", &[b'a'; 5000][..], b"\r\n", &record(2, b"")].concat(), "long_banner"),
        ([banner, &[0; 4][..]].concat(), "invalid_record"),
        ([banner, &record(20, &[0; 70_000])[..]].concat(), "long_kex_record"),
    ] {
        assert_eq!(events(&run(&[client(bytes)])), [event]);
    }
}

#[test]
fn the_old_keywords_compare_whole_values() {
    let passes = |keyword, argument, value: &str| {
        let mut fields = protocol_named("ssh").unwrap().fields.iter();
        let field = fields.find(|field| field.keyword.names[0] == keyword).unwrap();
        let FieldSyntax::Custom { parse, .. } = field.keyword.syntax else { panic!() };
        matches!(parse(argument), Ok(FieldTest::Bytes(test)) if test(value.as_bytes()))
    };
    let versions = ["2.0", "1.99", "1.5"];
    assert_eq!(
        versions.map(|seen| passes("ssh.protoversion", "2_compat", seen)),
        [true, true, false]
    );
    assert_eq!(versions.map(|seen| passes("ssh.protoversion", "1.5", seen)), [false, false, true]);
    assert_eq!(["a", "ab"].map(|seen| passes("ssh.softwareversion", "\"a\"", seen)), [true, false]);
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(22, &handshake());
}
