//! The readers of files.

use std::io::{Cursor, Write};

use minke_capture::{Batch, Capture};
use minke_signatures::Database;
use tempfile::{Builder, NamedTempFile};

pub(crate) fn saved(contents: &[u8], suffix: &str) -> NamedTempFile {
    let mut file = Builder::new().suffix(suffix).tempfile().unwrap();
    file.write_all(contents).unwrap();
    file
}

/// The size of the batches changes no frame.
pub(crate) fn captures(input: &[u8]) {
    const MOST_FRAMES: usize = 1000;
    let frames = |limit| {
        let mut capture = Capture::from_reader("input", Cursor::new(input.to_vec())).ok()?;
        capture.set_frame_limit(limit);
        let (mut batch, mut frames) = (Batch::default(), Vec::new());
        while frames.len() < MOST_FRAMES && capture.fill(&mut batch).unwrap_or(false) {
            frames.extend(
                batch
                    .frames()
                    .iter()
                    .map(|frame| (frame.time, frame.link, batch.bytes_of(frame).to_vec())),
            );
        }
        frames.truncate(MOST_FRAMES);
        Some(frames)
    };
    // Damaged gzip loses the output of one read, whatever its size.
    assert!(frames(1) == frames(256) || input.starts_with(b"\x1f\x8b"));
}

/// Configuration in both syntaxes, lists of patterns and domains, readings, and logs.
pub(crate) fn configuration(input: &[u8]) {
    let file = saved(input, ".conf");
    minke_cli::fuzzing::configuration(saved(input, ".yaml").path());
    minke_cli::fuzzing::configuration(file.path());
    minke_cli::fuzzing::lists(file.path(), input);
}

/// A database, and then files to scan with it.
pub(crate) fn signatures(input: &[u8]) {
    let mut pieces = crate::script::pieces(input);
    let file = saved(pieces.next().unwrap_or_default(), ".ndb");
    if let Ok(database) = Database::new(file.reopen().unwrap()) {
        let mut scanner = database.scanner();
        pieces.for_each(|file| {
            assert_eq!(scanner.scan(file).unwrap(), database.scanner().scan(file).unwrap())
        });
    }
}
