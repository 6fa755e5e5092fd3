use std::io::Cursor;

use minke_capture::Capture;
use minke_craft::{Connection, Datagram, Pcap, Side};
use minke_detect::Database;
use minke_engine::{Equipment, Offload, Report, Settings, Talkers};
use minke_output::{OutputConfig, Outputs};
use minke_rules::{Dialect, Loader, Variables};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub const CLIENT: &str = "10.0.0.1:40000";
pub const SERVER: &str = "192.0.2.1:8000";

pub struct Outcome {
    pub records: Vec<Value>,
    pub report: Report,
}

impl Outcome {
    pub fn of_type<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.records.iter().filter(move |record| record["event_type"] == kind)
    }

    /// The sid of each alert, sorted.
    pub fn sids(&self) -> Vec<u64> {
        let mut sids: Vec<u64> = self
            .of_type("alert")
            .map(|alert| alert["alert"]["signature_id"].as_u64().unwrap())
            .collect();
        sids.sort_unstable();
        sids
    }
}

/// Each rule is `HEADER (OPTIONS`, and gets its place in the list, from 1, as its sid.
/// A header of one word stands for `alert WORD any any -> any any`.
pub fn database(rules: &[impl AsRef<str>], thresholds: &str) -> Database {
    database_in(Dialect::Suricata, rules, thresholds)
}

pub fn database_in(dialect: Dialect, rules: &[impl AsRef<str>], thresholds: &str) -> Database {
    let complete = |(rule, sid): (&str, u32)| {
        let (header, options) = rule.split_once(" (").unwrap();
        let header = if header.contains(' ') {
            header.to_owned()
        } else {
            format!("alert {header} any any -> any any")
        };
        format!("{header} ({options} sid:{sid};)\n")
    };
    let mut loader = Loader::new(minke_proto::vocabulary(), Variables::default());
    loader.set_dialect(Some(dialect));
    loader.load_text(
        "test.rules",
        &rules.iter().map(AsRef::as_ref).zip(1..).map(complete).collect::<String>(),
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, thresholds).unwrap();
    loader.load_thresholds(file.path()).unwrap();
    let (database, report) = Database::compile(loader.finish(), Default::default());
    assert_eq!(report.refused, 0, "{:#?}", report.diagnostics);
    database
}

pub fn run(database: &Database, pcap: Pcap, settings: &Settings, batch_size: usize) -> Outcome {
    let directory = tempfile::tempdir().unwrap();
    let outputs = Outputs::open(&OutputConfig::logs_in(directory.path())).unwrap();
    let mut capture = Capture::from_reader("test.pcap", Cursor::new(pcap.into_bytes())).unwrap();
    let mut settings = settings.clone();
    settings.threading.batch_size = batch_size.try_into().unwrap();
    let report = minke_engine::inspect(
        &mut capture,
        database,
        &settings,
        Equipment {
            outputs: &outputs,
            offload: &Offload::off(),
            talkers: Talkers::new(&settings).unwrap().as_ref(),
        },
        |_, _| {},
    )
    .unwrap();
    let log = std::fs::read_to_string(directory.path().join("eve.json")).unwrap();
    Outcome {
        records: log.lines().map(|line| serde_json::from_str(line).unwrap()).collect(),
        report,
    }
}

pub fn pcap(frames: impl IntoIterator<Item = Vec<u8>>) -> Pcap {
    let mut pcap = Pcap::new();
    pcap.extend(frames);
    pcap
}

pub fn inspect(rules: &[&str], pcap: Pcap) -> Outcome {
    run(&database(rules, ""), pcap, &Settings::default(), 256)
}

/// A whole connection, in which `script` says what is sent.
pub fn connection(script: impl FnOnce(&mut Connection) -> &mut Connection) -> Pcap {
    let mut connection = Connection::new(CLIENT, SERVER);
    pcap(script(connection.handshake()).close().take_frames())
}

/// Each case is a rule, and how many alerts it gives.
#[track_caller]
pub fn assert_alerts(dialect: Dialect, pcap: Pcap, cases: &[(&str, usize)]) {
    let rules: Vec<&str> = cases.iter().map(|case| case.0).collect();
    let sids = run(&database_in(dialect, &rules, ""), pcap, &Settings::default(), 256).sids();
    for (&(rule, expected), sid) in cases.iter().zip(1..) {
        assert_eq!(sids.iter().filter(|&&fired| fired == sid).count(), expected, "{rule}");
    }
}

pub fn exchange(request: &[u8], response: &[u8]) -> Pcap {
    connection(|c| c.send(Side::Client, request).send(Side::Server, response))
}

pub fn datagrams(payloads: &[&[u8]]) -> Pcap {
    pcap(payloads.iter().map(|payload| Datagram::udp(CLIENT, SERVER, payload).frame()))
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
