//! The last pass over a batch: rules are tried, and what they find is written out.

use std::sync::{Mutex, MutexGuard};

use minke_capture::Verdict;
use minke_detect::{
    Database, Ends, Evaluator, FlowFacts, FlowMemory, Plan, SharedMemory, Subject, Tracer, Turn,
};
use minke_net::{Direction, Packet, Transport};
use minke_output::{Connection, FlowEnd, FlowTotals};
use minke_proto::{Context, Recognition};

use crate::lock;
use crate::outbox::{Alerted, Outbox};
use crate::round::Round;
use crate::schedule::Rank;
use crate::shard::Hand;
use crate::talkers::Counter;
use crate::track::{Occasion, Work, ends_of};
use crate::worker::Commons;

pub(crate) struct Judge<'a, T> {
    pub(crate) evaluator: Evaluator<'a, T>,
    pub(crate) outbox: Outbox<'a>,
    pub(crate) blocked: u64,
    memory: &'a Mutex<SharedMemory>,
    inline: bool,
    counter: Option<Counter<'a>>,
}

/// One occasion's claim on the memory that spans flows. Few ever make it.
struct Claim<'a> {
    memory: &'a Mutex<SharedMemory>,
    wait: &'a dyn Fn(Rank),
    rank: Rank,
    granted: Option<MutexGuard<'a, SharedMemory>>,
}

impl Turn for Claim<'_> {
    fn wait(&mut self) -> &mut SharedMemory {
        self.granted.get_or_insert_with(|| {
            (self.wait)(self.rank);
            lock(self.memory)
        })
    }
}

impl<'a, T: Tracer> Judge<'a, T> {
    pub(crate) fn new(database: &'a Database, commons: &'a Commons, outbox: Outbox<'a>) -> Self {
        let (inline, memory) = (commons.settings.inline, &commons.memory);
        let counter = commons.talkers.map(Counter::new);
        Self {
            evaluator: Evaluator::new(database, inline),
            outbox,
            blocked: 0,
            memory,
            inline,
            counter,
        }
    }

    /// Judges each occasion of `work`. The parts of finished transactions go back to `parsers`.
    pub(crate) fn judge(
        &mut self,
        hand: &mut Hand,
        round: &Round,
        work: &Work,
        parsers: &mut Context,
        wait: &dyn Fn(Rank),
    ) {
        if let Some(counter) = self.counter.as_mut().filter(|_| round.sweep.is_some()) {
            counter.enter((round, 0), Rank::default(), wait, &mut self.outbox);
        }
        let (mut steps_start, mut counted, mut shares) = (0, 0, &work.shares[..]);
        for (index, occasion) in work.occasions.iter().enumerate() {
            prefetch_after(round, &work.occasions[index..]);
            if let (Some(counter), Some(arrival)) = (&mut self.counter, occasion.arrival)
                && index >= counted
            {
                let frame = round.arrivals[arrival as usize].frame;
                counter.enter((round, frame), occasion.rank, wait, &mut self.outbox);
                counted = index + counter.count(round, &work.occasions[index..], &mut shares);
            }
            let steps = (&work.plan, steps_start..occasion.steps_end);
            steps_start = occasion.steps_end;
            if let (Some(_), Some(flow)) = (occasion.arrival, &occasion.flow)
                && steps.1.is_empty()
                && self.evaluator.has_no_interest(&hand[flow.shard].flows.get(flow.index).1.memory)
            {
                continue;
            }
            self.outbox.move_to(occasion.rank);
            let claim = Claim { memory: self.memory, wait, rank: occasion.rank, granted: None };
            self.judge_occasion(hand, (round, occasion), steps, parsers, claim);
            if let (None, Some(ended)) = (occasion.arrival, &occasion.flow) {
                let (flow, state) = hand[ended.shard].flows.release(ended.index);
                let labels = state.names.as_ref().map_or(&[][..], |names| &names.labels);
                let end = FlowEnd {
                    application: name_of(ended.facts.recognition),
                    labels,
                    alerted: false,
                };
                self.outbox.flow(&flow, end, state.alerted);
            }
        }
        self.outbox.seal();
    }

