//! `auto`: our own algorithm, in the family of DFC and V-PATCH.
//!
//! A table lookup costs more than all the arithmetic around it, and a mispredicted branch costs more
//! than several lookups. So a search makes one lookup for each two bytes, and takes a block of input
//! through rounds that each narrow a list without branching on the input.
//!
//! The plan sorts the patterns into three kinds, and leaves out the rounds of any that is empty:
//!
//! | Patterns | First round | Then |
//! |---|---|---|
//! | Under four bytes | [`tiny_filter`] | [`tiny`]: a trie of three levels |
//! | One byte repeated | [`runs`] | The run's length gives all of their matches |
//! | All others | [`sieve`] | [`keyed`]: a [`directory`] of keys, one word, and last the whole |
//!
//! The sieve looks only at *samples*, the even positions of the input. Each pattern therefore has
//! two [`keys`], one for each way that it can lie across them.
//!
//! A small set whose patterns have rare bytes needs none of that, and is left to [`few`]. A set of
//! text is spared most lookups in binary input, by its [`alphabet`].
//!
//! Any filter can be defeated by someone who knows the patterns. A search keeps account of its work
//! in [`cost`], and hands input that is too dear to the automaton in [`fallback`].

mod alphabet;
mod cost;
mod crowd;
mod directory;
mod fallback;
mod few;
mod keyed;
mod keys;
mod literals;
mod nibbles;
mod output;
mod runs;
mod shape;
mod sieve;
mod sweep;
#[cfg(test)]
mod tests;
mod tiny;
mod tiny_filter;
mod trie;

use std::ops::ControlFlow;

use self::cost::Account;
use self::fallback::Fallback;
use self::few::Few;
use self::keyed::Keyed;
use self::literals::Literals;
use self::output::{Output, Sink, Stop};
use self::runs::{RunStarts, Runs};
use self::sweep::{BLOCK, Candidates, Sweeper};
use self::tiny::Tiny;
use crate::stack_list::StackList;
use crate::vector::{Cpu, Emulated, Kernel, Simd};
use crate::{InstructionSet, Match, Pattern};

#[derive(Clone)]
pub(crate) struct Auto {
    cpu: Cpu,
    few: Option<Few>,
    keyed: Option<Keyed>,
    tiny: Option<Tiny>,
    runs: Option<Runs>,
    fallback: Option<Fallback>,
    literals: Literals,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    haystack: &'a [u8],
    start: usize,
}

impl<'a> Block<'a> {
    /// From the start of the block to the end of the haystack.
    #[inline(always)]
    fn input(self) -> &'a [u8] {
        &self.haystack[self.start..]
    }
}

/// What the first round lets through, for each kind of pattern.
struct Passed {
    samples: Candidates,
    tiny: Candidates,
    runs: Candidates,
}

impl Passed {
    #[inline(always)]
    fn new() -> Self {
        Self { samples: Candidates::new(), tiny: Candidates::new(), runs: Candidates::new() }
    }
}

impl Auto {
    pub(crate) fn new(patterns: &[Pattern], cpu: Cpu) -> Self {
        match Few::if_suitable(patterns) {
            Some(few) => Self::for_few(few, patterns, cpu),
            None => Self::for_any(patterns, cpu),
        }
    }

    /// Builds the automaton now, which the first search that needs it would otherwise do.
    pub(crate) fn prepared(self) -> Self {
        self.fallback.iter().for_each(|fallback| fallback.prepare(&self.literals));
        self
    }

    fn for_few(few: Few, patterns: &[Pattern], cpu: Cpu) -> Self {
        let samples = few
            .samples()
            .flat_map(|(pattern, offset)| [0, 1].map(|parity| (pattern, parity, offset as i8)));
        let (fallback, literals) = (Fallback::new(patterns, samples), Literals::new(patterns));
        Self { cpu, few: Some(few), keyed: None, tiny: None, runs: None, fallback, literals }
    }

    fn for_any(patterns: &[Pattern], cpu: Cpu) -> Self {
        let keys = keys::choose(patterns);
        let samples = keys
            .iter()
            .map(|key| (key.pattern, key.sample().rem_euclid(2) as usize, key.sample() as i8));
        Self {
            cpu,
            few: None,
            fallback: Fallback::new(patterns, samples),
            keyed: Keyed::new(patterns, keys),
            tiny: Tiny::new(patterns),
            runs: Runs::new(patterns),
            literals: Literals::new(patterns),
        }
    }

