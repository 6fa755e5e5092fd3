//! The keys of offloading.

use std::ops::RangeInclusive;
use std::time::Duration;

use minke_engine::{GpuMode, QueueThresholds};
use minke_gpu::{Fault, FilterMemory, Kernel, Transfer};

use super::key::keys;
use super::tree::ConfigError;
use super::value::Setting;

const MODES: &[(&str, GpuMode)] =
    &[("off", GpuMode::Off), ("auto", GpuMode::Auto), ("always", GpuMode::Always)];

fn within(range: RangeInclusive<u32>, setting: &Setting) -> Result<u32, ConfigError> {
    let expected = format!("a number from {} to {}", range.start(), range.end());
    setting.parsed(&expected, |text| text.parse().ok().filter(|number| range.contains(number)))
}

/// A list, which the command line spells with commas.
fn numbers(setting: &Setting) -> Result<Vec<usize>, ConfigError> {
    let numbers: Result<_, _> =
        setting.list()?.join(",").split(',').map(|text| text.trim().parse()).collect();
    numbers.map_err(|_| setting.error("takes whole numbers"))
}

fn thresholds(setting: &Setting) -> Result<QueueThresholds, ConfigError> {
    match numbers(setting)?[..] {
        [stop, start, all] if stop < start && start <= all => {
            Ok(QueueThresholds { stop, start, all })
        }
        _ => Err(setting.error("takes three numbers, in rising order")),
    }
}

fn fault(text: &str) -> Option<Fault> {
    match text {
        "build" => Some(Fault::Build),
        "memory" => Some(Fault::Memory),
        _ => text.strip_prefix("lost:")?.parse().ok().map(Fault::Lost),
    }
}

keys! { |config, setting|
    "gpu.mode", "`off`", "`off`, `auto` or `always`: see [Offloading](gpu.md). `--gpu` overrides it."
        => config.engine.gpu.mode = setting.choice(MODES)?;
    "gpu.devices", "", "Their numbers in `minke gpu list`. Unless set, every device that is not a CPU."
        => config.engine.gpu.devices = numbers(setting)?;
    "gpu.batch-size", "`4mb`", "The traffic at which a batch is sent to a device."
        => config.engine.gpu.batch_bytes = setting.size::<u64>()?.max(1);
    "gpu.flush-microseconds", "`1000`", "The longest that a smaller batch waits."
        => config.engine.gpu.flush = Duration::from_micros(within(0..=1_000_000, setting)?.into());
    "gpu.thresholds", "`64,2048,8192`", "The frames waiting at which `auto` stops, starts, and offloads everything."
        => config.engine.gpu.thresholds = thresholds(setting)?;
    "gpu.kernel", "`hybrid`", "`aho-corasick`, `pfac`, `dfc` or `hybrid`."
        => config.engine.gpu.tuning.kernel = setting.choice(&Kernel::NAMED)?;
    "gpu.transfer", "", "`mapped` or `copied`. Unless set, mapped if the device shares the host's memory."
        => config.engine.gpu.tuning.transfer = Some(setting.choice(&Transfer::NAMED)?);
    "gpu.item-bytes", "`64`", "The bytes for each work-item."
        => config.engine.gpu.tuning.item_bytes = within(1..=65_536, setting)?;
    "gpu.filter-memory", "`global`", "Where kernels read filters from: `global`, `local` or `image`."
        => config.engine.gpu.tuning.filter_memory = setting.choice(&FilterMemory::NAMED)?;
    "gpu.vector-loads", "`yes`", "Whether kernels load 16 bytes at a time."
        => config.engine.gpu.tuning.vector_loads = setting.flag()?;
    "gpu.group-size", "`128`", "The work-items in a group."
        => config.engine.gpu.tuning.group_size = within(1..=1024, setting)?;
    "gpu.filter-bits", "`18`", "The hashed filter has 2 to this power of bits."
        => config.engine.gpu.tuning.filter_bits = within(10..=22, setting)?;
    "gpu.test.fault", "", "For tests: `build`, `memory`, or `lost:N` to lose the device after N batches."
        => config.engine.gpu.fault = Some(setting.parsed("build, memory or lost:N", fault)?);
    "gpu.test.cpu-nanoseconds", "`0`", "For tests: slows the CPU's matcher by this much for each byte."
        => config.engine.gpu.cpu_delay = Duration::from_nanos(within(0..=10_000, setting)?.into());
}
