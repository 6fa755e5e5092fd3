//! The file that holds a sensor's process id.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// It is locked while the sensor runs, so one that is left behind stops no other.
pub struct PidFile {
    path: PathBuf,
    file: File,
}

impl PidFile {
    pub fn claim(path: &Path) -> Result<Self, String> {
        let failure = |error| format!("cannot write {}: {error}", path.display());
        let mut options = File::options();
        // Root must not be led to empty another file.
        options.write(true).create(true).truncate(false).custom_flags(libc::O_NOFOLLOW);
        let mut file = options.open(path).map_err(failure)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(format!(
                "{} belongs to a sensor that is running: stop that first",
                path.display()
            )),
            Err(TryLockError::Error(error)) => Err(failure(error)),
            Ok(()) => {
                file.set_len(0)
                    .and_then(|()| writeln!(file, "{}", std::process::id()))
                    .map_err(failure)?;
                Ok(Self { path: path.to_owned(), file })
            }
        }
    }
}

impl Drop for PidFile {
    /// Without privileges, the file may only be emptied.
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path).or_else(|_| self.file.set_len(0));
    }
}
