//! The first pass over a batch: from packets to the buffers that rules will look at.

mod announced;
mod application;
mod flow;
mod guard;
mod lookahead;

use minke_detect::{Database, FlowFacts, FlowMemory, Plan, StreamTails};
use minke_net::{Direction, FlowIndex, StreamContext};
use minke_proto::{Context, Conversation, PacketEvents};

pub(crate) use self::announced::Announced;
pub(crate) use self::application::ends_of;
use self::flow::Delivered;
use self::lookahead::Lookahead;
use crate::Settings;
use crate::budget::{Budget, Usage};
use crate::counters::WorkCounters;
use crate::outbox::Alerted;
use crate::round::Round;
use crate::schedule::Rank;
use crate::shard::{Hand, ShardId, ShardSet};
use crate::talkers::{NamedShare, Namer, Names};
use crate::worker::Commons;

/// The flows that are closed together. Closing a million at once would hold all their last buffers.
const FLOWS_CLOSED_AT_ONCE: usize = 256;
/// Fewer are, if they let go of many segments that waited behind holes.
const STEPS_PLANNED_AT_ONCE: usize = 4096;

/// All that is known of a flow above the transport. It is one value, so a flow can be moved.
#[derive(Debug, Default)]
pub(crate) struct FlowState {
    conversation: Conversation,
    tails: StreamTails,
    encrypted: bool,
    guarded: Option<Box<guard::Guarded>>,
    /// The interface of its first packet.
    pub(crate) port: u16,
    pub(crate) alerted: Alerted,
    pub(crate) names: Option<Box<Names>>,
    pub(crate) memory: FlowMemory,
}

/// What tracking leaves to be scanned and judged.
#[derive(Debug)]
pub(crate) struct Work<'db> {
    pub(crate) shards: ShardSet,
    pub(crate) plan: Plan<'db>,
    pub(crate) occasions: Vec<Occasion>,
    pub(crate) shares: Vec<NamedShare>,
}

/// Something to judge, and the end of its steps in the plan.
#[derive(Debug)]
pub(crate) struct Occasion {
    pub(crate) rank: Rank,
    pub(crate) steps_end: usize,
    /// Its index in the round. `None` at the end of a flow.
    pub(crate) arrival: Option<u32>,
    pub(crate) events: PacketEvents,
    pub(crate) flow: Option<FlowSnapshot>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FlowSnapshot {
    pub(crate) shard: ShardId,
    pub(crate) index: FlowIndex,
    pub(crate) direction: Direction,
    pub(crate) facts: FlowFacts,
}

pub(crate) struct Tracker<'a> {
    database: &'a Database,
    settings: &'a Settings,
    budget: &'a Budget,
    pub(crate) streams: StreamContext,
    pub(crate) parsers: Context,
    pub(crate) counters: WorkCounters,
    /// The flows of all workers, as far as this one knows, and those beyond their shards' equal share.
    live_flows: usize,
    borrowed_flows: usize,
    work: Box<Work<'a>>,
    #[expect(clippy::vec_box, reason = "work travels boxed")]
    spare: Vec<Box<Work<'a>>>,
    delivered: Vec<Delivered>,
    lookahead: Lookahead,
    namer: Option<Namer<'a>>,
}

impl<'a> Work<'a> {
    fn new(database: &'a Database) -> Box<Self> {
        Box::new(Self {
            shards: ShardSet::default(),
            plan: Plan::new(database),
            occasions: Vec::new(),
            shares: Vec::new(),
        })
    }
}

impl<'a> Tracker<'a> {
    pub(crate) fn new(database: &'a Database, commons: &'a Commons<'a>) -> Self {
        let Commons { settings, outputs, ref budget, .. } = *commons;
        let mut wanted = database.wanted_fields();
        settings.forced_fields.iter().for_each(|&field| wanted.insert(field));
        let namer = Namer::new(settings);
        namer.iter().flat_map(Namer::fields).for_each(|field| wanted.insert(field));
        let mut described = outputs.logged_protocols();
        if outputs.describes_alerts() {
            described.extend(minke_proto::protocols().iter().map(|protocol| protocol.id));
        }
        let mut parsers = Context::new(settings.protocols.clone(), wanted, described);
        if outputs.logs_files() {
            parsers.log_files();
        }
        let mut streams = StreamContext::new(settings.stream);
        // Inline, the receiver gets only the first copy of any byte.
        if !settings.inline {
            streams.follow_policies(settings.host_policies.clone());
        }
        Self {
            database,
            settings,
            budget,
            streams,
            parsers,
            counters: WorkCounters::default(),
            live_flows: 0,
            borrowed_flows: 0,
            work: Work::new(database),
            spare: Vec::new(),
            delivered: Vec::new(),
            lookahead: Lookahead::default(),
            namer,
        }
    }

    /// Tracks the round's packets in `shards`.
    pub(crate) fn track(
        &mut self,
        hand: &mut Hand,
        round: &Round,
        shards: ShardSet,
    ) -> Box<Work<'a>> {
        let packets = self.lookahead.begin(hand, round, shards, &self.settings.flow);
        self.counters.packets += packets as u64;
        self.work.shards = shards;
        self.pass(|tracker| {
            for index in 0..packets {
                let next = tracker.lookahead.advance(hand, index);
                tracker.track_arrival(&mut hand[next.shard], round, next);
            }
        })
    }

    /// Ends some of the first `flows`, which have been retired, and removes those.
    pub(crate) fn close(
        &mut self,
        hand: &mut Hand,
        flows: &mut &[(Rank, ShardId, FlowIndex)],
    ) -> Box<Work<'a>> {
        self.pass(|tracker| {
            while tracker.work.occasions.len() < FLOWS_CLOSED_AT_ONCE
                && tracker.work.plan.position() < STEPS_PLANNED_AT_ONCE
                && let Some(&(rank, id, index)) = flows.split_off_first()
            {
                tracker.close_flow((id, &mut hand[id]), index, rank);
            }
        })
    }

    pub(crate) fn recycle(&mut self, mut work: Box<Work<'a>>) {
        work.plan.clear();
        work.occasions.clear();
        work.shares.clear();
        self.spare.push(work);
    }

    /// Runs `track`, and hands over what it noted.
    fn pass(&mut self, track: impl FnOnce(&mut Self)) -> Box<Work<'a>> {
        self.within_budget(track);
        let next = self.spare.pop().unwrap_or_else(|| Work::new(self.database));
        std::mem::replace(&mut self.work, next)
    }

    /// Runs `task` against the caps that all workers share.
    pub(crate) fn within_budget(&mut self, task: impl FnOnce(&mut Self)) {
        let before = self.budget.read();
        (self.live_flows, self.borrowed_flows) = (before.flows, before.borrowed_flows);
        self.streams.set_memory_used(before.stream_bytes);
        self.parsers.set_memory_held(before.parser_bytes);
        task(self);
        let (stream_bytes, parser_bytes) = (self.streams.memory_used(), self.parsers.memory_held());
        self.budget.settle(
            before,
            Usage {
                flows: self.live_flows,
                borrowed_flows: self.borrowed_flows,
                stream_bytes,
                parser_bytes,
            },
        );
    }
}
