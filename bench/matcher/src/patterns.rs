//! Pattern sets, read from files or made up.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use crate::pattern_list::{Format, PatternList};
use crate::random::Random;

/// The length of a made-up signature, as of a SHA-256 digest.
pub const SIGNATURE_BYTES: usize = 32;

#[derive(Clone, Hash)]
pub struct Literal {
    pub bytes: Vec<u8>,
    pub caseless: bool,
}

pub struct PatternSet {
    pub name: String,
    pub literals: Vec<Literal>,
}

impl PatternSet {
    /// Reads every NAME.txt of a folder, from the smallest set to the largest.
    pub fn read_folder(folder: &Path) -> Result<Vec<Self>> {
        let mut sets = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "txt") {
                sets.push(Self::read(&path).with_context(|| path.display().to_string())?);
            }
        }
        ensure!(!sets.is_empty(), "{} holds no .txt file", folder.display());
        sets.sort_by_key(|set| (set.literals.len(), set.name.clone()));
        Ok(sets)
    }

    fn read(path: &Path) -> Result<Self> {
        let list = PatternList::read(fs::read(path)?.as_slice(), Format::Contents)
            .map_err(|error| anyhow!("{error}"))?;
        let literals: Vec<_> = list
            .iter()
            .map(|it| Literal { bytes: it.bytes.into(), caseless: it.caseless })
            .collect();
        ensure!(!literals.is_empty(), "it holds no pattern");
        Ok(Self { name: path.file_stem().unwrap_or_default().display().to_string(), literals })
    }

    /// A set of case-sensitive patterns.
    pub fn exact(name: String, patterns: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let literals = patterns.into_iter().map(|bytes| Literal { bytes, caseless: false });
        Self { name, literals: literals.collect() }
    }

    /// `count` signatures of random bytes.
    pub fn signatures(count: usize) -> Self {
        let bytes = signature_bytes(count);
        Self::exact(format!("{count} signatures"), bytes.chunks(SIGNATURE_BYTES).map(Vec::from))
    }
}

/// The patterns of [`PatternSet::signatures`], end to end.
pub fn signature_bytes(count: usize) -> Vec<u8> {
    Random::new(1).bytes(count * SIGNATURE_BYTES)
}
