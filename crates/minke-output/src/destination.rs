//! Files and sockets. Whatever fails, a reader gets only whole records.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use minke_kafka::Forwarder;

use crate::{LogFile, LogKind};

#[derive(Debug)]
pub(crate) struct Destination {
    pub log: LogFile,
    /// What a new file starts with.
    preamble: &'static [u8],
    /// `None` until it is needed again, after a failure or a request to reopen.
    open: Option<Open>,
}

#[derive(Debug)]
enum Open {
    File(File),
    StandardOutput,
    Stream(UnixStream),
    Datagram(UnixDatagram),
    Kafka(Arc<Forwarder>),
}

impl Destination {
    /// A file or a spool must open now. A socket's listener may come later.
    pub fn open(log: &LogFile, preamble: &'static [u8]) -> io::Result<Self> {
        let open = is_lasting(log).then(|| connect(log)).transpose()?;
        if let Some(Open::File(file)) = &open
            && !log.append
            && file.metadata()?.is_file()
        {
            file.set_len(0)?;
        }
        Ok(Self { log: log.clone(), preamble, open })
    }

    pub fn forwarder(&self) -> Option<Arc<Forwarder>> {
        if let Some(Open::Kafka(forwarder)) = &self.open { Some(forwarder.clone()) } else { None }
    }

    pub fn is_standard_output(&self) -> bool {
        self.log.path == Path::new("/dev/stdout")
    }

    /// The old file stays in use if the new one cannot be opened.
    pub fn reopen(&mut self) -> io::Result<()> {
        if self.log.kind == LogKind::File {
            self.open = Some(connect(&self.log)?);
        }
        Ok(())
    }

    /// On failure, gives the records that were not written.
    pub fn write<'a>(&mut self, records: &'a [u8]) -> Result<(), (&'a [u8], io::Error)> {
        let all_lost = |cause| (records, cause);
        let mut open = match self.open.take() {
            Some(Open::File(file)) if self.is_due(&file, records.len()) => {
                self.rotate().unwrap_or(Open::File(file))
            }
            Some(open) => open,
            None => connect(&self.log).map_err(all_lost)?,
        };
        let each_line = |send: &mut dyn FnMut(&[u8]) -> io::Result<()>| {
            let mut rest = records;
            for line in records.split_inclusive(|&byte| byte == b'\n') {
                send(line).map_err(|cause| (rest, cause))?;
                rest = &rest[line.len()..];
            }
            Ok(())
        };
        let written = match (&mut open, &self.log.kind) {
            (Open::File(file), _) => append(file, self.preamble, records).map_err(all_lost),
            (Open::StandardOutput, _) => io::stdout().lock().write_all(records).map_err(all_lost),
            (Open::Kafka(forwarder), _) => forwarder.push(records).map_err(all_lost),
            (Open::Stream(socket), _) => each_line(&mut |line| socket.write_all(line)),
            (Open::Datagram(socket), LogKind::Syslog { priority, identity }) => {
                let header = format!("<{priority}>{identity}[{}]: ", std::process::id());
                each_line(&mut |line| {
                    socket.send(&[header.as_bytes(), line.trim_ascii_end()].concat()).map(drop)
                })
            }
            (Open::Datagram(socket), _) => each_line(&mut |line| socket.send(line).map(drop)),
        };
        self.open = (written.is_ok() || is_lasting(&self.log)).then_some(open);
        written
    }

    fn is_due(&self, file: &File, more: usize) -> bool {
        let is_full =
            |now: fs::Metadata| now.len() > 0 && now.len() + more as u64 > self.log.rotate_bytes;
        self.log.rotate_bytes > 0 && file.metadata().is_ok_and(is_full)
    }

    /// `eve.json` becomes `eve.json.1`, that becomes `eve.json.2`, and so on.
    fn rotate(&self) -> io::Result<Open> {
        let name = |age: u32| -> PathBuf {
            if age == 0 {
                self.log.path.clone()
            } else {
                self.log.path.with_added_extension(age.to_string())
            }
        };
        for age in (0..self.log.rotate_keep.max(1)).rev().filter(|&age| name(age).exists()) {
            fs::rename(name(age), name(age + 1))?;
        }
        connect(&self.log)
    }
}

fn is_lasting(log: &LogFile) -> bool {
    matches!(log.kind, LogKind::File | LogKind::Kafka(_))
}

fn connect(log: &LogFile) -> io::Result<Open> {
    Ok(match log.kind {
        LogKind::File if log.path == Path::new("/dev/stdout") => Open::StandardOutput,
        LogKind::File => {
            if let Some(folder) = log.path.parent() {
                fs::create_dir_all(folder)?;
            }
            // Always in append mode, so that writing starts over when logrotate truncates the file.
            Open::File(File::options().append(true).create(true).open(&log.path)?)
        }
        LogKind::Kafka(ref route) => {
            Open::Kafka(Forwarder::start(route, &log.path).map_err(io::Error::other)?)
        }
        LogKind::Stream => Open::Stream(UnixStream::connect(&log.path)?),
        LogKind::Datagram | LogKind::Syslog { .. } => {
            let socket = UnixDatagram::unbound()?;
            socket.connect(&log.path)?;
            Open::Datagram(socket)
        }
    })
}

/// Writes all of `records`, or takes back the part that fitted.
fn append(file: &mut File, preamble: &[u8], records: &[u8]) -> io::Result<()> {
    let before = file.metadata()?.len();
    let written = file
        .write_all(if before == 0 { preamble } else { &[] })
        .and_then(|()| file.write_all(records));
    if written.is_err() && file.metadata().is_ok_and(|now| now.len() > before) {
        file.set_len(before)?;
    }
    written
}
