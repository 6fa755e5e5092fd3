//! The frames of Initial packets, and the hello that their `CRYPTO` frames spell out in any order.

use super::fields::Event;
use super::header::{counted, integer};
use crate::Context;
use crate::memory::Held;
use crate::reader::Reader;

/// The most bytes that are kept, in order or not, and the most pieces that may wait behind a hole.
const STREAM_LIMIT: usize = 64 * 1024;
const WAITING_LIMIT: usize = 256;

const PADDING: u8 = 0x00;
const PING: u8 = 0x01;
const ACK: u8 = 0x02;
const ACK_WITH_CONGESTION: u8 = 0x03;
const CRYPTO: u8 = 0x06;
const CONNECTION_CLOSE: u8 = 0x1c;
const APPLICATION_CLOSE: u8 = 0x1d;

#[derive(Debug, Default)]
pub(super) struct CryptoStream {
    ordered: Held,
    /// Pieces behind a hole, with their offsets, the farthest first.
    waiting: Vec<(usize, Held)>,
    waiting_bytes: usize,
}

impl CryptoStream {
    /// Takes the frames of one packet, up to the first fault.
    pub fn add_frames(&mut self, context: &mut Context, frames: &[u8]) -> Result<(), Event> {
        let mut reader = Reader(frames);
        while let Some(kind) = reader.u8() {
            match kind {
                PADDING | PING => {}
                CRYPTO => {
                    let piece = integer(&mut reader).zip(counted(&mut reader));
                    let (offset, bytes) = piece.ok_or(Event::ErrorOnData)?;
                    self.add(context, offset, bytes)?;
                }
                ACK | ACK_WITH_CONGESTION => {
                    skip_ack(&mut reader, kind).ok_or(Event::ErrorOnData)?
                }
                CONNECTION_CLOSE | APPLICATION_CLOSE => break,
                _ => return Err(Event::ErrorOnData),
            }
        }
        Ok(())
    }

    /// The type and the body of the first handshake message, once it is whole.
    pub fn message(&self) -> Option<(u8, &[u8])> {
        let mut reader = Reader(&self.ordered);
        reader.u8().zip(reader.counted::<3>())
    }

    pub fn clear(&mut self, context: &mut Context) {
        self.ordered.clear(context);
        self.waiting.drain(..).for_each(|(_, mut piece)| piece.clear(context));
        self.waiting_bytes = 0;
    }

    fn add(&mut self, context: &mut Context, offset: u64, bytes: &[u8]) -> Result<(), Event> {
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        let must_wait = offset > self.ordered.len();
        let is_crowded =
            self.waiting.len() == WAITING_LIMIT || self.waiting_bytes + bytes.len() > STREAM_LIMIT;
        if offset.saturating_add(bytes.len()) > STREAM_LIMIT || must_wait && is_crowded {
            context.counters.oversized_messages += 1;
            return Err(Event::CryptoFragmentTooLong);
        }
        if must_wait {
            let mut piece = Held::default();
            if piece.push(context, bytes) {
                let place = self.waiting.partition_point(|&(other, _)| other > offset);
                self.waiting.insert(place, (offset, piece));
                self.waiting_bytes += bytes.len();
            }
            return Ok(());
        }
        self.extend(context, offset, bytes);
        while let Some((offset, mut piece)) =
            self.waiting.pop_if(|(offset, _)| *offset <= self.ordered.len())
        {
            let piece = piece.take(context);
            self.waiting_bytes -= piece.len();
            self.extend(context, offset, &piece);
        }
        Ok(())
    }

    /// Appends what is new of a piece that starts no later than the first hole.
    fn extend(&mut self, context: &mut Context, offset: usize, bytes: &[u8]) {
        let new = bytes.get(self.ordered.len() - offset..).unwrap_or_default();
        // A refusal is counted, and leaves a hole that a retransmission may fill.
        let _ = self.ordered.push(context, new);
    }
}

fn skip_ack(reader: &mut Reader<'_>, kind: u8) -> Option<()> {
    let [_largest, _delay, ranges] = [integer(reader)?, integer(reader)?, integer(reader)?];
    let counts = if kind == ACK_WITH_CONGESTION { 3 } else { 0 };
    (0..1 + 2 * ranges + counts).try_for_each(|_| integer(reader).map(drop))
}
