//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use minke_match::Algorithm;

const EXAMPLES: &str = "\
Examples:
  minke -r capture.pcap                     Print the alerts of the built-in rules
  minke -r capture.pcap -S rules/ -l out    Write out/eve.json and out/fast.log
  minke -r captures/ -c suricata.yaml       Take rules and logs from Suricata's configuration
  minke -i eth0 -S rules/ -l out            Watch an interface
  minke check local.rules                   Say what is wrong with each rule, and where
  minke explain 1001 -r x.pcap -S rules/    Say why that rule did not fire

Results go to standard output or the logs; progress and the summary go to standard error.
The exit status is 0 for success, with or without alerts, 1 for failure, 2 for a wrong command line.";

const JOBS: [&str; 9] = [
    "capture",
    "test",
    "dump_config",
    "build_info",
    "print",
    "interfaces",
    "af_packet",
    "af_xdp",
    "queues",
];

/// A network intrusion detection engine for Suricata and Snort rules.
#[derive(Debug, Parser)]
#[command(name = "minke", version, after_help = EXAMPLES)]
#[command(override_usage = "minke -r CAPTURE [-S RULES]... [-c FILE] [-l DIR] [OPTIONS]
       minke -i IFACE|--af-packet[=IFACE]|--af-xdp[=IFACE]|-q NUM [OPTIONS] [FILTER]...
       minke -T [-S RULES]... [-c FILE] [OPTIONS]
       minke scan --contents|--literals|--phrases|--clamav FILE [OPTIONS] [PATH]...
       minke model --contents FILE|--literals FILE [OPTIONS] [FILE]...
       minke generate rules|load [RULES]... -w CAPTURE [OPTIONS]
       minke gpu list|tune|bench [OPTIONS]
       minke check RULES... [--json] [OPTIONS]
       minke explain SID -r CAPTURE [-S RULES]... [--json] [OPTIONS]
       minke profile -r CAPTURE [-S RULES]... [--json] [OPTIONS]
       minke top [-r CAPTURE] [--by KIND] [--json] [OPTIONS]
       minke fleet ship|work|watch|status [OPTIONS]
       minke monitor replay CSV --function FUNCTION --threshold T [OPTIONS]
       minke report EVE -o PAGE [-S RULES]...")]
#[command(arg_required_else_help = true, args_conflicts_with_subcommands = true)]
#[command(subcommand_negates_reqs = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub inspect: Inspect,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub live: Live,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Load rules, report those that are refused, and warn of doubtful ones; exit 1 if any is refused
    Check(Check),
    /// Say why a rule did or did not fire on a capture
    Explain(crate::explain::Explain),
    /// List the costliest and the noisiest rules on a capture
    Profile(crate::profile::Profile),
    /// Turn minke's or Suricata's eve.json into one page that works offline
    Report(crate::report::Report),
    /// Show who is talking, on a running sensor or in a capture
    Top(crate::top::Top),
    /// Share inspection among machines, and watch many sensors as one, through Kafka
    #[command(subcommand)]
    Fleet(crate::fleet::Fleet),
    /// See what a threshold over many nodes would cost
    #[command(subcommand)]
    Monitor(crate::monitor::Monitoring),
    /// Write a capture that fires each rule, or one for load tests
    #[command(subcommand)]
    Generate(crate::generate::Generate),
    /// List, tune and measure OpenCL devices
    #[command(subcommand)]
    Gpu(crate::gpu::Gpu),
    /// Find many literals in files, folders or standard input
    Scan(crate::scan::Scan),
    /// Predict filter hit rates and search times for a set of patterns, and measure them
    Model(crate::model::Model),
}

#[derive(Debug, Default, Args)]
#[command(group = ArgGroup::new("job").required(true).multiple(true).args(JOBS))]
pub struct Inspect {
    /// Inspect a pcap or pcapng file (also gzip or zstd), a folder of them, or - for standard input
    #[arg(short = 'r', value_name = "CAPTURE")]
    pub capture: Option<PathBuf>,
    /// Use only the rules in this file or folder; may be repeated
    #[arg(short = 'S', value_name = "RULES")]
    pub only_rules: Vec<PathBuf>,
    /// Add these rules to the configured or built-in ones; may be repeated
    #[arg(short = 's', value_name = "RULES")]
    pub more_rules: Vec<PathBuf>,
    /// Write eve.json and fast.log into this folder instead of printing alerts
    #[arg(short = 'l', value_name = "DIR")]
    pub log_folder: Option<PathBuf>,
    /// Skip packets with bad checksums (all), or check none [default: count them, and inspect them]
    #[arg(
        short = 'k',
        overrides_with = "checksums",
        value_name = "all|none",
        hide_possible_values = true
    )]
    pub checksums: Option<ChecksumFlag>,
    /// One thread (single), or one for each CPU (autofp, the default, or workers)
    #[arg(long, overrides_with = "runmode", value_name = "MODE", value_parser = ["single", "autofp", "workers"])]
    pub runmode: Option<String>,
    /// The number of threads; all give the same records [default: one for each CPU]
    #[arg(long, overrides_with = "threads", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,
    /// How flows are shared among threads [default: optimistic]
    #[arg(long, overrides_with = "scheduler", value_name = "NAME", value_parser = ["hash", "flow", "optimistic"])]
    pub scheduler: Option<String>,
    /// The literal matcher; all find the same matches
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = algorithms())]
    pub algorithm: Algorithm,
    /// Offload matching to OpenCL devices: never, under load, or always [default: off]
    #[arg(long, overrides_with = "gpu", value_name = "WHEN", value_parser = ["off", "auto", "always"])]
    pub gpu: Option<String>,
    /// Inspect only the I-th of N shares of the capture's flows, from 1/N to N/N
    #[arg(long, value_name = "I/N", requires = "capture", value_parser = share)]
    pub shard: Option<(u16, u16)>,
    /// Judge the capture as an inline sensor would, so that drop rules block
    #[arg(long)]
    pub simulate_ips: bool,
    /// Test the configuration and the rules, then exit
    #[arg(short = 'T')]
    pub test: bool,
    /// Print every key of the configuration, then exit
    #[arg(long)]
    pub dump_config: bool,
    /// Print the version, features and paths, then exit
    #[arg(long)]
    pub build_info: bool,
    /// Print the man page, or completions for a shell
    #[arg(long, value_name = "WHAT")]
    pub print: Option<Document>,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Live traffic")]
