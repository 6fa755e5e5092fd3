//! What one thread has counted for one owner, and has yet to hand over.
//!
//! Like a cache, a filter is a few sets of slots. A key's hash picks its set, and one vector search finds its slot.

use std::hash::Hash;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use super::lock;
use super::sync::atomic::AtomicU64;
use super::sync::{Mutex, MutexGuard};
use crate::hash::owner_of;
use crate::prefetch::prefetch;
use crate::tags::Tags;
use crate::{Augmented, Weight};

const SLOTS: usize = if cfg!(test) { 2 } else { 32 };
/// The keys that stay when a full set is emptied.
const KEPT: usize = SLOTS / 2;
/// After so many fillings none stays, so that keys which have gone quiet lose their places.
const FILLINGS_IN_AN_ERA: usize = 64;
/// An outbox with this many entries is worth its owner's while. With twice as many, its sender empties it.
pub(super) const BATCH: usize = if cfg!(test) { 2 } else { 64 };
/// How many parcels ahead an owner fetches the cells that it will raise.
const LOOKAHEAD: usize = 8;

/// A hash, its key and a weight.
type Parcel<K, W> = (u64, K, W);

/// Aligned, so that two threads' filters share no cache line.
#[derive(Debug)]
#[repr(align(128))]
pub(super) struct Filter<K, W> {
    /// Each slot's lanes. Only the inserter changes them, and it needs no lock to add.
    counts: Box<[AtomicU64]>,
    guarded: Mutex<Guarded<K, W>>,
}

#[derive(Debug)]
pub(super) struct Guarded<K, W> {
    /// With each key, the part of its count that the owner has taken already.
    sets: Vec<Vec<Parcel<K, W>>>,
    outbox: Vec<Parcel<K, W>>,
}

/// The lock of a filter. Its holder takes no other.
pub(super) type Hold<'a, K, W> = MutexGuard<'a, Guarded<K, W>>;

/// The counts of one set.
#[derive(Debug)]
struct Counts<'a, W>(&'a [AtomicU64], PhantomData<W>);

impl<W: Weight> Counts<'_, W> {
    #[inline]
    fn get(&self, slot: usize) -> W {
        W::from_lanes(|lane| self.0[slot * W::COUNT + lane].load(Relaxed))
    }

    #[inline]
    fn set(&self, slot: usize, count: W) {
        (0..W::COUNT)
            .for_each(|lane| self.0[slot * W::COUNT + lane].store(count.lane(lane), Relaxed));
    }
}

impl<K: Hash + Clone, W: Weight> Filter<K, W> {
    const OUTBOX: usize = 2 * BATCH + SLOTS;

    pub fn bytes(sets: usize) -> usize {
        let parcel = size_of::<Parcel<K, W>>();
        size_of::<Self>()
            + sets * (size_of::<Set<K, W>>() + SLOTS * (size_of::<W>() + parcel))
            + Self::OUTBOX * parcel
    }

    pub fn new(sets: usize) -> Self {
        let guarded = Guarded {
            sets: (0..sets).map(|_| Vec::with_capacity(SLOTS)).collect(),
            outbox: Vec::with_capacity(Self::OUTBOX),
        };
        Self {
            counts: (0..sets * SLOTS * W::COUNT).map(|_| AtomicU64::new(0)).collect(),
            guarded: Mutex::new(guarded),
        }
    }

