//! Splits a crowded bucket by the bytes around its key, so that no input makes a search compare
//! many patterns that do not occur.
//!
//! A node looks at one byte, at a fixed distance from the sample. The patterns that have that byte
//! there are behind one of its edges. Those that do not reach so far are in its `rest`, which is
//! searched too.

use std::ops::Range;

use super::directory::{BUCKET_LIMIT, Bucket};
use super::keys::Key;
use crate::Pattern;

/// How many of a crowd's patterns are consulted on which byte to look at.
const JURY: usize = 32;
/// Past this many edges from the root, what is left is compared one by one.
pub(super) const MAX_DEPTH: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Crowds {
    nodes: Vec<Node>,
    edges: Vec<Bucket>,
}

#[derive(Clone, Copy)]
struct Node {
    probe: Probe,
    /// The bytes that have an edge. The edges are in their order, from `first_edge`.
    present: [u64; 4],
    /// How many edges come before each word of `present`.
    before: [u8; 4],
    first_edge: u32,
    rest: Bucket,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Probe {
    distance: isize,
    /// The bits that are set in the byte first: the case bit, none, or all for a node that always
    /// takes its one edge.
    blur: u8,
}

impl Probe {
    const BLIND: Self = Self { distance: 1, blur: 0xff };

    /// What this probe sees where `key`'s pattern occurs, if that is certain.
    fn expected(self, key: Key, patterns: &[Pattern]) -> Option<u8> {
        let pattern = patterns[key.pattern as usize];
        let byte = *pattern.bytes.get(usize::try_from(key.sample() + self.distance).ok()?)?;
        (pattern.ignored_bits(byte) & !self.blur == 0).then_some(byte | self.blur)
    }
}

impl Crowds {
    /// Reorders a range of `keys`, and gives the bucket through which all of them are found.
    pub(super) fn organise(
        &mut self,
        patterns: &[Pattern],
        keys: &mut [Key],
        range: Range<usize>,
    ) -> Bucket {
        self.split(patterns, keys, range, &mut Vec::new())
    }

    /// `path` holds the probes on which all of the range is known to agree.
    fn split(
        &mut self,
        patterns: &[Pattern],
        keys: &mut [Key],
        range: Range<usize>,
        path: &mut Vec<Probe>,
    ) -> Bucket {
        // The chain of `rest`s is built in a loop, as it can be as long as the crowd.
        let mut links = Vec::new();
        let Range { mut start, end } = range;
        while end - start > BUCKET_LIMIT {
            let crowd = &mut keys[start..end];
            let useful =
                (path.len() < MAX_DEPTH).then(|| best_probe(patterns, crowd, path)).flatten();
            let Some(probe) = useful else {
                while end - start > BUCKET_LIMIT {
                    let few = Bucket::of_entries(start..start + BUCKET_LIMIT);
                    links.push(self.add_node(Probe::BLIND, &[(0xff, few)]));
                    start += BUCKET_LIMIT;
                }
                break;
            };
            crowd.sort_by_cached_key(|&key| probe.expected(key, patterns).map_or(256, u16::from));
            let mut edges = Vec::new();
            path.push(probe);
            while let Some(byte) =
                keys[start..end].first().and_then(|&key| probe.expected(key, patterns))
            {
                let same = keys[start..end]
                    .partition_point(|&key| probe.expected(key, patterns) == Some(byte));
                edges.push((byte, self.split(patterns, keys, start..start + same, path)));
                start += same;
            }
            path.pop();
            links.push(self.add_node(probe, &edges));
        }
        links.into_iter().rfold(Bucket::of_entries(start..end), |rest, node| {
            self.nodes[node].rest = rest;
            Bucket::of_node(node)
        })
    }

    fn add_node(&mut self, probe: Probe, edges: &[(u8, Bucket)]) -> usize {
        let mut present = [0; 4];
        edges.iter().for_each(|&(byte, _)| present[usize::from(byte / 64)] |= 1 << (byte % 64));
        let before =
            [0, 64, 128, 192].map(|first| edges.partition_point(|&(byte, _)| byte < first) as u8);
        let first_edge = self.edges.len() as u32;
        self.edges.extend(edges.iter().map(|&(_, bucket)| bucket));
        self.nodes.push(Node { probe, present, before, first_edge, rest: Bucket::default() });
        self.nodes.len() - 1
    }

    /// The two buckets that a crowded one leads to, for the sample at `sample`.
    #[inline(always)]
    pub(super) fn step(&self, crowded: Bucket, haystack: &[u8], sample: usize) -> [Bucket; 2] {
        let node = &self.nodes[crowded.index() as usize];
        let Some(byte) = haystack.get(sample.wrapping_add_signed(node.probe.distance)) else {
            return [Bucket::default(), node.rest];
        };
        let byte = byte | node.probe.blur;
        let word = usize::from(byte / 64);
        let up_to_byte = node.present[word] << (63 - byte % 64);
        if up_to_byte >> 63 == 0 {
            return [Bucket::default(), node.rest];
        }
        let rank = u32::from(node.before[word]) + up_to_byte.count_ones() - 1;
        [self.edges[(node.first_edge + rank) as usize], node.rest]
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.nodes) + size_of_val(&*self.edges)
    }
}

/// The probe that leaves the fewest patterns to compare, whatever byte it sees.
///
/// If none tells any two apart, the patterns are parts of one another. Then it is the one that half
/// of them reach, so that input which has only the short ones is not compared with the long.
fn best_probe(patterns: &[Pattern], crowd: &[Key], path: &[Probe]) -> Option<Probe> {
    let jury: Vec<Key> = crowd.iter().copied().step_by(crowd.len().div_ceil(JURY)).collect();
    let extent = |key: &Key| {
        -key.sample()..patterns[key.pattern as usize].bytes.len() as isize - key.sample()
    };
    let first = jury.iter().map(|key| extent(key).start).min()?;
    let last = jury.iter().map(|key| extent(key).end).max()?;
    let probes = (first..last).flat_map(|distance| [0x20, 0].map(|blur| Probe { distance, blur }));
    let rated = probes.filter_map(|probe| {
        let mut counts = [0_u8; 256];
        let (mut reached, mut largest) = (0, 0);
        for byte in jury.iter().filter_map(|&key| probe.expected(key, patterns)) {
            counts[usize::from(byte)] += 1;
            largest = largest.max(usize::from(counts[usize::from(byte)]));
            reached += 1;
        }
        let excluded = reached - largest;
        let balance = reached.min(jury.len() - reached);
        (excluded + balance > 0 && !path.contains(&probe)).then_some(((excluded, balance), probe))
    });
    rated.max_by_key(|&(merit, _)| merit).map(|(_, probe)| probe)
}
