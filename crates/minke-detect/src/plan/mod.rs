//! The first two steps of detection: noting a batch's buffers, and scanning them.

mod elsewhere;
mod scan;
mod tails;

use std::cell::RefCell;
use std::ops::Range;

use minke_net::{Direction, Extent};
use minke_proto::{Part, Recognition};
use minke_rules::ProtocolId;

pub use self::elsewhere::{LiteralSet, Screening};
use self::scan::Scanner;
pub use self::tails::StreamTails;
use self::tails::{OVERLAP, Phase};
use crate::compile::RuleId;
use crate::prefilter::{Hit, Prefilter};
use crate::transform::Workspace;
use crate::{Database, Ends};

/// How many of a part's last jobs are searched for one on the same bytes.
const REPEAT_REACH: usize = 4;

/// Where some bytes are, for as long as their batch lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the batch's frames.
    Frames(Extent),
    /// In the plan's own memory.
    Arena(Extent),
}

impl Place {
    /// The place of a range of these bytes.
    pub const fn part(self, range: Extent) -> Self {
        let (Self::Frames(whole) | Self::Arena(whole)) = self;
        let extent = Extent { start: whole.start + range.start, end: whole.start + range.end };
        match self {
            Self::Frames(_) => Self::Frames(extent),
            Self::Arena(_) => Self::Arena(extent),
        }
    }

    /// The bytes.
    pub fn bytes<'a>(self, frames: &'a [u8], arena: &'a [u8]) -> &'a [u8] {
        match self {
            Self::Frames(extent) => extent.of(frames),
            Self::Arena(extent) => extent.of(arena),
        }
    }
}

/// Which rules see a packet's payload by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// All: it is in no stream.
    Alone,
    /// Those about packets; the others will see it in the stream.
    InStream,
    /// Those about packets, but for any that matched the first copy of these bytes.
    Repeated,
    /// Those about packets, and others for what the stream's copy of these bytes did not show.
    Conflicting,
    /// None: it is ciphertext.
    Hidden,
}

/// Why a stream's rules are tried now, and what may still match afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// A verdict is needed. The side goes on speaking.
    Pause,
    /// The side has had its say. What it says next starts afresh, but may complete a match.
    Turn,
    /// The same, at the very end of a message.
    Rest,
    /// Nothing later belongs with these bytes.
    Final,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Raw bytes: a packet's payload, the next of a stream, or both.
    Bytes {
        place: Place,
        jobs: Range<u32>,
        packet: Option<View>,
        stream: Option<StreamPiece>,
    },
    Cut(Direction, Cut),
    Part {
        index: u32,
        jobs: Range<u32>,
    },
    Finished(ProtocolId, u64),
    Reverse,
}

#[derive(Clone, Debug)]
pub(crate) struct StreamPiece {
    pub(crate) direction: Direction,
    /// The jobs that scan across the boundary before it.
    pub(crate) seam_jobs: Range<u32>,
}

/// One buffer for one prefilter.
#[derive(Debug)]
pub(crate) struct Job<'db> {
    pub(crate) prefilter: &'db Prefilter,
    pub(crate) haystack: Haystack,
    hits: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Haystack {
    Raw(Place),
    /// It starts `overlap` bytes before a piece. Only what ends in the piece is a hit, counted from there.
    Seam {
        place: Place,
        overlap: u8,
    },
    Buffer {
        part: u32,
        index: u32,
    },
    /// The prefilter has no use for bytes.
    Nothing,
}

/// The detection work of one batch. Its memory is kept from one batch to the next.
#[derive(Debug)]
pub struct Plan<'db> {
    database: &'db Database,
    pub(crate) steps: Vec<Step>,
    jobs: Vec<Job<'db>>,
    hits: Vec<Hit>,
    scanner: Scanner,
    /// Each is taken when its step is evaluated.
    pub(crate) parts: Vec<RefCell<Option<Part>>>,
    arena: Vec<u8>,
    workspace: Workspace,
    /// The buffers under this many bytes have been scanned.
    scanned_below: usize,
    /// The rules that a job has triggered in vain, by the job's first hit. Sorted.
    vetoes: Vec<(u32, RuleId)>,
}

