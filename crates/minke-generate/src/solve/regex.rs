//! Writes a match of a regular expression onto the canvas, around what is there already.

use super::canvas::Cell;
use super::pattern::Node;
use super::{ByteSet, Writer};

/// How many more repeats than the least are tried, beyond those that the length calls for.
const SPARE_REPEATS: usize = 48;
const LINE_FEED: Cell = Cell::literal(b'\n', false);

/// What comes after a node. It is given the position at which the node ended.
pub(super) type Then<'a> = &'a dyn Fn(&mut Writer, usize) -> bool;

/// Where the bytes that the expression sees begin, and where its next node goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) origin: usize,
    pub(super) at: usize,
}

impl Writer<'_> {
    pub(super) fn node(&mut self, node: &Node, place: Place, then: Then) -> bool {
        let Place { origin, at } = place;
        match node {
            Node::Byte(cell) => self.canvas.narrow(at, *cell) && then(self, at + 1),
            Node::Sequence(nodes) => self.sequence(nodes, place, then),
            Node::Choice(branches) => {
                let first = self.attempt.random.below(branches.len());
                let mut branches = branches[first..].iter().chain(&branches[..first]);
                branches.any(|branch| self.branch(|writer| writer.node(branch, place, then)))
            }
            Node::Repeat { node, least, most } => {
                let liked = (least + self.gap()).min(*most);
                match **node {
                    Node::Byte(cell) => self.run(cell, [*least, liked, *most], at, then),
                    _ => self.repeat(node, [*least, liked.min(least + 3), *most], place, then),
                }
            }
            Node::Capture(group, node) => self.node(node, place, &|writer, end| {
                writer.captures.push((*group, at..end));
                let done = then(writer, end);
                writer.captures.pop();
                done
            }),
            Node::Reference(group) => self.copy(*group, at).is_some_and(|end| then(self, end)),
            Node::LookAhead(node) => self.node(node, place, &|writer, _| then(writer, at)),
            Node::Start { of_line } => {
                (at == origin || (*of_line && self.canvas.narrow(at - 1, LINE_FEED)))
                    && then(self, at)
            }
            Node::End { of_line } => {
                self.branch(|writer| writer.canvas.end_at(at) && then(writer, at))
                    || (self.canvas.narrow(at, LINE_FEED)
                        && (*of_line || self.canvas.end_at(at + 1))
                        && then(self, at))
            }
            Node::WordBoundary => self.word_boundary(place, then),
        }
    }

    fn sequence(&mut self, mut nodes: &[Node], mut place: Place, then: Then) -> bool {
        while let [Node::Byte(cell), rest @ ..] = nodes {
            if !self.canvas.narrow(place.at, *cell) {
                return false;
            }
            (nodes, place.at) = (rest, place.at + 1);
        }
        let [first, rest @ ..] = nodes else { return then(self, place.at) };
        let after: Then = &|writer, at| writer.sequence(rest, Place { at, ..place }, then);
        self.branch(|writer| writer.node(first, place, after))
    }

    /// Repeats one byte without recursion, as such runs are long.
    fn run(&mut self, cell: Cell, [least, liked, most]: [usize; 3], at: usize, then: Then) -> bool {
        let lay =
            |writer: &mut Self, count| (at..at + count).all(|at| writer.canvas.narrow(at, cell));
        if liked > least && self.branch(|writer| lay(writer, liked) && then(writer, at + liked)) {
            return true;
        }
        let most = most.min(least.max(self.canvas.shortest.saturating_sub(at)) + SPARE_REPEATS);
        let mut end = at + least;
        let mut fits = lay(self, least);
        while fits {
            if self.branch(|writer| then(writer, end)) {
                return true;
            }
            fits = self.fuel > 0 && end < at + most && self.canvas.narrow(end, cell);
            end += 1;
        }
        false
    }

    fn repeat(&mut self, node: &Node, counts: [usize; 3], place: Place, then: Then) -> bool {
        let [least, liked, most] = counts;
        let stop = |writer: &mut Self| least == 0 && writer.branch(|writer| then(writer, place.at));
        let again: Then = &|writer, at| {
            let counts = counts.map(|count| count.saturating_sub(1));
            (at > place.at || least > 0) && writer.repeat(node, counts, Place { at, ..place }, then)
        };
        let go_on =
            |writer: &mut Self| most > 0 && writer.branch(|writer| writer.node(node, place, again));
        (liked == 0 && stop(self)) || go_on(self) || (liked > 0 && stop(self))
    }

    /// Settles the bytes of a group and writes them again, giving the position after them.
    fn copy(&mut self, group: usize, at: usize) -> Option<usize> {
        let (_, source) = self.captures.iter().rfind(|(known, _)| *known == group)?.clone();
        let end = at + source.len();
        for (from, to) in source.zip(at..) {
            self.canvas.narrow(to, self.canvas.cells[from]).then_some(())?;
            let byte = [self.pick(self.canvas.cells[to])];
            (self.canvas.put(from, &byte, false) && self.canvas.put(to, &byte, false))
                .then_some(())?;
        }
        Some(end)
    }

    fn word_boundary(&mut self, Place { origin, at }: Place, then: Then) -> bool {
        let [word, other] = [ByteSet::WORD, ByteSet::WORD.complement()].map(Cell::any_of);
        let before = |writer: &mut Self, cell| at > origin && writer.canvas.narrow(at - 1, cell);
        self.branch(|writer| {
            (at == origin || before(writer, other))
                && writer.canvas.narrow(at, word)
                && then(writer, at)
        }) || (before(self, word)
            && (self.branch(|writer| writer.canvas.narrow(at, other) && then(writer, at))
                || (self.canvas.end_at(at) && then(self, at))))
    }
}