    /// Only one may exist for each set, and it must be [emptied](Set::empty) before it goes.
    pub fn open(&self, index: usize) -> Set<'_, K, W> {
        Set {
            tags: Tags::default(),
            counts: self.counts_of(index),
            filter: self,
            index,
            fillings: 0,
        }
    }

    /// Gives what is in the outbox, and with `is_all` what the slots have counted since the last time.
    pub fn give(&self, is_all: bool, sketch: &mut Augmented<K, W>) {
        let Guarded { sets, outbox } = &mut *lock(&self.guarded);
        outbox.iter().take(LOOKAHEAD).for_each(|&(hash, ..)| sketch.rest.prefetch(hash));
        for (index, (hash, key, weight)) in outbox.iter().enumerate() {
            if let Some(&(later, ..)) = outbox.get(index + LOOKAHEAD) {
                sketch.rest.prefetch(later);
            }
            if !weight.is_zero() {
                sketch.add(*hash, key, *weight);
            }
        }
        outbox.clear();
        for (index, slots) in sets.iter_mut().enumerate().filter(|_| is_all) {
            for (slot, (hash, key, taken)) in slots.iter_mut().enumerate() {
                let count = self.counts_of(index).get(slot);
                let fresh = count.minus(std::mem::replace(taken, count));
                if !fresh.is_zero() {
                    sketch.add(*hash, key, fresh);
                }
            }
        }
    }

    /// A key's weight in its set and the outbox.
    pub fn weight_of(&self, wanted: u64, owners: usize) -> W {
        let Guarded { sets, outbox } = &*lock(&self.guarded);
        let index = owner_of(wanted, owners * sets.len()) % sets.len();
        let slot = sets[index].iter().position(|&(hash, ..)| hash == wanted);
        let counted = slot.map(|slot| self.counts_of(index).get(slot).minus(sets[index][slot].2));
        outbox
            .iter()
            .filter(|&&(hash, ..)| hash == wanted)
            .map(|&(.., weight)| weight)
            .chain(counted)
            .fold(W::zero(), W::plus)
    }

    fn counts_of(&self, set: usize) -> Counts<'_, W> {
        Counts(&self.counts[set * SLOTS * W::COUNT..][..SLOTS * W::COUNT], PhantomData)
    }
}

/// The inserter's hold on one set.
#[derive(Debug)]
pub(super) struct Set<'a, K, W> {
    tags: Tags,
    counts: Counts<'a, W>,
    filter: &'a Filter<K, W>,
    index: usize,
    fillings: usize,
}

impl<'a, K: Clone, W: Weight> Set<'a, K, W> {
    /// Fetches what [`add`](Self::add) will read.
    #[inline]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.counts.0[self.tags.prefetch(hash) % SLOTS * W::COUNT]);
    }

    pub fn hold(&self) -> Hold<'a, K, W> {
        lock(&self.filter.guarded)
    }

    /// Says whether the key had a slot, with room in its count.
    #[inline]
    pub fn add(&mut self, hash: u64, weight: W) -> bool {
        let Some(slot) = self.tags.find(hash) else { return false };
        let sum = self.counts.get(slot).plus(weight);
        let has_room = (0..W::COUNT).all(|lane| sum.lane(lane) < u64::MAX);
        if has_room {
            self.counts.set(slot, sum);
        }
        has_room
    }

    /// Gives a key a fresh slot, and says how many entries the outbox has if it has just grown.
    #[inline]
    pub fn enter(
        &mut self,
        guarded: &mut Guarded<K, W>,
        (hash, key, weight): Parcel<K, W>,
    ) -> usize {
        let (is_saturated, is_full) = (self.tags.find(hash).is_some(), self.tags.len() == SLOTS);
        if is_saturated || is_full {
            self.fillings = (self.fillings + 1) % FILLINGS_IN_AN_ERA;
            self.make_room(guarded, if is_saturated || self.fillings == 0 { 0 } else { KEPT });
        }
        let slots = &mut guarded.sets[self.index];
        self.tags.set(slots.len(), hash);
        self.counts.set(slots.len(), weight);
        slots.push((hash, key, W::zero()));
        if is_saturated || is_full { guarded.outbox.len() } else { 0 }
    }

    /// Moves everything to the outbox.
    pub fn empty(&mut self) {
        self.make_room(&mut self.hold(), 0);
    }

    /// Moves all but the first `kept` slots to the outbox. First each later slot challenges one of those, a different
    /// one each time, so heavy keys gather there without any sorting.
    fn make_room(&mut self, Guarded { sets, outbox }: &mut Guarded<K, W>, kept: usize) {
        let (slots, counts) = (&mut sets[self.index], &self.counts);
        for holder in 0..kept {
            let challenger = KEPT + (holder + self.fillings) % kept;
            let (held, challenging) = (counts.get(holder), counts.get(challenger));
            if challenging.lane(0) > held.lane(0) {
                slots.swap(holder, challenger);
                self.tags.set(holder, slots[holder].0);
                counts.set(holder, challenging);
                counts.set(challenger, held);
            }
        }
        let leaving = slots.drain(kept..).zip(kept..);
        outbox.extend(
            leaving.map(|((hash, key, taken), slot)| (hash, key, counts.get(slot).minus(taken))),
        );
        self.tags.truncate(kept);
    }
}
