use minke_net::Direction::ToServer;
use minke_proto::{Recognition, ids};

use crate::harness::{Run, Setup, Step, client, server};
use crate::segmentation;

fn login() -> Vec<Step> {
    vec![
        server(b"\xff\xfd\x18\xff\xfd\x20\xff\xfd\x23\xff\xfd\x27\xff\xfd\x01\xff\xfd\x03login: "),
        client(b"\xff\xfa\x18\0vt\xff\xff\xff\xf0r"),
        server("r"),
        client(b"o\xff\xf1ot\xff\xff\r\0"),
        server("oot\r\n$ "),
    ]
}

fn on_port(port: u16, steps: &[Step]) -> Run {
    Setup { port, ..Setup::default() }.run(steps)
}

#[test]
fn commands_and_lines_are_frames() {
    let run = on_port(23, &login());
    assert_eq!(run.bytes("telnet.data"), [&b"login: "[..], b"root\xff\r\0", b"root\r\n", b"$ "]);
    assert_eq!(
        run.bytes("telnet.ctl")[5..],
        [&b"\xff\xfd\x03"[..], b"\xff\xfa\x18\0vt\xff\xff", b"\xff\xf0", b"\xff\xf1"]
    );
    assert_eq!(run.bytes("telnet.pdu").len(), 13);
}

#[test]
fn only_the_port_tells() {
    assert_ne!(on_port(24, &login()).recognition, Recognition::Known(ids::TELNET));
}

#[test]
fn a_gap_or_the_limit_ends_a_frame() {
    let run = on_port(23, &[client([b'~'; 5000]), Step::Gap(ToServer, 1), client("a")]);
    assert_eq!(
        Vec::from_iter(run.bytes("telnet.data").into_iter().map(<[u8]>::len)),
        [4096, 904, 1]
    );
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(23, &login());
}
