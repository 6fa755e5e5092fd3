use minke_net::Direction::ToServer;
use minke_proto::{Recognition, ids};

use crate::harness::{Setup, Step};
use crate::segmentation;

fn requests() -> [Step; 4] {
    [
        &b"\0\x01a\0OCTET\0tsize\x000\0"[..],
        b"\0\x02b\0netascii\0",
        b"\0\x01c\0odd\0",
        b"\0\x04\0\x01",
    ]
    .map(|bytes| Step::Datagram(ToServer, bytes.to_vec()))
}

#[test]
fn sound_requests_are_logged() {
    assert_eq!(
        Setup { port: 69, ..Setup::default() }.run(&requests()).records,
        ["tftp{packet=read file=a mode=octet}", "tftp{packet=write file=b mode=netascii}"]
    );
}

#[test]
fn other_ports_are_not_probed() {
    assert_ne!(Setup::default().run(&requests()).recognition, Recognition::Known(ids::TFTP));
}

#[test]
fn damage_breaks_no_promise() {
    segmentation::check(69, &requests());
}
