//! `minke scan`: the literal matcher on files, folders and standard input.
//!
//! Threads take numbered blocks of input in turn, read and search them on their own, and print
//! in the order of the numbers.

mod blocks;
mod listing;
mod ordered;
mod searcher;
mod signatures;
mod walk;

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use clap::Args;
use minke_gpu::{Device, Kernel, Session, Tuning};
use minke_match::{Algorithm, Matcher};

use self::blocks::Blocks;
use self::listing::{Lister, Style};
use self::ordered::OrderedOutput;
use self::searcher::{Means, Searcher};
use self::walk::Walk;
use crate::Failure;
use crate::console::Console;
use crate::pattern_file::PatternFile;

/// Small enough to be searched from the cache that it was read into.
const BLOCK_BYTES: usize = 256 << 10;
const LARGEST_DEVICE_BLOCK: u64 = 64 << 20;

#[derive(Debug, Args)]
#[command(
    after_help = "The exit status is 0 if a pattern occurs, 1 if none does, 2 after any error."
)]
pub struct Scan {
    #[command(flatten)]
    patterns: PatternFile,
    /// ClamAV's body signatures, as an .ndb file; prints each file with those that it matches
    #[arg(long, value_name = "FILE", group = "pattern_file", conflicts_with_all = ["ignore_case", "algorithm", "device"])]
    clamav: Option<PathBuf>,
    /// Name every signature that is skipped, and give the loading time
    #[arg(short = 'v', action = clap::ArgAction::Count)]
    pub verbosity: u8,
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// Print the number of occurrences, alone
    #[arg(long)]
    count: bool,
    /// Print a JSON object for each occurrence: {"path", "offset", "pattern", "line"}
    #[arg(long)]
    json: bool,
    /// The literal matcher; all find the same matches
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = crate::arguments::algorithms())]
    algorithm: Algorithm,
    /// How many threads search [default: one for each CPU that minke may run on]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where to search
    #[arg(long, value_name = "KIND", default_value = "cpu", value_parser = ["cpu", "opencl"])]
    device: String,
    #[command(flatten)]
    keys: crate::gpu::Keys,
}

impl Scan {
    fn threads(&self) -> usize {
        self.threads
            .map_or_else(|| thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

struct Outcome {
    found: u64,
    written: io::Result<()>,
    /// Whether any input could not be read.
    failed: bool,
}

/// Exits as grep does.
pub fn run(scan: &Scan, console: Console) -> ExitCode {
    search(scan, console).unwrap_or_else(|failure| {
        console.error(failure);
        ExitCode::from(2)
    })
}

fn search(scan: &Scan, console: Console) -> Result<ExitCode, Failure> {
    // A file of its own, because `Stdout` would search each write for its last newline.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let walk = Walk::new(&scan.paths, stdout.metadata().ok());
    let Outcome { found, written, failed } = match &scan.clamav {
        Some(path) => signatures::search(scan, path, walk, stdout, console)?,
        None => search_literals(scan, walk, stdout, console)?,
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ if failed => Ok(ExitCode::from(2)),
        _ => Ok(ExitCode::from(u8::from(found == 0))),
    }
}

fn search_literals(
    scan: &Scan,
    walk: Walk,
    mut stdout: File,
    console: Console,
) -> Result<Outcome, Failure> {
    let list = scan.patterns.load(console)?;
    let opened = (scan.device == "opencl").then(|| open_device(scan, console)).transpose()?;
    let (device, block_bytes) = opened.unwrap_or((None, BLOCK_BYTES));
    let algorithm = if device.is_some() { Algorithm::default() } else { scan.algorithm };
    let matcher = Matcher::builder().algorithm(algorithm).build(scan.patterns.patterns(&list))?;
    let warn = |error: &_| searcher::warn(error, console);
    let session = device.as_ref().and_then(|device| Session::new(device).inspect_err(warn).ok());
    let device = session.as_ref().and_then(|session| {
        Some((
            session,
            session.add_literals(&scan.patterns.literals(&list)).inspect_err(warn).ok()?,
        ))
    });
    let means = Means { list: &list, matcher: &matcher, device, is_lost: false.into(), console };
    let threads = scan.threads();
    let shows_progress = scan.count || !stdout.is_terminal();
    let blocks =
        Blocks::new(walk, (block_bytes, matcher.longest_pattern()), shows_progress, console);

    let (found, written) = if scan.count {
        let found = sum_over_threads(threads, || count(means.searcher(), &blocks));
        blocks.finish();
        (found, stdout.write_all(format!("{found}\n").as_bytes()))
    } else {
        let style = Style { list: &list, format: scan.patterns.format(), json: scan.json };
        let output = OrderedOutput::new(stdout);
        let found = sum_over_threads(threads, || {
            Lister::new(means.searcher(), style, &output).run(&blocks)
        });
        blocks.finish();
        (found, output.finish())
    };
    Ok(Outcome { found, written, failed: blocks.failed() })
}

/// The device, unless its kernels do not build, and the size of its blocks.
fn open_device(scan: &Scan, console: Console) -> Result<(Option<Device>, usize), Failure> {
    let (settings, description) = scan.keys.choose()?;
    let kernel =
        match Kernel::NAMED.into_iter().find(|(name, _)| *name == scan.algorithm.to_string()) {
            Some((_, kernel)) => kernel,
            None if scan.algorithm == Algorithm::default() => settings.tuning.kernel,
            None => {
                return Err(format!(
                    "{} has no kernel: on a device, use aho-corasick, pfac, dfc or hybrid",
                    scan.algorithm
                )
                .into());
            }
        };
    let device = Device::open(&description, &Tuning { kernel, ..settings.tuning }, settings.fault);
    Ok((
        device.inspect_err(|error| searcher::warn(error, console)).ok(),
        settings.batch_bytes.min(LARGEST_DEVICE_BLOCK) as usize,
    ))
}

fn count(mut searcher: Searcher, blocks: &Blocks) -> u64 {
    let mut buffer = Vec::new();
    let mut count = 0;
    while let Some(block) = blocks.next(&mut buffer) {
        let _ = searcher.try_for_each(block.bytes, |start, _| {
            count += u64::from(start < block.own);
            ControlFlow::Continue(())
        });
    }
    count
}

/// Runs `work` on this thread, and on as many more of `threads` as the system will start.
fn sum_over_threads(threads: usize, work: impl Fn() -> u64 + Sync) -> u64 {
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads)
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, &work).ok())
            .collect();
        let own = work();
        others.into_iter().fold(own, |sum, other| {
            sum + other.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause))
        })
    })
}
