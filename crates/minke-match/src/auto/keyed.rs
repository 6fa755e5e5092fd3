//! Finds the patterns of four bytes or more, from the samples that the sieve lets through.
//!
//! Each round is a loop that narrows a list without branching on the input. So the CPU mispredicts
//! little, and has many of the round's cache misses under way at once.

use std::array::from_fn;

use super::directory::{BUCKET_LIMIT, Bucket, Directory};
use super::key_filter::KeyFilter;
use super::literals::Literals;
use super::output::{Found, Output, Stop};
use super::shape::Shape;
use super::sieve::Sieve;
use super::{Block, keys};
use crate::Pattern;
use crate::stack_list::StackList;
use crate::verify::load;

/// The samples that go through the later rounds together.
const CHUNK: usize = 96;
/// The entries that are compared together.
const TRIALS: usize = 256;

/// A bucket or an entry, and the sample that led to it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Lead {
    index: u32,
    sample: u32,
}

type Trials = StackList<Lead, { TRIALS + BUCKET_LIMIT }>;

#[derive(Clone)]
pub(super) struct Keyed {
    pub(super) sieve: Sieve,
    filter: KeyFilter,
    directory: Directory,
}

impl Keyed {
    pub(super) fn new(patterns: &[Pattern]) -> Option<Self> {
        let keys = keys::choose(patterns);
        (!keys.is_empty()).then(|| Self {
            sieve: Sieve::new(patterns, &keys),
            filter: KeyFilter::new(patterns, &keys),
            directory: Directory::new(patterns, keys),
        })
    }

    #[inline(always)]
    pub(super) fn examine(
        &self,
        block: Block,
        samples: &[u16],
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        let mut trials = Trials::new();
        super::stat(0, samples.len());
        for chunk in samples.chunks(CHUNK) {
            let mut leads = StackList::<Lead, { CHUNK * Shape::ALL.len() }>::new();
            self.test_keys(block.input(), chunk, &mut leads);
            super::stat(1, leads.len());
            let mut leads = &*leads;
            while !leads.is_empty() {
                if let Some((bucket, sample)) = self.open_buckets(&mut leads, &mut trials) {
                    super::stat(2, 1);
                    self.search_crowd(block, bucket, sample, &mut trials, literals, output)?;
                }
                if trials.len() >= TRIALS {
                    self.compare(block, &mut trials, literals, output)?;
                }
            }
        }
        if trials.is_empty() { Ok(()) } else { self.compare(block, &mut trials, literals, output) }
    }

    #[inline(always)]
    fn test_keys<const N: usize>(
        &self,
        input: &[u8],
        samples: &[u16],
        leads: &mut StackList<Lead, N>,
    ) {
        let mut leads = leads.writer();
        for &sample in samples {
            let at = usize::from(sample);
            let words = match input.get(at..at + 9) {
                Some(bytes) => [load(bytes, 0), load(bytes, 1)],
                None => [load(input, at), load(input, at + 1)],
            };
            for shape in Shape::ALL {
                let hash = shape.hash(words[shape.lead()]);
                let lead =
                    Lead { index: self.directory.index(hash, shape as u32), sample: sample.into() };
                leads.push_if(self.filter.may_contain(shape, hash), lead);
            }
        }
    }

    /// Turns leads into trials, until those are full or a bucket is crowded.
    #[inline(always)]
    fn open_buckets(&self, leads: &mut &[Lead], trials: &mut Trials) -> Option<(Bucket, u32)> {
        let mut room = TRIALS as isize - trials.len() as isize;
        let mut trials = trials.writer();
        while room > 0
            && let Some(&Lead { index, sample }) = leads.split_off_first()
        {
            let bucket = self.directory.bucket(index);
            if bucket.is_crowded() {
                return Some((bucket, sample));
            }
            trials.push_first(bucket.len(), entries_of(bucket, sample));
            room -= bucket.len() as isize;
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
            }
            trials.writer().push_first(bucket.len(), entries_of(bucket, sample));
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
        super::stat(3, trials.len());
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
        super::stat(4, unsettled.len());
        for trial in unsettled.iter() {
            let entry = &self.directory.entries[trial.index as usize];
            let start = entry
                .pattern_start(block.start + trial.sample as usize, literals.length(entry.pattern));
            let occurs = literals.occurs_at(entry.pattern, block.haystack, start);
            found.push_if(occurs, Found::new(entry.pattern, start.wrapping_sub(block.start)));
        }
        trials.clear();
        Ok(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.sieve.memory_usage() + self.filter.memory_usage() + self.directory.memory_usage()
    }
}

#[inline(always)]
fn entries_of(bucket: Bucket, sample: u32) -> [Lead; BUCKET_LIMIT] {
    from_fn(|nth| Lead { index: bucket.index() + nth as u32, sample })
}
