//! Tries the rule of an [`Inquiry`](crate::Inquiry) on everything that has just been judged.
//!
//! It runs the same tests as a trial, but goes on past a failure and changes no state. Whether the rule
//! matched is never decided here: it is read from what the trials found.

use minke_net::Direction;
use minke_proto::Recognition;
use minke_rules::model::{
    Condition, HeaderProtocol, Inspection, Located, LookupCommand, Rule, Side, Sight, Span, Step,
};

use super::condition::header_holds;
use super::trial::Trial;
use super::window::Window;
use super::{Scratch, Session};
use crate::compile::{Scope, Traits};
use crate::diagnose::{Searching, Watched};
use crate::plan;
use crate::{Attempt, Cause, Ends, Miss, Searched, Tracer, View};

impl<T: Tracer> Session<'_, '_, T> {
    #[inline]
    fn watched(&mut self) -> Option<Watched> {
        self.scratch.tracer.inquiry()?.watches(&self.subject.ends)
    }

    #[inline]
    pub(super) fn inquire_of_packet(&mut self, steps: &[plan::Step]) {
        let Some((watched, (packet, bytes))) = self.watched().zip(self.subject.packet) else {
            return;
        };
        let view = steps.iter().find_map(|step| {
            if let plan::Step::Bytes { packet, .. } = step { *packet } else { None }
        });
        let is_seen = match (self.database.compiled(watched.id).scope, view) {
            (Scope::Transaction(_), _) | (_, None | Some(View::Hidden)) => false,
            (Scope::Stream | Scope::StreamOnly, Some(view)) => view != View::InStream,
            (Scope::Packet | Scope::Anchored, _) => true,
        };
        let (subject, payload) = (self.subject, packet.payload.of(bytes));
        let traits = Traits::of(subject, subject.direction);
        let trial = Trial {
            direction: subject.direction,
            ends: subject.ends,
            traits,
            transaction: None,
            bits: &[],
        };
        let is_hidden = view == Some(View::Hidden) && !payload.is_empty();
        self.inquire(watched, &trial, &[if is_seen { payload } else { &[] }], is_hidden);
    }

    #[inline]
    pub(super) fn inquire_of_stream(&mut self, window: &Window, direction: Direction, end: usize) {
        let Some(watched) = self.watched() else { return };
        let far = window.reach_back();
        let near = far.max(window.turn_start);
        let starts = match self.database.compiled(watched.id).scope {
            Scope::Anchored => [near == window.turn_start, far == 0],
            Scope::Stream | Scope::StreamOnly => [true; 2],
            Scope::Packet | Scope::Transaction(_) => return,
        };
        let (ends, traits) =
            (self.subject.ends_facing(direction), Traits::of_stream(self.subject, direction));
        let payloads =
            [(near, starts[0]), (far, starts[1] && far < near)].map(|(start, is_seen)| {
                if is_seen && start < end { window.slice(start..end) } else { &[] }
            });
        self.inquire(
            watched,
            &Trial { direction, ends, traits, transaction: None, bits: &[] },
            &payloads,
            false,
        );
    }

    #[inline]
    pub(super) fn inquire_of_transaction(
        &mut self,
        trial: &Trial,
        reached: minke_proto::Stage,
        payloads: &[&[u8]],
    ) {
        if let Some(watched @ Watched { habitat: Some(habitat), .. }) = self.watched()
            && habitat.directions[trial.direction]
            && habitat.stage <= reached
        {
            self.inquire(watched, trial, payloads, false);
        }
    }

