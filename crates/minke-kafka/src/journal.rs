//! The spool: numbered files of lines in one folder, each behind a line that gives the format's version.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const HEADER: &[u8] = b"minke-spool 1\n";
/// A file is sent and deleted as a whole, so this is also the most that a crash repeats.
const FULL_SEGMENT: u64 = 1 << 20;

#[derive(Debug)]
pub(crate) struct Journal {
    folder: PathBuf,
    capacity: u64,
    /// The number and the length of each file, the oldest first.
    segments: VecDeque<(u64, u64)>,
    /// The last of them, while it takes more.
    active: Option<File>,
    next: u64,
    _lock: File,
}

impl Journal {
    /// It takes over what an earlier run left.
    pub fn open(folder: &Path, capacity: u64) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock().map_err(|_| io::Error::other("another minke uses this spool"))?;
        let mut segments = Vec::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let Some(number) = number_of(&path) else { continue };
            let mut start = Vec::new();
            File::open(&path)?.take(HEADER.len() as u64).read_to_end(&mut start)?;
            if !HEADER.starts_with(&start) {
                return Err(io::Error::other(format!(
                    "{} is not in version 1 of the spool's format",
                    path.display()
                )));
            }
            segments.push((number, fs::metadata(&path)?.len()));
        }
        segments.sort_unstable();
        let next = segments.last().map_or(0, |(number, _)| number + 1);
        Ok(Self {
            folder: folder.into(),
            capacity,
            segments: segments.into(),
            active: None,
            next,
            _lock: lock,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.segments.iter().map(|(_, length)| length).sum()
    }

    /// An empty spool takes anything.
    pub fn has_room_for(&self, lines: &[u8]) -> bool {
        self.segments.is_empty()
            || self.bytes() + (HEADER.len() + lines.len()) as u64 <= self.capacity
    }

    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let (mut file, header) = match self.active.take() {
            Some(file) => (file, &[][..]),
            None => {
                let file = File::create_new(self.path(self.next))?;
                self.segments.push_back((self.next, 0));
                self.next += 1;
                (file, HEADER)
            }
        };
        let (_, length) = self.segments.back_mut().expect("the active file is listed");
        file.write_all(&[header, lines].concat()).inspect_err(|_| _ = file.set_len(*length))?;
        *length += (header.len() + lines.len()) as u64;
        self.active = (*length < FULL_SEGMENT).then_some(file);
        Ok(())
    }

    /// All that has been appended is in files with lower numbers than this.
    pub fn mark(&self) -> u64 {
        self.next
    }

    pub fn oldest(&self) -> Option<u64> {
        self.segments.front().map(|&(number, _)| number)
    }

    /// The whole lines of the oldest file, which takes no more from now on.
    pub fn read_oldest(&mut self) -> Option<io::Result<Vec<u8>>> {
        self.active.take_if(|_| self.segments.len() == 1);
        let whole = |bytes: Vec<u8>| {
            let lines = bytes.get(HEADER.len()..).unwrap_or_default();
            lines[..lines.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1)]
                .to_vec()
        };
        Some(fs::read(self.path(self.oldest()?)).map(whole))
    }

    /// A file that cannot be deleted is only sent again by the next run.
    pub fn remove_oldest(&mut self) {
        self.segments
            .pop_front()
            .into_iter()
            .for_each(|(number, _)| _ = fs::remove_file(self.path(number)));
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number:016}.spool"))
    }
}

fn number_of(path: &Path) -> Option<u64> {
    path.file_name()?
        .to_str()?
        .strip_suffix(".spool")
        .filter(|digits| digits.len() == 16)?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(journal: &mut Journal) -> Vec<u8> {
        std::iter::from_fn(|| journal.read_oldest().inspect(|_| journal.remove_oldest()))
            .flat_map(Result::unwrap)
            .collect()
    }

    #[test]
    fn version_1_opens_in_order_without_what_a_crash_tore() {
        let folder = tempfile::tempdir().unwrap();
        for (number, text) in
            [(10, "minke-spool 1\n{b}\n{to"), (9, "minke-spool 1\n{a}\n"), (11, "minke-sp")]
        {
            fs::write(folder.path().join(format!("{number:016}.spool")), text).unwrap();
        }
        let mut journal = Journal::open(folder.path(), 1000).unwrap();
        journal.append(b"{c}\n").unwrap();
        assert!(
            Journal::open(folder.path(), 1000).unwrap_err().to_string().contains("another minke")
        );
        assert_eq!(drain(&mut journal), b"{a}\n{b}\n{c}\n");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_later_version_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("0000000000000000.spool"), "minke-spool 2\n").unwrap();
        assert!(
            Journal::open(folder.path(), 1000)
                .unwrap_err()
                .to_string()
                .contains("not in version 1")
        );
    }

    #[test]
    fn it_is_bounded_and_a_file_being_sent_takes_no_more() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(folder.path(), 40).unwrap();
        journal.append(b"one\n").unwrap();
        assert_eq!(journal.read_oldest().unwrap().unwrap(), b"one\n");
        journal.append(b"two\n").unwrap();
        assert!(!journal.has_room_for(b"three\n"));
        journal.remove_oldest();
        assert!(journal.has_room_for(b"three\n"));
        assert_eq!(drain(&mut journal), b"two\n");
    }
}
