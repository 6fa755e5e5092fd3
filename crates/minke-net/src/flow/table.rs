//! The flow table: slots, an index into them, and the ways in which a flow leaves.

use std::collections::VecDeque;

use minke_capture::Frame;

use super::clock::is_current;
use super::config::Class;
use super::index::Index;
use super::key::{FlowHash, Key};
use super::queues::Queues;
use super::{EndReason, Flow, FlowConfig, FlowState};
use crate::tcp::Reuse;
use crate::{Direction, Packet, TcpFlags, TcpSession, Transport, prefetch};

const SYN_ACK: TcpFlags = TcpFlags(TcpFlags::SYN.0 | TcpFlags::ACK.0);

/// Fewer are not worth moving flows for.
const FREE_SLOTS_KEPT: usize = 32;

/// A flow's place in its table, valid until the flow is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlowIndex(u32);

crate::counters! {
    /// What a flow table has seen.
    pub struct FlowCounters {
        /// Flows that were created.
        created,
        /// Flows that were silent for too long.
        timed_out,
        /// TCP flows whose ports a new connection took.
        reused,
        /// Flows that were retired early because of [`FlowConfig::max_flows`].
        evicted,
    }
}

/// Flows, each with a `T` of the caller's.
///
/// A flow ends in two steps, so that a whole batch can be tracked before its rules are evaluated.
/// Once *retired*, no packet finds it, but its index stays valid until it is *released*.
#[derive(Debug)]
#[repr(C)] // What each packet needs comes first, in two cache lines.
pub struct FlowTable<T> {
    /// The slots of live flows. Its order depends on a secret, so nothing iterates over it.
    index: Index,
    flows: Vec<Option<Flow>>,
    /// By slot, apart from `flows` so that those stay dense.
    values: Vec<T>,
    /// The flow that was touched last and its state then, which TCP tracking may since have changed.
    latest: Option<(u32, FlowState)>,
    config: FlowConfig,
    free: Vec<u32>,
    queues: Queues,
    retired: VecDeque<FlowIndex>,
    counters: FlowCounters,
    expected: usize,
}

impl<T: Default> FlowTable<T> {
    /// An empty table. It grows with its flows.
    pub fn new(config: FlowConfig) -> Self {
        Self {
            config,
            index: Index::default(),
            flows: Vec::new(),
            values: Vec::new(),
            free: Vec::new(),
            queues: Queues::default(),
            retired: VecDeque::new(),
            latest: None,
            counters: FlowCounters::default(),
            expected: 0,
        }
    }

    /// Says how many flows it will hold when it is full.
    pub fn expecting(self, flows: usize) -> Self {
        Self { expected: flows, ..self }
    }

    /// The number of live flows.
    pub fn live(&self) -> usize {
        self.index.len()
    }

    /// Changes [`FlowConfig::max_flows`]. The next new flow evicts as many as it must.
    pub fn set_capacity(&mut self, flows: u32) {
        self.config.max_flows = flows;
    }

    /// Starts to bring in the part of the index that [`Self::prefetch_flow`] will read.
    #[inline]
    pub fn prefetch_index(&self, hash: FlowHash) {
        self.index.prefetch(hash.hash);
    }

    /// Starts to bring in the flow that is most likely to have this hash, and says which it is.
    #[inline]
    pub fn prefetch_flow(&self, hash: FlowHash) -> Option<FlowIndex> {
        let slot = self.index.find(hash.hash, Some)?;
        prefetch(&self.flows[slot as usize]);
        prefetch(&self.values[slot as usize]);
        Some(FlowIndex(slot))
    }

    /// The counts so far.
    pub fn counters(&self) -> &FlowCounters {
        &self.counters
    }

    /// Finds or creates the flow of `packet`, and counts the packet in it. A TCP packet should be
    /// [tracked](Flow::track_tcp) before the next one is touched.
    pub fn touch(&mut self, packet: &Packet, frame: &Frame) -> Option<(FlowIndex, Direction)> {
        self.touch_hashed(packet, frame, FlowHash::of(packet, &self.config)?)
    }

    /// The same, for a packet whose hash is known.
    #[inline]
    pub fn touch_hashed(
        &mut self,
        packet: &Packet,
        frame: &Frame,
        hash: FlowHash,
    ) -> Option<(FlowIndex, Direction)> {
        self.refile_latest();
        let mut reuse = None;
        if let Some((slot, direction)) = self.look_up(packet, hash) {
            let flow = occupant_mut(&mut self.flows, slot);
            if let Transport::Tcp(fields) = packet.transport {
                reuse = flow.session.reuse(direction, fields);
            }
            let is_new_second = frame.time.seconds() != flow.last_seen().seconds();
            if is_new_second && flow.has_timed_out(&self.config, frame.time) {
                // A sweep could have taken it already, so it must not matter what it knew.
                reuse = None;
                self.counters.timed_out += 1;
            } else if reuse.is_some() {
                self.counters.reused += 1;
            } else {
                let filed = |time| flow.class().filing_second(&self.config, time);
                if is_new_second && filed(frame.time) != filed(flow.last_seen()) {
                    self.queues.move_to_back(slot, flow.class(), filed(frame.time));
                }
                self.latest = Some((slot, flow.state()));
                flow.count(direction, packet, frame);
                return Some((FlowIndex(slot), direction));
            }
            self.retire(slot, EndReason::Timeout);
        }
        Some(self.create(Key::of(packet)?, hash, packet, frame, reuse))
    }