    fn inquire(&mut self, watched: Watched, trial: &Trial, payloads: &[&[u8]], is_hidden: bool) {
        let mut attempt = Attempt {
            is_match: self
                .scratch
                .matches
                .iter()
                .any(|found| (found.rule, found.direction) == (watched.id, trial.direction)),
            time: self.subject.time,
            frame: None,
            ends: trial.ends,
            direction: self.subject.flow.map(|_| trial.direction),
            recognition: self.recognition_for(trial),
            misses: self.unmet_tests(watched, trial),
            searched: Vec::new(),
            has_bytes: trial.transaction.is_some()
                || payloads.iter().any(|payload| !payload.is_empty()),
        };
        // Only an attempt that is the closest so far is worth copying its bytes for.
        for keeps_bytes in [false, true] {
            let tests = attempt.misses.len();
            if !keeps_bytes
                && self
                    .scratch
                    .tracer
                    .inquiry()
                    .is_some_and(|inquiry| inquiry.is_hopeless(&attempt))
            {
                return;
            }
            self.search_all(watched, trial, (payloads, is_hidden), keeps_bytes, &mut attempt);
            let Some(inquiry) =
                self.scratch.tracer.inquiry().filter(|inquiry| inquiry.is_closer(&attempt))
            else {
                return;
            };
            if keeps_bytes {
                return inquiry.keep(attempt);
            }
            attempt.misses.truncate(tests);
            attempt.searched.clear();
        }
    }

    /// What fails of the header, the flow, the protocol and the conditions, in that order.
    fn unmet_tests(&mut self, watched: Watched, trial: &Trial) -> Vec<Miss> {
        let (rule, compiled) = (self.database.rule(watched.id), self.database.compiled(watched.id));
        let (header, recognition, mut misses) =
            (&rule.header, self.recognition_for(trial), Vec::new());
        let mut miss = |cause, span| misses.push(Miss { cause, span, steps: 1 });
        let is_served = !matches!((header.services, recognition), (Some(services), Recognition::Known(known)) if !services.contains(known));
        if !trial.traits.contains(Traits::needed_by_protocol(header.protocol)) {
            miss(Cause::Transport, header.span);
        } else if is_served && !header_holds(header, trial, recognition) {
            let is_turned =
                header.sight == Sight::Transaction && trial.direction == Direction::ToClient;
            outside_header(rule, if is_turned { trial.ends.reversed() } else { trial.ends })
                .into_iter()
                .for_each(|cause| miss(cause, header.span));
        }

        let flow_tests =
            || rule.conditions.iter().filter(|test| matches!(test.value, Condition::Flow(_)));
        let flow_span = flow_tests().next().map_or(header.span, |test| test.span);
        let needs_stream = compiled.application.is_some()
            || matches!(compiled.scope, Scope::Transaction(_) | Scope::StreamOnly)
            || header.protocol == HeaderProtocol::TcpStream;
        let lacks = |needed| compiled.needs.contains(needed) && !trial.traits.contains(needed);
        let is_met = |test: &Located<Condition>| !matches!(test.value, Condition::Flow(flow) if !trial.traits.contains(Traits::needed_by_flow(flow)));
        if trial.traits.contains(Traits::TCP)
            && !trial.traits.contains(Traits::ESTABLISHED)
            && (needs_stream || lacks(Traits::ESTABLISHED))
        {
            miss(Cause::Handshake, flow_span);
        } else if compiled.needs.allows(trial.direction) && !flow_tests().all(is_met) {
            miss(Cause::FlowState, flow_span);
        }
        if !compiled.needs.allows(trial.direction)
            || watched.habitat.is_some_and(|habitat| !habitat.directions[trial.direction])
        {
            miss(Cause::Direction, flow_span);
        }

        let spoken = watched.habitat.map(|habitat| habitat.protocols).or(compiled.application);
        if !is_served || spoken.is_some_and(|protocols| !recognition.is_in(protocols)) {
            miss(Cause::Protocol, header.span);
        }
        for test in rule.conditions.iter().filter(|test| !self.holds(&test.value, trial)) {
            let cause = match test.value {
                Condition::Protocol { .. } => Cause::Protocol,
                _ if watched.habitat.is_some() && trial.transaction.is_none() => Cause::NoMessage,
                _ => Cause::Condition,
            };
            miss(cause, test.span);
        }
        misses
    }

