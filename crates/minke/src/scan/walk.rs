//! The paths of the command line as open files, in order of path.

use std::fs::{self, File, FileType, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::console::{Console, counted};

const STANDARD_INPUT: &str = "-";

pub struct Walk {
    /// In falling order, so that the next is the last.
    pending: Vec<Entry>,
    /// Standard output: to search it while writing to it might never end.
    output: Option<Metadata>,
    /// Symbolic links, FIFOs, sockets and devices inside folders, and the output.
    skipped: u64,
}

struct Entry {
    path: PathBuf,
    is_folder: bool,
}

pub struct Opened {
    pub file: File,
    /// `None` for what can only be read from start to end, as a pipe.
    pub length: Option<u64>,
}

impl Walk {
    pub fn new(paths: &[PathBuf], output: Option<Metadata>) -> Self {
        let entry = |path: &PathBuf| Entry {
            path: path.clone(),
            is_folder: path != Path::new(STANDARD_INPUT) && path.is_dir(),
        };
        let mut pending: Vec<_> = paths.iter().map(entry).collect();
        sort_falling(&mut pending);
        Self { pending, output, skipped: 0 }
    }

    /// The bytes still to come, if all are in plain files that were named.
    pub fn length(&self) -> Option<u64> {
        self.pending.iter().try_fold(0_u64, |sum, entry| {
            sum.checked_add(fs::metadata(&entry.path).ok().filter(Metadata::is_file)?.len())
        })
    }

    pub fn tell_skipped(&self, console: Console) {
        if self.skipped > 0 {
            console.note(format_args!(
                "skipped {}: symbolic links, FIFOs, sockets or devices in folders, or the output",
                counted(self.skipped, "file")
            ));
        }
    }

    fn enter(&mut self, folder: &Path) -> io::Result<()> {
        let first = self.pending.len();
        let listed = fs::read_dir(folder)?.try_for_each(|entry| {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_dir() || kind.is_file() {
                self.pending.push(Entry { path: entry.path(), is_folder: kind.is_dir() });
            } else {
                self.skipped += 1;
            }
            Ok(())
        });
        sort_falling(&mut self.pending[first..]);
        listed
    }

    fn open(&mut self, path: &Path) -> io::Result<Option<Opened>> {
        let is_standard_input = path == Path::new(STANDARD_INPUT);
        let file = if is_standard_input {
            File::from(io::stdin().as_fd().try_clone_to_owned()?)
        } else if could_hang(path, fs::metadata(path)?.file_type()) {
            let advice = "it is a FIFO, socket or device: redirect it to standard input";
            return Err(io::Error::other(advice));
        } else {
            File::open(path)?
        };
        let metadata = file.metadata()?;
        let identity = |file: &Metadata| (file.dev(), file.ino());
        if metadata.is_file() && self.output.as_ref().map(identity) == Some(identity(&metadata)) {
            self.skipped += 1;
            return Ok(None);
        }
        // The files of /proc claim to be empty, and standard input may be part way through.
        let has_length = metadata.is_file() && metadata.len() > 0 && !is_standard_input;
        Ok(Some(Opened { file, length: has_length.then_some(metadata.len()) }))
    }
}

impl Iterator for Walk {
    type Item = (PathBuf, io::Result<Opened>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Entry { path, is_folder } = self.pending.pop()?;
            let opened =
                if is_folder { self.enter(&path).map(|()| None) } else { self.open(&path) };
            if let Some(opened) = opened.transpose() {
                return Some((path, opened));
            }
        }
    }
}

/// A FIFO waits for a writer, and a character device may never end. The pipe of a shell's
/// `<(command)` opens at once, and is told from a FIFO by having no path of its own.
fn could_hang(path: &Path, kind: FileType) -> bool {
    kind.is_char_device() || kind.is_socket() || kind.is_fifo() && path.canonicalize().is_ok()
}

/// A folder sorts with a slash after it, so that whole paths come out in the order of their bytes.
fn sort_falling(entries: &mut [Entry]) {
    fn key(entry: &Entry) -> impl Iterator<Item = &u8> {
        entry.path.as_os_str().as_encoded_bytes().iter().chain(entry.is_folder.then_some(&b'/'))
    }
    entries.sort_unstable_by(|one, other| key(other).cmp(key(one)));
}
