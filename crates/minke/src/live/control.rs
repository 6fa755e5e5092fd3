//! The control socket, in the protocol of `suricatasc`: a greeting, and then one reply to each request.

use std::fs;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::{FileTypeExt, lchown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use rustix::fs::Mode;
use rustix::process::umask;
use serde_json::{Deserializer, Value, json};

use super::privileges::Identity;
use super::service::Service;
use super::{commands, server};

const LONGEST_REQUEST: u64 = 4096;

/// It is removed when this is dropped.
pub struct ControlSocket {
    path: PathBuf,
    listener: UnixListener,
}

impl ControlSocket {
    /// Only `owner` and its group may connect. Call it before any thread starts.
    pub fn bind(path: &Path, owner: &Identity) -> Result<Self, String> {
        let failure = |error| {
            format!(
                "cannot make the control socket {}: {error}; see `unix-command`",
                path.display()
            )
        };
        if UnixStream::connect(path).is_ok() {
            return Err(failure(io::Error::other("another sensor answers there")));
        }
        if fs::symlink_metadata(path).is_ok_and(|left| left.file_type().is_socket()) {
            fs::remove_file(path).map_err(failure)?;
        }
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failure)?;
        let usual = umask(Mode::from_raw_mode(0o117));
        let listener = UnixListener::bind(path);
        umask(usual);
        let socket = Self { listener: listener.map_err(failure)?, path: path.to_owned() };
        lchown(path, owner.user, owner.group).map_err(failure)?;
        Ok(socket)
    }

    pub fn serve(&self, service: &'static Service) -> io::Result<()> {
        let listener = self.listener.try_clone()?;
        server::start(
            "control",
            move || Ok(listener.accept()?.0),
            move |client| {
                talk(
                    &client,
                    &client,
                    |name, arguments| commands::answer(name, arguments, service),
                    commands::follow_up,
                )
            },
        )
    }
}

impl Drop for ControlSocket {
    fn drop(&mut self) {
        // The next sensor removes one that is left.
        let _ = fs::remove_file(&self.path);
    }
}

/// Serves one client. `follow_up` is given each command's name once its reply has been sent.
pub fn talk(
    requests: impl Read,
    mut client: impl Write,
    answer: impl Fn(&str, &Value) -> commands::Answer,
    follow_up: fn(&str),
) -> io::Result<()> {
    let mut requests = BufReader::new(requests);
    // Not every client ends a request with a newline.
    let mut next = || {
        Deserializer::from_reader(requests.by_ref().take(LONGEST_REQUEST))
            .into_iter::<Value>()
            .next()
    };
    let mut send =
        move |reply: Value, ending: &str| client.write_all(format!("{reply}{ending}").as_bytes());
    let refusal = |message: String| json!({"return": "NOK", "message": message});

    let greeting = next().and_then(Result::ok).unwrap_or_default();
    let ending = match greeting["version"].as_str() {
        Some("0.1") => "",
        Some("0.2") => "\n",
        _ => return send(refusal(r#"begin with {"version":"0.2"}"#.into()), "\n"),
    };
    send(json!({"return": "OK"}), ending)?;
    while let Some(request) = next() {
        let request = match request {
            Ok(request) => request,
            Err(error) => {
                return send(
                    refusal(format!("expected JSON of up to {LONGEST_REQUEST} bytes: {error}")),
                    ending,
                );
            }
        };
        let name = request["command"].as_str().unwrap_or_default();
        let answer = answer(name, &request["arguments"]);
        let sent = send(
            answer.map_or_else(refusal, |message| json!({"return": "OK", "message": message})),
            ending,
        );
        follow_up(name);
        sent?;
    }
    Ok(())
}
