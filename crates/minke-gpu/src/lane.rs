//! One queue of a device, and the buffers of its batch.

use std::time::{Duration, Instant};

use crate::opencl::{Argument, Kernel, Memory, Queue};
use crate::{DeviceError, FilterMemory, Session, Table, Transfer};

/// Kernels may read this far past the last buffer.
const PADDING: usize = 32;
/// The words that `kernels.cl` has for a job, and for a match.
const JOB_WORDS: usize = 5;
const MATCH_WORDS: usize = 3;
/// The list of matches starts with room for the first number, and grows up to the second: 200 MB.
const MATCHES: std::ops::Range<usize> = 4096..1 << 24;

/// A buffer, and what to search it with.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// A table of the lane's session.
    pub table: Table,
    /// The buffer. If the search before has the very same, it is sent only once.
    pub bytes: &'a [u8],
}

/// An occurrence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Found {
    /// The index of its search.
    pub search: u32,
    /// The index of its literal.
    pub literal: u32,
    /// The offset just past it.
    pub end: u32,
}

/// Where a lane's time has gone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// Packing and sending batches.
    pub write: Duration,
    /// Waiting for kernels.
    pub kernel: Duration,
    /// Fetching results.
    pub read: Duration,
    /// How often a list of matches overflowed, and its kernel ran again.
    pub overflows: u64,
}

/// One thread's way to a device. It has one batch under way at a time.
#[derive(Debug)]
pub struct Lane<'a> {
    /// Its times so far.
    pub times: Times,
    session: &'a Session<'a>,
    queue: Queue,
    literals: Kernel,
    regexes: Kernel,
    pinned: Memory,
    /// Where a copied batch goes.
    copy: Option<Memory>,
    jobs: Memory,
    results: Memory,
    words: Vec<u32>,
}

impl<'a> Lane<'a> {
    /// A lane with small buffers, which grow as batches need.
    pub fn new(session: &'a Session<'a>) -> Result<Self, DeviceError> {
        let device = session.device;
        Ok(Self {
            times: Times::default(),
            session,
            queue: device.context.queue()?,
            literals: device.program.kernel(c"find_literals")?,
            regexes: device.program.kernel(c"match_regexes")?,
            pinned: device.buffer(0, true)?,
            copy: (device.transfer == Transfer::Copied)
                .then(|| device.buffer(0, false))
                .transpose()?,
            jobs: device.buffer(0, false)?,
            results: device.buffer(4 * (1 + MATCH_WORDS * MATCHES.start), false)?,
            words: Vec::new(),
        })
    }

    /// Replaces `found` with every occurrence in every buffer, in no order.
    pub fn find(&mut self, searches: &[Search], found: &mut Vec<Found>) -> Result<(), DeviceError> {
        found.clear();
        let device = self.session.device;
        let (group, item_bytes) = (
            self.literals.largest_group.min(device.tuning.group_size as usize),
            device.tuning.item_bytes as usize,
        );
        // A work-group copies one table's filters, so each table starts a new one.
        let alignment = if device.tuning.filter_memory == FilterMemory::Local { group } else { 1 };
        let items = self.send(searches, alignment, |length| length.div_ceil(item_bytes))?;
        if items == 0 {
            return Ok(());
        }
        let count = loop {
            let (room, started, mut count) =
                ((self.results.size / 4 - 1) / MATCH_WORDS, Instant::now(), [0]);
            self.queue.write(&self.results, 0, &count)?;
            let store = self.session.store();
            let buffers = [
                &store.tables,
                store.image.as_ref().unwrap_or(&store.tables),
                self.copy.as_ref().unwrap_or(&self.pinned),
                &self.jobs,
                &self.results,
            ];
            let numbers =
                [searches.len(), room, MATCHES.end].map(|number| Argument::Number(number as u32));
            self.queue.run(
                &mut self.literals,
                &Vec::from_iter(buffers.map(Argument::Memory).into_iter().chain(numbers)),
                items,
                group,
            )?;
            self.queue.read(&self.results, 0, &mut count)?;
            self.times.kernel += started.elapsed();
            match count[0] as usize {
                count
                    if count > MATCHES.end
                        || 4 * (1 + MATCH_WORDS * count) > device.largest_buffer =>
                {
                    return Err(DeviceError::TooLarge("a batch's list of matches is"));
                }
                count if count <= room => break count,
                count => self.results = device.buffer(4 * (1 + MATCH_WORDS * count), false)?,
            }
            self.times.overflows += 1;
        };
        let matches = self.fetch(1, MATCH_WORDS * count)?.as_chunks::<MATCH_WORDS>().0;
        found.extend(matches.iter().map(|&[search, literal, end]| Found { search, literal, end }));
        Ok(())
    }

