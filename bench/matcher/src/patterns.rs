//! Pattern sets, read from files or made up.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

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
        let literals = parse(&fs::read(path)?)?;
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

fn parse(text: &[u8]) -> Result<Vec<Literal>> {
    let line = |line: &str| {
        let (content, modifier) = line.strip_prefix('"')?.rsplit_once('"')?;
        let mut bytes = Vec::new();
        for (index, part) in content.split('|').enumerate() {
            if index % 2 == 0 {
                bytes.extend(part.bytes());
            } else {
                for pair in part.split_whitespace() {
                    bytes.push(u8::from_str_radix(pair, 16).ok()?);
                }
            }
        }
        Some(Literal { bytes, caseless: modifier.trim() == "nocase" })
    };
    let lines = str::from_utf8(text)?.lines().zip(1..);
    lines.map(|(text, number)| line(text).with_context(|| format!("line {number}"))).collect()
}
