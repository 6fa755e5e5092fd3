use minke_net::Direction;
use minke_rules::{FieldId, ProtocolId, ProtocolSet};

use crate::decompress::Decompressor;
use crate::http::Header;
use crate::transaction::FRAME_TRANSACTION;
use crate::{Announcement, FieldSet, Part, ProtoConfig, RecognitionEvents, Stage};

/// The most idle parts that a worker keeps.
const SPARE_PARTS: usize = 1024;
/// A part gives back memory past this size, or a small message that waits long would hold it all.
const KEPT_CAPACITY: usize = 2048;

/// What parsers hand to the engine.
#[derive(Clone, Debug)]
pub enum Parsed {
    /// A piece of a transaction.
    Part(Part),
    /// A transaction will get no more parts. It has had at least one.
    Finished {
        /// Its protocol.
        protocol: ProtocolId,
        /// Its number.
        transaction: u64,
    },
    /// A request, a response or a flight of a handshake ended.
    MessageEnd(Direction),
    /// The rest of the flow is ciphertext, and not worth inspecting.
    Encrypted {
        /// How many of the bytes just fed are part of it.
        unread: usize,
    },
    /// The supposed client is the server. All that follows, in and out, uses corrected directions.
    Reversed,
    /// The two hosts have agreed on another connection.
    Announced(Announcement),
    /// The stream is worth following past the reassembly depth, as a file share is.
    LongLived,
}

minke_net::counters! {
    /// How often parsers met a limit or lost their place.
    pub struct ProtoCounters {
        /// Flows whose protocol was not recognised.
        unrecognized,
        /// Transactions finished.
        transactions,
        /// Anomalies reported as events.
        anomalies,
        /// Holes in streams that were being parsed.
        gaps,
        /// Times that a parser could not tell where the next message starts.
        lost_place,
        /// Bodies inspected only up to their limit.
        bodies_truncated,
        /// Messages, other than bodies, too large to keep whole.
        oversized_messages,
        /// Transactions finished early because too many awaited a response.
        pipeline_overflows,
        /// Compressed bodies abandoned because decoding them took too much work.
        compression_bombs,
        /// Times that the memory limit cut a message short.
        memory_refusals,
    }
}

/// What one worker's parsers share: settings, memory and the queue of their output.
#[derive(Debug)]
pub struct Context {
    pub(crate) config: ProtoConfig,
    pub(crate) counters: ProtoCounters,
    pub(crate) decompressor: Decompressor,
    /// Room for the headers of one message.
    pub(crate) headers: Vec<Header>,
    wanted: FieldSet,
    logged: ProtocolSet,
    pub(crate) logs_files: bool,
    pub(crate) events: RecognitionEvents,
    output: Vec<Parsed>,
    spare: Vec<Part>,
    held: usize,
    now: u64,
}

impl Context {
    /// Parsers will fill the `wanted` fields, and gather what the records of `logged` need.
    pub fn new(
        config: ProtoConfig,
        wanted: FieldSet,
        logged: impl IntoIterator<Item = ProtocolId>,
    ) -> Self {
        Self {
            config,
            counters: ProtoCounters::default(),
            decompressor: Decompressor::default(),
            headers: Vec::new(),
            wanted,
            logged: logged.into_iter().collect(),
            logs_files: false,
            events: RecognitionEvents::default(),
            output: Vec::new(),
            spare: Vec::new(),
            held: 0,
            now: 0,
        }
    }

    /// Makes parsers gather what `fileinfo` records need.
    pub fn log_files(&mut self) {
        self.logs_files = true;
    }

    /// Sets the time of the bytes that follow, in seconds since 1970.
    pub fn set_time(&mut self, seconds: u64) {
        self.now = seconds;
    }

    /// All that has been parsed and not yet taken.
    pub fn output(&self) -> &[Parsed] {
        &self.output
    }

