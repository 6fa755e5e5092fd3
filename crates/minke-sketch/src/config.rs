const MOST_ROWS: usize = 32;
const MOST_TOP: usize = 4096;
const LEAST_WIDTH: usize = 8;
const MOST_BYTES: usize = 1 << 31;

/// Why a sketch cannot be made, or merged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SketchError {
    /// The memory does not hold the tables and a few counters.
    #[error("this sketch needs at least {needed} bytes")]
    TooLittleMemory {
        /// The least that would do.
        needed: usize,
    },
    /// The memory, given or implied by an error bound, is over 2 GiB.
    #[error("this sketch would take more than 2 GiB: allow it less memory, or a larger error")]
    TooMuchMemory,
    /// A number is outside its range.
    #[error("{0}")]
    OutOfRange(&'static str),
    /// Two sketches differ in size, seed or threads.
    #[error("only sketches with the same size, seed and threads can be merged")]
    Incompatible,
}

#[derive(Clone, Copy, Debug)]
enum Size {
    Memory(usize),
    Error { share: f64, risk: f64 },
}

/// The size of a sketch. It is checked when a sketch is made.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    size: Size,
    depth: usize,
    pub(crate) top: usize,
    seed: u64,
}

/// The rows of one Count-Min.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub depth: usize,
    pub width: usize,
    pub seed: u64,
}

impl Config {
    /// As accurate as `bytes` allow, tables and filters included. Memory that keys own is not.
    pub fn with_memory(bytes: usize) -> Self {
        Self { size: Size::Memory(bytes), depth: 4, top: 32, seed: 0 }
    }

    /// An estimate is too high by more than this `share` of all weight with a chance of at most `risk`.
    pub fn with_error(share: f64, risk: f64) -> Self {
        Self {
            size: Size::Error { share, risk },
            depth: (-risk.ln()).ceil() as usize,
            ..Self::with_memory(0)
        }
    }

    /// The rows of counters; 4 unless an error bound needs another number.
    #[must_use]
    pub fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// How many of the heaviest keys can be named; 32 unless set.
    #[must_use]
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// The seed of the hash; 0 unless set.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The shape of each of `parts` that share the keys, and that each take `overhead` bytes beside their cells.
    pub(crate) fn shape(
        &self,
        parts: usize,
        cell_bytes: usize,
        overhead: impl FnOnce() -> usize,
    ) -> Result<Shape, SketchError> {
        let is_fraction = |number: f64| number > 0.0 && number < 1.0;
        if matches!(self.size, Size::Error { share, risk } if !is_fraction(share) || !is_fraction(risk))
        {
            return Err(SketchError::OutOfRange(
                "an error bound and its risk must be between 0 and 1",
            ));
        } else if !(1..=MOST_ROWS).contains(&self.depth) {
            return Err(SketchError::OutOfRange(
                "a sketch has 1 to 32 rows, which allows a risk down to 1e-13",
            ));
        } else if !(1..=MOST_TOP).contains(&self.top) {
            return Err(SketchError::OutOfRange("a sketch can name 1 to 4,096 heavy keys"));
        }
        let (column, overhead) = (self.depth * cell_bytes, overhead());
        let width = match self.size {
            Size::Memory(bytes) => (bytes / parts).saturating_sub(overhead) / column,
            // Another key shares a cell only if it has the same owner too.
            Size::Error { share, .. } => {
                ((std::f64::consts::E / share / parts as f64).ceil() as usize).max(LEAST_WIDTH)
            }
        };
        if width < LEAST_WIDTH {
            Err(SketchError::TooLittleMemory { needed: parts * (overhead + LEAST_WIDTH * column) })
        } else if width > MOST_BYTES / parts / column {
            Err(SketchError::TooMuchMemory)
        } else {
            Ok(Shape { depth: self.depth, width, seed: self.seed })
        }
    }
}
