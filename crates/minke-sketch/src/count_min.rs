use std::hash::Hash;

use crate::config::Shape;
use crate::hash::{cells_of, hash_of};
use crate::prefetch::prefetch;
use crate::{Config, SketchError, Weight};

const SURELY_CACHED: usize = 256 << 10;

/// A Count-Min sketch: a key adds to one cell in each row, and its estimate is the least of them.
#[derive(Clone, Debug)]
pub struct CountMin<W = u64> {
    pub(crate) shape: Shape,
    cells: Box<[W]>,
    total: W,
}

impl<W: Weight> CountMin<W> {
    /// An empty sketch.
    pub fn new(config: &Config) -> Result<Self, SketchError> {
        config.shape(1, size_of::<W>(), || 0).map(Self::of_shape)
    }

    pub(crate) fn of_shape(shape: Shape) -> Self {
        Self { shape, cells: vec![W::zero(); shape.depth * shape.width].into(), total: W::zero() }
    }

    /// Adds `weight` to a key.
    pub fn insert(&mut self, key: &(impl Hash + ?Sized), weight: W) {
        self.total = self.total.plus(weight);
        for index in self.cells_of(hash_of(key, self.shape.seed)) {
            self.cells[index] = self.cells[index].plus(weight);
        }
    }

    /// At least the weight that a key has had.
    pub fn estimate(&self, key: &(impl Hash + ?Sized)) -> W {
        self.get(hash_of(key, self.shape.seed))
    }

    /// The weight of all keys.
    pub fn total(&self) -> W {
        self.total
    }

    /// An estimate is too high by more than this with a chance of at most *e* to the power of minus the depth.
    pub fn error_bound(&self) -> W {
        W::from_lanes(|lane| {
            (std::f64::consts::E * self.total.lane(lane) as f64 / self.shape.width as f64).ceil()
                as u64
        })
    }

    /// Adds all that `other` has counted.
    pub fn merge(&mut self, other: &Self) -> Result<(), SketchError> {
        if self.shape != other.shape {
            return Err(SketchError::Incompatible);
        }
        self.cells.iter_mut().zip(&other.cells).for_each(|(cell, &more)| *cell = cell.plus(more));
        self.total = self.total.plus(other.total);
        Ok(())
    }

    /// Its bytes.
    pub fn memory_usage(&self) -> usize {
        size_of_val(&*self.cells)
    }

    #[inline]
    pub(crate) fn prefetch(&self, hash: u64) {
        if self.memory_usage() > SURELY_CACHED {
            self.cells_of(hash).for_each(|index| prefetch(&self.cells[index]));
        }
    }

    /// The mean of its cells, in the lane that ranks.
    pub(crate) fn noise(&self) -> u64 {
        self.total.lane(0) / self.shape.width as u64
    }

    /// Raises no cell above the new estimate, which it gives: Estan and Varghese's conservative update.
    #[inline]
    pub(crate) fn raise(&mut self, hash: u64, weight: W) -> W {
        self.total = self.total.plus(weight);
        let estimate = self.get(hash).plus(weight);
        for index in self.cells_of(hash) {
            self.cells[index] = self.cells[index].most(estimate);
        }
        estimate
    }

    #[inline]
    pub(crate) fn get(&self, hash: u64) -> W {
        let mut least = W::from_lanes(|_| u64::MAX);
        for index in self.cells_of(hash) {
            least = least.least(self.cells[index]);
        }
        least
    }

    #[inline]
    fn cells_of(&self, hash: u64) -> impl Iterator<Item = usize> + use<W> {
        cells_of(hash, self.shape.depth, self.shape.width)
    }
}
