//! `minke generate`: captures that fire rules, and captures for load tests.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand, value_parser};
use indicatif::HumanCount;
use minke_generate::{Entry, Load, LoadTraffic, Transport, write_rule_traffic};
use minke_match::Algorithm;
use serde_json::{Value, json};

use crate::arguments::Common;
use crate::console::{Console, counted};
use crate::rules::{Given, Rules};
use crate::{Failure, configure};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Debug, Subcommand)]
pub enum Generate {
    /// For each rule, a connection that should fire it and a near miss that should not
    Rules(ForRules),
    /// Interleaved TCP connections with packets of one size, some of which fire a rule
    Load(ForLoad),
}

#[derive(Debug, Args)]
pub struct ForRules {
    /// Rule files, or folders of them
    #[arg(value_name = "RULES", required = true)]
    rules: Vec<PathBuf>,
    /// List each connection, and each rule that has none, in this file of JSON lines
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Debug, Args)]
pub struct ForLoad {
    /// Rule files, or folders of them, for the matching packets
    #[arg(value_name = "RULES", requires = "matching")]
    rules: Vec<PathBuf>,
    /// The percentage of data packets that fire a rule; the rest are random [default: 0]
    #[arg(long, value_name = "PERCENT", requires = "rules", value_parser = percentage)]
    matching: Option<f64>,
    /// The size of a data packet's Ethernet frame, checksum included: 64 to 1518
    #[arg(long, value_name = "BYTES", default_value_t = 1518, value_parser = value_parser!(u16).range(64..=1518))]
    size: u16,
    /// The number of connections, which are all open at once
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    flows: u32,
    /// The number of data packets
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    packets: u64,
    /// As many data packets as make up this many bytes
    #[arg(long, value_name = "N", conflicts_with = "packets")]
    bytes: Option<u64>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Debug, Args)]
struct Shared {
    /// The pcap file to write, or - for standard output
    #[arg(short = 'w', value_name = "CAPTURE")]
    capture: PathBuf,
    /// The same seed, rules and flags give the same capture
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    common: Common,
}

impl Generate {
    pub fn common(&self) -> &Common {
        let (Self::Rules(ForRules { shared, .. }) | Self::Load(ForLoad { shared, .. })) = self;
        &shared.common
    }
}

pub fn run(generate: &Generate, console: Console) -> Result<ExitCode, Failure> {
    match generate {
        Generate::Rules(arguments) => for_rules(arguments, console)?,
        Generate::Load(arguments) => for_load(arguments, console)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn for_rules(arguments: &ForRules, console: Console) -> Result<(), Failure> {
    let Shared { capture, seed, common } = &arguments.shared;
    let rules = load_rules(&arguments.rules, common, console)?;
    let mut manifest = arguments.manifest.as_deref().map(create).transpose()?;
    let mut tally = Tally::default();
    let packets =
        write_rule_traffic(rules.database.rules(), *seed, create(capture)?, |rule, entry| {
            tally.add((rule.info.gid, rule.info.sid), &entry);
            let Some(out) = &mut manifest else { return Ok(()) };
            writeln!(out, "{}", to_json(rule.info.sid, &entry))
        });
    let packets = packets.map_err(cannot_write)?;
    manifest.as_mut().map(Write::flush).transpose().map_err(cannot_write)?;
    tally.print(packets, console);
    Ok(())
}

fn for_load(arguments: &ForLoad, console: Console) -> Result<(), Failure> {
    let ForLoad { size, flows, packets, bytes, .. } = *arguments;
    let Shared { capture, seed, common } = &arguments.shared;
    let packets = bytes.map_or(packets, |bytes| bytes.div_ceil(size.into()));
    let matching = arguments.matching.unwrap_or(0.0) / 100.0;
    let load = Load { frame_bytes: size, flows, packets, matching, seed: *seed };
    let traffic = match arguments.rules.as_slice() {
        [] => LoadTraffic::new(load, &[])?,
        paths => LoadTraffic::new(load, load_rules(paths, common, console)?.database.rules())?,
    };
    let total = traffic.write(create(capture)?).map_err(cannot_write)?;
    console.say(format_args!(
        "{} in {}, {} with data; matches are drawn from {}",
        counted(total, "packet"),
        counted(flows, "connection"),
        HumanCount(packets),
        counted(traffic.rules() as u64, "rule"),
    ));
    Ok(())
}

fn load_rules(paths: &[PathBuf], common: &Common, console: Console) -> Result<Rules, Failure> {
    let config = configure(common, Vec::new(), console)?;
    let given = Given::only(paths);
    let rules = Rules::load(given, &config.rules, Algorithm::default(), console)?;
    console.say(rules.tally());
    if !rules.are_sound() {
        console.note("`minke check` says why rules were refused");
    }
    Ok(rules)
}

fn create(path: &Path) -> Result<BufWriter<Box<dyn Write>>, Failure> {
    let out: Box<dyn Write> = if path != Path::new("-") {
        let file = File::create(path);
        Box::new(file.map_err(|error| format!("cannot create {}: {error}", path.display()))?)
    } else if io::stdout().is_terminal() {
        return Err("standard output is a terminal: name a file, or use a pipe".into());
    } else {
        Box::new(io::stdout())
    };
    Ok(BufWriter::with_capacity(BUFFER_BYTES, out))
}

fn cannot_write(error: io::Error) -> String {
    format!("cannot write: {error}")
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

fn to_json(sid: u32, entry: &Entry) -> Value {
    let (change, transport, [client, server]) = match entry {
        Entry::Connection { change, transport, ends } => (change, transport, ends),
        Entry::NotBuilt(obstacle) => {
            return json!({"sid": sid, "kind": "not_built", "reason": obstacle.to_string()});
        }
    };
    let protocol = match transport {
        Transport::Tcp => 6,
        Transport::Udp => 17,
        Transport::Icmp if client.is_ipv4() => 1,
        Transport::Icmp => 58,
        Transport::Other(number) => *number,
    };
    let mut line = json!({
        "sid": sid, "kind": if change.is_some() { "near_miss" } else { "hit" }, "ip_proto": protocol,
        "client_ip": client.ip().to_string(), "client_port": client.port(),
        "server_ip": server.ip().to_string(), "server_port": server.port(),
    });
    if let Some(change) = change {
        line["change"] = change.to_string().into();
    }
    line
}

/// Counts rules. The entries of one rule come together, and may be many.
#[derive(Default)]
struct Tally {
    hits: u64,
    near_misses: u64,
    not_built: BTreeMap<String, u64>,
    last: Option<((u32, u32), bool)>,
}

impl Tally {
    fn add(&mut self, rule: (u32, u32), entry: &Entry) {
        match entry {
            Entry::NotBuilt(obstacle) => {
                *self.not_built.entry(obstacle.to_string()).or_default() += 1
            }
            Entry::Connection { change, .. } => {
                let kind = Some((rule, change.is_some()));
                let count = if change.is_some() { &mut self.near_misses } else { &mut self.hits };
                *count += u64::from(std::mem::replace(&mut self.last, kind) != kind);
            }
        }
    }

    fn print(self, packets: u64, console: Console) {
        console.say(format_args!(
            "{}: a hit for {}, a near miss for {}, nothing for {}",
            counted(packets, "packet"),
            counted(self.hits, "rule"),
            HumanCount(self.near_misses),
            HumanCount(self.not_built.values().sum()),
        ));
        let mut reasons = Vec::from_iter(self.not_built);
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        for (reason, count) in reasons {
            console.say(format_args!("{:>8}  {reason}", HumanCount(count).to_string()));
        }
    }
}
