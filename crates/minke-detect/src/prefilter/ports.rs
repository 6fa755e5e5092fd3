//! Sorts ports into classes that the same port lists contain.

use std::sync::Arc;

use foldhash::HashMap;
use minke_rules::model::PortSet;

/// A list with more ports than this excludes too little traffic to group rules by.
const MOST_PORTS: u32 = 1024;

pub(super) fn is_narrow(set: &PortSet) -> bool {
    set.ranges.iter().map(|&(first, last)| u32::from(last - first) + 1).sum::<u32>() <= MOST_PORTS
}

#[derive(Debug)]
pub(super) struct PortClasses {
    class_of: Box<[u16]>,
    /// A bit for each port that any list has. It spares most ports a read of the large table.
    listed: Box<[u64]>,
    count: usize,
}

impl PortClasses {
    /// Refines the partition of all ports by each list in turn.
    pub(super) fn new<'a>(sets: impl Iterator<Item = &'a Arc<PortSet>>) -> Self {
        let mut colours = vec![0_u32; 1 << 16];
        let mut unused = 0;
        for set in sets.collect::<foldhash::HashSet<_>>() {
            let mut recoloured = HashMap::default();
            for port in set.ranges.iter().flat_map(|&(first, last)| first..=last) {
                let colour = &mut colours[usize::from(port)];
                *colour = *recoloured.entry(*colour).or_insert_with(|| {
                    unused += 1;
                    unused
                });
            }
        }
        let mut classes = HashMap::default();
        let class_of = colours.iter().map(|&colour| {
            let next = classes.len() as u16;
            *classes.entry(colour).or_insert(next)
        });
        let word = |ports: &[u32]| {
            ports.iter().rfold(0, |bits, &colour| bits << 1 | u64::from(colour != 0))
        };
        Self {
            class_of: class_of.collect(),
            listed: colours.chunks(64).map(word).collect(),
            count: classes.len(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    /// `None` for a port that no list has.
    #[inline]
    pub(super) fn class_of(&self, port: u16) -> Option<usize> {
        let is_listed = self.listed[usize::from(port / 64)] >> (port % 64) & 1 == 1;
        is_listed.then(|| self.class_of[usize::from(port)].into())
    }
}
