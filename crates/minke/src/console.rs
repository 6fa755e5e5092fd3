//! Messages for the person who runs minke. They go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use minke_output::{inert, wants_colour};

/// Prints messages with any control characters escaped, since they quote files and rules.
#[derive(Clone, Copy, Debug)]
pub struct Console {
    pub verbose: bool,
    pub colour: bool,
}

impl Console {
    pub fn new(verbose: bool) -> Self {
        Self { verbose, colour: wants_colour(&io::stderr()) }
    }

    pub fn say(self, message: impl Display) {
        self.print(&inert(&message.to_string()));
    }

    /// Something that only `-v` asks for.
    pub fn detail(self, message: impl Display) {
        if self.verbose {
            self.say(message);
        }
    }

    pub fn note(self, message: impl Display) {
        self.labelled("note", "1;36", message);
    }

    pub fn warning(self, message: impl Display) {
        self.labelled("warning", "1;33", message);
    }

    pub fn error(self, message: impl Display) {
        self.labelled("error", "1;31", message);
    }

    /// Indented entries, as many to a line as fit.
    pub fn list(self, entries: &[String]) {
        const WIDTH: usize = 100;
        let mut line = String::new();
        for entry in entries {
            if !line.is_empty() && line.len() + entry.len() + 2 > WIDTH {
                self.say(std::mem::take(&mut line));
            }
            line.extend(["  ", entry]);
        }
        self.say(line);
    }

    /// Text that is already safe to show. A closed standard error is no reason to stop.
    pub fn print(self, text: &str) {
        let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
    }

    fn labelled(self, label: &str, colour: &str, message: impl Display) {
        let message = inert(&message.to_string());
        if self.colour {
            self.print(&format!("\x1b[{colour}m{label}\x1b[0m: {message}"));
        } else {
            self.print(&format!("{label}: {message}"));
        }
    }
}

/// A count and its noun: `1 rule`, `38,000 rules`.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