impl<'db> Plan<'db> {
    /// An empty plan.
    pub fn new(database: &'db Database) -> Self {
        let (steps, jobs, hits, scanner, parts, arena, workspace) = Default::default();
        Self {
            database,
            steps,
            jobs,
            hits,
            scanner,
            parts,
            arena,
            workspace,
            scanned_below: 0,
            vetoes: Vec::new(),
        }
    }

    /// Forgets the last batch.
    pub fn clear(&mut self) {
        self.steps.clear();
        self.jobs.clear();
        self.hits.clear();
        self.parts.clear();
        self.arena.clear();
        self.vetoes.clear();
        self.scanned_below = 0;
    }

    /// The number of steps so far. The evaluator takes a range of them.
    pub fn position(&self) -> usize {
        self.steps.len()
    }

    /// The bytes that [`Place::Arena`] refers to.
    pub fn arena(&self) -> &[u8] {
        &self.arena
    }

    /// Keeps bytes that are in no frame.
    pub fn keep(&mut self, bytes: &[u8]) -> Place {
        keep(&mut self.arena, bytes)
    }

    /// Notes a packet whose payload is not, as it stands, the next piece of a stream.
    pub fn packet(&mut self, origin: &Origin, payload: Place, view: View) {
        let (Place::Frames(extent) | Place::Arena(extent)) = payload;
        let haystack = if view == View::Hidden || extent.is_empty() {
            Haystack::Nothing
        } else {
            Haystack::Raw(payload)
        };
        let jobs = self.raw_jobs(origin, haystack);
        self.steps.push(Step::Bytes { place: payload, jobs, packet: Some(view), stream: None });
    }

    /// Takes back the step at `position` if it is the last, and is a packet with no bytes and no rules
    /// to try. A packet without steps is judged as such a one.
    #[inline]
    pub fn forget_if_bare(&mut self, position: usize) {
        if let [
            Step::Bytes { place: Place::Frames(extent), jobs, packet: Some(view), stream: None },
        ] = &self.steps[position..]
            && jobs.is_empty()
            && (*view == View::Hidden || extent.is_empty())
        {
            self.steps.pop();
        }
    }

    /// Notes the next piece of a stream. If it `is_payload`, one scan serves its packet too.
    pub fn stream(
        &mut self,
        tails: &mut StreamTails,
        origin: &Origin,
        place: Place,
        frames: &[u8],
        is_payload: bool,
    ) {
        let direction = origin.direction;
        match tails.0[direction.opposite()].phase {
            Phase::Speaking => {
                tails.0[direction.opposite()].phase = Phase::Interrupted;
                self.steps.push(Step::Cut(direction.opposite(), Cut::Turn));
            }
            Phase::Done => self.end_stream(tails, direction.opposite()),
            Phase::Blank | Phase::Interrupted => {}
        }

        let bytes = place.bytes(frames, &self.arena);
        let (is_short, (seam, used, overlap)) =
            (bytes.len() <= OVERLAP, tails.0[direction].advance(bytes));
        let seam =
            (overlap > 0).then(|| Haystack::Seam { place: self.keep(&seam).part(used), overlap });
        // A short piece lies wholly in its seam.
        let jobs = self.raw_jobs(origin, seam.filter(|_| is_short).unwrap_or(Haystack::Raw(place)));
        if let Some(haystack) = seam.filter(|_| !is_short) {
            for job in jobs.clone() {
                let prefilter = self.jobs[job as usize].prefilter;
                if prefilter.scans() {
                    self.jobs.push(Job { prefilter, haystack, hits: 0..0 });
                }
            }
        }
        let piece = StreamPiece { direction, seam_jobs: jobs.end..self.jobs.len() as u32 };
        let packet = is_payload.then_some(View::InStream);
        self.steps.push(Step::Bytes { place, jobs, packet, stream: Some(piece) });
    }

    /// Asks for a verdict on a stream's bytes so far, as forwarding them requires.
    pub fn pause_stream(&mut self, tails: &StreamTails, direction: Direction) {
        if tails.0[direction].phase == Phase::Speaking {
            self.steps.push(Step::Cut(direction, Cut::Pause));
        }
    }

