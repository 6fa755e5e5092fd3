//! `-D`, and what systemd is told.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;

use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

/// A process in the background, whose parent waits to hear that it has started.
pub struct Daemon(PipeWriter);

impl Daemon {
    /// Returns only in the child. Its errors still reach the terminal, and its parent then exits with 1.
    pub fn detach() -> Result<Self, String> {
        let failure = |error: io::Error| format!("cannot go into the background: {error}");
        let (mut news, daemon) = io::pipe().map_err(failure)?;
        // SAFETY: no other thread has been started.
        match unsafe { libc::fork() } {
            ..0 => Err(failure(io::Error::last_os_error())),
            0 => rustix::process::setsid()
                .map(|_| Self(daemon))
                .map_err(|error| failure(error.into())),
            _ => {
                drop(daemon);
                let has_failed = news.read_exact(&mut [0]).is_err();
                if has_failed {
                    // The child has yet to say why.
                    let _ = rustix::process::wait(rustix::process::WaitOptions::empty());
                }
                std::process::exit(has_failed.into())
            }
        }
    }

    /// Leaves the terminal, and lets the parent exit.
    pub fn settle(mut self, message_log: &Path) -> Result<(), String> {
        send_messages_to(message_log)?;
        let nothing = File::options().read(true).write(true).open("/dev/null");
        let left = nothing.and_then(|nothing| Ok(dup2_stdin(&nothing).and(dup2_stdout(&nothing))?));
        left.and_then(|()| self.0.write_all(&[1]))
            .map_err(|error| format!("cannot leave the terminal: {error}"))
    }
}

/// Makes standard error the end of a file.
pub fn send_messages_to(path: &Path) -> Result<(), String> {
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|file| Ok(dup2_stderr(file)?))
        .map_err(|error| format!("cannot open {}: {error}", path.display()))
}

/// Does nothing unless systemd listens, as sd_notify(3) describes.
pub fn tell_systemd(state: &str) {
    let Some(name) = std::env::var_os("NOTIFY_SOCKET") else { return };
    let address = match name.as_bytes() {
        [b'@', name @ ..] => SocketAddr::from_abstract_name(name),
        _ => SocketAddr::from_pathname(&name),
    };
    // systemd reports a service that it has not heard from.
    let _ = address
        .and_then(|address| UnixDatagram::unbound()?.send_to_addr(state.as_bytes(), &address));
}
