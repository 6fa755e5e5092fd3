//! What a `stats` record says was not inspected, under minke's names and Suricata's.

use serde_json::Value;

/// The counters to add up, what they count, and the remedy.
const LOSSES: &[(&[&str], &str, &str)] = &[
    (&["capture.kernel_drops"], "packets dropped by the kernel", "Raise ring-size, or add CPUs."),
    (&["skipped.overload"], "packets forwarded unseen under overload", "Add CPUs."),
    (&["skipped.filtered"], "packets left out by the filter", ""),
    (&["skipped.not_ip"], "packets without IP", ""),
    (&["skipped.unsupported_link"], "packets of an unknown link type", ""),
    (&["decoder.invalid"], "malformed packets", ""),
    (
        &["skipped.invalid_checksum", "tcp.invalid_checksum"],
        "packets skipped for a bad checksum",
        "Try -k none.",
    ),
    (&["decoder.truncated"], "packets cut short by the capture", "Capture whole packets."),
    (&["decoder.too_many_layers"], "packets with too many layers of tunnel", ""),
    (&["defrag.incomplete"], "fragments that never became a datagram", ""),
    (&["defrag.max_frag_hits"], "fragments that did not fit in memory", "Raise defrag.memcap."),
    (&["flow.memcap"], "flows that did not fit in memory", "Raise flow.memcap."),
    (&["tcp.no_handshake"], "connections without a handshake", "Set stream.midstream."),
    (&["tcp.reassembly_gap"], "holes in TCP streams", "Check the capture for loss."),
    (
        &["tcp.stream_depth_reached"],
        "streams past the reassembly depth",
        "Raise stream.reassembly.depth.",
    ),
    (
        &["tcp.segment_memcap_drop", "tcp.ssn_memcap_drop"],
        "TCP segments and sessions that did not fit in memory",
        "Raise the stream memcaps.",
    ),
    (
        &["app_layer.bodies_truncated"],
        "HTTP bodies past the limit",
        "Raise request-body-limit and response-body-limit.",
    ),
    (&["app_layer.compression_bombs"], "HTTP bodies that took too much work to decompress", ""),
    (&["app_layer.oversized_messages"], "messages too large to keep whole", ""),
    (&["app_layer.lost_place"], "messages that could not be parsed", ""),
    (
        &["app_layer.memcap", "http.memcap"],
        "messages that did not fit in memory",
        "Raise app-layer.protocols.http.memcap.",
    ),
    (&["app_layer.encrypted_packets"], "packets of TLS or SSH ciphertext", ""),
    (&["detect.searches_abandoned"], "rule checks that reached the limit on backtracking", ""),
    (&["detect.alert_queue_overflow"], "alerts lost to a full queue", "Raise packet-alert-max."),
    (
        &["output.records_lost"],
        "log records that were lost",
        "Check the disk and the log's reader.",
    ),
];

pub(super) fn counter(record: &Value, name: &str) -> u64 {
    name.split('.').fold(&record["stats"], |parent, part| &parent[part]).as_u64().unwrap_or(0)
}

/// Each count that is not zero, what it counts, and the remedy.
pub(super) fn list(record: &Value) -> Vec<(u64, &'static str, &'static str)> {
    let sum = |names: &[&str]| {
        names.iter().map(|name| counter(record, name)).fold(0, u64::saturating_add)
    };
    LOSSES
        .iter()
        .map(|&(names, what, remedy)| (sum(names), what, remedy))
        .filter(|&(count, ..)| count > 0)
        .collect()
}
