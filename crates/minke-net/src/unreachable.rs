//! Suricata's names for events that minke never raises.

/// The full name of each such event, and why. A rule that waits for one could never fire.
pub const UNREACHABLE_EVENTS: &[(&str, &str)] = &[
    ("decoder.afpacket.trunc_pkt", "a cut frame raises `ipv4.trunc_pkt` or `ipv6.trunc_pkt`"),
    ("decoder.erspan.too_many_vlan_layers", "VLANs are counted anew inside a tunnel"),
    ("decoder.gre.version1_malformed_sre_hdr", "any route raises `gre.version1_route`"),
    ("decoder.ipv4.opt_unknown", "an unknown option raises `ipv4.opt_invalid`"),
    ("decoder.ipv6.exthdr_dupl_eh", "what follows an ESP header is encrypted"),
    ("stream.3whs_ack_data_inject", "data that comes before the handshake ends is inspected alone"),
    ("stream.3whs_ack_in_wrong_dir", "a server's ACK stands in for a third packet that was missed"),
    (
        "stream.3whs_synack_resend_with_diff_seq",
        "each SYN-ACK is followed; see `3whs_synack_flood`",
    ),
    ("stream.closing_ack_wrong_seq", "a simultaneous close raises `timewait_ack_wrong_seq`"),
    ("stream.closing_invalid_ack", "a simultaneous close raises `timewait_invalid_ack`"),
    ("stream.reassembly_urgent_oob_limit_reached", "urgent data stays in the stream"),
    ("stream.wrong_thread", "a flow's packets all go to the worker that owns it"),
];
