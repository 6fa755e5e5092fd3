//! Keeps account of the filters' work, and decides when the automaton should take over.
//!
//! The costs are roughly nanoseconds, as fitted on the `worst` and `speed` sections of the
//! benchmark. Counting work and not time keeps the order of matches the same on every run.

use super::sweep::BLOCK;

pub(super) type Cost = usize;

pub(super) const CANDIDATE: Cost = 8;
pub(super) const TINY_CANDIDATE: Cost = 4;
/// Looking up a key, a step down a crowd's tree, or comparing a word.
pub(super) const PROBE: Cost = 5;
/// Measuring a run for the patterns of one byte.
pub(super) const RUN: Cost = 15;
/// A step of the automaton that it has not remembered.
pub(super) const TRIE_STEP: Cost = 25;
/// What the automaton needs at best for a byte, beyond the filters' first round.
pub(super) const ALLOWANCE: Cost = 1;
/// What it needs to report a match.
const MATCH: Cost = 3;

/// What the automaton may spend on learning whether the input repeats itself.
const TRIAL: Cost = 5_000;
const FIRST_PATIENCE: Cost = 3_000;
const LAST_PATIENCE: Cost = FIRST_PATIENCE << 8;

/// What the filters have spent that the automaton might have saved.
pub(super) struct Account {
    /// If it had been at its best, as on input that repeats itself.
    debt: Cost,
    /// If it had been at its worst.
    certain_debt: Cost,
    /// The debt at which it is tried.
    patience: Cost,
}

impl Account {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { debt: 0, certain_debt: 0, patience: FIRST_PATIENCE }
    }

    /// What the automaton may spend, if it should have a block that would cost `foreseen` or more.
    ///
    /// However slow the filters are on some input, the automaton then gets as long as they took. So
    /// a long search takes at most twice the automaton's time at its worst.
    #[inline(always)]
    pub(super) fn overdraft(&self, foreseen: Cost) -> Option<Cost> {
        let is_overdrawn =
            self.debt + foreseen > self.patience + BLOCK * ALLOWANCE || self.certain_debt > TRIAL;
        is_overdrawn.then_some(TRIAL + self.certain_debt)
    }

    #[inline(always)]
    pub(super) fn charge_block(&mut self, cost: Cost, matches: usize) {
        let cost = cost.saturating_sub(matches * MATCH);
        self.debt = (self.debt + cost).saturating_sub(BLOCK * ALLOWANCE);
        self.certain_debt = (self.certain_debt + cost).saturating_sub(BLOCK * TRIE_STEP);
    }

    /// Each time that the automaton soon gives up, the filters get twice as long before its next turn.
    pub(super) fn settle(&mut self, automaton_bytes: usize) {
        let patience =
            if automaton_bytes < 4 * BLOCK { 2 * self.patience } else { self.patience / 2 };
        *self = Self { patience: patience.clamp(FIRST_PATIENCE, LAST_PATIENCE), ..Self::new() };
    }
}
