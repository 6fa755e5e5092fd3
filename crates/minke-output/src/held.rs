//! Lines that are formatted, and wait until their order and their fate are known.

/// The lines of many [`Parcel`]s.
#[derive(Debug, Default)]
pub struct HeldLines {
    bytes: Vec<u8>,
    /// Where each parcel's lines for each output end.
    ends: Vec<usize>,
}

/// The lines that one event gave, for every output.
#[derive(Clone, Copy, Debug)]
pub struct Parcel(usize);

impl HeldLines {
    /// Empties the buffer of each output into a new parcel.
    pub(crate) fn pack<'a>(&mut self, buffers: impl Iterator<Item = &'a mut Vec<u8>>) -> Parcel {
        let parcel = Parcel(self.ends.len());
        for buffer in buffers {
            self.bytes.append(buffer);
            self.ends.push(self.bytes.len());
        }
        parcel
    }

    pub(crate) fn unpack<'a>(
        &self,
        parcel: Parcel,
        buffers: impl Iterator<Item = &'a mut Vec<u8>>,
    ) {
        let mut start = parcel.0.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        for (buffer, &end) in buffers.zip(&self.ends[parcel.0..]) {
            buffer.extend_from_slice(&self.bytes[start..end]);
            start = end;
        }
    }
}