    /// Says whether each buffer matches its regex.
    pub fn are_matches(&mut self, searches: &[Search]) -> Result<Vec<bool>, DeviceError> {
        let device = self.session.device;
        if self.send(searches, 1, |_| 1)? == 0 {
            return Ok(Vec::new());
        } else if self.results.size < 4 * searches.len() {
            self.results = device.buffer(4 * searches.len(), false)?;
        }
        let (store, started) = (self.session.store(), Instant::now());
        let buffers =
            [&store.tables, self.copy.as_ref().unwrap_or(&self.pinned), &self.jobs, &self.results];
        let arguments = Vec::from_iter(
            buffers
                .map(Argument::Memory)
                .into_iter()
                .chain([Argument::Number(searches.len() as u32)]),
        );
        let group = self.regexes.largest_group.min(device.tuning.group_size as usize);
        self.queue.run(&mut self.regexes, &arguments, searches.len(), group)?;
        self.times.kernel += started.elapsed();
        Ok(self.fetch(0, searches.len())?.iter().map(|&verdict| verdict != 0).collect())
    }

    /// Sends the buffers and the list of jobs, which is sorted by table. Gives the number of work-items.
    fn send(
        &mut self,
        searches: &[Search],
        alignment: usize,
        items_for: impl Fn(usize) -> usize,
    ) -> Result<usize, DeviceError> {
        let (device, started) = (self.session.device, Instant::now());
        let is_repeat = |index: usize| {
            index > 0 && std::ptr::eq(searches[index].bytes, searches[index - 1].bytes)
        };
        let (mut jobs, mut size) = (Vec::with_capacity(searches.len()), 0);
        for (index, search) in searches.iter().enumerate() {
            size += if is_repeat(index) { 0 } else { search.bytes.len() };
            jobs.push((search.table, index, size - search.bytes.len()..size));
        }
        jobs.sort_unstable_by_key(|&(table, index, _)| (table, index));
        let mut items: usize = 0;
        self.words.clear();
        for same_table in jobs.chunk_by(|one, next| one.0 == next.0) {
            items = items.next_multiple_of(alignment);
            for (table, index, bytes) in same_table {
                let job: [usize; JOB_WORDS] =
                    [items, bytes.start, bytes.end, table.0 as usize, *index];
                self.words.extend(job.map(|word| word as u32));
                items += items_for(bytes.len());
            }
        }
        if (size + PADDING).max(items).max(4 * self.words.len()) > device.largest_buffer {
            return Err(DeviceError::TooLarge("a batch is"));
        } else if items == 0 {
            return Ok(0);
        }
        device.count_batch()?;
        let needs = [
            (Some(&mut self.pinned), size + PADDING, true),
            (self.copy.as_mut(), size + PADDING, false),
            (Some(&mut self.jobs), 4 * self.words.len(), false),
        ];
        for (buffer, size, is_pinned) in needs {
            if let Some(buffer) = buffer.filter(|buffer| buffer.size < size) {
                *buffer = device.buffer(size, is_pinned)?;
            }
        }
        self.queue.fill(&mut self.pinned, size + PADDING, self.copy.as_ref(), |input| {
            let firsts = jobs.iter().filter(|&&(_, index, _)| !is_repeat(index));
            firsts.for_each(|(_, index, place)| {
                input[place.clone()].copy_from_slice(searches[*index].bytes)
            });
        })?;
        self.queue.write(&self.jobs, 0, &self.words)?;
        self.times.write += started.elapsed();
        Ok(items)
    }

    fn fetch(&mut self, at: usize, count: usize) -> Result<&[u32], DeviceError> {
        let started = Instant::now();
        self.words.resize(count, 0);
        self.queue.read(&self.results, at, &mut self.words)?;
        self.times.read += started.elapsed();
        Ok(&self.words)
    }
}
