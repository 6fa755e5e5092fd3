//! Finds the patterns of four bytes or more, from the samples that the sieve lets through.
//!
//! Each round is a loop that narrows a list without branching on the input. So the CPU mispredicts
//! little, and has many of the round's cache misses under way at once.

use std::array::from_fn;

use super::directory::{BUCKET_LIMIT, Bucket, Directory, Ticket};
use super::keys::Key;
use super::literals::Literals;
use super::output::{Found, Output, Stop};
use super::shape::Shape;
use super::sieve::{Sieve, has_shape, take_shape};
use super::sweep::{Candidate, position};
use super::{Block, cost};
use crate::Pattern;
use crate::stack_list::StackList;
use crate::vector::prefetch;
use crate::verify::load;

/// The candidates whose keys are looked up together.
const CHUNK: usize = 128;
/// The entries that are compared together.
const TRIALS: usize = 256;

/// A bucket, and the sample that led to it.
#[derive(Clone, Copy)]
struct Lead {
    bucket: Bucket,
    sample: u32,
}

type Leads = StackList<Lead, { 4 * CHUNK }>;

/// The slots that have been asked for, each with its sample.
type Requests = StackList<(Ticket, u32), { 4 * CHUNK }>;

/// An entry, and the sample that led to it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Trial {
    index: u32,
    sample: u32,
}

type Trials = StackList<Trial, { TRIALS + BUCKET_LIMIT }>;

#[derive(Clone)]
pub(super) struct Keyed {
    pub(super) sieve: Sieve,
    directory: Directory,
}

impl Keyed {
    pub(super) fn new(patterns: &[Pattern], keys: Vec<Key>) -> Option<Self> {
        (!keys.is_empty()).then(|| Self {
            sieve: Sieve::new(patterns, &keys),
            directory: Directory::new(patterns, keys),
        })
    }

    #[inline(always)]
    pub(super) fn examine(
        &self,
        block: Block,
        candidates: &[Candidate],
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        let mut trials = Trials::new();
        for chunk in candidates.chunks(CHUNK) {
            let (mut requests, mut leads) = (Requests::new(), Leads::new());
            self.request_keys(block.input(), chunk, &mut requests);
            self.collect_buckets(&requests, &mut leads);
            output.spent += cost::PROBE * (requests.len() - chunk.len() + leads.len());
            let mut leads = &leads[..];
            while !leads.is_empty() {
                if let Some(lead) = self.open_buckets(&mut leads, &mut trials) {
                    self.search_crowd(
                        block,
                        lead.bucket,
                        lead.sample,
                        &mut trials,
                        literals,
                        output,
                    )?;
                }
                if trials.len() >= TRIALS {
                    self.compare(block, &mut trials, literals, output)?;
                }
            }
        }
        if trials.is_empty() { Ok(()) } else { self.compare(block, &mut trials, literals, output) }
    }

    /// Most candidates have one shape. The few with more have all the others requested afterwards.
    #[inline(always)]
    fn request_keys(&self, input: &[u8], candidates: &[Candidate], requests: &mut Requests) {
        let request = |shape: Shape, sample: usize| {
            (self.directory.request(shape, load(input, sample + shape.lead())), sample as u32)
        };
        let mut several = StackList::<Candidate, { CHUNK + 1 }>::new();
        let (mut requests, mut later) = (requests.writer(), several.writer());
        for &candidate in candidates {
            let (shape, others, has_others) = take_shape(candidate);
            later.push_if(has_others, others);
            requests.push_if(true, request(shape, position(candidate)));
        }
        drop(later);
        for &candidate in several.iter() {
            for shape in [Shape::Four, Shape::Six, Shape::Eight] {
                requests.push_if(has_shape(candidate, shape), request(shape, position(candidate)));
            }
        }
    }

    #[inline(always)]
    fn collect_buckets(&self, requests: &[(Ticket, u32)], leads: &mut Leads) {
        let mut leads = leads.writer();
        for &(ticket, sample) in requests {
            let (bucket, may_have_key) = self.directory.collect(ticket);
            leads.push_if(may_have_key, Lead { bucket, sample });
        }
    }

    /// Turns leads into trials, until those are full or a bucket is crowded.
    #[inline(always)]
    fn open_buckets(&self, leads: &mut &[Lead], trials: &mut Trials) -> Option<Lead> {
        let mut room = TRIALS as isize - trials.len() as isize;
        let mut trials = trials.writer();
        while room > 0
            && let Some(&lead) = leads.split_off_first()
        {
            if lead.bucket.is_crowded() {
                return Some(lead);
            }
            prefetch(&self.directory.entries, lead.bucket.index() as usize);
            trials.push_first(lead.bucket.len(), &entries_of(lead.bucket, lead.sample));
            room -= lead.bucket.len() as isize;
        }
        None
    }

    #[inline(always)]
    fn search_crowd(
        &self,
        block: Block,
        root: Bucket,
        sample: u32,
        trials: &mut Trials,
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        // Edges are followed at once and `rest`s wait, so this holds one bucket for each level.
        let mut waiting = StackList::<Bucket, { super::crowd::MAX_DEPTH + 4 }>::new();
        let mut bucket = root;
        loop {
            while bucket.is_crowded() {
                let [edge, rest] = self.directory.crowds.step(
                    bucket,
                    block.haystack,
                    block.start + sample as usize,
                );
                waiting.writer().push_if(rest.len() > 0, rest);
                bucket = edge;
                output.spent += cost::PROBE;
            }
            trials.writer().push_first(bucket.len(), &entries_of(bucket, sample));
            let Some(next) = waiting.pop() else { return Ok(()) };
            bucket = next;
            if trials.len() >= TRIALS {
                self.compare(block, trials, literals, output)?;
            }
        }
    }

    /// Reports the trials whose patterns occur, and forgets them all.
    #[inline(always)]
    fn compare(
        &self,
        block: Block,
        trials: &mut Trials,
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        let mut spent = cost::PROBE * trials.len();
        let mut found = output.reserve(trials.len())?;
        let mut unsettled = Trials::new();
        let mut writer = unsettled.writer();
        for &trial in trials.iter() {
            let entry = &self.directory.entries[trial.index as usize];
            let at = entry.word_start(block.start + trial.sample as usize);
            let agrees = entry.word_is_at(block.haystack, at);
            found.push_if(
                agrees & entry.is_whole(),
                Found::new(entry.pattern, at.wrapping_sub(block.start)),
            );
            writer.push_if(agrees & !entry.is_whole(), trial);
        }
        drop(writer);
        for trial in unsettled.iter() {
            let entry = &self.directory.entries[trial.index as usize];
            let length = literals.length(entry.pattern);
            spent += cost::PROBE + length / 8;
            let start = entry.pattern_start(block.start + trial.sample as usize, length);
            let occurs = literals.occurs_at(entry.pattern, block.haystack, start);
            found.push_if(occurs, Found::new(entry.pattern, start.wrapping_sub(block.start)));
        }
        drop(found);
        output.spent += spent;
        trials.clear();
        Ok(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.sieve.memory_usage() + self.directory.memory_usage()
    }
}

#[inline(always)]
fn entries_of(bucket: Bucket, sample: u32) -> [Trial; BUCKET_LIMIT] {
    from_fn(|nth| Trial { index: bucket.index() + nth as u32, sample })
}