    #[inline(never)]
    fn judge_occasion(
        &mut self,
        hand: &mut Hand,
        (round, occasion): (&Round, &Occasion),
        steps: (&Plan, std::ops::Range<usize>),
        parsers: &mut Context,
        mut claim: Claim,
    ) {
        let (batch, snapshot) = (&round.batch, occasion.flow.as_ref());
        let arrival = occasion.arrival.map(|index| &round.arrivals[index as usize]);
        let frame = arrival.map(|arrival| round.frame_of(arrival));
        let packet =
            arrival.and_then(|arrival| Some((arrival.packet.as_ref()?, round.bytes_of(arrival))));
        let mut port = arrival.and_then(|arrival| Some(batch.label(arrival.frame as usize)?.port));
        let mut flowless;
        let (flow, memory, alerted) = match snapshot {
            Some(snapshot) => {
                let (flow, state) = hand[snapshot.shard].flows.get_mut(snapshot.index);
                port = port.or(arrival.is_none().then_some(state.port.into()));
                (Some(&*flow), &mut state.memory, &mut state.alerted)
            }
            None => {
                flowless = (FlowMemory::default(), Alerted::default());
                (None, &mut flowless.0, &mut flowless.1)
            }
        };
        port.into_iter().for_each(|port| self.outbox.writer.move_to_interface(port));
        let direction = snapshot.map_or(Direction::ToServer, |snapshot| snapshot.direction);
        let (time, ends) = match (frame, flow) {
            (Some(frame), _) => {
                (frame.time, packet.map_or(Ends::UNKNOWN, |(packet, _)| Ends::of(packet)))
            }
            (None, Some(flow)) => (flow.last_seen(), ends_of(flow, direction)),
            (None, None) => return,
        };
        let defragmented = arrival.is_some_and(|arrival| arrival.datagram.is_some());
        let facts = snapshot.map(|snapshot| &snapshot.facts);
        let subject = Subject {
            time,
            ends,
            direction,
            packet,
            defragmented,
            events: occasion.events,
            flow: facts,
        };

        let sequence = frame.map(|frame| frame.sequence);
        self.evaluator.tracer().frame(sequence);
        let connection = |facing: Direction| {
            let Ends { source, destination, version, protocol } = subject.ends_facing(facing);
            let icmp = packet.and_then(|(packet, _)| icmp_of(packet));
            let vlans = packet
                .map(|(packet, _)| packet.vlans)
                .or(flow.map(|flow| flow.vlans()))
                .unwrap_or_default();
            Connection {
                flow_id: flow.map(|flow| flow.id()),
                version,
                protocol,
                source,
                destination,
                icmp,
                vlans,
            }
        };
        let report = |alert: minke_detect::Alert| {
            let outer = arrival
                .and_then(|arrival| round.arrivals[arrival.tunnel? as usize].packet.as_ref());
            let payload = packet
                .filter(|_| alert.direction == direction)
                .map(|(packet, bytes)| packet.payload.of(bytes));
            let record = minke_output::Alert {
                time,
                sequence,
                connection: connection(alert.direction),
                direction: flow.map(|_| alert.direction),
                rule: alert.rule,
                action: alert.action,
                blocked: self.inline && alert.action.blocks(),
                stored: alert.stored,
                application: facts.and_then(|facts| name_of(facts.recognition)),
                totals: facts.map(|&FlowFacts { packets, bytes, started, .. }| FlowTotals {
                    packets,
                    bytes,
                    started,
                }),
                transaction: alert.transaction,
                payload: alert.stream.or(payload).unwrap_or_default(),
                from_stream: alert.stream.is_some(),
                frame: frame.map(|frame| (frame.link, batch.bytes_of(frame))),
                tunnel: outer.map(connection_of),
                talker: None,
            };
            self.outbox.alert(&record, alert.tally, alerted);
        };
        let weight = memory.weight();
        let judgement =
            self.evaluator.evaluate(steps, batch.bytes(), &subject, (memory, &mut claim), report);
        drop(claim);

        let writer = &mut self.outbox.writer;
        let log = |transaction: &_, wishes: minke_detect::Wishes| {
            writer.store(transaction, wishes.store_files, wishes.store_certificates);
            let connection = connection(Direction::ToServer);
            writer.transaction(time, sequence, connection, transaction, !wishes.skip_record);
        };
        self.evaluator.take_finished(memory, log, |part| parsers.recycle(part));
        if !parsers.weigh(weight, memory.weight()) {
            let weight = memory.weight();
            memory.shed();
            parsers.weigh(weight, memory.weight());
        }

        let Some((arrival, frame)) = arrival.zip(frame) else { return };
        if judgement.tagged {
            let bytes = batch.bytes_of(frame);
            writer.tagged_packet(time, frame.sequence, connection(direction), frame.link, bytes);
        }
        if judgement.drop && self.inline {
            batch.reject(arrival.frame as usize, judgement.reject);
            self.blocked += u64::from(batch.set_verdict(arrival.frame as usize, Verdict::Drop));
        }
    }
}

/// Asks for the packets that are judged next. Another CPU may have read them, and another scanned them.
#[inline]
fn prefetch_after(round: &Round, occasions: &[Occasion]) {
    let arrival = |ahead: usize| Some(&round.arrivals[occasions.get(ahead)?.arrival? as usize]);
    if let Some(front) = arrival(4).and_then(|arrival| round.bytes_of(arrival).first_chunk::<192>())
    {
        minke_net::prefetch(front);
    }
}

fn name_of(recognition: Recognition) -> Option<&'static str> {
    match recognition {
        Recognition::Pending => None,
        Recognition::Failed => Some("failed"),
        Recognition::Known(protocol) => Some(minke_proto::protocol(protocol).names[0]),
    }
}

fn icmp_of(packet: &Packet) -> Option<(u8, u8)> {
    match packet.transport {
        Transport::Icmp { kind, code } => Some((kind, code)),
        _ => None,
    }
}

fn connection_of(packet: &Packet) -> Connection {
    let Ends { source, destination, version, protocol } = Ends::of(packet);
    Connection {
        flow_id: None,
        version,
        protocol,
        source,
        destination,
        icmp: icmp_of(packet),
        vlans: packet.vlans,
    }
}
