//! Finds the smallest buffer that is worth sending to a device, as Kargus does.
//!
//! Sending it must cost the process less CPU time than matching it would, the driver's threads included.
//! And the device must be no slower than the CPU's matcher, or flows would only wait for it instead.

use std::time::{Duration, Instant};

use minke_detect::{Database, LiteralSet};
use minke_gpu::{Device, DeviceError, Lane, Search, Session};
use rustix::time::{ClockId, clock_gettime};

use super::GpuSettings;
use super::courier::upload;

const SAMPLE_BYTES: usize = 1 << 20;
/// From the largest down, so that a device which loses at the first is given up at once.
const SIZES: [usize; 6] = [8192, 1024, 512, 256, 128, 64];
const ROUNDS: usize = 3;

/// `None` if no buffer is.
pub(super) fn least_bytes(
    device: &Device,
    database: &Database,
    settings: &GpuSettings,
) -> Result<Option<usize>, DeviceError> {
    let Some((set, matcher)) = database.commonest_set().and_then(|set| Some((set, set.matcher()?)))
    else {
        return Ok(None);
    };
    let (session, sample) = (Session::new(device)?, sample_for(set));
    let (table, mut lane, mut found) = (upload(&session, set)?, Lane::new(&session)?, Vec::new());
    // The engine joins short buffers, so their size makes no odds to the CPU.
    let (on_cpu, _) = quickest(|| {
        matcher.for_each(&sample, |hit| _ = std::hint::black_box(hit));
        settings.delay_cpu(sample.len() as u64);
        Ok(())
    })?;
    let mut least = None;
    for size in SIZES {
        let searches = Vec::from_iter(sample.chunks(size).map(|bytes| Search { table, bytes }));
        let (waited, spent) = quickest(|| lane.find(&searches, &mut found))?;
        if waited.max(spent) >= on_cpu {
            break;
        }
        least = Some(size);
    }
    Ok(least)
}

/// The least time that passed, and the least CPU time that the process spent.
fn quickest(
    mut work: impl FnMut() -> Result<(), DeviceError>,
) -> Result<(Duration, Duration), DeviceError> {
    let spent = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
    (0..ROUNDS).try_fold((Duration::MAX, Duration::MAX), |least, _| {
        let (started, before) = (Instant::now(), spent());
        work()
            .map(|()| (least.0.min(started.elapsed()), least.1.min(spent().saturating_sub(before))))
    })
}

/// Noise, and among it the first halves of the literals, which are as near to real traffic as can be had.
fn sample_for(set: LiteralSet) -> Vec<u8> {
    let (mut sample, mut state) = (Vec::new(), 1_u64);
    for (literal, _) in Vec::from_iter(set.literals()).iter().cycle() {
        for _ in 0..8 {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            sample.extend(((state >> 32) as u32).to_le_bytes());
        }
        sample.extend_from_slice(&literal[..literal.len() / 2]);
        if sample.len() >= SAMPLE_BYTES {
            break;
        }
    }
    sample
}
