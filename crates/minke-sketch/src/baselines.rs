//! The designs that the paper compares with. They are here for the benchmark, and are no stable interface.
#![allow(missing_docs)]

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::config::Shape;
use crate::hash::{cells_of, hash_of};
use crate::tags::Tags;
use crate::{Config, SketchError};

const FILTER_SLOTS: usize = 16;

struct Rows {
    shape: Shape,
    cells: Box<[AtomicU64]>,
}

impl Rows {
    fn new(shape: Shape) -> Self {
        Self { shape, cells: (0..shape.depth * shape.width).map(|_| AtomicU64::new(0)).collect() }
    }

    #[inline]
    fn cells(&self, hash: u64) -> impl Iterator<Item = &AtomicU64> {
        cells_of(hash, self.shape.depth, self.shape.width).map(|index| &self.cells[index])
    }

    /// For a single writer. Gives the new estimate.
    #[inline]
    fn add(&self, hash: u64, weight: u64) -> u64 {
        self.cells(hash).map(|cell| add(cell, weight)).fold(u64::MAX, u64::min)
    }

    fn get(&self, hash: u64) -> u64 {
        self.cells(hash).map(|cell| cell.load(Relaxed)).fold(u64::MAX, u64::min)
    }
}

#[inline]
fn add(cell: &AtomicU64, weight: u64) -> u64 {
    let sum = cell.load(Relaxed).saturating_add(weight);
    cell.store(sum, Relaxed);
    sum
}

/// One Count-Min, to which every thread adds atomically.
pub struct SingleShared(Rows);

impl SingleShared {
    pub fn new(config: &Config) -> Result<Self, SketchError> {
        config.shape(1, 8, || 0).map(Rows::new).map(Self)
    }

    #[inline]
    pub fn insert(&self, key: &impl Hash, weight: u64) {
        for cell in self.0.cells(hash_of(key, self.0.shape.seed)) {
            if cell.fetch_add(weight, Relaxed).checked_add(weight).is_none() {
                cell.store(u64::MAX, Relaxed);
            }
        }
    }

    pub fn estimate(&self, key: &impl Hash) -> u64 {
        self.0.get(hash_of(key, self.0.shape.seed))
    }
}

/// A sketch for each thread, plain or augmented. A query adds them all up.
///
/// As in the paper, filters are read without synchronisation, which flatters the augmented form.
pub struct ThreadLocal {
    parts: Box<[Part]>,
    is_augmented: bool,
}

#[repr(align(128))]
struct Part {
    rows: Rows,
    hashes: [AtomicU64; FILTER_SLOTS],
    counts: [AtomicU64; FILTER_SLOTS],
}

pub struct LocalInserter<'a> {
    part: &'a Part,
    tags: Option<Tags>,
    guessed: [u64; FILTER_SLOTS],
    floor: u64,
}

impl ThreadLocal {
    pub fn new(config: &Config, threads: usize, is_augmented: bool) -> Result<Self, SketchError> {
        let shape =
            config.shape(threads.max(1), 8, || if is_augmented { FILTER_SLOTS * 26 } else { 0 })?;
        let part = |_| Part {
            rows: Rows::new(shape),
            hashes: Default::default(),
            counts: Default::default(),
        };
        Ok(Self { parts: (0..threads).map(part).collect(), is_augmented })
    }

    /// Call it once for each thread.
    pub fn inserter(&self, thread: usize) -> LocalInserter<'_> {
        LocalInserter {
            part: &self.parts[thread],
            tags: self.is_augmented.then(Tags::default),
            guessed: [0; FILTER_SLOTS],
            floor: 0,
        }
    }

    pub fn estimate(&self, key: &impl Hash) -> u64 {
        let hash = hash_of(key, self.parts[0].rows.shape.seed);
        let of_part = |part: &Part| {
            let slot = self
                .is_augmented
                .then(|| part.hashes.iter().position(|other| other.load(Relaxed) == hash))
                .flatten();
            slot.map_or_else(|| part.rows.get(hash), |slot| part.counts[slot].load(Relaxed))
        };
        self.parts.iter().map(of_part).fold(0, u64::saturating_add)
    }
}

impl LocalInserter<'_> {
    #[inline]
    pub fn insert(&mut self, key: &impl Hash, weight: u64) {
        let (Part { rows, hashes, counts }, hash) =
            (self.part, hash_of(key, self.part.rows.shape.seed));
        if let Some(slot) = self.tags.as_ref().and_then(|tags| tags.find(hash)) {
            add(&counts[slot], weight);
            return;
        }
        let guessed = rows.add(hash, weight);
        let Some(tags) = self.tags.as_mut().filter(|_| guessed > self.floor) else { return };
        let (floor, slot) =
            counts.iter().map(|count| count.load(Relaxed)).zip(0..).min().unwrap_or_default();
        self.floor = floor;
        if guessed > floor {
            rows.add(
                hashes[slot].load(Relaxed),
                floor - std::mem::replace(&mut self.guessed[slot], guessed),
            );
            hashes[slot].store(hash, Relaxed);
            counts[slot].store(guessed, Relaxed);
            tags.set(slot, hash);
        }
    }
}