    /// Takes all that has been parsed, in order.
    pub fn drain(&mut self) -> std::vec::Drain<'_, Parsed> {
        self.output.drain(..)
    }

    /// The oddities that recognition has found since the last call.
    pub fn take_events(&mut self) -> RecognitionEvents {
        std::mem::take(&mut self.events)
    }

    /// Takes back the memory of a part that is no longer needed.
    pub fn recycle(&mut self, mut part: Part) {
        if self.spare.len() < SPARE_PARTS {
            if part.bytes.capacity() > KEPT_CAPACITY {
                part.bytes = Vec::new();
            }
            part.clear();
            self.spare.push(part);
        }
    }

    /// The counters so far.
    pub fn counters(&self) -> ProtoCounters {
        self.counters
    }

    /// The bytes that parsers now hold for unfinished messages.
    pub fn memory_held(&self) -> usize {
        self.held
    }

    /// Sets that figure to what the flows of all workers hold, any of which may come here.
    pub fn set_memory_held(&mut self, bytes: usize) {
        self.held = bytes;
    }

    /// Counts a change in the weight of a flow's parts that wait for the rest of their transactions.
    /// Returns false, and counts a refusal, if they have grown and must be [shed](Part::shed).
    #[inline]
    pub fn weigh(&mut self, before: usize, after: usize) -> bool {
        self.held = self.held + after - before;
        let fits = after <= before
            || self.held <= minke_net::share_of_cap(self.config.memory_limit, after);
        self.counters.memory_refusals += u64::from(!fits);
        fits
    }

    pub(crate) fn now(&self) -> u64 {
        self.now
    }

    pub(crate) fn wants(&self, field: FieldId) -> bool {
        self.wanted.contains(field)
    }

    pub(crate) fn logs(&self, protocol: ProtocolId) -> bool {
        self.logged.contains(protocol)
    }

    /// An empty part, to be filled and then emitted or recycled.
    pub(crate) fn part(
        &mut self,
        protocol: ProtocolId,
        transaction: u64,
        direction: Direction,
        stage: Stage,
    ) -> Part {
        let blank = self.spare.pop().unwrap_or(Part::BLANK);
        Part { protocol, transaction, direction, stage, ..blank }
    }

    /// Queues a part, less the fields that nobody wants.
    pub(crate) fn emit(&mut self, mut part: Part) {
        part.buffers.retain(|&(field, ..)| self.wanted.contains(field));
        part.numbers.retain(|&(field, _)| self.wanted.contains(field));
        self.counters.anomalies += part.events.len() as u64;
        self.output.push(Parsed::Part(part));
    }

    pub(crate) fn finish(&mut self, protocol: ProtocolId, transaction: u64) {
        self.counters.transactions += 1;
        self.output.push(Parsed::Finished { protocol, transaction });
    }

    /// Hands a frame to the rules that name it. It belongs to no transaction of the protocol.
    pub(crate) fn frame(
        &mut self,
        protocol: ProtocolId,
        direction: Direction,
        frame: FieldId,
        bytes: &[u8],
    ) {
        if self.wants(frame) {
            let mut part = self.part(protocol, FRAME_TRANSACTION, direction, Stage::Head);
            part.set_bytes(frame, bytes);
            self.output.push(Parsed::Part(part));
            self.output.push(Parsed::Finished { protocol, transaction: FRAME_TRANSACTION });
        }
    }

    pub(crate) fn signal(&mut self, signal: Parsed) {
        self.output.push(signal);
    }

    /// How many transactions of a flow may be open, in a protocol where that is `usual`.
    pub(crate) fn transaction_limit(&self, usual: usize) -> usize {
        self.config.transaction_limit.unwrap_or(usual)
    }

    /// Asks to hold `bytes` more between packets, for a message that has `held`. A refusal is counted.
    pub(crate) fn reserve(&mut self, bytes: usize, held: usize) -> bool {
        let limit = minke_net::share_of_cap(self.config.memory_limit, held + bytes);
        // Nothing is never refused, even past the limit: callers take a refusal for progress.
        let granted = bytes == 0 || self.held.saturating_add(bytes) <= limit;
        if granted {
            self.held += bytes;
        } else {
            self.counters.memory_refusals += 1;
        }
        granted
    }

    pub(crate) fn release(&mut self, bytes: usize) {
        self.held = self.held.saturating_sub(bytes);
    }
}
