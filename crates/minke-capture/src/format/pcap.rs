//! The classic format: a file header, then a header before each frame.

use super::{ByteOrder, Corruption, Step};
use crate::{Frame, LinkType, Timestamp};

const FILE_HEADER_LENGTH: usize = 24;

pub struct Pcap {
    order: ByteOrder,
    nanos_per_tick: u64,
    record_header_length: usize,
    /// Known once the file header has been read.
    link: Option<LinkType>,
    /// Writers before version 2.4 may give a record's two lengths in either order.
    lengths_may_be_swapped: bool,
}

impl Pcap {
    pub fn recognise(magic: &[u8]) -> Option<Self> {
        ByteOrder::BOTH.into_iter().find_map(|order| {
            let (nanos_per_tick, record_header_length) = match order.u32(magic.get(..4)?, 0) {
                0xa1b2_c3d4 => (1000, 16),
                0xa1b2_3c4d => (1, 16),
                // Kuznetzov's variant adds an interface and a packet type to each record.
                0xa1b2_cd34 => (1000, 24),
                _ => return None,
            };
            Some(Self {
                order,
                nanos_per_tick,
                record_header_length,
                link: None,
                lengths_may_be_swapped: false,
            })
        })
    }

    pub fn step(&mut self, bytes: &[u8], largest: usize) -> Result<Step, Corruption> {
        if self.link.is_none() { self.file_header(bytes) } else { self.record(bytes, largest) }
    }

    #[inline(always)]
    pub fn record(&self, bytes: &[u8], largest: usize) -> Result<Step, Corruption> {
        let Some(link) = self.link else { return Ok(Step::Need(FILE_HEADER_LENGTH)) };
        let Some(header) = bytes.first_chunk::<16>() else {
            return Ok(Step::Need(self.record_header_length));
        };
        // A file that was allocated ahead, or lost its last blocks in a crash, ends in zeros.
        if *header == [0; 16] {
            return Err(Corruption::Zeros);
        }
        let field = |at| self.order.u32(header, at);
        let (seconds, ticks, first_length, second_length) =
            (field(0), field(4), field(8), field(12));
        let length = if self.lengths_may_be_swapped {
            first_length.min(second_length)
        } else {
            first_length
        };
        if length as usize > largest {
            return Err(Corruption::AbsurdLength(length));
        }
        let record_length = self.record_header_length + length as usize;
        if bytes.len() < record_length {
            return Ok(Step::Need(record_length));
        }
        let time = Timestamp::from_nanos(u64::from(ticks) * self.nanos_per_tick)
            .plus_seconds(seconds.into());
        let (start, wire_length) =
            (self.record_header_length as u32, first_length.max(second_length));
        Ok(Step::Frame {
            record_length,
            frame: Frame { sequence: 0, time, link, start, length, wire_length },
        })
    }

    fn file_header(&mut self, bytes: &[u8]) -> Result<Step, Corruption> {
        if bytes.len() < FILE_HEADER_LENGTH {
            return Ok(Step::Need(FILE_HEADER_LENGTH));
        }
        match (self.order.u16(bytes, 4), self.order.u16(bytes, 6)) {
            (2, minor) => self.lengths_may_be_swapped = minor < 4,
            (major, _) => return Err(Corruption::UnknownVersion(major)),
        }
        // The upper bits describe a frame check sequence, which IP's own length leaves out.
        self.link = Some(LinkType(self.order.u32(bytes, 20) as u16));
        Ok(Step::Pass(FILE_HEADER_LENGTH))
    }
}
