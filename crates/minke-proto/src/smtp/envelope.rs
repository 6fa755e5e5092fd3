//! The open transaction, and what commands add to it.

use minke_net::Direction::ToServer;
use minke_rules::FieldId;

use super::dialogue::raise_both_ways;
use super::fields::{Event, HELO, MAIL_FROM, RCPT_TO};
use super::record::Note;
use crate::file::Carrier;
use crate::memory::Held;
use crate::{Context, Stage, ids};

/// The most recipients that are read for one message. Common servers accept no more.
const RECIPIENT_LIMIT: usize = 1000;

#[derive(Debug, Default)]
pub(super) struct Envelope {
    /// The number of the open transaction, or else of the next.
    pub transaction: u64,
    helo: Option<Held>,
    /// Whether the transaction has had a command, and so is logged.
    is_begun: bool,
    has_sender: bool,
    recipients: usize,
    raised: Vec<Event>,
}

impl Envelope {
    pub fn new(transaction: u64) -> Self {
        Self { transaction, ..Self::default() }
    }

    pub fn carrier(&self) -> Carrier {
        Carrier { protocol: ids::SMTP, transaction: self.transaction, direction: ToServer }
    }

    /// Opens the transaction, unless it is open.
    pub fn begin(&mut self, context: &mut Context) {
        if std::mem::replace(&mut self.is_begun, true) {
            return;
        }
        let mut part = context.part(ids::SMTP, self.transaction, ToServer, Stage::Head);
        part.note_number(Note::Begun as u8, 1);
        context.emit(part);
        if let Some(helo) = &self.helo {
            self.emit(context, HELO, Note::Helo, helo);
        }
    }

    pub fn introduce(&mut self, context: &mut Context, name: &[u8]) {
        if self.helo.is_none() {
            self.emit(context, HELO, Note::Helo, name);
            let mut held = Held::default();
            self.helo = held.push(context, name).then_some(held);
        }
    }

    pub fn set_sender(&mut self, context: &mut Context, address: &[u8]) {
        if std::mem::replace(&mut self.has_sender, true) {
            self.raise(context, Event::DuplicateFields);
        } else {
            self.emit(context, MAIL_FROM, Note::Sender, address);
        }
    }

    pub fn add_recipient(&mut self, context: &mut Context, address: &[u8]) {
        context.counters.oversized_messages += u64::from(self.recipients == RECIPIENT_LIMIT);
        self.recipients += 1;
        if self.recipients <= RECIPIENT_LIMIT {
            self.emit(context, RCPT_TO, Note::Recipient, address);
        }
    }

    /// Reports an anomaly, once in each transaction.
    pub fn raise(&mut self, context: &mut Context, event: Event) {
        if !self.raised.contains(&event) {
            self.raised.push(event);
            raise_both_ways(context, ids::SMTP, self.transaction, event);
        }
    }

    pub fn finish(&mut self, context: &mut Context) {
        if self.is_begun || !self.raised.is_empty() {
            context.finish(ids::SMTP, self.transaction);
            *self = Self { helo: self.helo.take(), ..Self::new(self.transaction + 1) };
        }
    }

    pub fn close(&mut self, context: &mut Context) {
        self.finish(context);
        self.helo.take().unwrap_or_default().clear(context);
    }

    fn emit(&self, context: &mut Context, field: FieldId, note: Note, value: &[u8]) {
        let mut part = context.part(ids::SMTP, self.transaction, ToServer, Stage::Head);
        let range = part.append(value);
        part.set(field, range.clone());
        part.note_text(note as u8, range);
        context.emit(part);
    }
}
