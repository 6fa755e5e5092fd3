//! A compact Aho-Corasick automaton over the patterns in lower case. It is quick to build and slow
//! to step, which [`super::fallback`] makes up for.

use std::ops::Range;

use crate::Pattern;

/// States are numbered level by level, so a state's children are neighbours.
pub(super) type State = u32;
pub(super) const ROOT: State = 0;
const NO_PATTERN: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Trie {
    /// One more than there are states: the last only ends the children of the one before.
    nodes: Vec<Node>,
    /// The byte that leads to each state.
    labels: Vec<u8>,
    /// The first state of each depth.
    levels: Vec<State>,
    /// For each pattern, the next that ends wherever it does.
    next_pattern: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Node {
    first_child: State,
    /// The state of the longest proper suffix.
    fail: State,
    first_pattern: u32,
}

impl Trie {
    pub(super) fn new(patterns: &[Pattern]) -> Self {
        let folded: Vec<u8> =
            patterns.iter().flat_map(|pattern| pattern.bytes).map(u8::to_ascii_lowercase).collect();
        let mut rest = &folded[..];
        let mut take = |length| rest.split_off(..length).expect("the bytes of every pattern");
        let mut sorted: Vec<(&[u8], u32)> =
            patterns.iter().map(|pattern| take(pattern.bytes.len())).zip(0..).collect();
        sorted.sort_unstable();

        let root = Node { first_child: 1, fail: ROOT, first_pattern: NO_PATTERN };
        let mut trie = Self {
            nodes: vec![root],
            labels: vec![0],
            levels: vec![ROOT],
            next_pattern: vec![NO_PATTERN; patterns.len()],
        };
        // For each state of a level, the patterns that go on past it.
        let mut level = vec![&sorted[..]];
        for depth in 0.. {
            let (first, mut next_level) = (trie.levels[depth], Vec::with_capacity(level.len()));
            trie.levels.push(trie.nodes.len() as State);
            for (parent, longer) in (first..).zip(level) {
                trie.nodes[parent as usize].first_child = trie.nodes.len() as State;
                for alike in longer.chunk_by(|left, right| left.0[depth] == right.0[depth]) {
                    let (ended, longer) = alike
                        .split_at(alike.partition_point(|(bytes, _)| bytes.len() == depth + 1));
                    trie.add_state(
                        parent,
                        alike[0].0[depth],
                        ended.iter().map(|&(_, pattern)| pattern),
                    );
                    next_level.push(longer);
                }
            }
            level = next_level;
            if level.is_empty() {
                break;
            }
        }
        trie.nodes.push(Node { first_child: trie.nodes.len() as State, ..root });
        trie.nodes.shrink_to_fit();
        trie.labels.shrink_to_fit();
        trie
    }

    /// The states before `parent` have their children already, and those are all that this visits.
    fn add_state(&mut self, parent: State, label: u8, ended: impl Iterator<Item = u32>) {
        let fail =
            if parent == ROOT { ROOT } else { self.step(self.nodes[parent as usize].fail, label) };
        let mut first_pattern = self.nodes[fail as usize].first_pattern;
        for pattern in ended {
            self.next_pattern[pattern as usize] = std::mem::replace(&mut first_pattern, pattern);
        }
        self.nodes.push(Node { first_child: 0, fail, first_pattern });
        self.labels.push(label);
    }

    pub(super) fn step(&self, mut state: State, byte: u8) -> State {
        let label = byte.to_ascii_lowercase();
        loop {
            let children = self.children(state);
            if let Ok(nth) = self.labels[children.clone()].binary_search(&label) {
                return (children.start + nth) as State;
            }
            if state == ROOT {
                return ROOT;
            }
            state = self.nodes[state as usize].fail;
        }
    }

    fn children(&self, state: State) -> Range<usize> {
        let first_child = |state: State| self.nodes[state as usize].first_child as usize;
        first_child(state)..first_child(state + 1)
    }

    /// The patterns that end at `state`, case aside.
    #[inline]
    pub(super) fn patterns(&self, state: State) -> impl Iterator<Item = u32> {
        let listed = |pattern: u32| (pattern != NO_PATTERN).then_some(pattern);
        let first = listed(self.nodes[state as usize].first_pattern);
        std::iter::successors(first, move |&pattern| listed(self.next_pattern[pattern as usize]))
    }

    /// Whether `state` stands for `length` bytes or more.
    pub(super) fn is_as_deep_as(&self, state: State, length: usize) -> bool {
        self.levels.get(length).is_some_and(|&first| state >= first)
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.nodes)
            + self.labels.len()
            + size_of_val(&*self.levels)
            + size_of_val(&*self.next_pattern)
    }
}
