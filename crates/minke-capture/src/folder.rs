//! The order in which a folder's files are read.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Everything in `folder`, by name. Runs of digits compare as numbers, so that the files of a rotating
/// capture (`dump`, `dump2`, `dump10`) come in the order they were written.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<io::Result<Vec<_>>>()?;
    names.sort_by_cached_key(|name| (with_padded_numbers(name.as_encoded_bytes()), name.clone()));
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

fn with_padded_numbers(name: &[u8]) -> Vec<u8> {
    const DIGITS: usize = 32;
    let mut key = Vec::new();
    for run in name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}
