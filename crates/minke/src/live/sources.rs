//! From flags and configuration to what is captured.

use minke_capture::live::{Interface, Manner, Sources};

use crate::arguments::Live;
use crate::config::{Configuration, CopyMode, Entries};

/// 64 MB for each ring of either kind.
const PACKET_RING_FRAMES: u32 = 32_768;
const XDP_RING_FRAMES: u32 = 16_384;
/// One worker at a time reads all rings, so more of them only spare the kernel's CPUs a shared lock.
const WORKERS_FOR_A_RING: usize = 4;
const MOST_RINGS_UNASKED: usize = 8;

pub struct Chosen {
    pub sources: Sources,
    pub manner: Manner,
    /// Whether a dropped packet is kept from its receiver.
    pub blocks: bool,
}

pub fn choose(live: &Live, config: &Configuration) -> Result<Chosen, String> {
    let (sensor, mut manner) = (&config.sensor, config.sensor.manner);
    if !live.queues.is_empty() {
        manner.fail_open = sensor.queue_fails_open.unwrap_or(manner.fail_open);
        let sources =
            Sources::Queues { numbers: live.queues.clone(), filter: sensor.filter.clone() };
        return Ok(Chosen { sources, manner, blocks: true });
    }
    let is_xdp = !live.af_xdp.is_empty();
    let (entries, ring_frames) = if is_xdp {
        (&sensor.af_xdp, XDP_RING_FRAMES)
    } else {
        (&sensor.af_packet, PACKET_RING_FRAMES)
    };
    let rings =
        config.engine.threading.workers().div_ceil(WORKERS_FOR_A_RING).min(MOST_RINGS_UNASKED)
            as u16;
    let (mut names, mut interfaces, mut modes) = (named(live, entries), Vec::new(), Vec::new());
    while let Some(name) = names.get(interfaces.len()).cloned() {
        let filter = sensor.filter.clone();
        let (interface, mode) = entries.describe(Interface {
            name,
            peer: None,
            promiscuous: true,
            ring_frames,
            rings,
            filter,
        })?;
        // A bridge that carried only one direction would be a cut cable.
        names.extend(interface.peer.clone().filter(|peer| !names.contains(peer)));
        interfaces.push(interface);
        modes.push(mode);
    }
    match modes[..] {
        [] => Err(format!(
            "the configuration lists no interface under `{0}`: name one, as in --{0}=eth0",
            if is_xdp { "af-xdp" } else { "af-packet" }
        )),
        [mode, ..] if modes.iter().all(|&other| other == mode) => {
            let sources =
                if is_xdp { Sources::Xdp(interfaces) } else { Sources::Rings(interfaces) };
            Ok(Chosen { sources, manner, blocks: mode == Some(CopyMode::Ips) })
        }
        _ => Err(format!("{} must all have the same `copy-mode`", names.join(", "))),
    }
}

/// Each interface once. `--af-packet` alone stands for those listed, unless another flag names some.
fn named(live: &Live, entries: &Entries) -> Vec<String> {
    let flags = [&live.interfaces, &live.af_packet, &live.af_xdp].into_iter().flatten();
    let mut all: Vec<&str> = flags.map(String::as_str).filter(|name| !name.is_empty()).collect();
    if all.is_empty() {
        all.extend(entries.names());
    }
    let firsts = all.iter().enumerate().filter(|&(index, name)| !all[..index].contains(name));
    firsts.map(|(_, &name)| name.to_owned()).collect()
}

pub fn method_of(sources: &Sources) -> &'static str {
    match sources {
        Sources::Rings(_) => "AF_PACKET",
        Sources::Xdp(_) => "AF_XDP",
        Sources::Queues { .. } => "NFQUEUE",
    }
}
