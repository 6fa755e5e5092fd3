use minke_craft::Datagram;
use minke_rules::Dialect::Suricata;

use crate::run::*;

#[test]
fn broken_frames_reach_only_the_rules_on_their_events() {
    let sound = Datagram::udp(CLIENT, SERVER, b"payload").frame();
    let mut garbled = sound.clone();
    *garbled.last_mut().unwrap() ^= 1;
    assert_alerts(
        Suricata,
        pcap([sound[..20].to_vec(), sound, garbled]),
        &[
            ("pkthdr (decode-event:ipv4.pkt_too_small;", 1),
            ("ip (engine-event:decoder.ipv4.pkt_too_small;", 1),
            ("ip (decode-event:udp.pkt_too_small;", 0),
            ("ip (flow:stateless;", 2),
            ("udp (udpv4-csum:invalid;", 1),
            ("udp (ipv4-csum:valid;", 2),
            ("udp (udpv6-csum:valid;", 0),
        ],
    );
}

#[test]
fn a_stray_reset_is_a_stream_event() {
    let mut connection = minke_craft::Connection::new(CLIENT, SERVER);
    let last = connection.handshake().close().take_frames().pop().unwrap();
    let mut reset = last.clone();
    reset[47] = minke_craft::RST;
    assert_alerts(Suricata, pcap([reset]), &[("tcp (stream-event:rst_but_no_session;", 1)]);
    assert_alerts(Suricata, pcap([last]), &[("tcp (stream-event:rst_but_no_session;", 0)]);
}

#[test]
fn two_sides_that_disagree_on_their_protocol_are_an_event() {
    let rule = "ip (app-layer-event:applayer_mismatch_protocol_both_directions;";
    let request = b"GET / HTTP/1.0\r\n\r\n";
    assert_alerts(Suricata, exchange(request, b"SSH-2.0-server\r\n"), &[(rule, 1)]);
    assert_alerts(Suricata, exchange(request, b"HTTP/1.0 204 None\r\n\r\n"), &[(rule, 0)]);
}

#[test]
fn a_parser_that_loses_its_place_says_so_and_the_stream_is_still_searched() {
    let request = b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nexploit";
    let rules =
        ["http (app-layer-event:http.invalid_request_chunk_len;", r#"tcp (content:"exploit";"#];
    let outcome = inspect(&rules, exchange(request, b"HTTP/1.1 400 Bad\r\n\r\n"));
    assert_eq!(outcome.sids(), [1, 2]);
    assert_eq!(
        outcome.of_type("anomaly").next().unwrap()["anomaly"]["event"],
        "invalid_request_chunk_len"
    );
}
