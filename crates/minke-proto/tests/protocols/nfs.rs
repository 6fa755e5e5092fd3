use minke_net::Direction::{self, ToClient, ToServer};

use crate::harness::{Step, counted, run};
use crate::segmentation;

type Message = (Direction, Vec<u8>);

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn opaque(bytes: &[u8]) -> Vec<u8> {
    [counted(4, bytes), vec![0; bytes.len().wrapping_neg() % 4]].concat()
}

fn call(id: u32, version: u32, procedure: u32, arguments: &[Vec<u8>]) -> Message {
    let credentials = [words(&[0]), opaque(b"me"), words(&[1, 2, 0])].concat();
    let header =
        [words(&[id, 0, 2, 100_003, version, procedure, 1]), opaque(&credentials), words(&[0, 0])];
    (ToServer, [header.concat(), arguments.concat()].concat())
}

fn reply(id: u32, results: &[Vec<u8>]) -> Message {
    (ToClient, [words(&[id, 1, 0, 0, 0, 0, 0]), results.concat()].concat())
}

fn handle() -> Vec<u8> {
    opaque(b"HHHHHHHH")
}

fn write(id: u32, offset: u32, stability: u32, data: &[u8]) -> Message {
    call(id, 3, 7, &[handle(), words(&[0, offset, data.len() as u32, stability]), opaque(data)])
}

fn fragment(is_last: bool, bytes: &[u8]) -> Vec<u8> {
    [&words(&[u32::from(is_last) << 31 | bytes.len() as u32]), bytes].concat()
}

fn over_tcp(messages: &[Message]) -> Vec<Step> {
    messages.iter().map(|(to, bytes)| Step::Bytes(*to, fragment(true, bytes))).collect()
}

fn over_udp(messages: &[Message]) -> Vec<Step> {
    messages.iter().map(|(to, bytes)| Step::Datagram(*to, bytes.clone())).collect()
}

fn version_3() -> Vec<Message> {
    vec![
        call(1, 3, 3, &[opaque(b"root"), opaque(b"a.txt")]),
        reply(1, &[handle()]),
        call(2, 3, 6, &[handle(), words(&[0, 0, 3])]),
        call(3, 3, 6, &[handle(), words(&[0, 3, 3])]),
        reply(3, &[words(&[0, 2, 1]), opaque(b"de")]),
        reply(2, &[words(&[0, 3, 0]), opaque(b"abc")]),
        write(4, 0, 0, b"new"),
        call(5, 3, 21, &[handle(), words(&[0, 0, 0])]),
        reply(5, &[]),
    ]
}

fn version_4() -> Vec<Message> {
    let open = [words(&[18, 0, 0, 0, 0, 0, 0, 0, 0]), opaque(b"b.txt"), words(&[10])].concat();
    let opened = [words(&[18, 0]), vec![0; 48], words(&[10, 0]), handle()].concat();
    vec![
        call(1, 4, 1, &[words(&[0, 1, 3, 24]), open]),
        reply(1, &[words(&[0, 3, 24, 0]), opened]),
        call(
            2,
            4,
            1,
            &[words(&[0, 1, 2, 22]), handle(), words(&[38, 0, 0, 0, 0, 0, 0, 2]), opaque(b"hello")],
        ),
        reply(2, &[words(&[0, 0])]),
        call(3, 4, 1, &[words(&[0, 1, 2, 22]), handle(), words(&[25, 0, 0, 0, 0, 0, 0, 9])]),
        reply(3, &[words(&[0, 2, 22, 0, 25, 0, 1]), opaque(b"world")]),
    ]
}

#[test]
fn version_3_gives_named_files_on_both_transports() {
    for steps in [over_tcp(&version_3()), over_udp(&version_3())] {
        let run = run(&steps);
        assert_eq!(run.text("file.data"), ["abcde", "new"]);
        assert_eq!(run.text("file.name"), ["a.txt", "a.txt"]);
        assert_eq!(run.text("nfs_procedure"), ["3", "6", "7"]);
        assert_eq!(run.bytes("nfs.rpc.pdu").len(), 9);
        assert_eq!(
            run.records[0],
            "rpc{xid=1 status=ACCEPTED auth_type=UNIX creds{machine_name=me uid=1 gid=2}} \
             nfs{version=3 procedure=LOOKUP filename=a.txt hhash=3b806a3 id=1 file_tx=false type=response status=OK}"
        );
        assert!(run.records[2].ends_with("status=OK write{first=true last=true chunks=1}}"));
    }
}

#[test]
fn version_4_gives_named_files() {
    let run = run(&over_tcp(&version_4()));
    assert_eq!(run.text("file.data"), ["hello", "world"]);
    assert_eq!(run.text("file.name"), ["b.txt", "b.txt"]);
    assert_eq!(run.text("nfs.version"), ["4", "4"]);
}

#[test]
fn version_2_ends_a_file_at_its_size() {
    let attributes = [words(&[0, 0, 0, 0, 0, 2]), vec![0; 44]].concat();
    let run = run(&over_udp(&[
        call(1, 2, 6, &[vec![7; 32], words(&[0, 9, 9])]),
        reply(1, &[attributes, opaque(b"hi")]),
    ]));
    assert_eq!(run.text("file.data"), ["hi"]);
    assert!(run.files[0].contains("state=CLOSED"));
}

#[test]
fn a_long_write_streams_through_fragments_and_a_gap() {
    let (_, bytes) = write(1, 0, 2, &[b'x'; 20_000]);
    let last = fragment(true, &bytes[30..]);
    let pieces = [fragment(false, &bytes[..30]), last[..10_000].into()].concat();
    let run = run(&[
        Step::Bytes(ToServer, pieces),
        Step::Gap(ToServer, 100),
        Step::Bytes(ToServer, last[10_100..].into()),
    ]);
    assert!(run.files[0].contains("size=20000"));
    assert_eq!((run.bytes("file.data")[0].len(), run.counters.lost_place), (19_900, 0));
}

#[test]
fn the_next_call_is_found_after_a_gap() {
    let steps = over_tcp(&[write(1, 0, 2, b"one"), write(2, 0, 2, b"two")]);
    let run = run(&[
        steps[0].clone(),
        Step::Gap(ToServer, 9),
        Step::Bytes(ToServer, b"junk".into()),
        steps[1].clone(),
    ]);
    assert_eq!(run.text("file.data"), ["one", "two"]);
}

#[test]
fn anomalies_are_named() {
    assert_eq!(run(&over_udp(&[call(1, 3, 3, &[])])).events, ["malformed_data"]);
    assert_eq!(run(&over_udp(&[call(1, 9, 0, &[])])).events, ["non_existing_version"]);
    let unanswered: Vec<_> = (0..1025).map(|id| call(id, 4, 0, &[])).collect();
    assert_eq!(run(&over_udp(&unanswered)).events, ["too_many_transactions"]);
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(2049, &over_tcp(&[version_3(), version_4()].concat()));
}
