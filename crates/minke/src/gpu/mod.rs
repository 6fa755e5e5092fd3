//! `minke gpu`, and what other commands share of it.

mod energy;
mod measure;

use std::process::ExitCode;

use clap::{Args, Subcommand};
use indicatif::DecimalBytes;
use minke_detect::Database;
use minke_engine::{GpuNews, GpuSettings, Offload};
use minke_gpu::{Description, Kind};
use minke_output::inert;

use self::measure::Measure;
use crate::Failure;
use crate::config::{Configuration, Override};
use crate::console::{Console, counted};

#[derive(Debug, Subcommand)]
pub enum Gpu {
    /// List the OpenCL devices
    List,
    /// Find the kernel and the settings that suit a device, and print them as configuration
    Tune(Measure),
    /// Time each kernel and batch size on a device, beside the CPU's matcher
    Bench(Measure),
}

/// The keys of `gpu`, for commands that read no configuration.
#[derive(Debug, Args)]
pub struct Keys {
    /// Set a key of `gpu`, as in gpu.devices=1; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = crate::arguments::assignment)]
    assignments: Vec<(String, String)>,
}

impl Keys {
    /// The settings, and the first device that they choose.
    pub fn choose(&self) -> Result<(GpuSettings, Description), Failure> {
        let overrides = Vec::from_iter(
            self.assignments.iter().map(|(key, value)| Override::new("--set", key, value)),
        );
        let config = Configuration::load(None, &overrides)?;
        let others =
            self.assignments.iter().map(|(key, _)| key).filter(|key| !key.starts_with("gpu."));
        if let Some(key) = others.chain(&config.ignored).next() {
            return Err(format!("`{key}` is no key of `gpu`").into());
        }
        let device = config.engine.gpu.choose(true)?.swap_remove(0);
        Ok((config.engine.gpu, device))
    }
}

pub fn run(command: &Gpu, console: Console) -> Result<ExitCode, Failure> {
    match command {
        Gpu::List => list(console),
        Gpu::Tune(measure) => measure.tune(console),
        Gpu::Bench(measure) => measure.compare(console),
    }
}

/// The devices of a run.
pub fn open(
    settings: &GpuSettings,
    database: &Database,
    console: Console,
) -> Result<Offload, String> {
    let tell = move |news| match news {
        GpuNews::Ready(text) => console.say(text),
        GpuNews::Trouble(text) => console.warning(text),
    };
    Offload::open(settings, database, tell)
        .map_err(|error| format!("`--gpu always` cannot be honoured, as {error}"))
}

fn list(console: Console) -> Result<ExitCode, Failure> {
    let devices = minke_gpu::devices()?;
    if devices.is_empty() {
        console.note("no OpenCL driver offers a device");
    }
    crate::print(
        String::from_iter(
            devices.iter().map(|device| format!("{}  {}\n", device.index, describe(device))),
        )
        .as_bytes(),
    )
}

fn describe(device: &Description) -> String {
    let kind = match device.kind {
        Kind::Gpu => "a GPU",
        Kind::Cpu => "a CPU, and no GPU",
        Kind::Accelerator => "an accelerator",
    };
    let version = Vec::from_iter(device.version.split(' ').take(3)).join(" ");
    let owner = if device.shares_memory { "the host's" } else { "its own" };
    inert(&format!(
        "{} ({kind}; {version}; {}; {} of {owner} memory)",
        device.name,
        counted(device.units, "unit"),
        DecimalBytes(device.memory)
    ))
}
