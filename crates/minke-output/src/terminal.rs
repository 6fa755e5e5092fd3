//! Alerts for people to read.

use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;

use minke_proto::Record;

use crate::calendar::Calendar;
use crate::escape::push_inert;
use crate::names::push_protocol;
use crate::{Alert, Connection};

const BOLD: &str = "\x1b[1m";
const DIM: &str = "\x1b[2m";
const RED: &str = "\x1b[1;31m";
const YELLOW: &str = "\x1b[33m";
const CYAN: &str = "\x1b[36m";
const RESET: &str = "\x1b[0m";
const CLEAR_LINE: &str = "\r\x1b[K";

/// Whether to colour what goes to `stream`: on a terminal, unless the user said no.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// How alerts are laid out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub colour: bool,
    /// Two lines fit a window; one suits `grep` and `wc`.
    pub two_lines: bool,
}

impl Style {
    pub fn for_standard_output() -> Self {
        Self { colour: wants_colour(&io::stdout()), two_lines: io::stdout().is_terminal() }
    }

    pub fn push_alert(self, out: &mut Vec<u8>, calendar: &mut Calendar, alert: &Alert) {
        let info = &alert.rule.info;
        let (colour, urgency) = match info.priority {
            ..=1 => (RED, "  high    "),
            2 => (YELLOW, "  medium  "),
            _ => (CYAN, "  low     "),
        };
        if self.colour {
            // A progress bar may be on this line. It will draw itself again below.
            out.extend_from_slice(CLEAR_LINE.as_bytes());
        }
        self.paint(out, DIM, |out| calendar.push_readable(out, alert.time));
        self.paint(out, colour, |out| out.extend_from_slice(urgency.as_bytes()));
        self.paint(out, BOLD, |out| push_inert(out, info.message.as_bytes()));
        self.paint(out, DIM, |out| {
            push(out, format_args!(" [{}:{}:{}]", info.gid, info.sid, info.rev))
        });
        if alert.blocked {
            self.paint(out, RED, |out| out.extend_from_slice(b" blocked"));
        }
        out.extend_from_slice(if self.two_lines { b"\n    " } else { b"  " });
        push_connection(out, &alert.connection);
        if let Some(transaction) = alert.transaction {
            let mut subject = Subject { out, shown: [false; SUBJECT_KEYS.len()] };
            minke_proto::describe_for_alert(transaction, alert.side(), &mut subject);
        }
        out.push(b'\n');
    }

    fn paint(self, out: &mut Vec<u8>, colour: &str, write: impl FnOnce(&mut Vec<u8>)) {
        let (before, after) = if self.colour { (colour, RESET) } else { ("", "") };
        out.extend_from_slice(before.as_bytes());
        write(out);
        out.extend_from_slice(after.as_bytes());
    }
}

fn push(out: &mut Vec<u8>, text: std::fmt::Arguments) {
    out.write_fmt(text).expect("a vector takes any bytes");
}

fn push_connection(out: &mut Vec<u8>, connection: &Connection) {
    push_protocol(out, connection.protocol, "protocol ");
    for (before, (address, port)) in [(" ", connection.source), (" -> ", connection.destination)] {
        let address = address.to_ip(connection.version);
        if connection.has_ports() {
            push(out, format_args!("{before}{}", SocketAddr::new(address, port)));
        } else {
            push(out, format_args!("{before}{address}"));
        }
    }
    if let Some((kind, code)) = connection.icmp {
        push(out, format_args!("  type {kind} code {code}"));
    }
}

/// The keys of protocol records that say what a transaction was about, and their labels.
const SUBJECT_KEYS: [(&str, &str); 4] =
    [("hostname", "host"), ("url", "url"), ("rrname", "name"), ("sni", "server")];

/// The most bytes shown of each.
const SUBJECT_LIMIT: usize = 120;

/// Picks the first value of each of [`SUBJECT_KEYS`] out of a transaction's description.
struct Subject<'a> {
    out: &'a mut Vec<u8>,
    shown: [bool; SUBJECT_KEYS.len()],
}

impl Record for Subject<'_> {
    fn text(&mut self, key: &'static str, value: &[u8]) {
        if let Some(index) = SUBJECT_KEYS.iter().position(|&(known, _)| known == key)
            && !std::mem::replace(&mut self.shown[index], true)
        {
            push(self.out, format_args!("  {}=", SUBJECT_KEYS[index].1));
            push_inert(self.out, &value[..value.len().min(SUBJECT_LIMIT)]);
            if value.len() > SUBJECT_LIMIT {
                self.out.extend_from_slice(b"...");
            }
        }
    }

    fn number(&mut self, _: &'static str, _: u64) {}
    fn flag(&mut self, _: &'static str, _: bool) {}
    fn open_object(&mut self, _: &'static str) {}
    fn open_array(&mut self, _: &'static str) {}
    fn close(&mut self) {}
}
