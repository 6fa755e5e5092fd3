use minke_net::Direction::{ToClient, ToServer};
use minke_proto::Recognition;

use crate::harness::{Run, Setup, Step, client, counted};

const NAME: &[u8] = b"\x01A\x03org\0";

fn message(flags: u16, name: &[u8], answers: &[(u8, &[u8])]) -> Vec<u8> {
    let header = [7, flags, 1, answers.len() as u16, 0, 0].map(u16::to_be_bytes);
    let mut bytes = [header.as_flattened(), name, &[0, 1, 0, 1]].concat();
    for &(kind, data) in answers {
        bytes.extend([0xc0, 12, 0, kind, 0, 1, 0, 0, 0, 60]);
        bytes.extend(counted(2, data));
    }
    bytes
}

pub fn query() -> Vec<u8> {
    message(0x0100, NAME, &[])
}

pub fn answer() -> Vec<u8> {
    message(0x8180, NAME, &[(5, b"\x01b\xc0\x0e"), (1, &[192, 0, 2, 1]), (16, b"\x01x\x01y")])
}

fn on_port(port: u16, steps: &[Step]) -> Run {
    Setup { port, ..Setup::default() }.run(steps)
}

#[test]
fn each_message_is_a_logged_transaction() {
    let run = on_port(53, &[Step::Datagram(ToServer, query()), Step::Datagram(ToClient, answer())]);
    assert_eq!(run.text("dns.query"), ["A.org"]);
    assert_eq!(run.transactions("dns.opcode"), [0, 1]);
    assert_eq!(
        run.alerts[1],
        "dns{version=2 query[{type=query id=7 rrname=A.org rrtype=A tx_id=0 opcode=0}]}"
    );
    assert_eq!(
        run.records[1],
        "dns{version=2 type=answer id=7 flags=8180 qr=true rd=true ra=true opcode=0 rrname=A.org rrtype=A \
         rcode=NOERROR answers[{rrname=A.org rrtype=CNAME ttl=60 rdata=b.org} \
         {rrname=A.org rrtype=A ttl=60 rdata=192.0.2.1} {rrname=A.org rrtype=TXT ttl=60 rdata=x} \
         {rrname=A.org rrtype=TXT ttl=60 rdata=y}] grouped{A[192.0.2.1] CNAME[b.org] TXT[x y]}}"
    );
}

#[test]
fn anomalies_are_named() {
    for (bytes, event) in [
        (message(0x0040, NAME, &[]), "z_flag_set"),
        (message(0x3800, NAME, &[]), "invalid_opcode"),
        (message(0x8000, NAME, &[]), "not_request"),
        (message(0, b"\xc0\x0c", &[]), "infinite_loop"),
        ([&query()[..12], b"\xc0\x12\0\x01\0\x01\xc0\x0c"].concat(), "too_many_labels"),
        (message(0, &[b"\x03abc".repeat(300), vec![0]].concat(), &[]), "name_too_long"),
        (query()[..15].to_vec(), "malformed_data"),
    ] {
        let run =
            on_port(53, &[Step::Datagram(ToServer, query()), Step::Datagram(ToServer, bytes)]);
        assert_eq!(run.events, [event]);
    }
}

#[test]
fn other_ports_need_a_flawless_message() {
    let recognised = |port, bytes| {
        on_port(port, &[Step::Datagram(ToServer, bytes)]).recognition != Recognition::Failed
    };
    let padded = [query(), vec![0]].concat();
    assert!(recognised(5300, query()) && recognised(53, padded.clone()));
    assert!(!recognised(5300, padded) && !recognised(5353, query()));
}

#[test]
fn a_stream_is_picked_up_after_a_gap() {
    let framed = counted(2, &query());
    let run = on_port(
        5300,
        &[client(&framed), Step::Gap(ToServer, 5), client(&framed[5..]), client(framed.repeat(2))],
    );
    assert_eq!(run.transactions("dns.query"), [0, 1, 2]);
}

#[test]
fn each_section_has_its_names() {
    let mut reply =
        message(0x8183, NAME, &[(5, b"\x01b\xc0\x0e"), (2, b"\x01n\xc0\x0e"), (1, &[0; 4])]);
    reply[6..12].copy_from_slice(&[0, 1, 0, 1, 0, 1]);
    let run =
        on_port(53, &[client(counted(2, &query())), Step::Bytes(ToClient, counted(2, &reply))]);
    assert_eq!(run.text("dns.rcode"), ["0", "3"]);
    assert_eq!(run.text("dns.rrtype"), ["1", "5"]);
    assert_eq!(run.transactions("dns.queries.rrname"), [0, 1]);
    for keyword in ["dns.answers.rrname", "dns.authorities.rrname", "dns.additionals.rrname"] {
        assert_eq!(run.text(keyword), ["A.org"]);
    }
    assert_eq!(
        run.text("dns.response.rrname"),
        ["A.org", "A.org", "b.org", "A.org", "n.org", "A.org"]
    );
    assert_eq!(run.bytes("dns.pdu"), [query(), reply]);
}

#[test]
fn a_response_is_not_logged_with_a_broken_name_or_no_question() {
    let bare = b"\0\x07\x81\x81\0\0\0\0\0\0\0\0".to_vec();
    for (reply, events) in
        [(message(0x8180, NAME, &[(5, b"\xc0\x23")]), &["infinite_loop"][..]), (bare, &[])]
    {
        let run =
            on_port(53, &[Step::Datagram(ToServer, query()), Step::Datagram(ToClient, reply)]);
        assert_eq!((&run.events[..], run.records.len()), (events, 1));
    }
}
