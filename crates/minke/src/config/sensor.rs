//! The keys of a live sensor: its interfaces, its process and its services.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use minke_capture::live::{Interface, Manner};

use super::key::keys;
use super::tree::ConfigError;
use super::value::{Setting, parse_flag};

const SOCKET_FOLDER: &str = "/var/run/suricata";
const SMALLEST_RING: u32 = 256;
const LARGEST_RING: u32 = 1 << 19;
const MOST_RINGS: u16 = 256;

/// Whether each lets through what cannot be inspected.
const POLICIES: &[(&str, bool)] = &[
    ("auto", false),
    ("drop-flow", false),
    ("drop-packet", false),
    ("reject", false),
    ("pass-flow", true),
    ("pass-packet", true),
    ("bypass", true),
    ("ignore", true),
];

/// What only a live sensor uses.
#[derive(Debug)]
pub struct SensorConfig {
    pub af_packet: Entries,
    pub af_xdp: Entries,
    pub manner: Manner,
    pub queue_fails_open: Option<bool>,
    pub filter: Option<String>,
    pub pid_file: Option<PathBuf>,
    pub user: Option<String>,
    pub group: Option<String>,
    /// Where a daemon's messages go, within the folder of logs.
    pub message_log: PathBuf,
    pub has_control_socket: bool,
    pub control_socket: PathBuf,
    pub has_metrics: bool,
    pub metrics_address: SocketAddr,
    pub stats_seconds: u32,
}

impl Default for SensorConfig {
    fn default() -> Self {
        Self {
            af_packet: Entries::default(),
            af_xdp: Entries::default(),
            manner: Manner::default(),
            queue_fails_open: None,
            filter: None,
            pid_file: None,
            user: None,
            group: None,
            message_log: "minke.log".into(),
            has_control_socket: false,
            control_socket: Path::new(SOCKET_FOLDER).join("suricata-command.socket"),
            has_metrics: false,
            metrics_address: (Ipv4Addr::LOCALHOST, 9917).into(),
            stats_seconds: 8,
        }
    }
}

/// What a bridge does with a frame that a rule drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyMode {
    /// It is not forwarded.
    Ips,
    /// It is forwarded all the same.
    Tap,
}

/// The list under `af-packet` or `af-xdp`.
#[derive(Debug, Default)]
pub struct Entries(Vec<Entry>);

#[derive(Debug)]
struct Entry {
    name: String,
    mode: Option<Option<CopyMode>>,
    peer: Option<String>,
    is_discreet: Option<bool>,
    ring_frames: Option<u32>,
    rings: Option<u16>,
    filter: Option<String>,
}

impl Entries {
    /// The interfaces that are listed.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| &*entry.name).filter(|&name| name != "default")
    }

    /// An interface by its own entry, then by the entry `default`, then by `fallback`.
    pub fn describe(&self, fallback: Interface) -> Result<(Interface, Option<CopyMode>), String> {
        let named = |name: &str| self.0.iter().find(|entry| entry.name == name);
        let entries = || [named(&fallback.name), named("default")].into_iter().flatten();
        let mode = entries().find_map(|entry| entry.mode).flatten();
        let peer = entries().find_map(|entry| entry.peer.clone()).filter(|_| mode.is_some());
        if mode.is_some() && peer.as_ref().is_none_or(|peer| *peer == fallback.name) {
            return Err(format!(
                "`{}` has a `copy-mode`, so `copy-iface` must name another interface",
                fallback.name
            ));
        }
        let interface = Interface {
            peer,
            promiscuous: entries().find_map(|entry| entry.is_discreet) != Some(true),
            ring_frames: entries()
                .find_map(|entry| entry.ring_frames)
                .unwrap_or(fallback.ring_frames),
            rings: entries().find_map(|entry| entry.rings).unwrap_or(fallback.rings),
            filter: entries().find_map(|entry| entry.filter.clone()).or(fallback.filter.clone()),
            name: fallback.name.clone(),
        };
        Ok((interface, mode))
    }

    fn add(&mut self, item: &Setting) -> Result<(), ConfigError> {
        let text = |setting: &Setting| setting.text().map(str::to_owned);
        let modes = [("ips", Some(CopyMode::Ips)), ("tap", Some(CopyMode::Tap)), ("none", None)];
        let ring_size = |setting: &Setting| {
            setting.number::<u32>().map(|frames| frames.clamp(SMALLEST_RING, LARGEST_RING))
        };
        let rings = |setting: &Setting| {
            setting.parsed(
                &format!("auto, or a number from 1 to {MOST_RINGS}"),
                |text| match text {
                    "auto" => Some(None),
                    _ => {
                        text.parse().ok().filter(|count| (1..=MOST_RINGS).contains(count)).map(Some)
                    }
                },
            )
        };
        self.0.push(Entry {
            name: item
                .optional("interface", text)?
                .ok_or_else(|| item.error("needs an `interface`"))?,
            mode: item.optional("copy-mode", |setting| setting.choice(&modes))?,
            peer: item.optional("copy-iface", text)?,
            is_discreet: item.optional("disable-promisc", Setting::flag)?,
            ring_frames: item.optional("ring-size", ring_size)?,
            rings: item.optional("threads", rings)?.flatten(),
            filter: item.optional("bpf-filter", text)?,
        });
        Ok(())
    }
}

