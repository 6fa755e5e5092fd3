//! An input that is read more than once.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file or a folder as it is, or a temporary copy of standard input or a pipe.
pub enum Rereadable {
    Named(PathBuf),
    Copied(NamedTempFile),
}

impl Rereadable {
    pub fn new(path: &Path) -> Result<Self, String> {
        let failure = |error: io::Error| format!("cannot read {}: {error}", path.display());
        let mut once: Box<dyn Read> = match path.metadata() {
            _ if path == Path::new("-") => Box::new(io::stdin()),
            Ok(kind) if std::os::unix::fs::FileTypeExt::is_fifo(&kind.file_type()) => {
                Box::new(File::open(path).map_err(failure)?)
            }
            Ok(_) => return Ok(Self::Named(path.to_owned())),
            Err(error) => return Err(failure(error)),
        };
        let copy =
            NamedTempFile::new().and_then(|mut copy| io::copy(&mut once, &mut copy).map(|_| copy));
        copy.map(Self::Copied)
            .map_err(|error| format!("cannot copy {} to a temporary file: {error}", path.display()))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Named(path) => path,
            Self::Copied(copy) => copy.path(),
        }
    }
}
