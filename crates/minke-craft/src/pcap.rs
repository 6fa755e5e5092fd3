//! Capture files in the classic pcap format.

use std::time::Duration;

/// A pcap file in memory, with a clock that ticks after each frame.
#[derive(Clone, Debug)]
pub struct Pcap {
    /// The next frame's time since the Unix epoch. It starts at 2024-01-01.
    pub clock: Duration,
    /// How far the clock moves after each frame. It starts as one millisecond.
    pub tick: Duration,
    bytes: Vec<u8>,
}

impl Pcap {
    /// An empty capture of Ethernet frames.
    pub fn new() -> Self {
        Self::with_link_type(1)
    }

    /// An empty capture of another link type.
    pub fn with_link_type(link_type: u16) -> Self {
        let version = 4 << 16 | 2;
        let snap_length = 262_144;
        let header = [0xa1b2_c3d4, version, 0, 0, snap_length, u32::from(link_type)];
        Self {
            clock: Duration::from_secs(1_704_067_200),
            tick: Duration::from_millis(1),
            bytes: header.map(u32::to_le_bytes).concat(),
        }
    }

    /// Adds a frame.
    pub fn push(&mut self, frame: impl AsRef<[u8]>) -> &mut Self {
        let frame = frame.as_ref();
        let length = frame.len() as u32;
        let header = [self.clock.as_secs() as u32, self.clock.subsec_micros(), length, length];
        self.bytes.extend(header.map(u32::to_le_bytes).as_flattened());
        self.bytes.extend(frame);
        self.wait(self.tick)
    }

    /// Adds frames, in order.
    pub fn extend(&mut self, frames: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        frames.into_iter().fold(self, Self::push)
    }

    /// Moves the clock on.
    pub fn wait(&mut self, duration: Duration) -> &mut Self {
        self.clock += duration;
        self
    }

    /// Takes the bytes since the last take, so that a long file can be written in parts.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// The file.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

impl Default for Pcap {
    fn default() -> Self {
        Self::new()
    }
}
