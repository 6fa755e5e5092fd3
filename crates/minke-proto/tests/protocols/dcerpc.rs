use minke_net::Direction::{ToClient, ToServer};
use minke_proto::{Recognition, ids, vocabulary};
use minke_rules::{FieldSyntax, FieldTest};

use crate::harness::{Run, Step, client, run, server};
use crate::segmentation;

const FIRST: u8 = 1;
const LAST: u8 = 2;
pub const WHOLE: u8 = FIRST | LAST;

const UUID: &str = "04030201-0605-0807-090a-0b0c0d0e0f10";
const OTHER_UUID: &str = "04030263-0605-0807-090a-0b0c0d0e0f10";

fn uuid(first: u8) -> Vec<u8> {
    [first].into_iter().chain(2..=16).collect()
}

fn pdu(kind: u8, flags: u8, call: u8, body: &[u8]) -> Vec<u8> {
    let size = (16 + body.len() as u16).to_le_bytes();
    [&[5, 0, kind, flags, 0x10, 0, 0, 0][..], &size, &[0, 0, call, 0, 0, 0], body].concat()
}

fn offer(kind: u8, presentation: u8, first: u8) -> Vec<u8> {
    let head = [1, 0, 0, 0, presentation, 0, 1, 0];
    pdu(kind, WHOLE, 1, &[&[0; 8][..], &head, &uuid(first), &[3, 0, 0, 0], &[0; 20]].concat())
}

pub fn bind() -> Vec<u8> {
    offer(11, 0, 1)
}

pub fn acknowledge(result: u8) -> Vec<u8> {
    pdu(12, WHOLE, 1, &[&[0; 8][..], &[2, 0, b'a', 0, 1, 0, 0, 0, result], &[0; 23]].concat())
}

fn request_in(presentation: u8, flags: u8, call: u8, stub: &[u8]) -> Vec<u8> {
    pdu(0, flags, call, &[&[0, 0, 0, 0, presentation, 0, 7, 0], stub].concat())
}

pub fn request(flags: u8, stub: &[u8]) -> Vec<u8> {
    request_in(0, flags, 2, stub)
}

pub fn response(stub: &[u8]) -> Vec<u8> {
    pdu(2, WHOLE, 2, &[b"preamble", stub].concat())
}

fn datagram(kind: u8, flags: u8, number: u8, body: &[u8]) -> Step {
    let numbers = [0, 0, 0, 0, 3, 0, 0, 0, 9, 0, 0, 0, 7, 0, 0, 0, 0, 0];
    let tail = [body.len() as u8, 0, number, 0, 0, 0];
    let head = [4, kind, flags, 0, 0x10, 0, 0, 0];
    let bytes = [&head[..], &[0; 16], &uuid(1), &uuid(1), &numbers, &tail, body].concat();
    Step::Datagram(if kind == 0 { ToServer } else { ToClient }, bytes)
}

/// Reads the value of a keyword that has a grammar of its own.
pub fn parse(keyword: &str, value: &str) -> Result<FieldTest, String> {
    let word = vocabulary().fields.into_iter().find(|word| word.keyword.names.contains(&keyword));
    let FieldSyntax::Custom { parse, .. } = word.unwrap().keyword.syntax else { panic!() };
    parse(value)
}

/// The numbers below 30 that pass a test.
pub fn accepted(keyword: &str, value: &str) -> Vec<u64> {
    let Ok(FieldTest::Number(test)) = parse(keyword, value) else { panic!("{value}") };
    (0..30).filter(|&number| test(number)).collect()
}

pub fn uses_interface(run: &Run, value: &str) -> usize {
    let Ok(FieldTest::Bytes(test)) = parse("dce_iface", value) else { panic!("{value}") };
    run.bytes("dcerpc.iface").into_iter().filter(|bytes| test(bytes)).count()
}

fn sample() -> Vec<Step> {
    let fragments = [request(FIRST, b"ab"), request(0, b"cd"), request(LAST, b"ef")];
    vec![
        client(bind()),
        server(acknowledge(0)),
        client(fragments.concat()),
        server(response(b"ok")),
    ]
}

#[test]
fn fragments_are_joined_into_a_logged_call() {
    let run = run(&sample());
    assert_eq!(run.text("dcerpc.stub_data"), ["abcdef", "preambleok"]);
    assert_eq!(run.text("dcerpc.opnum"), ["7", "7"]);
    assert_eq!(run.bytes("dcerpc.hdr").len(), 6);
    assert_eq!(
        run.records,
        [
            format!(
                "dcerpc{{request=BIND interfaces[{{uuid={UUID} version=3.0 ack_result=0}}] response=BINDACK call_id=1 rpc_version=5.0}}"
            ),
            "dcerpc{request=REQUEST req{opnum=7 frag_cnt=3 stub_data_size=6} response=RESPONSE \
             res{frag_cnt=1 stub_data_size=10} call_id=2 rpc_version=5.0}"
                .into()
        ]
    );
}