    /// The live flow of `packet`, even one that has timed out and is not yet swept. Nothing is counted.
    pub fn find(&self, packet: &Packet) -> Option<(FlowIndex, Direction)> {
        let (slot, direction) = self.look_up(packet, FlowHash::of(packet, &self.config)?)?;
        Some((FlowIndex(slot), direction))
    }

    /// Counts the ICMP error in `frame` in the flow of the packet that it quotes, if there is one.
    /// The direction is the error's own. An error is no answer, so it establishes nothing.
    /// Suricata does this only for ICMPv4's "destination unreachable".
    pub fn touch_quoted(
        &mut self,
        quoted: &Packet,
        frame: &Frame,
    ) -> Option<(FlowIndex, Direction)> {
        let (index, direction) = self.find(quoted)?;
        let flow = occupant_mut(&mut self.flows, index.0);
        if flow.has_timed_out(&self.config, frame.time) {
            return None;
        }
        // Its place in the queue is put right when a sweep reaches it.
        flow.count_frame(direction.opposite(), frame);
        Some((index, direction.opposite()))
    }

    /// A live or retired flow. Panics if it was released.
    pub fn get(&self, index: FlowIndex) -> (&Flow, &T) {
        (occupant(&self.flows, index.0), &self.values[index.0 as usize])
    }

    /// A live or retired flow. Panics if it was released.
    pub fn get_mut(&mut self, index: FlowIndex) -> (&mut Flow, &mut T) {
        (occupant_mut(&mut self.flows, index.0), &mut self.values[index.0 as usize])
    }

    /// Retires the flows that have timed out by the second `now`, which a [`SweepClock`] gives.
    ///
    /// [`SweepClock`]: super::SweepClock
    pub fn sweep(&mut self, now: u64) {
        self.refile_latest();
        for class in Class::all() {
            while let Some((slot, second)) = self.queues.front(class) {
                if is_current(second, class.timeout(&self.config), now) {
                    break;
                }
                self.review(slot, second, now);
            }
        }
    }

    /// Retires a flow whose place in its queue is out of date, or gives it a current one.
    fn review(&mut self, slot: u32, second: u64, now: u64) {
        let flow = occupant(&self.flows, slot);
        let (class, last_seen) = (flow.class(), flow.last_seen().seconds());
        if is_current(last_seen, class.timeout(&self.config), now) {
            self.queues.move_to_back(slot, class, last_seen);
        } else if second > now {
            // The clock went back. The flow's wait starts again, so that it holds up no other.
            self.queues.move_to_back(slot, class, now);
        } else {
            self.counters.timed_out += 1;
            self.retire(slot, EndReason::Timeout);
        }
    }

    /// Retires every flow, at the end of a run.
    pub fn retire_all(&mut self) {
        for (slot, flow) in (0..).zip(&mut self.flows) {
            if let Some(flow @ Flow { end_reason: None, .. }) = flow {
                flow.end_reason = Some(EndReason::Shutdown);
                self.retired.push_back(FlowIndex(slot));
            }
        }
        self.index = Index::default();
        self.queues.clear();
        self.latest = None;
    }

    /// The value of every flow, and some blank ones.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// When the oldest flow began.
    pub fn oldest_start(&self) -> Option<minke_capture::Timestamp> {
        self.flows.iter().flatten().map(Flow::started).min()
    }

    /// The next retired flow, in the order of retirement.
    pub fn pop_retired(&mut self) -> Option<FlowIndex> {
        self.retired.pop_front()
    }

    /// Takes a flow that [`Self::pop_retired`] gave out of the table. Panics on any other.
    pub fn release(&mut self, index: FlowIndex) -> (Flow, T) {
        let slot = index.0 as usize;
        let flow = self.flows[slot]
            .take_if(|flow| flow.end_reason.is_some())
            .expect("only a retired flow is released");
        self.free.push(index.0);
        (flow, std::mem::take(&mut self.values[slot]))
    }

    /// Gives back memory if most slots are free, or a flood that moved from table to table would leave each
    /// one large. Flows may get new indexes, so none may be in use.
    pub fn shrink(&mut self) {
        let is_settled = self.live() + self.free.len() == self.flows.len();
        if self.free.len() <= self.live() + FREE_SLOTS_KEPT || !is_settled {
            return;
        }
        self.refile_latest();
        let mut old = std::mem::replace(
            self,
            Self { counters: self.counters, ..Self::new(self.config).expecting(self.expected) },
        );
        for class in Class::all() {
            while let Some((slot, second)) = old.queues.front(class) {
                old.queues.remove(slot);
                let flow = old.flows[slot as usize].take().expect("a queued flow is live");
                let hash = FlowHash::of_key(&flow.key, &self.config);
                let new_slot = self.insert(flow, hash, second);
                self.values[new_slot as usize] = std::mem::take(&mut old.values[slot as usize]);
            }
        }
    }

