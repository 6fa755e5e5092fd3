//! Asks a running sensor, on its control socket.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use minke_engine::By;
use minke_output::Talker;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Source, View};
use crate::Failure;

const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_REPLY: u64 = 16 << 20;

pub struct Client {
    path: PathBuf,
    stream: BufReader<UnixStream>,
}

impl Client {
    pub fn connect(path: &Path) -> Result<Self, Failure> {
        let stream = UnixStream::connect(path).map_err(|error| {
            format!("no sensor answers at {}: {error}; start one with `--set unix-command.enabled=yes`, or give `--socket` or `-r`", path.display())
        })?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut client = Self { path: path.into(), stream: BufReader::new(stream) };
        client.ask::<Value>(&json!({"version": "0.2"}))?;
        Ok(client)
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, Failure> {
        let mut reply = self.exchange(request).map_err(|error| {
            format!("the sensor at {} has stopped answering: {error}", self.path.display())
        })?;
        if reply["return"] != "OK" {
            return Err(reply["message"].as_str().unwrap_or("the sensor gave no reason").into());
        }
        Ok(T::deserialize(reply["message"].take())?)
    }

    fn exchange(&mut self, request: &Value) -> io::Result<Value> {
        self.stream.get_mut().write_all(format!("{request}\n").as_bytes())?;
        let mut line = Vec::new();
        self.stream.by_ref().take(LONGEST_REPLY).read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }
}

impl Source for Client {
    fn title(&self) -> String {
        self.path.display().to_string()
    }

    fn view(&mut self, by: By, limit: usize) -> Result<View, Failure> {
        self.ask(&json!({"command": "top-view", "arguments": {"by": by.name(), "limit": limit}}))
    }

    fn get(&mut self, by: By, key: &str) -> Result<Talker, Failure> {
        self.ask(&json!({"command": "talkers-get", "arguments": {"by": by.name(), "key": key}}))
    }
}
