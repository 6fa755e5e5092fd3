//! Bytes that belong to no message, and the search for the next one.

use minke_net::Direction::{self, ToClient, ToServer};

use super::{HttpParser, State};
use crate::http::exchanges::Method;
use crate::http::fields::Event;
use crate::http::opening::Expectation;
use crate::http::record::Note;
use crate::http::{Body, Codings, Files, Gathered};
use crate::parser::take_up_to;
use crate::{Context, ids};

impl HttpParser {
    /// Passes over at least one byte that starts no message, up to the next that might.
    pub(super) fn step_astray(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &mut &[u8],
    ) {
        let by_line = match self.sides[direction].state {
            State::Stray { at_line_start, .. } if direction == ToServer => Some(at_line_start),
            _ => None,
        };
        let expectation =
            if by_line.is_some() { Expectation::Possible } else { Expectation::Unlikely };
        if by_line != Some(false) && self.try_message(context, direction, bytes, expectation) {
            return;
        }
        let last = match direction {
            ToServer if by_line.is_some() => memchr::memchr(b'\n', bytes),
            ToServer => bytes[1..].iter().position(u8::is_ascii_uppercase),
            ToClient => memchr::memchr(b'H', &bytes[1..]),
        };
        let skipped = take_up_to(bytes, last.map_or(usize::MAX, |at| at + 1));
        self.push_stray(context, direction, skipped);
    }

    pub(super) fn begin_stray(&mut self, context: &mut Context, direction: Direction) {
        let owner = match direction {
            ToServer => self.sides[ToServer].transaction,
            ToClient => self.exchanges.unanswered(),
        };
        let files = match owner.and_then(|id| self.exchanges.get(id)) {
            Some(owner) if direction == ToClient || owner.method == Method::Upload => {
                Files::named(owner.path.to_vec())
            }
            None if direction == ToClient => Files::named(Vec::new()),
            _ => Files::None,
        };
        let body =
            Body::new(context, ids::HTTP, direction, Codings::NONE, files).at_least_counted();
        self.sides[direction].state = State::Stray { body, at_line_start: false };
    }

    pub(super) fn push_stray(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) {
        if let State::Stray { body, at_line_start } = &mut self.sides[direction].state {
            *at_line_start = bytes.ends_with(b"\n");
            let gathered = body.push(context, bytes, 0);
            self.emit_stray(context, direction, gathered);
        }
    }

    /// Stray bytes join the last request or the awaited response, or else stand alone.
    pub(super) fn emit_stray(
        &mut self,
        context: &mut Context,
        direction: Direction,
        gathered: Option<Gathered>,
    ) {
        let Some(mut gathered) = gathered else { return };
        let owner = match direction {
            ToServer => {
                gathered.part.raise(Event::RequestBodyUnexpected);
                self.sides[ToServer].transaction.filter(|&id| self.exchanges.get(id).is_some())
            }
            // It is of an earlier response than the awaited one.
            ToClient if gathered.files == Files::Fragment => None,
            ToClient => {
                gathered.part.note_number(Note::Length as u8, gathered.size);
                self.exchanges.unanswered()
            }
        };
        let id = owner.unwrap_or_else(|| self.exchanges.new_id());
        gathered.emit(context, id, &mut self.assembly);
        if owner.is_none() {
            context.finish(ids::HTTP, id);
        }
    }

    /// Emits the stray bytes of a request whose transaction is about to finish.
    pub(super) fn flush_stray_request(&mut self, context: &mut Context, id: u64) {
        let request = &self.sides[ToServer];
        if request.transaction == Some(id) && matches!(request.state, State::Stray { .. }) {
            self.flush(context, ToServer);
        }
    }
}
