//! What follows each finished head, body and message.

use minke_net::Direction::{self, ToClient, ToServer};

use super::{Content, HttpParser, Sequel, State};
use crate::http::exchanges::Method;
use crate::http::fields::Event;
use crate::http::head::{self, BodyPlan};
use crate::http::{Body, Files, headers};
use crate::memory::Held;
use crate::parser::Parser;
use crate::{Context, Parsed, Part, Stage, ids};

/// After this many interim responses the next counts as final, so that parts cannot pile up.
const INTERIM_LIMIT: u8 = 16;
/// So many anomalies in the heads of one connection are an anomaly themselves.
const MANY_WARNINGS: usize = 512;

impl HttpParser {
    /// Ends what is being read with the bytes so far, and moves on to what follows it.
    pub(super) fn flush(&mut self, context: &mut Context, direction: Direction) {
        match std::mem::take(&mut self.sides[direction].state) {
            State::Idle | State::Lost => {}
            State::Waiting(mut early) => early.clear(context),
            State::Head(reader) => {
                let part = reader.draft.into_part(context);
                match direction {
                    ToServer => self.after_request_head(context, part),
                    ToClient => self.after_response_head(context, part),
                }
            }
            State::Body(mut content) => {
                let body = content.finish(context, direction);
                self.emit(context, direction, body);
                self.after_message(context, direction);
            }
            State::Trailers(reader) => {
                let mut part = reader.draft.into_part(context);
                if part.bytes.len() > 2 {
                    let block = 0..part.bytes.len();
                    headers::read(context, &mut part, block, None);
                    self.emit(context, direction, Some(Part { stage: Stage::Body, ..part }.into()));
                } else {
                    context.recycle(part);
                }
                self.after_message(context, direction);
            }
            State::Stray { mut body, .. } => {
                let gathered = body.finish(context);
                self.emit_stray(context, direction, gathered);
            }
        }
    }

    fn after_request_head(&mut self, context: &mut Context, mut part: Part) {
        let request = head::read_request(context, &mut part);
        let mut answered = false;
        if let Some(exchange) = self.exchanges.get(part.transaction) {
            exchange.method = request.method;
            exchange.expects_continue = request.expects_continue;
            answered = exchange.is_answered();
            // Without memory a file goes unnamed, and an upgraded stream has only its response.
            if !request.path.is_empty() {
                _ = exchange.path.push(context, &part.bytes[request.path]);
            }
            if let Some(restated) = &request.restated {
                _ = exchange.restated.push(context, restated);
            }
        }
        if request.port.zip(self.port).is_some_and(|(named, actual)| named != actual) {
            part.raise(Event::RequestServerPortTcpPortMismatch);
        }
        self.emit_head(context, part);
        if request.method == Method::Connect && !answered {
            self.after_message(context, ToServer);
            self.sides[ToServer].state = State::Waiting(Held::default());
        } else {
            self.begin_body(context, ToServer, request.body);
        }
    }

    fn after_response_head(&mut self, context: &mut Context, mut part: Part) {
        let id = part.transaction;
        let (method, expects_continue, continued, interim_responses) =
            self.exchanges.get(id).map_or_else(Default::default, |open| {
                (open.method, open.expects_continue, open.continued, open.interim_responses)
            });
        let mut response = head::read_response(context, &mut part, method);
        if response.status == 101
            && response.upgrade.take_if(|next| !context.config.enabled.contains(*next)).is_some()
        {
            part.raise(Event::FailedProtocolChange);
        }
        if response.status == 100 && !continued && part.events.is_empty() {
            // Rules about a response mean the final one.
            context.recycle(part);
        } else {
            if response.status == 100 && continued {
                part.raise(Event::ContinueAlreadySeen);
            }
            self.emit_head(context, part);
        }
        match response.status {
            100 | 102..200 if interim_responses < INTERIM_LIMIT => {
                if let Some(exchange) = self.exchanges.get(id) {
                    exchange.interim_responses += 1;
                    exchange.continued |= response.status == 100;
                }
                return;
            }
            101 if response.body.is_none() => {
                if response.upgrade == Some(ids::HTTP2) {
                    self.hand_on_request(context, id);
                }
                let tunnel = response.upgrade.map(|next| Sequel::Tunnel { expected: Some(next) });
                self.sequel = tunnel.or(Some(Sequel::Opaque));
            }
            200..300 if method == Method::Connect => {
                self.sequel = Some(Sequel::Tunnel { expected: None });
            }
            _ if method == Method::Connect => self.resume_requests(context),
            400..500 if expects_continue && !continued => {
                let request = &self.sides[ToServer];
                if request.transaction == Some(id)
                    && matches!(request.state, State::Body(Content { length: 0, .. }))
                {
                    // The client asked before sending its body, and was refused.
                    self.flush(context, ToServer);
                }
            }
            _ => {}
        }
        if let Some(BodyPlan { files: Files::Whole { name: name @ None, .. }, .. }) =
            &mut response.body
        {
            let path = self.exchanges.get(id).map(|exchange| exchange.path.take(context));
            *name = Some(path.unwrap_or_default());
        }
        self.begin_body(context, ToClient, response.body);
    }

    fn emit_head(&mut self, context: &mut Context, mut part: Part) {
        let before = self.warnings;
        self.warnings = before.saturating_add(part.events.len());
        if before < MANY_WARNINGS && self.warnings >= MANY_WARNINGS {
            part.raise(Event::TooManyWarnings);
        }
        context.emit(part);
    }

    /// The request that asked for HTTP/2 is answered in it, as stream 1.
    fn hand_on_request(&mut self, context: &mut Context, id: u64) {
        self.end(context, ToServer);
        if let Some(exchange) = self.exchanges.get(id)
            && !matches!(self.sides[ToServer].state, State::Waiting(_))
        {
            self.sides[ToServer].state = State::Waiting(std::mem::take(&mut exchange.restated));
        }
    }

    /// No tunnel came of `CONNECT`, so what the client sent since is HTTP.
    pub(super) fn resume_requests(&mut self, context: &mut Context) {
        if let State::Waiting(early) = &mut self.sides[ToServer].state {
            let early = early.take(context);
            self.sides[ToServer].state = State::Idle;
            self.read(context, ToServer, &mut &early[..]);
        }
    }

    fn begin_body(&mut self, context: &mut Context, direction: Direction, plan: Option<BodyPlan>) {
        let Some(BodyPlan { framing, codings, files }) = plan else {
            return self.after_message(context, direction);
        };
        let body = Body::new(context, ids::HTTP, direction, codings, files);
        self.sides[direction].state =
            State::Body(Content { framing, body, length: 0, event: None });
    }

    fn after_message(&mut self, context: &mut Context, direction: Direction) {
        self.sides[direction].frame.emit(context, direction);
        context.signal(Parsed::MessageEnd(direction));
        if let Some(id) = self.sides[direction].transaction {
            if direction == ToClient {
                self.flush_stray_request(context, id);
            }
            self.exchanges.complete(context, id, direction);
        }
    }
}
