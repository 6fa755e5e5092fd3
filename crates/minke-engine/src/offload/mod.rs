//! Sends scans to OpenCL devices. Whatever fails there, the CPU does instead.
//!
//! Each device has two [`courier`]s, so that one batch is packed and copied while the other's kernel runs.
//! The [`balancer`] says which rounds go to them, and [`calibration`] whether a device is worth it at all.

mod balancer;
mod calibration;
mod courier;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use minke_detect::Database;
use minke_gpu::{Description, Device, DeviceError, Fault, Kind, Tuning};

use self::balancer::Balancer;
pub use self::balancer::Thresholds;
pub(crate) use self::courier::{Courier, Tables};
use crate::lock;
use crate::schedule::Pace;

pub(crate) const COURIERS_FOR_A_DEVICE: usize = 2;

/// When scans go to a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GpuMode {
    /// Never. OpenCL is not even opened.
    #[default]
    Off,
    /// While the CPUs fall behind, if a device has proved faster.
    Auto,
    /// Whatever the load and the device's speed.
    Always,
}

/// How devices are used.
#[derive(Clone, Debug)]
pub struct GpuSettings {
    /// When.
    pub mode: GpuMode,
    /// Their indices. If there are none, every device that is not a CPU.
    pub devices: Vec<usize>,
    /// How their kernels are built.
    pub tuning: Tuning,
    /// The bytes of traffic at which a batch is sent.
    pub batch_bytes: u64,
    /// The longest that a smaller one waits.
    pub flush: Duration,
    /// The queue lengths that start and stop offloading.
    pub thresholds: Thresholds,
    /// For tests: a failure to bring about.
    pub fault: Option<Fault>,
    /// For tests: how much longer the CPU takes for each byte.
    pub cpu_delay: Duration,
}

impl Default for GpuSettings {
    fn default() -> Self {
        Self {
            mode: GpuMode::Off,
            devices: Vec::new(),
            tuning: Tuning::default(),
            batch_bytes: 4 << 20,
            flush: Duration::from_millis(1),
            thresholds: Thresholds::default(),
            fault: None,
            cpu_delay: Duration::ZERO,
        }
    }
}

impl GpuSettings {
    /// The devices that these settings choose. With `or_cpu`, one that is a CPU serves for want of any other.
    pub fn choose(&self, or_cpu: bool) -> Result<Vec<Description>, DeviceError> {
        let all = minke_gpu::devices()?;
        let named = |&index: &usize| {
            all.get(index)
                .cloned()
                .ok_or_else(|| DeviceError::NoDevice(format!("OpenCL device {index}")))
        };
        let mut chosen = Result::<Vec<_>, _>::from_iter(self.devices.iter().map(named))?;
        if chosen.is_empty() {
            chosen.extend(all.iter().filter(|device| device.kind != Kind::Cpu).cloned());
        }
        if chosen.is_empty() {
            let lacking =
                if all.is_empty() { "OpenCL device" } else { "OpenCL device but the CPU itself" };
            chosen.push(
                all.first()
                    .filter(|_| or_cpu)
                    .cloned()
                    .ok_or_else(|| DeviceError::NoDevice(lacking.into()))?,
            );
        }
        Ok(chosen)
    }

    pub(crate) fn delay_cpu(&self, bytes: u64) {
        if !self.cpu_delay.is_zero() {
            let started = std::time::Instant::now();
            while started.elapsed() < self.cpu_delay.mul_f64(bytes as f64) {}
        }
    }
}

minke_net::counters! {
    pub(crate) struct GpuCounters {
        bytes,
        /// Those that a courier had to scan itself.
        cpu_bytes,
        batches,
        regex_batches,
        regex_vetoes,
        overflows,
        fallbacks,
    }
}

/// Something for the operator to know.
#[derive(Debug)]
pub enum GpuNews {
    /// A device is ready, and what for.
    Ready(String),
    /// The CPU takes over, and why.
    Trouble(String),
}

/// The devices of a run.
pub struct Offload {
    settings: GpuSettings,
    stations: Vec<Station>,
    /// Shorter buffers stay on the CPU.
    pub(crate) least_bytes: usize,
    balancer: Mutex<Balancer>,
    counters: Mutex<GpuCounters>,
    tell: Box<dyn Fn(GpuNews) + Send + Sync>,
}

pub(crate) struct Station {
    device: Device,
    is_lost: AtomicBool,
}

