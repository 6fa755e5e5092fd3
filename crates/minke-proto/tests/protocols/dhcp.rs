use crate::ntp::{answer, on_port};
use crate::segmentation;

fn reply(options: &[u8]) -> Vec<u8> {
    let mut header = [0; 240];
    header[..8].copy_from_slice(&[2, 1, 6, 0, 0, 0, 0, 7]);
    header[16..20].copy_from_slice(&[10, 0, 0, 9]);
    header[28] = 0xaa;
    [&header, options].concat()
}

#[test]
fn times_are_read_and_only_acknowledgements_are_logged() {
    let steps = [
        answer(reply(b"\x35\x01\x02\0\x33\x04\0\0\x0e\x10\x3b\x04\0\0\0\x09\xff")),
        answer(reply(b"\x35\x01\x05\x3a\x04\0\0\0\x3c\x0c\x02pc\xff")),
    ];
    let run = on_port(67, &steps);
    assert_eq!(run.text("dhcp.leasetime"), ["3600"]);
    assert_eq!(run.text("dhcp.rebinding_time"), ["9"]);
    assert_eq!(
        run.records,
        ["dhcp{type=reply id=7 client_mac=aa:00:00:00:00:00 assigned_ip=10.0.0.9 dhcp_type=ack \
          renewal_time=60 hostname=pc}"]
    );
    assert!(run.events.is_empty());
    segmentation::check(67, &steps);
}

#[test]
fn anomalies_are_named() {
    let run = on_port(67, &[answer(reply(b"\x33\x01\0\xff")), answer(reply(b"\x0c\x09pc"))]);
    assert_eq!(run.events, ["malformed_options", "truncated_options"]);
}
