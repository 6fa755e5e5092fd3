//! What an inline sensor drops without a rule: bytes that rules cannot vouch for.

use minke_net::{Direction, Fate, Flow, Forwarded, Packet, TcpFlags, Transport};

use super::{FlowState, Tracker};
use crate::Guard;

/// What guarding a flow remembers.
#[derive(Debug, Default)]
pub(super) struct Guarded {
    pub(super) forwarded: Forwarded,
    is_cut_off: bool,
}

impl Tracker<'_> {
    /// How often a memory cap has kept something from being inspected.
    pub(super) fn shortages(&self) -> u64 {
        let streams = self.streams.counters();
        streams.memory_cap_hits
            + streams.stream_memory_cap_hits
            + self.parsers.counters().memory_refusals
    }

    /// Whether a packet that has just been tracked must be dropped. `shortages` is from before it.
    pub(super) fn must_drop(
        &mut self,
        (guard, shortages): (Guard, u64),
        (flow, state): (&Flow, &mut FlowState),
        (packet, bytes): (&Packet, &[u8]),
        (direction, fate): (Direction, Fate),
    ) -> bool {
        let is_reset =
            matches!(packet.transport, Transport::Tcp(tcp) if tcp.flags.contains(TcpFlags::RST));
        let reason = match fate {
            // No program ever reads the payload of a reset.
            Fate::Rejected if !is_reset => Some(&mut self.counters.invalid_dropped),
            Fate::NoHandshake if !is_reset && guard == Guard::FailClosed => {
                Some(&mut self.counters.midstream_dropped)
            }
            _ => None,
        };
        if let Some(count) = reason {
            *count += 1;
            return true;
        }
        let guarded = state.guarded.get_or_insert_default();
        let mut is_short = self.shortages() != shortages;
        let is_in_stream = matches!(
            fate,
            Fate::Empty | Fate::Reassembled | Fate::Retransmitted | Fate::Conflicting
        );
        if let (Transport::Tcp(tcp), Some(session), true) =
            (packet.transport, flow.tcp(), is_in_stream && flow.is_established())
        {
            let payload = packet.payload.of(bytes);
            if !guarded.forwarded.agrees(
                (session, &mut self.streams),
                direction,
                tcp.sequence,
                payload,
            ) {
                self.counters.rewrites_dropped += 1;
                return true;
            }
            is_short |= !payload.is_empty() && self.streams.is_over_budget();
        }
        if is_short {
            guarded.forwarded.clear(&mut self.streams);
            guarded.is_cut_off |= guard == Guard::FailClosed;
        }
        self.counters.shortage_drops += u64::from(guarded.is_cut_off);
        guarded.is_cut_off
    }
}
