//! Stream events. Windows are 8,192 bytes.

use std::collections::HashSet;

use minke_net::{StreamConfig, StreamEvent, UNREACHABLE_EVENTS};

use crate::wire::Wire;

const SYN: &str = "> S 100 0";
const SYN_ACK: &str = "> S 100 0; < SA 500 101";
const SPLIT: &str = "> S 100 0; < S 500 0";
const OPEN: &str =
    "> S 100 0; < SA 500 101; > A 101 501 aaaaaaaaa; < A 501 110 bbbbbbbbb; > A 110 510";

/// A start, what follows it, and the events of the last segment.
const CASES: &[(&str, &str, &str)] = &[
    ("> A 1 1", "> FA 1 1", "fin_but_no_session"),
    ("> A 1 1", "> R 1 7", "rst_but_no_session pkt_broken_ack"),
    (SYN, "> SA 100 1", "3whs_synack_in_wrong_direction"),
    (SYN, "< SA 500 105", "3whs_synack_with_wrong_ack"),
    (SYN, "< RA 0 105", "rst_invalid_ack pkt_invalid_ack"),
    (SYN, "< RA 0 101", ""),
    (SYN, "> A 150 501", "3whs_async_wrong_seq"),
    ("> S 100 0 abc", "< SA 500 101", "3whs_synack_tfo_data_ignored"),
    ("> S 100 0 abc", "< SA 500 104", ""),
    (SYN_ACK, "> SA 100 501", "3whs_synack_toserver_on_syn_recv"),
    (SYN_ACK, "< SA 500 105", "3whs_synack_resend_with_different_ack"),
    (SYN_ACK, "< S 500 0", "3whs_syn_toclient_on_syn_recv"),
    (SYN_ACK, "> S 200 0", "3whs_syn_resend_diff_seq_on_syn_recv"),
    (SYN_ACK, "> A 101 505", "3whs_right_seq_wrong_ack_evasion"),
    (SYN_ACK, "> A 105 505", "3whs_wrong_seq_wrong_ack"),
    (SYN_ACK, "> A 105 501", ""),
    (SYN_ACK, "> A 101 501; < SA 500 101", ""),
    (SYN_ACK, "> A 101 501; < SA 600 101", "est_synack_resend_with_diff_seq"),
    (SPLIT, "> SA 100 505", "4whs_synack_with_wrong_ack"),
    (SPLIT, "> SA 105 501", "4whs_synack_with_wrong_syn"),
    (SPLIT, "> SA 100 501; < A 99999 101", "4whs_wrong_seq"),
    (SPLIT, "> SA 100 501; < A 501 99999", "4whs_invalid_ack pkt_invalid_ack"),
    (OPEN, "> A 109 510 x", ""),
    (OPEN, "> A 99999 510", "est_packet_out_of_window"),
    (OPEN, "> A 105 510 aa", "est_pkt_before_last_ack pkt_spurious_retransmission"),
    (OPEN, "> A 50 510 a", "pkt_spurious_retransmission reassembly_segment_before_base_seq"),
    (OPEN, "> A 110 99999", "est_invalid_ack pkt_invalid_ack"),
    (OPEN, "> A 115 515 window=1", "pkt_bad_window_update"),
    (OPEN, "> A 110 510 ts=9 c; > A 111 510 ts=5 d", "pkt_invalid_timestamp"),
    (OPEN, "> A 110 510 cc; > A 110 510 cc", ""),
    (OPEN, "> A 110 510 cc; > A 110 510 dd", "reassembly_overlap_different_data"),
    (OPEN, "> A 115 510 cc; > A 116 510 d", "reassembly_overlap_different_data"),
    (OPEN, "> A 115 510 cc; < A 510 117", "reassembly_seq_gap"),
    (OPEN, "> A 110 510 ccccccccccc", "reassembly_depth_reached"),
    (OPEN, "< SA 500 110", "est_synack_resend"),
    (OPEN, "< SA 500 101", "est_synack_resend_with_different_ack"),
    (OPEN, "> SA 100 501", "est_synack_toserver"),
    (OPEN, "> S 100 0", "est_syn_resend"),
    (OPEN, "> S 200 0", "est_syn_resend_diff_seq"),
    (OPEN, "< S 500 0", "est_syn_toclient"),
    (OPEN, "> FA 110 99999", "fin_invalid_ack pkt_invalid_ack"),
    (OPEN, "> FA 105 510", "fin_out_of_window"),
    (OPEN, "> FSA 110 510", "fin_syn"),
    (OPEN, "> RA 110 510 x", "rst_with_data"),
    (OPEN, "> R 110 0; > A 110 510 x", "suspected_rst_inject"),
    (OPEN, "< FA 510 110; > A 99999 510", "fin1_ack_wrong_seq"),
    (OPEN, "< FA 510 110; > FA 105 510", "fin1_fin_wrong_seq"),
    (OPEN, "< FA 510 110; > A 110 99999", "fin1_invalid_ack pkt_invalid_ack"),
    (OPEN, "< FA 510 110; > S 100 0", "shutdown_syn_resend"),
    (OPEN, "< FA 510 110 xx; < FA 510 110 xx", "pkt_retransmission"),
    (OPEN, "< FA 510 110; > A 110 511; > A 99999 511", "fin2_ack_wrong_seq"),
    (OPEN, "< FA 510 110; > A 110 511; > FA 105 511", "fin2_fin_wrong_seq"),
    (OPEN, "< FA 510 110; > A 110 511; > A 110 99999", "fin2_invalid_ack pkt_invalid_ack"),
    (OPEN, "< FA 510 110; > FA 110 511; < A 515 111", "timewait_ack_wrong_seq"),
    (OPEN, "< FA 510 110; > FA 110 511; < A 511 99999", "timewait_invalid_ack pkt_invalid_ack"),
    (OPEN, "< FA 510 110; > FA 110 511; < A 511 111", ""),
    (OPEN, "> FA 110 510; < A 99999 111", "closewait_ack_out_of_window"),
    (OPEN, "> FA 110 510; < A 510 111; > FA 110 510", "closewait_fin_out_of_window"),
    (OPEN, "> FA 110 510; < A 510 99999", "closewait_invalid_ack pkt_invalid_ack"),
    (
        OPEN,
        "> FA 110 510; < A 505 111 bb",
        "closewait_pkt_before_last_ack pkt_retransmission pkt_spurious_retransmission",
    ),
    (OPEN, "> FA 110 510; < FA 510 111; > A 116 511", "lastack_ack_wrong_seq"),
    (OPEN, "> FA 110 510; < FA 510 111; > A 111 99999", "lastack_invalid_ack pkt_invalid_ack"),
];

