//! Asks for the memory of each packet's flow while earlier packets are tracked.
//!
//! A flow is a chain of pointers: the index, its record, its boxes, their buffers. Each link is asked
//! for a few packets after the one before it, by when that has arrived.

use minke_net::{FlowConfig, FlowHash, FlowIndex, Reach};

use crate::round::Round;
use crate::shard::{Hand, ShardId, ShardSet};

/// The packets between one link and the next: about as long as a read from main memory takes.
const STEP: usize = 4;
/// With fewer packets than this to a shard, a batch is spread too thinly for its flows to be in the cache.
const PACKETS_OF_A_WARM_SHARD: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Upcoming {
    pub(super) arrival: u32,
    pub(super) shard: ShardId,
    pub(super) hash: Option<FlowHash>,
    has_payload: bool,
    likely_flow: Option<FlowIndex>,
}

#[derive(Debug, Default)]
pub(super) struct Lookahead {
    packets: Vec<Upcoming>,
    is_cold: bool,
}

impl Lookahead {
    /// Lists the round's packets in `shards`, and says how many there are.
    pub(super) fn begin(
        &mut self,
        hand: &Hand,
        round: &Round,
        shards: ShardSet,
        config: &FlowConfig,
    ) -> usize {
        self.packets.clear();
        for (arrival, shard) in round.share(shards) {
            let packet = round.arrivals[arrival as usize].packet.as_ref();
            round
                .arrivals
                .get(arrival as usize + 4 * STEP)
                .into_iter()
                .for_each(minke_net::prefetch);
            let hash = packet.and_then(|packet| FlowHash::of(packet, config));
            let has_payload = packet.is_some_and(|packet| !packet.payload.is_empty());
            self.packets.push(Upcoming { arrival, shard, hash, has_payload, likely_flow: None });
        }
        self.is_cold = self.packets.len() < PACKETS_OF_A_WARM_SHARD * shards.len();
        (0..4 * STEP).for_each(|index| self.ask_for(hand, index));
        self.packets.len()
    }

    /// The packet at `index`, once what later ones need has been asked for.
    #[inline]
    pub(super) fn advance(&mut self, hand: &Hand, index: usize) -> Upcoming {
        self.ask_for(hand, index + 4 * STEP);
        self.packets[index]
    }

    /// Asks for the first link of the packet at `index`, and the next link of each of three before it.
    #[inline(always)]
    fn ask_for(&mut self, hand: &Hand, index: usize) {
        if let Some(&Upcoming { shard, hash: Some(hash), .. }) = self.packets.get(index) {
            hand[shard].flows.prefetch_index(hash);
        }
        if let Some(next) = self.packets.get_mut(index.wrapping_sub(STEP)) {
            next.likely_flow =
                next.hash.and_then(|hash| hand[next.shard].flows.prefetch_flow(hash));
        }
        if self.is_cold {
            self.follow(hand, index.wrapping_sub(2 * STEP), Reach::Boxes);
            self.follow(hand, index.wrapping_sub(3 * STEP), Reach::Buffers);
        }
    }

    #[inline(always)]
    fn follow(&self, hand: &Hand, index: usize, reach: Reach) {
        if let Some(&Upcoming { shard, has_payload, likely_flow: Some(flow), .. }) =
            self.packets.get(index)
        {
            let (flow, state) = hand[shard].flows.get(flow);
            flow.prefetch(reach);
            if has_payload {
                state.conversation.prefetch(reach);
                state.memory.prefetch(reach);
            }
        }
    }
}