keys! { |config, setting|
    "af-packet.*", "", "An [interface](live.md#interfaces) for `--af-packet` and `-i`."
        => config.sensor.af_packet.add(setting)?;
    "af-xdp.*", "", "The same for `--af-xdp`."
        => config.sensor.af_xdp.add(setting)?;
    "bpf-filter", "", "A tcpdump expression, for queues and for interfaces that have none of their own."
        => config.sensor.filter = Some(setting.text()?.to_owned());
    "capture.busy-poll", "`no`", "Waits for frames without sleeping. `--low-latency` sets it."
        => config.sensor.manner.busy_poll = setting.flag()?;
    "exception-policy", "`auto`",
        "Whether an inline sensor [fails closed or open](inline.md#what-cannot-be-inspected)."
        => config.sensor.manner.fail_open = setting.choice(POLICIES)?;
    "nfq.fail-open", "", "Whether the kernel accepts what overflows a queue, whatever the policy."
        => config.sensor.queue_fails_open = Some(setting.flag()?);
    "pid-file", "", "A file for the process id. `--pidfile` overrides it."
        => config.sensor.pid_file = Some(setting.text()?.into());
    "run-as.user", "", "The user to become once the sockets are open. `--user` overrides it."
        => config.sensor.user = Some(setting.text()?.to_owned());
    "run-as.group", "", "The group, if not that user's own. `--group` overrides it."
        => config.sensor.group = Some(setting.text()?.to_owned());
    "logging.outputs.*.file.filename", "`minke.log`", "Where messages go under `-D`, within the folder of logs."
        => config.sensor.message_log = setting.text()?.into();
    "stats.interval", "`8`", "Seconds between a live sensor's `stats` records."
        => config.sensor.stats_seconds = setting.number::<u32>()?.max(1);
    "unix-command.enabled", "`no`", "Whether a live sensor has a [control socket](live.md#control). `auto` is `yes`."
        => config.sensor.has_control_socket =
            setting.parsed("yes, no or auto", |text| parse_flag(text).or((text == "auto").then_some(true)))?;
    "unix-command.filename", "`suricata-command.socket`", "Its path, absolute or within `/var/run/suricata`."
        => config.sensor.control_socket = Path::new(SOCKET_FOLDER).join(setting.text()?);
    "metrics.enabled", "`no`", "Whether a live sensor serves [Prometheus metrics](live.md#metrics)."
        => config.sensor.has_metrics = setting.flag()?;
    "metrics.listen", "`127.0.0.1:9917`", "Their address. A port alone is on loopback."
        => config.sensor.metrics_address = setting.parsed("a port, or an address and a port", |text| {
            text.parse().ok().or_else(|| Some((Ipv4Addr::LOCALHOST, text.parse().ok()?).into()))
        })?;
}