fn events_of(script: &str) -> String {
    let config = StreamConfig { depth: 20, async_oneside: true, ..StreamConfig::default() };
    let names: Vec<_> =
        Wire::new(config).play(script).events.iter().map(StreamEvent::name).collect();
    names.join(" ")
}

#[test]
fn each_oddity_has_its_name() {
    for (start, rest, names) in CASES {
        assert_eq!(events_of(&format!("{start}; {rest}")), *names, "{start}; {rest}");
    }
    let tested: HashSet<_> = CASES.iter().flat_map(|case| case.2.split(' ')).collect();
    for name in StreamEvent::ALL.iter().map(|event| event.name()) {
        assert!(tested.contains(name) || name.ends_with("flood"), "{name}");
    }
}

#[test]
fn many_attempts_are_a_flood() {
    let syns = |count| (0..count).map(|time| format!("; > S 100 0 ts={time}")).collect::<String>();
    assert_eq!(events_of(&format!("{SYN}{}", syns(10))), "");
    assert_eq!(events_of(&format!("{SYN}{}", syns(11))), "3whs_syn_flood");
    let answers = |count| (0..count).map(|start| format!("; < SA {start} 101")).collect::<String>();
    assert_eq!(events_of(&format!("{SYN_ACK}{}", answers(5))), "");
    assert_eq!(events_of(&format!("{SYN_ACK}{}", answers(6))), "3whs_synack_flood");
}

#[test]
fn no_event_is_both_raised_and_unreachable() {
    for (name, _) in UNREACHABLE_EVENTS {
        let (_, name) = name.split_once('.').unwrap();
        assert_eq!(
            (StreamEvent::from_name(name), minke_net::Anomaly::from_name(name)),
            (None, None)
        );
    }
}
