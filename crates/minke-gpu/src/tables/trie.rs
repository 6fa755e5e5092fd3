//! A trie of literals in lower case. For PFAC its root is a row, and its other edges a hash table.

use foldhash::HashMap;

use super::{Header, Literal, MULTIPLIER, TOO_LARGE, TOP_BIT, Words, shift_for};
use crate::DeviceError;

/// A state and a byte share the word of an edge's key.
const MOST_STATES: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub parent: u32,
    pub byte: u8,
    pub depth: u32,
}

pub(super) struct Trie {
    /// The root is first.
    pub nodes: Vec<Node>,
    pub edges: HashMap<(u32, u8), u32>,
    /// The node at which each literal ends.
    pub ends: Vec<u32>,
}

impl Trie {
    pub fn new(literals: &[Literal]) -> Result<Self, DeviceError> {
        let mut trie = Self {
            nodes: vec![Node { parent: 0, byte: 0, depth: 0 }],
            edges: HashMap::default(),
            ends: Vec::new(),
        };
        for literal in literals {
            let mut parent = 0;
            for (byte, depth) in literal.bytes.iter().map(u8::to_ascii_lowercase).zip(1..) {
                parent = *trie.edges.entry((parent, byte)).or_insert_with(|| {
                    trie.nodes.push(Node { parent, byte, depth });
                    trie.nodes.len() as u32 - 1
                });
                if trie.nodes.len() > MOST_STATES {
                    return Err(TOO_LARGE);
                }
            }
            trie.ends.push(parent);
        }
        Ok(trie)
    }

    pub fn write(&self, words: &mut Words, literals: &[Literal]) {
        let mut records = vec![0; self.nodes.len()];
        for (literal, &end) in literals.iter().enumerate().zip(&self.ends) {
            records[end as usize] = words.record(literal, records[end as usize], true);
        }
        let shift = shift_for(2 * self.nodes.len());
        let (mut root, mut edges) = ([0; 256], vec![[0; 2]; 1 << (u32::BITS - shift)]);
        for (index, &Node { parent, byte, .. }) in self.nodes.iter().enumerate().skip(1) {
            let (state, key) = (
                index as u32 | if records[index] == 0 { 0 } else { TOP_BIT },
                parent << 8 | u32::from(byte),
            );
            if parent == 0 {
                root[usize::from(byte)] = state;
                continue;
            }
            let mut slot = (key.wrapping_mul(MULTIPLIER) >> shift) as usize;
            while edges[slot][0] != 0 {
                slot = (slot + 1) % edges.len();
            }
            edges[slot] = [key, state];
        }
        words.part(Header::Records, records);
        words.part(Header::Root, root);
        words.part(Header::Edges, edges.into_flattened());
        words.set(Header::EdgeShift, shift as usize);
    }
}
