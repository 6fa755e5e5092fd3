//! The ledger of a run: what was inspected, what was not, and what to do about it.

use std::time::Duration;

use crate::counters::Totals;
use crate::{Checksums, Settings};

/// What a run did. `packets` is `inspected` plus the counts in `skipped`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Frames read.
    pub packets: u64,
    /// Their captured bytes.
    pub bytes: u64,
    /// Flows seen.
    pub flows: u64,
    /// Alerts raised.
    pub alerts: u64,
    /// Frames that rules were run on.
    pub inspected: u64,
    /// The other frames, by reason.
    pub skipped: Vec<Notice>,
    /// Where inspection was less than whole.
    pub notices: Vec<Notice>,
    /// What each worker did.
    pub loads: Vec<Load>,
    /// The counters of offloading, if that is on.
    pub gpu: Vec<(&'static str, u64)>,
}

/// What one worker did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Load {
    /// The CPU that it was pinned to.
    pub cpu: Option<usize>,
    /// The packets that it tracked.
    pub packets: u64,
    /// The time in which it had something to do.
    pub busy: Duration,
    /// The part of that time which it spent reading or publishing, as only one can at a time.
    pub serial: Duration,
}

/// One line of the ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// How many things it happened to.
    pub count: u64,
    /// What they are, in the singular.
    pub noun: &'static str,
    /// What happened to them.
    pub event: &'static str,
    /// What might be done about it.
    pub remedy: Option<&'static str>,
}

