use crate::harness::{Step, client, server};
use crate::ntp::{on_port, verdicts};
use crate::segmentation;

const PORT: u16 = 20000;
const POLL: &[u8] = b"\xc0\xc1\x01\x3c\x02\x06";

fn sealed(block: &[u8]) -> Vec<u8> {
    let mut remainder = 0u16;
    for bit in 0..8 * block.len() {
        let feedback = (remainder ^ u16::from(block[bit / 8] >> (bit % 8))) & 1;
        remainder = remainder >> 1 ^ if feedback == 1 { 0xa6bc } else { 0 };
    }
    [block, &(!remainder).to_le_bytes()].concat()
}

fn frame(segment: &[u8]) -> Vec<u8> {
    let header = sealed(&[5, 0x64, segment.len() as u8 + 5, 0xc4, 2, 0, 1, 0]);
    header.into_iter().chain(segment.chunks(16).flat_map(sealed)).collect()
}

fn exchange() -> [Step; 3] {
    [
        client(frame(POLL)),
        server(frame(b"\x40\xc1\x81\x90\0\x01\x01\0\0\x08\xff\x01\x20\x01\x28\x01\0\x03\0\x01")),
        server(frame(b"\x81\x0a\0\0\0\x1e\x04\0\0\0\x05\0")),
    ]
}

#[test]
fn frames_are_joined_into_fragments() {
    let run = on_port(PORT, &exchange());
    assert_eq!(run.text("dnp3_func"), ["1", "129"]);
    assert_eq!(run.bytes("dnp3.data")[0], &POLL[1..]);
    assert_eq!(verdicts(&run, "dnp3_obj", "30,4"), Ok(vec![false, false, false, true]));
    assert_eq!(verdicts(&run, "dnp3_ind", "all_stations,need_time"), Ok(vec![true]));
    assert!(run.records[1].ends_with("complete=true} iin{indicators[device_restart need_time]}}"));
    assert!(run.events.is_empty());
}

#[test]
fn anomalies_are_named_and_the_next_frame_is_read() {
    let damaged = |at: usize| {
        let mut bytes = frame(POLL);
        bytes[at] ^= 1;
        bytes
    };
    for (bytes, event) in [
        (damaged(8), "bad_link_crc"),
        (damaged(12), "bad_transport_crc"),
        (frame(b"\xc0\xc1"), "len_too_small"),
        (frame(b"\xc0\xc1\x02\x63\x01\x07\x01"), "unknown_object"),
        (frame(b"\xc0\xc1\x02\x0c\x01\x07\x01"), "malformed"),
        (frame(POLL).repeat(500), "flooded"),
    ] {
        let run = on_port(PORT, &[client(bytes), client(frame(b"\xc0\xc1\x0d"))]);
        assert_eq!(run.events, [event]);
        assert_eq!(run.text("dnp3_func").last().unwrap(), "13");
    }
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(PORT, &[exchange(), exchange()].concat());
}
