//! The parts of a flow's open transaction, on their way out.

use minke_net::{Direction, PerDirection};

use super::fields::{Event, STATE};
use super::hello;
use super::keywords::State;
use crate::{Context, Part, Stage, ids};

#[derive(Debug)]
pub(super) struct Outbox {
    transaction: u64,
    has_parts: bool,
    /// One bit for each event and each state reported, so that repeating one cannot pile up parts.
    events: u32,
    states: PerDirection<u8>,
}

impl Outbox {
    pub fn new(transaction: u64) -> Self {
        Self { transaction, has_parts: false, events: 0, states: PerDirection::default() }
    }

    pub fn part(&mut self, context: &mut Context, direction: Direction, stage: Stage) -> Part {
        self.has_parts = true;
        context.part(ids::TLS, self.transaction, direction, stage)
    }

    /// Events belong to the whole handshake, so rules for either direction see them.
    pub fn emit(&mut self, context: &mut Context, part: Part) {
        let echo = (!part.events.is_empty()).then(|| {
            let mut echo = self.part(context, part.direction.opposite(), Stage::Head);
            echo.events.extend(&part.events);
            echo
        });
        context.emit(part);
        echo.into_iter().for_each(|echo| context.emit(echo));
    }

    pub fn report(&mut self, context: &mut Context, direction: Direction, event: Event) {
        if self.events & 1 << event as u32 == 0 {
            self.events |= 1 << event as u32;
            let mut part = self.part(context, direction, Stage::Head);
            part.raise(event);
            self.emit(context, part);
        }
    }

    pub fn state(&mut self, context: &mut Context, direction: Direction, state: State) {
        if context.wants(STATE) && self.states[direction] & 1 << state as u8 == 0 {
            self.states[direction] |= 1 << state as u8;
            let mut part = self.part(context, direction, Stage::Head);
            part.set_number(STATE, state as u64);
            context.emit(part);
        }
    }

    pub fn version(&mut self, context: &mut Context, direction: Direction, version: u16) {
        let mut part = self.part(context, direction, Stage::Head);
        hello::set_version(&mut part, version);
        context.emit(part);
    }

    /// Finishes the transaction. Whatever is reported later opens another.
    pub fn finish(&mut self, context: &mut Context) {
        if std::mem::take(&mut self.has_parts) {
            context.finish(ids::TLS, self.transaction);
            self.transaction += 1;
        }
    }
}
