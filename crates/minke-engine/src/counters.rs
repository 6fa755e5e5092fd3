//! What a run has counted, and the names that the `stats` record gives it.

use minke_detect::DetectCounters;
use minke_net::{DefragCounters, FlowCounters, IpVersion, Packet, StreamCounters, Transport};
use minke_proto::ProtoCounters;
use minke_rules::model::AddressSet;

use crate::judge::Judge;
use crate::track::Tracker;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PacketCounters {
    pub(crate) frames: u64,
    pub(crate) bytes: u64,
    // Frames that were skipped. Each has one reason.
    pub(crate) not_ip: u64,
    pub(crate) unsupported_link: u64,
    pub(crate) undecodable: u64,
    pub(crate) refused_for_checksum: u64,
    // Packets that were inspected, but perhaps not wholly.
    pub(crate) cut_short: u64,
    pub(crate) malformed: u64,
    pub(crate) bad_checksums: u64,
    pub(crate) too_deep: u64,
    pub(crate) encrypted: u64,
    pub(crate) touched_home_net: bool,
    // Packets by kind, those inside tunnels included.
    ipv4: u64,
    ipv6: u64,
    tcp: u64,
    udp: u64,
    sctp: u64,
    icmpv4: u64,
    icmpv6: u64,
}

impl PacketCounters {
    pub(crate) fn count(&mut self, packet: &Packet, home_net: Option<&AddressSet>) {
        let is_v4 = packet.version == IpVersion::V4;
        *(if is_v4 { &mut self.ipv4 } else { &mut self.ipv6 }) += 1;
        match packet.transport {
            Transport::Tcp(_) => self.tcp += 1,
            Transport::Udp => self.udp += 1,
            Transport::Sctp => self.sctp += 1,
            Transport::Icmp { .. } if is_v4 => self.icmpv4 += 1,
            Transport::Icmp { .. } => self.icmpv6 += 1,
            Transport::Other => {}
        }
        self.malformed += u64::from(packet.anomalies.is_malformed());
        if !self.touched_home_net {
            let is_home = |home: &AddressSet| {
                [packet.source, packet.destination]
                    .iter()
                    .any(|address| home.contains(address.to_ip(packet.version)))
            };
            self.touched_home_net = home_net.is_none_or(is_home);
        }
    }
}

/// The counters of every stage.
pub(crate) struct Totals {
    pub(crate) packets: PacketCounters,
    pub(crate) defrag: DefragCounters,
    pub(crate) flows: FlowCounters,
    pub(crate) streams: StreamCounters,
    pub(crate) parsers: ProtoCounters,
    pub(crate) detect: DetectCounters,
    pub(crate) state_evicted: u64,
    pub(crate) alerts: u64,
    pub(crate) blocked: u64,
}

impl Totals {
    pub(crate) fn of(tracker: &Tracker, judge: &Judge) -> Self {
        Self {
            packets: tracker.counters,
            defrag: tracker.defragmenter.counters(),
            flows: *tracker.flows.counters(),
            streams: *tracker.streams.counters(),
            parsers: tracker.parsers.counters(),
            detect: judge.evaluator.counters(),
            state_evicted: judge.shared.evicted(),
            alerts: judge.alerts,
            blocked: judge.blocked,
        }
    }

    /// Suricata's name for each counter that it has too.
    pub(crate) fn named(&self) -> Vec<(&'static str, u64)> {
        let Self { packets, defrag, flows, streams, parsers, detect, .. } = self;
        vec![
            ("decoder.pkts", packets.frames),
            ("decoder.bytes", packets.bytes),
            ("decoder.invalid", packets.undecodable + packets.malformed),
            ("decoder.ipv4", packets.ipv4),
            ("decoder.ipv6", packets.ipv6),
            ("decoder.tcp", packets.tcp),
            ("decoder.udp", packets.udp),
            ("decoder.sctp", packets.sctp),
            ("decoder.icmpv4", packets.icmpv4),
            ("decoder.icmpv6", packets.icmpv6),
            ("decoder.too_many_layers", packets.too_deep),
            ("decoder.truncated", packets.cut_short),
            ("decoder.invalid_checksum", packets.bad_checksums),
            ("skipped.not_ip", packets.not_ip),
            ("skipped.unsupported_link", packets.unsupported_link),
            ("skipped.malformed", packets.undecodable),
            ("skipped.invalid_checksum", packets.refused_for_checksum),
            ("defrag.fragments", defrag.fragments),
            ("defrag.reassembled", defrag.datagrams),
            ("defrag.overlaps", defrag.overlaps),
            ("defrag.incomplete", defrag.never_completed()),
            ("defrag.max_frag_hits", defrag.evicted),
            ("flow.total", flows.created),
            ("flow.timed_out", flows.timed_out),
            ("flow.tcp_reuse", flows.reused),
            ("flow.memcap", flows.evicted),
            ("tcp.sessions", streams.sessions),
            ("tcp.midstream_pickups", streams.midstream_pickups),
            ("tcp.no_handshake", streams.no_handshake),
            ("tcp.out_of_order", streams.out_of_order),
            ("tcp.retransmitted", streams.retransmitted),
            ("tcp.overlap_diff_data", streams.conflicting),
            ("tcp.rejected", streams.rejected),
            ("tcp.reassembly_gap", streams.gaps),
            ("tcp.stream_depth_reached", streams.depth_reached),
            ("tcp.segment_memcap_drop", streams.memory_cap_hits + streams.stream_memory_cap_hits),
            ("app_layer.transactions", parsers.transactions),
            ("app_layer.unrecognized", parsers.unrecognized),
            ("app_layer.anomalies", parsers.anomalies),
            ("app_layer.lost_place", parsers.lost_place),
            ("app_layer.bodies_truncated", parsers.bodies_truncated),
            ("app_layer.oversized_messages", parsers.oversized_messages),
            ("app_layer.compression_bombs", parsers.compression_bombs),
            ("app_layer.memcap", parsers.memory_refusals),
            ("app_layer.encrypted_packets", packets.encrypted),
            ("detect.alert", self.alerts),
            ("detect.alerts_suppressed", detect.alerts_suppressed),
            ("detect.rules_tried", detect.rules_tried),
            ("detect.searches_abandoned", detect.searches_abandoned),
            ("detect.state_evicted", self.state_evicted),
            ("ips.blocked", self.blocked),
        ]
    }
}
