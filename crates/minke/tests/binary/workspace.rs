//! A temporary folder to run minke in.

use std::fs;
use std::process::Command;

use minke_craft::{Connection, Pcap, Side};
use serde_json::Value;
use tempfile::TempDir;

/// A rule that fires once on [`web_capture`].
pub const WEB_RULE: &str =
    "alert http any any -> any any (msg:\"secret\"; http.uri; content:\"/secret\"; sid:1;)\n";

/// One connection from 10.0.0.1 to 192.0.2.1, with `request` and `response`.
pub fn exchange(request: &[u8], response: &[u8]) -> Vec<Vec<u8>> {
    let mut connection = Connection::new("10.0.0.1:4000", "192.0.2.1:80");
    connection.handshake().send(Side::Client, request).send(Side::Server, response).close();
    connection.take_frames()
}

pub fn web_frames() -> Vec<Vec<u8>> {
    let request = b"GET /secret HTTP/1.1\r\nHost: example.com\r\n\r\n";
    exchange(request, b"HTTP/1.1 204 No Content\r\n\r\n")
}

pub fn web_capture() -> Vec<u8> {
    capture_of(web_frames())
}

pub fn capture_of(frames: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut pcap = Pcap::new();
    pcap.extend(frames);
    pcap.into_bytes()
}

/// It starts with [`web_capture`] in `web.pcap` and [`WEB_RULE`] in `web.rules`.
pub struct Workspace(TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
            .with("web.pcap", web_capture())
            .with("web.rules", WEB_RULE)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn open(&self, name: &str) -> Option<fs::File> {
        fs::File::open(self.0.path().join(name)).ok()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The records of one type in an EVE log.
    pub fn records(&self, name: &str, event_type: &str) -> Vec<Value> {
        let parse = |line| serde_json::from_str::<Value>(line).unwrap();
        self.text(name)
            .lines()
            .map(parse)
            .filter(|record| record["event_type"] == event_type)
            .collect()
    }

    /// minke with `arguments`, which spaces separate.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_minke"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    /// Checks that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    /// Checks for success, and returns the sids of the alerts that were printed, in rising order.
    #[track_caller]
    pub fn sids(self) -> Vec<u32> {
        let sid = |line: &str| line.split(" [1:").nth(1)?.split(':').next()?.parse().ok();
        let mut sids: Vec<u32> =
            self.exits(0).stdout.lines().map(|line| sid(line).unwrap()).collect();
        sids.sort_unstable();
        sids
    }
}
