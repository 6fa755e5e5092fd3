//! Guesses at a script until one satisfies a demand.

use crate::demand::{Demand, Need};
use crate::protocols::{self, Script};
use crate::random::Random;
use crate::solve::{self, Patterns, Shape};

/// The choices of one try. The first takes the plainest; later ones stray further.
pub(crate) struct Attempt {
    pub(crate) random: Random,
    pub(crate) patterns: Patterns,
    /// How many tries came before.
    pub(crate) number: usize,
}

impl Attempt {
    pub(crate) fn new(random: Random) -> Self {
        Self { random, patterns: Patterns::default(), number: 0 }
    }

    /// A script that satisfies `demand`, and is not `unwanted`.
    pub(crate) fn search(
        &mut self,
        tries: usize,
        demand: &Demand,
        unwanted: impl Fn(&Script, &mut Patterns) -> bool,
    ) -> Option<Script> {
        (0..tries).find_map(|number| {
            self.number = number;
            let script = protocols::compose(demand, self)?;
            let patterns = &mut self.patterns;
            (script.satisfies(demand, patterns) && !unwanted(&script, patterns)).then_some(script)
        })
    }

    /// One of `count` ways, of which the first try takes the first.
    pub(crate) fn choose(&mut self, count: usize) -> usize {
        if self.number == 0 { 0 } else { self.random.below(count) }
    }

    /// Whether to take a way that is seldom the right one.
    pub(crate) fn strays(&mut self) -> bool {
        self.choose(3) == 2
    }

    pub(crate) fn passes(&mut self, needs: &[&Need], bytes: &[u8]) -> bool {
        needs.iter().all(|need| solve::passes(need, bytes, &mut self.patterns))
    }

    /// Bytes that pass `needs`. They keep `known`, which a wider buffer asked for, where they can.
    pub(crate) fn fill(&mut self, needs: &[&Need], shape: &Shape, known: &[u8]) -> Option<Vec<u8>> {
        if known.is_empty() {
            let mut usual = shape.usual.iter().map(|text| text.as_bytes());
            return match usual.find(|bytes| self.passes(needs, bytes)) {
                Some(bytes) => Some(bytes.to_vec()),
                None => solve::write(needs, shape, &[], self),
            };
        }
        if self.passes(needs, known) {
            return Some(known.to_vec());
        }
        match self.choose(4) {
            0 | 1 => solve::write(needs, shape, known, self)
                .or_else(|| solve::write(needs, shape, &[], self)),
            2 => solve::write(needs, shape, &[], self),
            _ => Some([&solve::write(needs, shape, &[], self)?, known].concat()),
        }
    }
}