#[command(group = ArgGroup::new("source").multiple(true).args(["interfaces", "af_packet", "af_xdp", "queues"]).conflicts_with("capture"))]
pub struct Live {
    /// Capture from this interface with AF_PACKET; may be repeated
    #[arg(short = 'i', value_name = "IFACE")]
    pub interfaces: Vec<String>,
    /// The same, or without a name from the configuration's `af-packet` interfaces
    #[arg(long, value_name = "IFACE", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub af_packet: Vec<String>,
    /// Capture with AF_XDP, which takes the interface's frames away from this host
    #[arg(long, value_name = "IFACE", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    #[arg(conflicts_with_all = ["interfaces", "af_packet"])]
    pub af_xdp: Vec<String>,
    /// Give verdicts on this netfilter queue; may be repeated
    #[arg(short = 'q', value_name = "NUM", conflicts_with_all = ["interfaces", "af_packet", "af_xdp"])]
    pub queues: Vec<u16>,
    /// Inspect only what this tcpdump expression selects
    #[arg(value_name = "FILTER", requires = "source", conflicts_with = "capture")]
    pub filter: Vec<String>,
    /// Read that expression from a file
    #[arg(short = 'F', value_name = "FILE", requires = "source", conflicts_with_all = ["filter", "capture"])]
    pub filter_file: Option<PathBuf>,
    /// Use one pinned thread that never sleeps
    #[arg(long, conflicts_with = "capture")]
    pub low_latency: bool,
    /// Go into the background once capturing has begun
    #[arg(short = 'D', conflicts_with = "capture")]
    pub daemon: bool,
    /// Write the process id to this file
    #[arg(long, value_name = "FILE", conflicts_with = "capture")]
    pub pidfile: Option<String>,
    /// Become this user once the sockets are open
    #[arg(long, value_name = "USER", conflicts_with = "capture")]
    pub user: Option<String>,
    /// Take this group, and not the user's own
    #[arg(long, value_name = "GROUP", conflicts_with = "capture")]
    pub group: Option<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Document {
    Man,
    Bash,
    Fish,
    Zsh,
}

#[derive(Debug, Args)]
pub struct Check {
    /// Rule files, or folders of them
    #[arg(value_name = "RULES", required = true)]
    pub rules: Vec<PathBuf>,
    /// Print one JSON object: {"loaded": N, "refused": N, "diagnostics": [...]}
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub common: Common,
}

/// What decides how rules are read.
#[derive(Debug, Args)]
pub struct Common {
    /// Read a suricata.yaml; keys that minke ignores are listed
    #[arg(short = 'c', value_name = "FILE")]
    pub configuration: Option<PathBuf>,
    /// Set a key of the configuration, as in stream.midstream=true; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = assignment)]
    pub assignments: Vec<(String, String)>,
    /// The networks to protect, as in 10.0.0.0/8,2001:db8::/32, or any [default: private IPv4]
    #[arg(long, value_name = "LIST")]
    pub home_net: Option<String>,
    /// The language of the rules [default: auto, which recognises it file by file]
    #[arg(long, value_name = "NAME", value_parser = ["auto", "suricata", "snort2", "snort3"])]
    pub dialect: Option<String>,
    /// Say more: the matcher, the instruction set, timings, every diagnostic
    #[arg(short = 'v', action = clap::ArgAction::Count)]
    pub verbosity: u8,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ChecksumFlag {
    All,
    None,
}

pub fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    PossibleValuesParser::new(Algorithm::ALL.iter().map(Algorithm::to_string))
        .try_map(|name| name.parse())
}

fn share(text: &str) -> Result<(u16, u16), &'static str> {
    match text.split_once('/').map(|(index, count)| (index.parse::<u16>(), count.parse())) {
        Some((Ok(index @ 1..), Ok(count @ ..=256))) if index <= count => Ok((index - 1, count)),
        _ => Err("expected I/N, with I from 1 to N, and N up to 256"),
    }
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().split('.').any(str::is_empty) => {
            Ok((key.trim().to_owned(), value.trim().to_owned()))
        }
        _ => Err("expected KEY=VALUE, as in stream.midstream=true"),
    }
}
