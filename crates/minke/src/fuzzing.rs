//! Ways into the private parsers, for `fuzz/`. Errors are expected there, and only a panic is a finding.

use std::path::Path;

use minke_capture::Batch;
use minke_engine::Talkers;
use minke_monitor::{Coordinator, Estimate, Function, Monitor, Node, Timing, Update};

use crate::config::Configuration;
use crate::console::Console;
use crate::fleet::control::Note;
use crate::pattern_list::{Format, PatternList};
use crate::{domain_list, fleet, live, monitor, report};

const CONSOLE: Console = Console { verbose: false, colour: false };

/// Reads a `suricata.yaml` or a `snort.conf`.
pub fn configuration(path: &Path) {
    drop(Configuration::load(Some(path), &[]).map(|config| config.outputs()));
}

/// Reads a file as patterns, as domains, as readings, and as an EVE log.
pub fn lists(path: &Path, contents: &[u8]) {
    for format in [Format::Contents, Format::Literals, Format::Phrases] {
        drop(PatternList::read(contents, format).map_err(|error| error.to_string()));
    }
    drop(domain_list::load(&[("label".into(), path.into())], CONSOLE));
    drop(monitor::readings::load(path));
    drop(report::run(
        &report::Report { log: path.into(), page: "/dev/null".into(), rules: Vec::new() },
        CONSOLE,
    ));
}

/// Draws a diagnostic as the terminal shows it.
pub fn render(diagnostic: &minke_rules::Diagnostic) -> String {
    crate::diagnostics::render(diagnostic, false)
}

/// The replies to a client of the control socket. The commands on talkers are the ones that parse arguments.
pub fn control(requests: &[u8], talkers: &Talkers) -> Vec<u8> {
    let mut replies = Vec::new();
    let answer = |name: &str, arguments: &_| match name {
        "talkers-get" => live::commands::talker(talkers, arguments),
        _ => live::commands::ranking(talkers, arguments).map(|ranking| serde_json::json!(ranking)),
    };
    drop(live::control::talk(requests, &mut replies, answer, |_| {}));
    replies
}

/// Unpacks a message of frames.
pub fn parcel(message: &[u8], batch: &mut Batch) -> Option<Option<minke_engine::Sweep>> {
    fleet::parcel::unpack(message, batch)
}

/// Gives each line, as a message of the control topic, to a sensor's node and to a coordinator.
pub fn notes(lines: &[u8]) {
    let (mut coordinator, mut member) = (Coordinator::new(1), None);
    for (note, now) in lines.split(|&byte| byte == b'\n').filter_map(Note::parse).zip(0..) {
        match note {
            Note::Update { node, serial, weight, vector, .. } => {
                coordinator.receive(&Update { node, serial, weight, vector }, now);
            }
            Note::Estimate { watch, term, version, weight, vector, .. } => {
                let Ok(function) = Function::parse(&watch.expression, &["tcp.syn", "x"]) else {
                    continue;
                };
                let monitor = Monitor::new(function, watch.threshold, watch.method.into());
                monitor.is_above(&coordinator.estimate());
                let node = member.get_or_insert(Node::new(
                    1,
                    1.0,
                    monitor,
                    Timing { retry: 1, heartbeat: 9 },
                ));
                node.hear(&Estimate { term, version, weight, vector });
                node.observe(&[weight, now as f64]);
                node.poll(now);
            }
            _ => {}
        }
    }
}
