use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::Comparison;

/// A named set of buffers' values, as it was when the rules were loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dataset {
    /// Its name.
    pub name: Arc<str>,
    /// What it holds.
    pub kind: DatasetKind,
    /// Each member's [key](DatasetKind::key), and the score that `datarep` tests.
    pub members: HashMap<Box<[u8]>, u16>,
    /// The most bytes that rules may add.
    pub memory_cap: usize,
    /// Where it is written at the end of a run.
    pub saved_to: Option<PathBuf>,
}

/// What a dataset holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DatasetKind {
    /// Any bytes, which files spell in base64.
    Text,
    /// Digests of this many bytes, which files spell in hexadecimal.
    Digest(usize),
    /// IPv4 addresses.
    Ipv4,
    /// Addresses of both versions.
    Ip,
}

impl DatasetKind {
    /// The form in which a set holds a buffer's value, or `None` if it cannot hold it.
    pub fn key(self, value: &[u8]) -> Option<&[u8]> {
        const MAPPED: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff];
        match (self, value.len()) {
            (Self::Text, _) | (Self::Ipv4 | Self::Ip, 4) => Some(value),
            (Self::Digest(wanted), length) => (length == wanted).then_some(value),
            (Self::Ip, 16) => Some(value.strip_prefix(&MAPPED).unwrap_or(value)),
            (Self::Ipv4 | Self::Ip, _) => None,
        }
    }
}

/// A use of a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookup {
    /// An index into [`RuleSet::datasets`](crate::RuleSet::datasets).
    pub dataset: u32,
    /// What is asked of it.
    pub command: LookupCommand,
}

/// What is asked of a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupCommand {
    /// Matches if the value's membership is this.
    Test(bool),
    /// Adds or removes the value, and matches if that changed the set.
    Change(bool),
    /// Matches if the value is a member whose score passes.
    Score(Comparison),
}

impl Lookup {
    /// Whether it changes the set.
    pub const fn writes(&self) -> bool {
        matches!(self.command, LookupCommand::Change(_))
    }
}
