//! A buffer of which only some things are known yet.

use super::ByteSet;

/// The longest buffer. With its headers it fits one IP datagram.
pub(super) const MAX_LENGTH: usize = 65_000;

/// What is known of one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell {
    pub(super) allowed: ByteSet,
    /// The byte as the rule spells it, where its other case is allowed too.
    pub(super) written: Option<u8>,
}

impl Cell {
    pub(super) const fn any_of(allowed: ByteSet) -> Self {
        Self { allowed, written: None }
    }

    pub(super) const fn literal(byte: u8, caseless: bool) -> Self {
        let allowed = ByteSet::one(byte);
        Self { allowed: if caseless { allowed.caseless() } else { allowed }, written: Some(byte) }
    }
}

/// Each change narrows what the bytes may be, and says whether anything is left. A change that
/// fails may be half done, so the caller goes back to a [`Mark`].
pub(super) struct Canvas {
    pub(super) cells: Vec<Cell>,
    pub(super) shortest: usize,
    pub(super) longest: usize,
    alphabet: ByteSet,
    /// The earlier value of each cell that changed.
    trail: Vec<(usize, Cell)>,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    cells: usize,
    trail: usize,
    shortest: usize,
    longest: usize,
}

impl Canvas {
    pub(super) fn new(alphabet: ByteSet) -> Self {
        Self { cells: Vec::new(), shortest: 0, longest: MAX_LENGTH, alphabet, trail: Vec::new() }
    }

    pub(super) fn mark(&self) -> Mark {
        let Self { shortest, longest, .. } = *self;
        Mark { cells: self.cells.len(), trail: self.trail.len(), shortest, longest }
    }

    pub(super) fn go_back(&mut self, mark: Mark) {
        for (position, cell) in self.trail.drain(mark.trail..).rev() {
            self.cells[position] = cell;
        }
        self.cells.truncate(mark.cells);
        (self.shortest, self.longest) = (mark.shortest, mark.longest);
    }

    pub(super) fn bound(&mut self, shortest: usize, longest: usize) -> bool {
        self.shortest = self.shortest.max(shortest);
        self.longest = self.longest.min(longest);
        self.shortest <= self.longest
    }

    pub(super) fn end_at(&mut self, length: usize) -> bool {
        self.bound(length, length)
    }

    pub(super) fn narrow(&mut self, position: usize, cell: Cell) -> bool {
        if !self.bound(position + 1, MAX_LENGTH) {
            return false;
        }
        self.extend_to(position + 1);
        let before = self.cells[position];
        let allowed = before.allowed.and(cell.allowed);
        self.trail.push((position, before));
        self.cells[position] = Cell { allowed, written: before.written.or(cell.written) };
        !allowed.is_empty()
    }

    pub(super) fn put(&mut self, start: usize, bytes: &[u8], caseless: bool) -> bool {
        (start..).zip(bytes).all(|(at, &byte)| self.narrow(at, Cell::literal(byte, caseless)))
    }

    pub(super) fn extend_to(&mut self, length: usize) {
        if self.cells.len() < length {
            self.cells.resize(length, Cell::any_of(self.alphabet));
        }
    }

    /// Where `bytes` are written already, in either case.
    pub(super) fn find(&self, bytes: &[u8], from: usize) -> Option<usize> {
        let is = |(cell, byte): (&Cell, &u8)| {
            cell.written.is_some_and(|written| written.eq_ignore_ascii_case(byte))
        };
        let mut windows = self.cells.get(from..)?.windows(bytes.len());
        Some(from + windows.position(|cells| cells.iter().zip(bytes).all(is))?)
    }
}