#[test]
fn both_dialects_name_interfaces_and_operations() {
    let run = run(&sample());
    for (suffix, count) in [
        ("", 2),
        (",=3", 2),
        (", >2, any_frag", 2),
        (",<3", 0),
        (",!3", 0),
        (",version 3", 2),
        (",version >3,any_frag", 0),
    ] {
        assert_eq!(uses_interface(&run, &format!("{UUID}{suffix}")), count, "{suffix}");
        assert_eq!(uses_interface(&run, &format!("uuid {UUID}{suffix}")), count, "{suffix}");
    }
    for value in ["15,18-20", "\"15 18-20\"", "15 , 18 - 20"] {
        assert_eq!(accepted("dce_opnum", value), [15, 18, 19, 20]);
    }
    assert!(["", "9-3", "65536", "1-"].iter().all(|value| parse("dcerpc.opnum", value).is_err()));
    assert!(
        ["", "0403", &format!("{UUID},1,2")]
            .iter()
            .all(|value| parse("dcerpc.iface", value).is_err())
    );
}

#[test]
fn a_call_uses_the_interface_of_its_context() {
    let altered =
        run(&[client(bind()), client(offer(14, 1, 99)), client(request_in(1, WHOLE, 2, b"x"))]);
    assert_eq!((uses_interface(&altered, UUID), uses_interface(&altered, OTHER_UUID)), (0, 1));
    let refused = run(&[client(bind()), server(acknowledge(2)), client(request(WHOLE, b"x"))]);
    assert_eq!(uses_interface(&refused, UUID), 0);
}

#[test]
fn big_endian_fragments_are_read() {
    let run = run(&[client(b"\x05\0\0\x03\0\0\0\0\0\x19\0\0\0\0\0\x02\0\0\0\0\0\0\x01\x02x")]);
    assert_eq!(run.text("dcerpc.opnum"), ["258"]);
}

#[test]
fn a_security_trailer_does_not_split_the_data() {
    let mut first = request(FIRST, b"abPP\x0a\x05\x02\0\0\0\0\0SIGN");
    first[10] = 4;
    assert_eq!(
        run(&[client(first), client(request(LAST, b"cd"))]).text("dcerpc.stub_data"),
        ["abcd"]
    );
}

#[test]
fn after_a_gap_only_any_frag_knows_a_later_fragment() {
    let later = [b"junk".to_vec(), request(LAST, b"end")].concat();
    let run = run(&[client(bind()), Step::Gap(ToServer, 9), client(later)]);
    assert_eq!(run.text("dcerpc.stub_data"), ["end"]);
    assert_eq!(
        (uses_interface(&run, UUID), uses_interface(&run, &format!("{UUID},any_frag"))),
        (0, 1)
    );
}

#[test]
fn junk_is_an_event() {
    let run = run(&[client(bind()), client([9; 40]), client(request(WHOLE, b"x"))]);
    assert_eq!(run.events, ["malformed_data"]);
    assert_eq!(run.text("dcerpc.stub_data"), ["x"]);
}

#[test]
fn calls_and_their_data_are_bounded() {
    let unanswered: Vec<_> = (0..130).map(|call| client(request_in(0, WHOLE, call, b""))).collect();
    assert_eq!(run(&unanswered).counters.pipeline_overflows, 2);
    let endless = run(&vec![client(request(0, &[0; 60_000])); 20]);
    assert_eq!(
        (endless.bytes("dcerpc.stub_data")[0].len(), endless.counters.bodies_truncated),
        (1 << 20, 1)
    );
}

#[test]
fn datagrams_are_put_in_order() {
    let steps = [
        datagram(0, 6, 2, b"c"),
        datagram(0, 4, 0, b"a"),
        datagram(0, 4, 0, b"a"),
        datagram(0, 4, 1, b"b"),
        datagram(2, 0, 0, b"ok"),
    ];
    let run = run(&steps);
    assert_eq!(run.recognition, Recognition::Known(ids::DCERPC));
    assert_eq!(run.text("dcerpc.stub_data"), ["abc", "ok"]);
    assert_eq!(uses_interface(&run, &format!("{UUID},=3")), 2);
    assert!(run.records[0].ends_with(&format!("activityuuid={UUID} seqnum=9 rpc_version=4.0}}")));
    segmentation::check(135, &steps);
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(135, &sample());
}
