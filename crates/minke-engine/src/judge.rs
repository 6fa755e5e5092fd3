//! The last pass over a batch: rules are tried, and what they find is written out.

use minke_capture::{Batch, Verdict};
use minke_detect::{Database, Ends, Evaluator, FlowFacts, FlowMemory, SharedMemory, Subject};
use minke_net::{Direction, Packet, Transport};
use minke_output::{Connection, FlowTotals, Writer};
use minke_proto::Recognition;

use crate::Settings;
use crate::track::{Occasion, Tracker, ends_of};

pub(crate) struct Judge<'a> {
    pub(crate) evaluator: Evaluator<'a>,
    pub(crate) shared: SharedMemory,
    pub(crate) writer: Writer,
    pub(crate) alerts: u64,
    pub(crate) blocked: u64,
    inline: bool,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(database: &'a Database, settings: &Settings, writer: Writer) -> Self {
        let (evaluator, inline) = (Evaluator::new(database, settings.inline), settings.inline);
        Self { evaluator, shared: SharedMemory::default(), writer, alerts: 0, blocked: 0, inline }
    }

    pub(crate) fn judge_batch(&mut self, tracker: &mut Tracker, batch: &Batch) {
        let occasions = std::mem::take(&mut tracker.occasions);
        let mut steps_start = 0;
        for occasion in &occasions {
            self.judge(tracker, batch, &occasions, occasion, steps_start);
            steps_start = occasion.steps_end;
            if let (None, Some(ended)) = (&occasion.packet, &occasion.flow) {
                let (flow, state) = tracker.flows.release(ended.index);
                self.writer.flow(&flow, name_of(ended.facts.recognition), state.memory.alerted());
            }
        }
        tracker.occasions = occasions;
    }

    fn judge(
        &mut self,
        tracker: &mut Tracker,
        batch: &Batch,
        all: &[Occasion],
        occasion: &Occasion,
        steps_start: usize,
    ) {
        let (sighting, snapshot) = (occasion.packet.as_ref(), occasion.flow.as_ref());
        let frame = occasion.frame.map(|index| &batch.frames()[index as usize]);
        let packet = sighting.map(|sighting| {
            (&sighting.packet, sighting.bytes.bytes(batch.bytes(), tracker.plan.arena()))
        });
        let mut no_memory = FlowMemory::default();
        let (flow, memory) = match snapshot.map(|snapshot| tracker.flows.get_mut(snapshot.index)) {
            Some((flow, state)) => (Some(&*flow), &mut state.memory),
            None => (None, &mut no_memory),
        };
        let direction = snapshot.map_or(Direction::ToServer, |snapshot| snapshot.direction);
        let (time, ends) = match (frame, flow) {
            (Some(frame), _) => {
                (frame.time, packet.map_or(Ends::UNKNOWN, |(packet, _)| Ends::of(packet)))
            }
            (None, Some(flow)) => (flow.last_seen(), ends_of(flow, direction)),
            (None, None) => return,
        };
        let defragmented = sighting.is_some_and(|sighting| sighting.defragmented);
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
        let steps = (&tracker.plan, steps_start..occasion.steps_end);
        let judgement =
            self.evaluator.evaluate(
                steps,
                batch.bytes(),
                &subject,
                (memory, &mut self.shared),
                |alert| {
                    self.alerts += 1;
                    let outer = sighting
                        .and_then(|sighting| all[sighting.tunnel? as usize].packet.as_ref());
                    let payload = packet
                        .filter(|_| alert.direction == direction)
                        .map(|(packet, bytes)| packet.payload.of(bytes));
                    self.writer.alert(&minke_output::Alert {
                        time,
                        sequence,
                        connection: connection(alert.direction),
                        direction: flow.map(|_| alert.direction),
                        rule: alert.rule,
                        action: alert.action,
                        blocked: self.inline && alert.action.blocks(),
                        stored: alert.stored,
                        application: facts.and_then(|facts| name_of(facts.recognition)),
                        totals: facts.map(|&FlowFacts { packets, bytes, started, .. }| {
                            FlowTotals { packets, bytes, started }
                        }),
                        transaction: alert.transaction,
                        payload: alert.stream.or(payload).unwrap_or_default(),
                        from_stream: alert.stream.is_some(),
                        frame: frame.map(|frame| (frame.link, batch.bytes_of(frame))),
                        tunnel: outer.map(|outer| connection_of(&outer.packet)),
                    });
                },
            );
        self.evaluator.take_finished(
            memory,
            |transaction, wishes| {
                self.writer.store(transaction, wishes.store_files, wishes.store_certificates);
                let connection = connection(Direction::ToServer);
                self.writer.transaction(
                    time,
                    sequence,
                    connection,
                    transaction,
                    !wishes.skip_record,
                );
            },
            |part| tracker.parsers.recycle(part),
        );

        let Some((index, frame)) = occasion.frame.zip(frame) else { return };
        if judgement.tagged {
            self.writer.tagged_packet(
                time,
                frame.sequence,
                connection(direction),
                frame.link,
                batch.bytes_of(frame),
            );
        }
        if judgement.drop && self.inline && batch.verdict(index as usize) == Verdict::Forward {
            batch.set_verdict(index as usize, Verdict::Drop);
            self.blocked += 1;
        }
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