    #[inline]
    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut outcome = ControlFlow::Continue(());
        self.search(haystack, &mut |origin, found| {
            outcome = found.iter().try_for_each(|found| {
                let start = origin.wrapping_add_signed(found.start as isize);
                report(Match {
                    pattern: found.pattern as usize,
                    start,
                    end: start + self.literals.length(found.pattern),
                })
            });
            if outcome.is_break() { Err(Stop) } else { Ok(()) }
        });
        outcome
    }

    fn search(&self, haystack: &[u8], sink: Sink) {
        self.cpu.run(Search { auto: self, haystack, sink });
    }

    #[inline(always)]
    fn first_round(&self, simd: impl Simd, input: &[u8], passed: &mut Passed) {
        let sweeper = Sweeper::new(simd, input);
        if let Some(few) = &self.few {
            few.filter.sweep(&sweeper, &mut passed.samples);
        }
        if let Some(keyed) = &self.keyed {
            keyed.sieve.sweep(&sweeper, input, &mut passed.samples);
        }
        if let Some(tiny) = &self.tiny {
            tiny.filter.sweep(&sweeper, &mut passed.tiny);
        }
        if self.runs.is_some() {
            sweeper.sweep(&RunStarts::default(), &mut passed.runs);
        }
    }

    #[inline(always)]
    fn examine(&self, block: Block, passed: &Passed, output: &mut Output) -> Result<(), Stop> {
        if let Some(few) = &self.few {
            few.examine(block, &passed.samples, &self.literals, output)?;
        }
        if let Some(keyed) = &self.keyed {
            keyed.examine(block, &passed.samples, &self.literals, output)?;
        }
        if let Some(tiny) = &self.tiny {
            tiny.examine(block.input(), &passed.tiny, &self.literals, output)?;
        }
        if let Some(runs) = &self.runs {
            runs.examine(block.input(), &passed.runs, output)?;
        }
        output.flush()
    }

    pub(crate) fn count_candidates(&self, haystack: &[u8]) -> usize {
        let mut count = 0;
        self.cpu.run(CountCandidates { auto: self, haystack, count: &mut count });
        count
    }

    pub(crate) fn instruction_set(&self) -> InstructionSet {
        self.cpu.instruction_set()
    }

    pub(crate) fn memory_usage(&self) -> usize {
        self.few.as_ref().map_or(0, Few::memory_usage)
            + self.keyed.as_ref().map_or(0, Keyed::memory_usage)
            + self.tiny.as_ref().map_or(0, Tiny::memory_usage)
            + self.runs.as_ref().map_or(0, Runs::memory_usage)
            + self.fallback.as_ref().map_or(0, Fallback::memory_usage)
            + self.literals.memory_usage()
    }
}

struct Search<'a, 's> {
    auto: &'a Auto,
    haystack: &'a [u8],
    sink: Sink<'s>,
}

impl Kernel for Search<'_, '_> {
    #[inline(always)]
    fn run_scalar(self) {
        self.run_vector(Emulated::<1>);
    }

    #[inline(always)]
    fn run_vector<S: Simd>(self, simd: S) {
        // The sink knows why it stopped the search.
        let (Ok(()) | Err(Stop)) = self.run(simd);
    }
}

impl Search<'_, '_> {
    #[inline(always)]
    fn run(self, simd: impl Simd) -> Result<(), Stop> {
        let Self { auto, haystack, sink } = self;
        let mut found = StackList::new();
        let mut output = Output::new(&mut found, sink);
        let (mut start, mut account) = (0, Account::new());
        while start < haystack.len() {
            let block = Block { haystack, start };
            let mut passed = Passed::new();
            auto.first_round(simd, block.input(), &mut passed);

            let foreseen = cost::CANDIDATE * passed.samples.len();
            if let Some(credit) = account.overdraft(foreseen)
                && let Some(fallback) = &auto.fallback
            {
                let end = fallback.search(haystack, start, credit, &auto.literals, &mut output)?;
                account.settle(end - start);
                start = end;
                continue;
            }

            (output.origin, output.spent, output.reported) = (start, foreseen, 0);
            auto.examine(block, &passed, &mut output)?;
            account.charge_block(output.spent, output.reported);
            start += BLOCK;
        }
        Ok(())
    }
}

/// The first round alone.
struct CountCandidates<'a> {
    auto: &'a Auto,
    haystack: &'a [u8],
    count: &'a mut usize,
}

impl Kernel for CountCandidates<'_> {
    #[inline(always)]
    fn run_scalar(self) {
        self.run_vector(Emulated::<1>);
    }

    #[inline(always)]
    fn run_vector<S: Simd>(self, simd: S) {
        for start in (0..self.haystack.len()).step_by(BLOCK) {
            let mut passed = Passed::new();
            self.auto.first_round(simd, &self.haystack[start..], &mut passed);
            *self.count += passed.samples.len() + passed.tiny.len() + passed.runs.len();
        }
    }
}