impl Offload {
    /// No device at all.
    pub fn off() -> Self {
        Self::without_devices(&GpuSettings::default(), Box::new(drop))
    }

    /// Opens the devices. Only `always` without any is an error; other trouble is told, and leaves the work to the CPU.
    pub fn open(
        settings: &GpuSettings,
        database: &Database,
        tell: impl Fn(GpuNews) + Send + Sync + 'static,
    ) -> Result<Self, DeviceError> {
        let mut offload = Self::without_devices(settings, Box::new(tell));
        let chosen = match settings.mode {
            GpuMode::Off => Vec::new(),
            GpuMode::Always => settings.choose(true)?,
            GpuMode::Auto => settings.choose(false).unwrap_or_else(|error| {
                (offload.tell)(GpuNews::Trouble(format!("nothing is offloaded, as {error}")));
                Vec::new()
            }),
        };
        for description in chosen {
            let name = &description.name;
            let calibrate = |device: Device| match settings.mode {
                GpuMode::Auto => {
                    Ok((calibration::least_bytes(&device, database, settings)?, device))
                }
                _ => Ok((Some(0), device)),
            };
            (offload.tell)(
                match Device::open(&description, &settings.tuning, settings.fault)
                    .and_then(calibrate)
                {
                    Ok((Some(least), device)) => {
                        offload.least_bytes = offload.least_bytes.max(least);
                        offload.stations.push(Station { device, is_lost: false.into() });
                        GpuNews::Ready(if least == 0 {
                            format!("Offloading to {name}")
                        } else {
                            format!("Under load, buffers of {least} bytes or more go to {name}")
                        })
                    }
                    Ok((None, _)) => GpuNews::Ready(format!(
                        "{name} would slow matching down, so it is not used"
                    )),
                    Err(error) => {
                        GpuNews::Trouble(format!("the CPU takes over from {name}: {error}"))
                    }
                },
            );
        }
        Ok(offload)
    }

    fn without_devices(settings: &GpuSettings, tell: Box<dyn Fn(GpuNews) + Send + Sync>) -> Self {
        let balancer = Mutex::new(Balancer::new(settings.thresholds));
        Self {
            settings: settings.clone(),
            stations: Vec::new(),
            least_bytes: 0,
            balancer,
            counters: Mutex::default(),
            tell,
        }
    }

    /// Room for one database's tables, on each device that still works.
    pub(crate) fn tables(&self) -> Vec<Tables<'_>> {
        let working = self.stations.iter().filter(|station| !station.is_lost.load(Relaxed));
        working
            .filter_map(|station| {
                Tables::new(station).inspect_err(|error| self.lose(station, error)).ok()
            })
            .collect()
    }

    pub(crate) fn pace(&self) -> Pace {
        Pace { cost: self.settings.batch_bytes, flush: self.settings.flush }
    }

    /// Whether the round that has just been read goes to a device. `backlog` gives the frames that wait behind it.
    pub(crate) fn wants_round(&self, backlog: impl FnOnce() -> usize) -> bool {
        !self.stations.is_empty()
            && (self.settings.mode == GpuMode::Always || lock(&self.balancer).offloads(backlog()))
    }

    /// Where the work ran, given the bytes that workers scanned. There are none if offloading is off.
    pub(crate) fn counters(&self, cpu_bytes: u64) -> Vec<(&'static str, u64)> {
        let (counters, balancer) = (*lock(&self.counters), lock(&self.balancer));
        let all = [
            ("gpu.bytes", counters.bytes),
            ("gpu.cpu_bytes", cpu_bytes + counters.cpu_bytes),
            ("gpu.batches", counters.batches),
            ("gpu.regex_batches", counters.regex_batches),
            ("gpu.regex_vetoes", counters.regex_vetoes),
            ("gpu.overflows", counters.overflows),
            ("gpu.fallbacks", counters.fallbacks),
            ("gpu.starts", balancer.starts),
            ("gpu.stops", balancer.stops),
        ];
        all.into_iter().filter(|_| self.settings.mode != GpuMode::Off).collect()
    }

    fn lose(&self, station: &Station, error: &DeviceError) {
        if !station.is_lost.swap(true, Relaxed) {
            (self.tell)(GpuNews::Trouble(format!(
                "the CPU takes over from {}: {error}",
                station.device.description.name
            )));
        }
    }
}
