//! Parallel failureless Aho-Corasick (PFAC), as "Co-evaluation of pattern matching algorithms on
//! IoT devices with embedded GPUs" by Stylianopoulos and others describes it.
//!
//! The automaton is a bare trie. A walk starts at every position, and ends at the first byte that
//! has no transition. Walks share nothing, so a GPU can give each a thread.
//!
//! A full table of transitions takes a kilobyte for each state, nearly all of it empty. Here the
//! rows overlap in one flat array, each shifted to where its transitions fall on free cells (a
//! double-array trie). A step is still one lookup.

use std::ops::{ControlFlow, Range};

use super::dictionary::{Dictionary, Keys};
use crate::{BuildError, Match, Pattern};

/// The cells that a row spans: one for each byte value.
const ROW: usize = 256;

const ROOT: u32 = 0;

/// No state, or no key.
const NONE: u32 = u32::MAX;

/// A state. Its number is its position in the array.
#[derive(Clone, Copy)]
#[repr(C)]
struct Cell {
    /// The state whose transition leads here. Rows overlap, so a step must check it.
    parent: u32,
    /// Byte `b` leads to cell `row + b`.
    row: u32,
    /// The key that ends here.
    key: u32,
}

const FREE: Cell = Cell { parent: NONE, row: 0, key: NONE };

#[derive(Clone)]
pub(crate) struct Pfac {
    /// Every row lies wholly within the array.
    cells: Box<[Cell]>,
    /// Each byte as the keys spell it.
    folded: Box<[u8; ROW]>,
    dictionary: Dictionary,
}

impl Pfac {
    pub(crate) fn new(patterns: &[Pattern]) -> Result<Self, BuildError> {
        let (dictionary, keys) = Dictionary::new(patterns);
        let mut folded = Box::new(std::array::from_fn(|byte| byte as u8));
        if dictionary.ignores_case {
            folded.make_ascii_lowercase();
        }
        Ok(Self { cells: build_trie(&keys)?, folded, dictionary })
    }

    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        (0..haystack.len()).try_for_each(|start| self.walk(haystack, start, report))
    }

    /// Reports each pattern that occurs at `start`.
    #[inline(always)]
    pub(super) fn walk<B>(
        &self,
        haystack: &[u8],
        start: usize,
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let (mut state, mut row) = (ROOT, self.cells[ROOT as usize].row);
        for (offset, &byte) in haystack[start..].iter().enumerate() {
            let next = row + u32::from(self.folded[usize::from(byte)]);
            let cell = self.cells[next as usize];
            if cell.parent != state {
                break;
            }
            if cell.key != NONE {
                self.dictionary.report(cell.key as usize, haystack, start + offset + 1, report)?;
            }
            (state, row) = (next, cell.row);
        }
        ControlFlow::Continue(())
    }

    pub(crate) fn memory_usage(&self) -> usize {
        size_of_val(&*self.cells) + self.folded.len() + self.dictionary.memory_usage()
    }
}

/// A state whose row is still to be placed.
struct Pending {
    state: u32,
    /// The keys that pass through the state, or end in it.
    keys: Range<usize>,
    depth: usize,
}

fn build_trie(keys: &Keys) -> Result<Box<[Cell]>, BuildError> {
    let mut array = Array { cells: vec![FREE; ROW], next_single: ROW, next_branching: ROW };
    let mut pending = vec![Pending { state: ROOT, keys: 0..keys.len(), depth: 0 }];
    let mut transitions = Vec::new();
    while let Some(Pending { state, keys: mut rest, depth }) = pending.pop() {
        // The keys are sorted, so one that ends here comes first.
        if keys[rest.clone()].first().is_some_and(|key| key.len() == depth) {
            array.cells[state as usize].key = rest.start as u32;
            rest.start += 1;
        }
        transitions.clear();
        for run in keys[rest.clone()].chunk_by(|left, right| left[depth] == right[depth]) {
            transitions.push((usize::from(run[0][depth]), rest.start..rest.start + run.len()));
            rest.start += run.len();
        }
        let row = array.find_row(&transitions)?;
        array.cells[state as usize].row = row as u32;
        for (byte, keys) in transitions.drain(..) {
            array.cells[row + byte].parent = state;
            pending.push(Pending { state: (row + byte) as u32, keys, depth: depth + 1 });
        }
    }
    Ok(array.cells.into())
}

/// The array while it grows. Its first `ROW` cells hold only the root, and are the row of each leaf.
struct Array {
    cells: Vec<Cell>,
    /// Where the search for room goes on, for states with one transition and with more. Neither
    /// goes back, which keeps the build linear. The first fills the gaps that the second leaves.
    next_single: usize,
    next_branching: usize,
}

impl Array {
    /// A row in which each byte of `transitions`, which are sorted, falls on a free cell.
    fn find_row(&mut self, transitions: &[(usize, Range<usize>)]) -> Result<usize, BuildError> {
        let (lowest, next) = match transitions {
            [] => return Ok(0),
            [(only, _)] => (only, &mut self.next_single),
            [(lowest, _), ..] => (lowest, &mut self.next_branching),
        };
        let is_taken = |index: usize| self.cells.get(index).is_some_and(|cell| cell.parent != NONE);
        while transitions.iter().any(|(byte, _)| is_taken(*next - lowest + byte)) {
            *next += 1;
        }
        let row = *next - lowest;
        if row + ROW >= NONE as usize {
            return Err(BuildError::TooManyStates);
        }
        self.cells.resize(self.cells.len().max(row + ROW), FREE);
        Ok(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_leave_few_cells_free() {
        let name = |number: u32| format!("{:x}.example", number.wrapping_mul(0x9e37_79b1));
        let names: Vec<_> = (0..5000).map(name).collect();
        let patterns: Vec<_> = names.iter().map(|name| Pattern::new(name.as_bytes())).collect();
        let cells = Pfac::new(&patterns).unwrap().cells;
        let free = cells.iter().filter(|cell| cell.parent == NONE).count();
        assert!(free < cells.len() / 20, "{free} of {} cells are free", cells.len());
    }
}
