use minke_proto::{Recognition, ids};

use crate::harness::{Step, client, counted, server};
use crate::ntp::on_port;
use crate::segmentation;

fn packet(pieces: &[&[u8]]) -> Vec<u8> {
    let content = pieces.concat();
    [&[3, 0, 0, content.len() as u8 + 5, 0], &content[..]].concat()
}

fn negotiation(protocol: u8) -> Vec<Step> {
    vec![
        client(packet(&[b"\xe0\0\0\0\0\0Cookie: mstshash=ann\r\n\x01\0\x08\0\x03\0\0\0"])),
        server(packet(&[b"\xd0\0\0\0\0\0\x02\x01\x08\0", &[protocol, 0, 0, 0]])),
    ]
}

fn plain() -> Vec<Step> {
    let core = b"\x01\xc0\x0c\0\x04\0\x08\0\x20\x03\x58\x02";
    let network = b"\x03\xc0\x14\0\x01\0\0\0rdpdr\0\0\0\0\0\0\0";
    let request = client(packet(&[b"\xf0\x80\x7f\x65\x25Duca\x20", core, network]));
    [negotiation(0), vec![request, server(packet(&[b"\xf0\x80\x7f\x66\0"]))]].concat()
}

fn secured() -> Vec<Step> {
    let certificate = b"\x30\x0b\x30\x09\xa0\x03\x02\x01\x02\x02\x02\0\xab";
    let message = [vec![11], counted(3, &counted(3, &counted(3, certificate)))].concat();
    let records =
        message.chunks(9).map(|piece| server([vec![22, 3, 3], counted(2, piece)].concat()));
    negotiation(2).into_iter().chain(records).collect()
}

#[test]
fn each_message_is_logged() {
    assert_eq!(
        on_port(3389, &plain()).records,
        [
            "rdp{tx_id=1 event_type=initial_request cookie=ann}",
            "rdp{tx_id=2 event_type=initial_response server_supports[extended_client_data] protocol=rdp}",
            "rdp{tx_id=3 event_type=connect_request client{version=v5 desktop_width=800 \
             desktop_height=600} channels[rdpdr]}",
            "rdp{tx_id=4 event_type=connect_response}",
        ]
    );
}

#[test]
fn a_flow_stays_rdp_under_tls() {
    let run = on_port(3389, &secured());
    assert_eq!(run.recognition, Recognition::Known(ids::RDP));
    assert_eq!(run.records[2], "rdp{tx_id=3 event_type=tls_handshake x509_serials[ab]}");
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(3389, &plain());
    segmentation::check(3389, &secured());
}
