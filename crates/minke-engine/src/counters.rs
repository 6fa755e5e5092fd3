//! What a run has counted, and the names that the `stats` record gives it.

use minke_detect::DetectCounters;
use minke_net::{
    DefragCounters, FlowCounters, IpVersion, Packet, StreamCounters, TcpFields, TcpFlags, Transport,
};
use minke_proto::ProtoCounters;
use minke_rules::model::AddressSet;

use crate::outbox::AlertCounters;

minke_net::counters! {
    pub(crate) struct PacketCounters {
        damaged_files,
        frames,
        bytes,
        // Frames that were skipped. Each has one reason.
        not_ip,
        unsupported_link,
        undecodable,
        refused_for_checksum,
        filtered,
        bypassed,
        elsewhere,
        // Packets that were inspected, but perhaps not wholly.
        cut_short,
        malformed,
        bad_checksums,
        too_deep,
        /// It stops at 1.
        touched_home_net,
        // Packets by kind, those inside tunnels included.
        ipv4,
        ipv6,
        tcp,
        udp,
        sctp,
        icmpv4,
        icmpv6,
        syn,
        syn_ack,
        reset,
    }
}

minke_net::counters! {
    pub(crate) struct WorkCounters {
        packets,
        encrypted,
        scanned_bytes,
        blocked,
        rewrites_dropped,
        shortage_drops,
        invalid_dropped,
        midstream_dropped,
    }
}

impl PacketCounters {
    pub(crate) fn count(&mut self, packet: &Packet, home_net: Option<&AddressSet>) {
        let is_v4 = packet.version == IpVersion::V4;
        *(if is_v4 { &mut self.ipv4 } else { &mut self.ipv6 }) += 1;
        match packet.transport {
            Transport::Tcp(TcpFields { flags, .. }) => {
                let [is_syn, is_ack, is_reset] =
                    [TcpFlags::SYN, TcpFlags::ACK, TcpFlags::RST].map(|flag| flags.contains(flag));
                self.tcp += 1;
                self.syn += u64::from(is_syn & !is_ack);
                self.syn_ack += u64::from(is_syn & is_ack);
                self.reset += u64::from(is_reset);
            }
            Transport::Udp => self.udp += 1,
            Transport::Sctp => self.sctp += 1,
            Transport::Icmp { .. } if is_v4 => self.icmpv4 += 1,
            Transport::Icmp { .. } => self.icmpv6 += 1,
            Transport::Other => {}
        }
        self.malformed += u64::from(packet.anomalies.is_malformed());
        if self.touched_home_net == 0 {
            let is_home = |home: &AddressSet| {
                [packet.source, packet.destination]
                    .iter()
                    .any(|address| home.contains(address.to_ip(packet.version)))
            };
            self.touched_home_net = home_net.is_none_or(is_home).into();
        }
    }
}

/// The counters of every stage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) packets: PacketCounters,
    pub(crate) defrag: DefragCounters,
    pub(crate) flows: FlowCounters,
    pub(crate) streams: StreamCounters,
    pub(crate) parsers: ProtoCounters,
    pub(crate) detect: DetectCounters,
    pub(crate) state_evicted: u64,
    pub(crate) alerts: AlertCounters,
    pub(crate) work: WorkCounters,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.packets += other.packets;
        self.defrag += other.defrag;
        self.flows += other.flows;
        self.streams += other.streams;
        self.parsers += other.parsers;
        self.detect += other.detect;
        self.state_evicted += other.state_evicted;
        self.alerts += other.alerts;
        self.work += other.work;
    }
}

impl Totals {
    /// Suricata's name for each counter that it has too.
    pub(crate) fn named(&self) -> Vec<(&'static str, u64)> {
        let Self { packets, defrag, flows, streams, parsers, detect, .. } = self;
        vec![
            ("capture.damaged_files", packets.damaged_files),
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
            ("skipped.filtered", packets.filtered),
            ("skipped.overload", packets.bypassed),
            ("skipped.other_shard", packets.elsewhere),
            ("defrag.fragments", defrag.fragments),
            ("defrag.reassembled", defrag.datagrams),
            ("defrag.overlaps", defrag.overlaps),
            ("defrag.incomplete", defrag.never_completed()),
            ("defrag.max_frag_hits", defrag.evicted),
            ("flow.total", flows.created),
            ("flow.timed_out", flows.timed_out),
            ("flow.tcp_reuse", flows.reused),
            ("flow.memcap", flows.evicted),
            ("tcp.syn", packets.syn),
            ("tcp.synack", packets.syn_ack),
            ("tcp.rst", packets.reset),
            ("tcp.sessions", streams.sessions),
            ("tcp.midstream_pickups", streams.midstream_pickups),
            ("tcp.no_handshake", streams.no_handshake),
            ("tcp.out_of_order", streams.out_of_order),
            ("tcp.retransmitted", streams.retransmitted),
            ("tcp.overlap_diff_data", streams.conflicting),
            ("tcp.rejected", streams.rejected),
            ("tcp.reassembly_gap", streams.gaps),
            ("tcp.stream_depth_reached", streams.depth_reached),
            ("tcp.stream_memcap_reached", streams.stream_memory_cap_hits),
            ("tcp.segment_memcap_drop", streams.memory_cap_hits + streams.stream_memory_cap_hits),
            ("app_layer.transactions", parsers.transactions),
            ("app_layer.unrecognized", parsers.unrecognized),
            ("app_layer.anomalies", parsers.anomalies),
            ("app_layer.lost_place", parsers.lost_place),
            ("app_layer.bodies_truncated", parsers.bodies_truncated),
            ("app_layer.oversized_messages", parsers.oversized_messages),
            ("app_layer.too_many_transactions", parsers.pipeline_overflows),
            ("app_layer.compression_bombs", parsers.compression_bombs),
            ("app_layer.memcap", parsers.memory_refusals),
            ("app_layer.encrypted_packets", self.work.encrypted),
            ("detect.alert", self.alerts.raised),
            ("detect.alerts_suppressed", detect.alerts_suppressed + self.alerts.suppressed),
            ("detect.rules_tried", detect.rules_tried),
            ("detect.searches_abandoned", detect.searches_abandoned),
            ("detect.state_evicted", self.state_evicted),
            ("ips.blocked", self.work.blocked),
            ("ips.drop_reason.stream_rewrite", self.work.rewrites_dropped),
            ("ips.drop_reason.stream_error", self.work.invalid_dropped),
            ("ips.drop_reason.stream_midstream", self.work.midstream_dropped),
            ("ips.drop_reason.memcap", self.work.shortage_drops),
        ]
    }
}
