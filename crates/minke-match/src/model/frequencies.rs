//! All that the model knows of an input: how often each byte occurs.

/// The share of each byte value. The model takes bytes to be drawn independently.
#[derive(Clone)]
pub(crate) struct Frequencies(pub(crate) [f64; 256]);

impl Frequencies {
    pub(crate) fn of(input: &[u8]) -> Self {
        let mut counts = [0; 256];
        input.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        Self(counts.map(|count| share(count, input.len())))
    }

    /// The chance that a position starts with `bytes`.
    pub(crate) fn chance(&self, bytes: &[u8]) -> f64 {
        bytes.iter().map(|&byte| self.0[usize::from(byte)]).product()
    }
}

/// Zero of nothing is zero.
pub(crate) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}
