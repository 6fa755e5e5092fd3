//! Finds the rules that list an address, for rules that have no better trigger.

use foldhash::HashMap;
use minke_net::IpVersion;
use minke_rules::model::{AddressSet, Header, Side};

use crate::Ends;
use crate::compile::RuleId;

/// A list with a larger range is no sign of anything, as with `$HOME_NET`.
const LARGEST_V4_RANGE: u32 = 1 << 22;
const LARGEST_V6_RANGE: u128 = 1 << 104;

/// Each range is entered under the one or two aligned blocks that cover it, at the smallest block
/// size that is a whole number of bytes and no smaller than the range.
#[derive(Debug, Default)]
pub(crate) struct AddressIndex {
    levels: Vec<Level>,
}

#[derive(Debug)]
struct Level {
    side: Side,
    version: IpVersion,
    shift: u32,
    /// The first link of each block's chain.
    blocks: HashMap<[u32; 4], u32>,
    links: Vec<(RuleId, Option<u32>)>,
}

impl AddressIndex {
    /// Enters a rule if one side of its header is narrow, and says whether it did.
    pub(super) fn add(&mut self, rule: RuleId, header: &Header) -> bool {
        let sides = [(Side::Source, &header.source), (Side::Destination, &header.destination)];
        let Some((side, endpoint)) = sides.into_iter().find(|(_, end)| is_narrow(&end.addresses))
        else {
            return false;
        };
        let sides =
            if header.either_way { &[Side::Source, Side::Destination] } else { &[side][..] };
        for &side in sides {
            for &(first, last) in &endpoint.addresses.v4 {
                self.add_range(rule, side, IpVersion::V4, first.into(), last.into());
            }
            for &(first, last) in &endpoint.addresses.v6 {
                self.add_range(rule, side, IpVersion::V6, first, last);
            }
        }
        true
    }

    fn add_range(&mut self, rule: RuleId, side: Side, version: IpVersion, first: u128, last: u128) {
        let shift = (u128::BITS - (last - first).leading_zeros()).next_multiple_of(8);
        let is_wanted =
            |level: &Level| (level.side, level.version, level.shift) == (side, version, shift);
        let index = self.levels.iter().position(is_wanted).unwrap_or_else(|| {
            self.levels.push(Level {
                side,
                version,
                shift,
                blocks: HashMap::default(),
                links: Vec::new(),
            });
            self.levels.len() - 1
        });
        let level = &mut self.levels[index];
        for block in first >> shift..=last >> shift {
            let next = level.blocks.insert(key(block), level.links.len() as u32);
            level.links.push((rule, next));
        }
    }

    /// Gives every rule that lists one of the ends, and a few that list a neighbour.
    pub(crate) fn find(&self, ends: &Ends, mut found: impl FnMut(RuleId)) {
        for level in self.levels.iter().filter(|level| level.version == ends.version) {
            let mut link =
                level.blocks.get(&key(ends.address(level.side).0 >> level.shift)).copied();
            while let Some(index) = link {
                let (rule, next) = level.links[index as usize];
                found(rule);
                link = next;
            }
        }
    }
}

/// Four words pack tighter in a table than a `u128` does.
fn key(block: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (block >> shift) as u32)
}

pub(super) fn is_narrow(set: &AddressSet) -> bool {
    set.v4.iter().all(|&(first, last)| last - first < LARGEST_V4_RANGE)
        && set.v6.iter().all(|&(first, last)| last - first < LARGEST_V6_RANGE)
}