/// A count, what it counts in the singular, what happened to those, and the remedy if there is one.
type Line = (u64, &'static str, &'static str, &'static str);

impl Report {
    /// Adds the counts of another part of the same run.
    pub fn add(&mut self, other: Self) {
        let sums = [
            &mut self.packets,
            &mut self.bytes,
            &mut self.flows,
            &mut self.alerts,
            &mut self.inspected,
        ];
        sums.into_iter()
            .zip([other.packets, other.bytes, other.flows, other.alerts, other.inspected])
            .for_each(|(sum, more)| *sum += more);
        for (all, more) in [(&mut self.skipped, other.skipped), (&mut self.notices, other.notices)]
        {
            for notice in more {
                match all.iter_mut().find(|known| known.event == notice.event) {
                    Some(known) => known.count += notice.count,
                    None => all.push(notice),
                }
            }
        }
    }

    pub(crate) fn of(totals: &Totals, settings: &Settings) -> Self {
        let packets = &totals.packets;
        let skipped = notices(&[
            (packets.not_ip, "packet", "carried no IP", ""),
            (packets.unsupported_link, "packet", "had a link type that minke cannot read", ""),
            (packets.undecodable, "packet", "had a malformed link or IP header", ""),
            (packets.refused_for_checksum, "packet", "had a bad checksum", "try `-k none`"),
            (packets.elsewhere, "packet", "belonged to another shard", ""),
            (packets.filtered, "packet", "did not pass the filter", ""),
            (
                packets.bypassed,
                "packet",
                "got forwarded unseen, under overload",
                "add CPUs, or see `exception-policy`",
            ),
        ]);
        let inspected = packets.frames - skipped.iter().map(|notice| notice.count).sum::<u64>();
        let mut notices = shortfalls(totals, settings);
        if inspected > 0 && packets.touched_home_net == 0 {
            let remedy = Some("most rules need it: name your network with `--home-net`");
            notices.insert(0, Notice { count: 0, noun: "flow", event: "touched HOME_NET", remedy });
        }
        let (flows, alerts) = (totals.flows.created, totals.alerts.raised);
        Self {
            packets: packets.frames,
            bytes: packets.bytes,
            flows,
            alerts,
            inspected,
            skipped,
            notices,
            loads: Vec::new(),
            gpu: Vec::new(),
        }
    }
}

fn shortfalls(totals: &Totals, settings: &Settings) -> Vec<Notice> {
    let Totals { packets, defrag, flows, streams, parsers, detect, .. } = totals;
    let tolerated_checksums =
        if settings.checksums == Checksums::Count { packets.bad_checksums } else { 0 };
    let pick_up = if settings.stream.midstream {
        "try `--set stream.async-oneside=true`"
    } else {
        "try `--set stream.midstream=true`"
    };
    notices(&[
        (streams.no_handshake, "connection", "had no handshake", pick_up),
        (
            packets.cut_short,
            "packet",
            "lost bytes to the capture's snap length",
            "capture whole packets",
        ),
        (packets.malformed, "packet", "had a malformed header", ""),
        (tolerated_checksums, "packet", "with a bad checksum got inspected", "`-k all` skips them"),
        (
            packets.too_deep,
            "packet",
            "had too many layers of tunnel to unwrap",
            "raise `decoder.max-layers`",
        ),
        (
            defrag.never_completed() - defrag.evicted,
            "fragment",
            "never became a whole datagram",
            "",
        ),
        (defrag.evicted, "fragment", "did not fit in memory", "raise `defrag.memcap`"),
        (flows.evicted, "flow", "had to make room for others", "raise `flow.memcap`"),
        (streams.gaps, "hole", "in TCP streams never got filled", "check the capture for loss"),
        (
            streams.memory_cap_hits,
            "hole",
            "in TCP streams took too much memory to wait for",
            "raise `stream.reassembly.memcap`",
        ),
        (
            streams.stream_memory_cap_hits,
            "hole",
            "in TCP streams had too much data behind it",
            "raise `stream.reassembly.stream-memcap`",
        ),
        (
            streams.depth_reached,
            "stream",
            "went on past the reassembly depth, packet by packet",
            "raise `stream.reassembly.depth`",
        ),
        (
            parsers.bodies_truncated,
            "message",
            "had a body or a file past the limit",
            "raise `request-body-limit`, `response-body-limit` or `app-layer.file-limit`",
        ),
        (parsers.compression_bombs, "HTTP message", "took too much work to decompress", ""),
        (
            parsers.oversized_messages,
            "message",
            "had too large a head to keep whole",
            "for HTTP, raise `app-layer.protocols.http.head-limit`",
        ),
        (
            parsers.pipeline_overflows,
            "transaction",
            "ended early, as too many awaited a reply",
            "raise `app-layer.max-tx`",
        ),
        (parsers.lost_place, "message", "could not be parsed, and got inspected raw", ""),
        (
            parsers.memory_refusals,
            "message",
            "did not fit in the parsers' memory",
            "raise `app-layer.protocols.http.memcap`",
        ),
        (
            totals.work.encrypted,
            "packet",
            "carried TLS or SSH ciphertext, which rules do not search",
            "",
        ),
        (totals.work.rewrites_dropped, "retransmission", "had other bytes, and got dropped", ""),
        (totals.work.invalid_dropped, "segment", "fell outside the stream, and got dropped", ""),
        (
            totals.work.midstream_dropped,
            "segment",
            "had no handshake, and got dropped",
            "try `--set stream.midstream=true`",
        ),
        (
            totals.work.shortage_drops,
            "packet",
            "got dropped for want of memory",
            "raise the memcaps, or see `exception-policy`",
        ),
        (
            detect.searches_abandoned,
            "rule check",
            "reached the limit on backtracking",
            "see `minke profile` and `detect.regex-steps`",
        ),
        (totals.state_evicted, "threshold, xbit or dataset record", "did not fit in its table", ""),
    ])
}

fn notices(lines: &[Line]) -> Vec<Notice> {
    let notice = |&(count, noun, event, remedy): &Line| Notice {
        count,
        noun,
        event,
        remedy: Some(remedy).filter(|remedy| !remedy.is_empty()),
    };
    lines.iter().filter(|line| line.0 > 0).map(notice).collect()
}
