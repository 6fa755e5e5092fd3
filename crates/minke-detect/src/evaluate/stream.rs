//! Tries rules on a reassembled stream. [`super::window`] says when.

use std::ops::Range;

use minke_net::Direction;
use minke_proto::Recognition;

use super::packet::by_flowbits;
use super::trial::Trial;
use super::window::{MARGIN, Waiting, Window};
use super::{Evidence, Session};
use crate::Tracer;
use crate::compile::{RuleId, Scope, Traits};
use crate::plan::{Cut, Plan, StreamPiece};
use crate::prefilter::POSITION_REACH;

/// The most idle windows that a worker keeps.
const SPARE_WINDOWS: usize = 1024;

impl<T: Tracer> Session<'_, '_, T> {
    /// Takes in a piece. If it has just been judged as a packet, `matched` are the rules that did.
    pub(super) fn extend_stream(
        &mut self,
        plan: &Plan,
        jobs: &Range<u32>,
        piece: &StreamPiece,
        bytes: &[u8],
        matched: Option<&[RuleId]>,
    ) {
        let direction = piece.direction;
        let spare = || self.scratch.spare_windows.pop().unwrap_or_default();
        let mut window = self.flow.windows[direction].take().unwrap_or_else(spare);
        let offset = window.append(bytes);
        // Each protocol has its own prefilters, and new ones have seen nothing yet.
        let recognition = self.subject.recognition();
        let is_same = std::mem::replace(&mut window.recognition, recognition) == recognition;
        let known = if is_same { offset - window.turn_start } else { 0 };
        let end = window.end();
        matched.into_iter().flatten().for_each(|&rule| window.spend(rule, end));

        let subject = self.subject;
        let traits = || Traits::of_stream(subject, direction);
        let triggered = &mut self.scratch.triggered;
        let mut trigger = |rule, first, last| triggered.push(Waiting { rule, first, last });
        for job in plan.jobs(&(jobs.start..piece.seam_jobs.end)) {
            for hit in plan.hits(job) {
                let [first, last] = [hit.first_end, hit.last_end].map(|end| offset + end as usize);
                let listeners = job.prefilter.listeners(hit).iter();
                let near = listeners.filter(|listener| listener.reaches(first - window.turn_start));
                near.for_each(|listener| trigger(listener.rule, first, last));
            }
        }
        let jobs = plan.jobs(jobs);
        let is_positioned = matched.is_some() && offset == window.turn_start;
        if is_positioned {
            self.scratch.positioned.iter().for_each(|&rule| trigger(rule, offset, offset + 1));
        }
        for job in jobs {
            if !is_positioned && offset - window.turn_start < POSITION_REACH {
                job.prefilter.by_position(window.slice(window.turn_start..end), known, |rule| {
                    trigger(rule, offset, offset + 1)
                });
            }
            job.prefilter.by_traits(traits, |rule| trigger(rule, offset, end));
        }
        if jobs.iter().any(|job| job.prefilter.waits_for_flowbits()) {
            let sets = |waiting: &Waiting| self.database.compiled(waiting.rule).sets_bits;
            let bits = triggered
                .iter()
                .chain(&window.waiting)
                .fold(self.flow.bits, |bits, waiting| bits | sets(waiting));
            by_flowbits(jobs, traits(), bits, |rule| {
                triggered.push(Waiting { rule, first: offset, last: end })
            });
        }
        if !triggered.is_empty() {
            let traits = traits();
            for Waiting { rule, first, last } in triggered.drain(..) {
                let compiled = self.database.compiled(rule);
                if matches!(compiled.scope, Scope::Transaction(_)) {
                    window.witness(rule);
                } else if compiled.scope != Scope::Packet && traits.contains(compiled.needs) {
                    window.wait(rule, first, last);
                }
            }
        }

        while let Some(end) = window.due() {
            // Literals in the last margin wait for the bytes that follow them.
            self.judge_window(&mut window, direction, end, end - MARGIN);
            window.waiting.retain(|waiting| waiting.last > end - MARGIN);
            window.finish_stride();
        }
        self.flow.windows[direction] = Some(window);
    }

    pub(super) fn cut_stream(&mut self, direction: Direction, cut: Cut) {
        let Some(mut window) = self.flow.windows[direction].take() else { return };
        let end = window.end();
        if window.take_news() {
            self.judge_window(&mut window, direction, end, end);
        }
        if cut == Cut::Final {
            window.reset();
            if self.scratch.spare_windows.len() < SPARE_WINDOWS {
                self.scratch.spare_windows.push(window);
            }
            return;
        }
        if cut != Cut::Pause {
            let may_be_completed = |waiting: &Waiting| {
                let inspections = &self.database.rule(waiting.rule).inspections;
                waiting.last + MARGIN > end
                    && inspections.iter().map(|inspection| inspection.steps.len()).sum::<usize>()
                        > 1
            };
            window.waiting.retain(may_be_completed);
            window.finish_turn();
        }
        self.flow.windows[direction] = Some(window);
    }

    /// Tries, on the bytes up to `end`, the rules whose literals end by `ripe`.
    fn judge_window(&mut self, window: &mut Window, direction: Direction, end: usize, ripe: usize) {
        self.try_waiting(window, direction, end, ripe);
        self.inquire_of_stream(window, direction, end);
    }

    fn try_waiting(&mut self, window: &mut Window, direction: Direction, end: usize, ripe: usize) {
        if window.waiting.is_empty() || self.flow.fate.is_some() {
            return;
        }
        let traits = Traits::of_stream(self.subject, direction);
        let trial = Trial {
            direction,
            ends: self.subject.ends_facing(direction),
            traits,
            transaction: None,
            bits: &[],
        };
        let mut waiting = std::mem::take(&mut window.waiting);
        waiting.retain(|waiting| {
            if waiting.first > ripe {
                return true;
            }
            let rule = waiting.rule;
            let mut starts = self
                .starts(window, waiting)
                .into_iter()
                .flatten()
                .filter(|&start| start < end)
                .peekable();
            if starts.peek().is_none() || !self.admits(rule, &trial) {
                return true;
            }
            let Some(start) =
                starts.find(|&start| self.finds(rule, &trial, &[window.slice(start..end)]))
            else {
                return true;
            };
            let evidence = Evidence::Stream(self.keep_evidence(window.slice(start..end)));
            self.fire(rule, &trial, evidence);
            self.flow.note_fired(rule, direction);
            window.spend(rule, end);
            waiting.last > end
        });
        window.waiting = waiting;
    }

    /// Where to try a rule from: within this turn, and then with the end of the turns before, since
    /// either can hold a match that the other does not.
    fn starts(&self, window: &Window, waiting: &Waiting) -> [Option<usize>; 2] {
        let compiled = self.database.compiled(waiting.rule);
        let spent = window.spent_until(waiting.rule);
        let far = window.reach_back().max(spent);
        let near = far.max(window.turn_start);
        let is_in_turn = waiting.last > near;
        if compiled.scope == Scope::Anchored {
            // A turn of one segment has been tried as a packet, unless its protocol was unknown then.
            let is_new = window.pieces > 1
                || compiled.reads_state
                || (window.recognition == Recognition::Pending && compiled.application.is_some());
            [
                (is_in_turn && near == window.turn_start && is_new).then_some(near),
                (far == 0 && near > 0).then_some(0),
            ]
        } else {
            [is_in_turn.then_some(near), (far < near && waiting.last > far).then_some(far)]
        }
    }
}