    /// Runs every search, and notes how far each got in the buffer that suited it best.
    fn search_all(
        &mut self,
        watched: Watched,
        trial: &Trial,
        (payloads, is_hidden): (&[&[u8]], bool),
        keeps_bytes: bool,
        attempt: &mut Attempt,
    ) {
        let (database, rule) = (self.database, self.database.rule(watched.id));
        self.begin_searches(trial);
        let Scratch { searcher, workspace, .. } = &mut *self.scratch;
        for search in &database.program(watched.id).searches {
            let inspection = &rule.inspections[search.inspection];
            let mut best: Option<(Searched, Option<Miss>)> = None;
            trial.any_of(search.buffer, (self.subject, payloads), |bytes| {
                let Some(bytes) = search.pipeline.run(bytes, workspace) else { return false };
                let mut searching = Searching::new(inspection, keeps_bytes);
                let is_found = searcher.matches(search, bytes, &mut searching);
                let (searched, mut miss) = searching.finish(search.buffer, bytes, is_found);
                if miss.is_none() {
                    let datasets = &mut self.shared.wait().datasets;
                    let fails = |step: &Step| match *step {
                        Step::Absent { or_else } => !or_else,
                        Step::Lookup(mut lookup) => {
                            if let LookupCommand::Change(wanted) = lookup.command {
                                lookup.command = LookupCommand::Test(!wanted);
                            }
                            !datasets.run(&database.datasets, lookup, bytes)
                        }
                        _ => false,
                    };
                    miss = first_step(inspection, fails).map(|span| Miss {
                        cause: Cause::Step,
                        span,
                        steps: 1,
                    });
                }
                let rank = |(searched, miss): &(Searched, Option<Miss>)| {
                    (std::cmp::Reverse(miss.map_or(0, |miss| miss.steps)), searched.likeness)
                };
                let found = (searched, miss);
                if best.as_ref().is_none_or(|best| rank(&found) > rank(best)) {
                    best = Some(found);
                }
                miss.is_none()
            });
            match best {
                Some((searched, miss)) => {
                    attempt.searched.push(searched);
                    attempt.misses.extend(miss);
                }
                None if search.when_absent => {}
                None => {
                    let span = if search.span.start == search.span.end {
                        inspection.steps[0].span
                    } else {
                        search.span
                    };
                    let cause =
                        if is_hidden { Cause::Encrypted } else { Cause::Absent(search.buffer) };
                    attempt.misses.push(Miss {
                        cause,
                        span,
                        steps: 1 + inspection.all_steps().count() as u32,
                    });
                }
            }
        }
        if attempt.misses.is_empty() && !attempt.is_match {
            attempt.misses.push(Miss { cause: Cause::NotTried, span: rule.header.span, steps: 1 });
        }
    }
}

fn first_step(inspection: &Inspection, mut wanted: impl FnMut(&Step) -> bool) -> Option<Span> {
    inspection.steps.iter().find(|step| wanted(&step.value)).map(|step| step.span)
}

/// The parts of a header that `ends` fail, in whichever direction suits it better.
fn outside_header(rule: &Rule, ends: Ends) -> Vec<Cause> {
    let causes = |ends: Ends| {
        let sides = [
            (Side::Source, &rule.header.source, ends.source.1),
            (Side::Destination, &rule.header.destination, ends.destination.1),
        ];
        let each = sides.into_iter().flat_map(|(side, wanted, port)| {
            let address = ends.ip(side);
            [
                (!wanted.addresses.contains(address)).then_some(Cause::Address(side, address)),
                (!wanted.ports.contains(port)).then_some(Cause::Port(side, port)),
            ]
        });
        Vec::from_iter(each.flatten())
    };
    let turned = rule.header.either_way.then(|| causes(ends.reversed()));
    std::iter::once(causes(ends)).chain(turned).min_by_key(Vec::len).unwrap_or_default()
}
