//! Times a device on a set of patterns and a sample of input.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::DecimalBytes;
use minke_gpu::{
    Description, Device, DeviceError, Kernel, Lane, Literal, Search, Session, Table, Times, Tuning,
};
use minke_match::Matcher;

use super::energy::Meter;
use super::{Keys, describe};
use crate::Failure;
use crate::console::{Console, counted};
use crate::model::read_sample;
use crate::pattern_file::PatternFile;

/// The input is cut into buffers of a full segment's size.
const BUFFER_BYTES: usize = 1460;
const BATCH_SIZES: [usize; 4] = [64 << 10, 512 << 10, 4 << 20, 16 << 20];
const ROUNDS: usize = 3;

#[derive(Debug, Args)]
pub struct Measure {
    #[command(flatten)]
    patterns: PatternFile,
    /// A sample of the input, of which the first 32 MiB are used
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    keys: Keys,
}

/// One pass over the sample.
#[derive(Clone, Copy, Default)]
struct Pass {
    /// Those of both lanes together.
    times: Times,
    total: Duration,
    matches: usize,
    joules: Option<f64>,
}

impl Measure {
    pub(super) fn tune(&self, console: Console) -> Result<ExitCode, Failure> {
        let ((settings, description), list, input) = (
            self.keys.choose()?,
            self.patterns.load(console)?,
            read_sample(&self.inputs, console)?,
        );
        let literals = self.patterns.literals(&list);
        let speed = |time: Duration| format!("{:.2} Gbit/s", gigabits(input.len(), time));
        let (best, time) = minke_gpu::tune(settings.tuning, |tuning| {
            let time =
                passes(&description, tuning, &literals, &input, &[settings.batch_bytes as usize])
                    .map(|passes| passes[0].total);
            let values = Vec::from_iter(
                tuning.keys().into_iter().map(|(key, value)| format!("{key}={value}")),
            );
            console.say(format_args!(
                "{}: {}",
                values.join(" "),
                time.clone().map_or_else(|error| error.to_string(), speed)
            ));
            time
        })?;
        let keys = String::from_iter(
            best.keys().into_iter().map(|(key, value)| format!("  {key}: {value}\n")),
        );
        crate::print(
            format!("# {} on {}\ngpu:\n{keys}", speed(time), describe(&description)).as_bytes(),
        )
    }

    pub(super) fn compare(&self, console: Console) -> Result<ExitCode, Failure> {
        let ((settings, description), list, input) = (
            self.keys.choose()?,
            self.patterns.load(console)?,
            read_sample(&self.inputs, console)?,
        );
        let (matcher, literals) =
            (Matcher::new(self.patterns.patterns(&list))?, self.patterns.literals(&list));
        let Ok(on_cpu) = quickest::<std::convert::Infallible>(|| {
            let mut matches = 0;
            input.chunks(BUFFER_BYTES).for_each(|bytes| matcher.for_each(bytes, |_| matches += 1));
            Ok(Pass { matches, ..Pass::default() })
        });
        let row = |name: &str, batch: &str, Pass { times, total, joules, .. }: Pass| {
            let [write, kernel, read, whole] =
                [times.write, times.kernel, times.read, total].map(|time| {
                    if time.is_zero() {
                        String::new()
                    } else {
                        format!("{:.1}", time.as_secs_f64() * 1e3)
                    }
                });
            let joules = joules.map_or("no counter".into(), |joules| format!("{joules:.2}"));
            format!(
                "| {name} | {batch} | {write} | {kernel} | {read} | {whole} | {:.2} | {joules} |\n",
                gigabits(input.len(), total)
            )
        };
        let mut text = format!(
            "{}: {} on {}, {}.\n\n| Matcher | Batch, KiB | Write, ms | Kernel, ms | Read, ms | Total, ms | Gbit/s | Joules |\n|---|--:|--:|--:|--:|--:|--:|--:|\n",
            describe(&description),
            counted(literals.len() as u64, "pattern"),
            DecimalBytes(input.len() as u64),
            counted(on_cpu.matches as u64, "occurrence"),
        );
        text += &row("minke's own, on one core", "", on_cpu);
        for (name, kernel) in Kernel::NAMED {
            let all = passes(
                &description,
                &Tuning { kernel, ..settings.tuning },
                &literals,
                &input,
                &BATCH_SIZES,
            );
            for (pass, size) in all
                .inspect_err(|error| console.warning(format_args!("{name}: {error}")))
                .into_iter()
                .flatten()
                .zip(BATCH_SIZES)
            {
                if pass.matches != on_cpu.matches {
                    return Err(format!(
                        "{name} found {} occurrences, and the CPU {}",
                        pass.matches, on_cpu.matches
                    )
                    .into());
                }
                text += &row(name, &(size >> 10).to_string(), pass);
            }
        }
        crate::print(text.as_bytes())
    }
}

fn gigabits(bytes: usize, time: Duration) -> f64 {
    8.0 * bytes as f64 / time.as_nanos().max(1) as f64
}

/// The quickest pass at each size of batch, with two lanes that take the batches in turn.
fn passes(
    description: &Description,
    tuning: &Tuning,
    literals: &[Literal],
    input: &[u8],
    sizes: &[usize],
) -> Result<Vec<Pass>, DeviceError> {
    let device = Device::open(description, tuning, None)?;
    let session = Session::new(&device)?;
    let (table, [mut one, mut other]) =
        (session.add_literals(literals)?, [Lane::new(&session)?, Lane::new(&session)?]);
    let at_size = |&size: &usize| {
        let batches = || input.chunks(size.next_multiple_of(BUFFER_BYTES));
        quickest(|| {
            let (first, second) = thread::scope(|scope| {
                let odd = scope.spawn(|| send_all(&mut other, table, batches().skip(1).step_by(2)));
                (
                    send_all(&mut one, table, batches().step_by(2)),
                    odd.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                )
            });
            let [a, b] = [&mut one, &mut other].map(|lane| std::mem::take(&mut lane.times));
            let times = Times {
                write: a.write + b.write,
                kernel: a.kernel + b.kernel,
                read: a.read + b.read,
                ..a
            };
            Ok(Pass { times, matches: first? + second?, ..Pass::default() })
        })
    };
    sizes.iter().map(at_size).collect()
}

fn send_all<'a>(
    lane: &mut Lane,
    table: Table,
    batches: impl Iterator<Item = &'a [u8]>,
) -> Result<usize, DeviceError> {
    let mut found = Vec::new();
    let searches = batches.map(|batch| {
        Vec::from_iter(batch.chunks(BUFFER_BYTES).map(|bytes| Search { table, bytes }))
    });
    searches.map(|searches| lane.find(&searches, &mut found).map(|()| found.len())).sum()
}

fn quickest<E>(mut pass: impl FnMut() -> Result<Pass, E>) -> Result<Pass, E> {
    let (meter, mut best) =
        (Meter::find(Path::new("/sys/class")), Pass { total: Duration::MAX, ..Pass::default() });
    for _ in 0..ROUNDS {
        let ((outcome, total), joules) = meter.during(|| {
            let started = Instant::now();
            (pass(), started.elapsed())
        });
        best = std::cmp::min_by_key(best, Pass { total, joules, ..outcome? }, |pass| pass.total);
    }
    Ok(best)
}
