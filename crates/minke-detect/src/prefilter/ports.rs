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
        Self { class_of: class_of.collect(), count: classes.len() }
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub(super) fn class_of(&self, port: u16) -> usize {
        self.class_of[usize::from(port)].into()
    }
}
