//! A full table of transitions, with a column for each byte that some literal has.
//!
//! States in which a literal ends are numbered last, so a state needs no flag, and 65,536 fit in 16 bits.

use super::trie::{Node, Trie};
use super::{Header, Literal, TOO_LARGE, Words, packed, packed_pairs};
use crate::DeviceError;

pub(super) fn write(
    words: &mut Words,
    trie: &Trie,
    literals: &[Literal],
    most_words: usize,
) -> Result<(), DeviceError> {
    let (classes, width) = classes(trie);
    let (count, is_wide) = (trie.nodes.len(), trie.nodes.len() > 1 << 16);
    if count * width > most_words {
        return Err(TOO_LARGE);
    }
    let mut by_depth = Vec::from_iter(0..count);
    by_depth.sort_by_key(|&node| trie.nodes[node].depth);
    let failures = failures(trie, &by_depth);

    // A state's chain of records goes on into that of its longest suffix.
    let mut own = Vec::from_iter(literals.iter().enumerate().zip(&trie.ends));
    own.sort_by_key(|&(_, &end)| (trie.nodes[end as usize].depth, end));
    let (mut own, mut records) = (own.into_iter().peekable(), vec![0; count]);
    for &node in &by_depth {
        records[node] = records[failures[node]];
        while let Some((literal, _)) = own.next_if(|&(_, &end)| end as usize == node) {
            records[node] = words.record(literal, records[node], true);
        }
    }
    let mut order = by_depth.clone();
    order.sort_by_key(|&node| records[node] != 0);
    let mut states = vec![0; count];
    order.iter().enumerate().for_each(|(state, &node)| states[node] = state);

    // A row is its failure's, but for its own edges. Those are entered one level ahead of the rows that copy them.
    let mut rows = vec![0; count * width];
    for level in
        by_depth[1..].chunk_by(|&one, &next| trie.nodes[one].depth == trie.nodes[next].depth)
    {
        for &node in level {
            let Node { parent, byte, .. } = trie.nodes[node];
            rows[states[parent as usize] * width + usize::from(classes[usize::from(byte)])] =
                states[node] as u32;
        }
        for &node in level {
            let from = states[failures[node]] * width;
            rows.copy_within(from..from + width, states[node] * width);
        }
    }
    words.set(Header::Width, width);
    words.set(Header::IsWide, is_wide.into());
    words.set(Header::FirstMatching, order.partition_point(|&node| records[node] == 0));
    words.part(Header::Classes, packed(&classes));
    words.part(Header::Records, order.iter().map(|&node| records[node]));
    words.part(Header::Depths, order.iter().map(|&node| trie.nodes[node].depth));
    if is_wide {
        words.part(Header::Rows, rows)
    } else {
        words.part(Header::Rows, packed_pairs(&rows))
    }
    Ok(())
}

/// The column of each byte, and their number. Column 0 is for the bytes of no literal.
fn classes(trie: &Trie) -> ([u8; 256], usize) {
    let (mut classes, mut width) = ([0; 256], 1);
    for node in &trie.nodes[1..] {
        if classes[usize::from(node.byte)] == 0 {
            [node.byte, node.byte.to_ascii_uppercase()]
                .into_iter()
                .for_each(|byte| classes[usize::from(byte)] = width);
            width += 1;
        }
    }
    (classes, width.into())
}

/// For each node, that of its longest proper suffix.
fn failures(trie: &Trie, by_depth: &[usize]) -> Vec<usize> {
    let mut failures = vec![0; trie.nodes.len()];
    for &node in by_depth {
        let Node { parent, byte, .. } = trie.nodes[node];
        let mut suffixes = std::iter::successors(Some(parent as usize), |&suffix| {
            (suffix != 0).then(|| failures[suffix])
        })
        .skip(1);
        failures[node] = suffixes
            .find_map(|suffix| trie.edges.get(&(suffix as u32, byte)))
            .map_or(0, |&found| found as usize);
    }
    failures
}
