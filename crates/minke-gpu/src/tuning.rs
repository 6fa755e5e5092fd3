//! The settings of Stylianopoulos et al., "Co-Evaluation of Pattern Matching Algorithms on IoT Devices
//! with Embedded GPUs" (ACSAC 2019), and a search for those that suit a device.

use std::time::Duration;

use crate::DeviceError;

/// How literals are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// One automaton for each chunk, which reads on past its end while a match may be under way.
    AhoCorasick,
    /// A walk down a trie from every byte.
    Pfac,
    /// Filters, then hash tables of literals by length.
    Dfc,
    /// The same filters, then the trie.
    Hybrid,
}

/// How a batch reaches the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// It is written straight into memory that the device reads.
    Mapped,
    /// It is written into pinned memory, and copied from there.
    Copied,
}

/// Where filters are read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterMemory {
    /// A buffer.
    Global,
    /// A copy for each work-group.
    Local,
    /// An image, through the texture cache.
    Image,
}

impl Kernel {
    /// Each, with its name.
    pub const NAMED: [(&str, Self); 4] = [
        ("aho-corasick", Self::AhoCorasick),
        ("pfac", Self::Pfac),
        ("dfc", Self::Dfc),
        ("hybrid", Self::Hybrid),
    ];

    pub(crate) fn has_filters(self) -> bool {
        matches!(self, Self::Dfc | Self::Hybrid)
    }
}

impl Transfer {
    /// Each, with its name.
    pub const NAMED: [(&str, Self); 2] = [("mapped", Self::Mapped), ("copied", Self::Copied)];
}

impl FilterMemory {
    /// Each, with its name.
    pub const NAMED: [(&str, Self); 3] =
        [("global", Self::Global), ("local", Self::Local), ("image", Self::Image)];
}

/// None of it changes a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// How literals are found.
    pub kernel: Kernel,
    /// How a batch reaches the device; by default mapped if it shares the host's memory.
    pub transfer: Option<Transfer>,
    /// The bytes at which one work-item seeks the start of a match.
    pub item_bytes: u32,
    /// Where filters are read from.
    pub filter_memory: FilterMemory,
    /// Whether input is loaded 16 bytes at a time.
    pub vector_loads: bool,
    /// The work-items in a group, if the device allows so many.
    pub group_size: u32,
    /// The hashed filter has 2 to this power of bits, from 10 to 22.
    pub filter_bits: u32,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            kernel: Kernel::Hybrid,
            transfer: None,
            item_bytes: 64,
            filter_memory: FilterMemory::Global,
            vector_loads: true,
            group_size: 128,
            filter_bits: 18,
        }
    }
}

impl Tuning {
    /// Each setting's key and value, as the configuration spells them.
    pub fn keys(&self) -> Vec<(&'static str, String)> {
        let mut keys = vec![("kernel", Kernel::NAMED[self.kernel as usize].0.into())];
        keys.extend(
            self.transfer.map(|transfer| ("transfer", Transfer::NAMED[transfer as usize].0.into())),
        );
        keys.extend([
            ("item-bytes", self.item_bytes.to_string()),
            ("filter-memory", FilterMemory::NAMED[self.filter_memory as usize].0.into()),
            ("vector-loads", if self.vector_loads { "yes" } else { "no" }.into()),
            ("group-size", self.group_size.to_string()),
            ("filter-bits", self.filter_bits.to_string()),
        ]);
        keys
    }

    /// This with each value of its `nth` setting.
    fn varied(self, nth: usize) -> Option<Vec<Self>> {
        Some(match nth {
            0 => Kernel::NAMED.map(|(_, kernel)| Self { kernel, ..self }).into(),
            1 => Transfer::NAMED
                .map(|(_, transfer)| Self { transfer: Some(transfer), ..self })
                .into(),
            2 => [16, 32, 64, 256, 1024].map(|item_bytes| Self { item_bytes, ..self }).into(),
            3 => [false, true].map(|vector_loads| Self { vector_loads, ..self }).into(),
            4 => [32, 64, 128, 256].map(|group_size| Self { group_size, ..self }).into(),
            5 if self.kernel.has_filters() => {
                [15, 17, 18, 20].map(|filter_bits| Self { filter_bits, ..self }).into()
            }
            6 => {
                FilterMemory::NAMED.map(|(_, filter_memory)| Self { filter_memory, ..self }).into()
            }
            _ => return None,
        })
    }
}

/// A gain smaller than this is taken for noise.
const LEAST_GAIN: f64 = 1.03;

/// Changes one setting at a time, as the paper does, and keeps each change that `time` finds faster.
/// A setting that the device refuses is passed over.
pub fn tune(
    start: Tuning,
    mut time: impl FnMut(&Tuning) -> Result<Duration, DeviceError>,
) -> Result<(Tuning, Duration), DeviceError> {
    let mut best = (start, time(&start)?);
    for nth in 0.. {
        let (present, Some(others)) = (best.0, best.0.varied(nth)) else { break };
        for other in others.into_iter().filter(|other| *other != present) {
            best = time(&other)
                .ok()
                .filter(|taken| taken.mul_f64(LEAST_GAIN) < best.1)
                .map_or(best, |taken| (other, taken));
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tuner_finds_each_best_setting_that_the_device_allows() {
        let ideal = Tuning {
            kernel: Kernel::Dfc,
            transfer: Some(Transfer::Copied),
            item_bytes: 16,
            group_size: 256,
            filter_bits: 15,
            vector_loads: false,
            ..Tuning::default()
        };
        let time = |tuning: &Tuning| match tuning.filter_memory {
            FilterMemory::Image => Err(DeviceError::Stalled),
            _ => Ok(Duration::from_secs(
                1 + ideal.keys().iter().filter(|key| !tuning.keys().contains(key)).count() as u64,
            )),
        };
        assert_eq!(tune(Tuning::default(), time), Ok((ideal, Duration::from_secs(1))));
    }
}