    #[inline(always)]
    fn look_up(&self, packet: &Packet, hash: FlowHash) -> Option<(u32, Direction)> {
        self.index.find(hash.hash, |slot| {
            let direction = occupant(&self.flows, slot).key.direction_of(
                packet,
                hash.ports,
                self.config.use_vlans,
            )?;
            Some((slot, direction))
        })
    }

    #[inline(never)]
    fn create(
        &mut self,
        key: Key,
        hash: FlowHash,
        packet: &Packet,
        frame: &Frame,
        reuse: Option<Reuse>,
    ) -> (FlowIndex, Direction) {
        while self.live() >= self.config.max_flows.max(1) as usize {
            self.evict();
        }
        let syn_ack = match packet.transport {
            Transport::Tcp(fields) if fields.flags.contains(SYN_ACK) => Some(fields),
            _ => None,
        };
        let (key, direction) =
            if syn_ack.is_some() && (self.config.syn_ack_names_client || reuse.is_some()) {
                (key.reversed(), Direction::ToClient)
            } else {
                (key, Direction::ToServer)
            };
        let mut flow = Flow::new(key, key.flow_id(frame), frame.time, direction);
        if let (Some(fields), Some(Reuse::SynAck)) = (syn_ack, reuse) {
            flow.session = TcpSession::awaiting(fields);
        }
        flow.count(direction, packet, frame);

        self.counters.created += 1;
        let (state, second) = (flow.state(), flow.class().filing_second(&self.config, frame.time));
        let slot = self.insert(flow, hash, second);
        self.latest = Some((slot, state));
        (FlowIndex(slot), direction)
    }

    #[inline(always)]
    fn insert(&mut self, flow: Flow, hash: FlowHash, second: u64) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            if self.flows.len() == self.flows.capacity() {
                let more = self.next_capacity() - self.flows.len();
                self.flows.reserve_exact(more);
                self.values.reserve_exact(more);
            }
            self.flows.push(None);
            self.values.push(T::default());
            (self.flows.len() - 1) as u32
        });
        self.queues.push(slot, flow.class(), second);
        self.flows[slot as usize] = Some(flow);
        self.index.insert(hash.hash, slot);
        slot
    }

    /// Each move leaves a copy behind for a while, and spare room is not touched until it is used. So it
    /// grows in few steps, the last but one to an eighth of what is expected.
    fn next_capacity(&self) -> usize {
        let length = self.flows.len();
        let steps = [self.expected / 512, self.expected / 64, self.expected / 8, self.expected];
        steps.into_iter().find(|&step| step > length).unwrap_or(4 * length + 4)
    }

    /// Retires the longest-silent flow of the least valuable state. New flows keep a quarter of the
    /// table, or a table full of idle connections would let no handshake finish.
    fn evict(&mut self) {
        let in_state = |state| Class::all().filter(move |class| class.state == state);
        let oldest = |state| {
            in_state(state).filter_map(|class| self.queues.front(class)).min_by_key(|front| front.1)
        };
        let new_flows: usize =
            in_state(FlowState::New).map(|class| self.queues.length(class)).sum();
        let order = if new_flows > self.live() / 4 {
            [FlowState::Closed, FlowState::New, FlowState::Established]
        } else {
            [FlowState::Closed, FlowState::Established, FlowState::New]
        };
        if let Some((slot, _)) = order.into_iter().find_map(oldest) {
            self.counters.evicted += 1;
            self.retire(slot, EndReason::Forced);
        }
    }

    fn retire(&mut self, slot: u32, reason: EndReason) {
        let flow = occupant_mut(&mut self.flows, slot);
        flow.end_reason = Some(reason);
        self.index.remove(FlowHash::of_key(&flow.key, &self.config).hash, slot);
        self.queues.remove(slot);
        self.retired.push_back(FlowIndex(slot));
    }

    /// Files the flow that was touched last under its new state. The next use of the table would do
    /// so too, but the flow may have left the cache by then.
    #[inline(always)]
    pub fn refile_latest(&mut self) {
        if let Some((slot, filed)) = self.latest.take()
            && let flow = occupant(&self.flows, slot)
            && flow.state() != filed
        {
            let class = flow.class();
            self.queues.move_to_back(
                slot,
                class,
                class.filing_second(&self.config, flow.last_seen()),
            );
        }
    }
}

fn occupant(flows: &[Option<Flow>], slot: u32) -> &Flow {
    flows[slot as usize].as_ref().expect("a flow index is not used after its release")
}

fn occupant_mut(flows: &mut [Option<Flow>], slot: u32) -> &mut Flow {
    flows[slot as usize].as_mut().expect("a flow index is not used after its release")
}