    /// Notes that a message ended in a stream's last piece, `exactly` at its end or before.
    pub fn end_message(&mut self, tails: &mut StreamTails, direction: Direction, exactly: bool) {
        let phase = &mut tails.0[direction].phase;
        if *phase == Phase::Speaking {
            *phase = if exactly { Phase::Done } else { Phase::Interrupted };
            self.steps.push(Step::Cut(direction, if exactly { Cut::Rest } else { Cut::Turn }));
        }
    }

    /// Notes that no later byte joins a stream's last: it has a hole, or it is over.
    pub fn end_stream(&mut self, tails: &mut StreamTails, direction: Direction) {
        if std::mem::take(&mut tails.0[direction]).phase != Phase::Blank {
            self.steps.push(Step::Cut(direction, Cut::Final));
        }
    }

    /// Notes that a flow's client and server have changed places.
    pub fn reverse(&mut self, tails: &mut StreamTails) {
        tails.0.0.reverse();
        self.steps.push(Step::Reverse);
    }

    /// Notes a part of a transaction.
    pub fn part(&mut self, part: Part) {
        let (first_job, index) = (self.jobs.len() as u32, self.parts.len() as u32);
        let groups = &self.database.groups;
        for ((field, bytes), at) in part.buffers().zip(0..) {
            for (pipeline, prefilter) in
                groups.for_field((part.protocol, part.direction, Some(field)))
            {
                // A body is often two or three fields at once, and they share a prefilter.
                let is_repeated = |job: &Job| {
                    std::ptr::eq(job.prefilter, prefilter)
                        && matches!(job.haystack, Haystack::Buffer { index, .. } if std::ptr::eq(part.buffer(index as usize), bytes))
                };
                let mut latest = self.jobs[first_job as usize..].iter().rev().take(REPEAT_REACH);
                let haystack = match pipeline.run(bytes, &mut self.workspace) {
                    Some(_) if pipeline.is_empty() && latest.any(is_repeated) => continue,
                    Some(_) if pipeline.is_empty() => Haystack::Buffer { part: index, index: at },
                    Some(transformed) => Haystack::Raw(keep(&mut self.arena, transformed)),
                    None => continue,
                };
                self.jobs.push(Job { prefilter, haystack, hits: 0..0 });
            }
        }
        for (_, prefilter) in groups.for_field((part.protocol, part.direction, None)) {
            self.jobs.push(Job { prefilter, haystack: Haystack::Nothing, hits: 0..0 });
        }
        self.parts.push(Some(part).into());
        self.steps.push(Step::Part { index, jobs: first_job..self.jobs.len() as u32 });
    }

    /// Notes that a transaction will get no more parts.
    pub fn finish_transaction(&mut self, protocol: ProtocolId, transaction: u64) {
        self.steps.push(Step::Finished(protocol, transaction));
    }

    pub(crate) fn jobs(&self, range: &Range<u32>) -> &[Job<'db>] {
        &self.jobs[range.start as usize..range.end as usize]
    }

    pub(crate) fn hits(&self, job: &Job) -> &[Hit] {
        &self.hits[job.hits.start as usize..job.hits.end as usize]
    }

    #[inline]
    fn raw_jobs(&mut self, origin: &Origin, haystack: Haystack) -> Range<u32> {
        let first = self.jobs.len() as u32;
        let prefilters =
            self.database.groups.for_payload(&origin.ends, origin.direction, origin.recognition);
        let has_bytes = !matches!(haystack, Haystack::Nothing);
        for prefilter in &prefilters {
            if let Some(prefilter) =
                prefilter.filter(|prefilter| has_bytes || prefilter.minds_nothing)
            {
                self.jobs.push(Job { prefilter, haystack, hits: 0..0 });
            }
        }
        first..self.jobs.len() as u32
    }
}

/// What decides which rules apply to raw bytes.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// Their sender and receiver.
    pub ends: Ends,
    /// Their way in their flow; towards the server if they have none.
    pub direction: Direction,
    /// Their flow's protocol, once they have been parsed.
    pub recognition: Recognition,
}

fn keep(arena: &mut Vec<u8>, bytes: &[u8]) -> Place {
    let start = arena.len() as u32;
    arena.extend_from_slice(bytes);
    Place::Arena(Extent { start, end: arena.len() as u32 })
}
