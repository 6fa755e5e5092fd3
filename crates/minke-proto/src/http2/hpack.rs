//! Header compression (RFC 7541).
//!
//! `loona_hpack` keeps the tables. It is given one field at a time, because it would give up on a
//! whole block at an index from before the capture began, and does not tell of size updates. It is
//! given them without Huffman coding, because it would build its code table anew for each string.

use std::borrow::Cow;
use std::cell::RefCell;

use loona_hpack::Decoder;
use loona_hpack::huffman::HuffmanDecoder;

use super::fields::Event;
use crate::reader::Reader;

/// The most bytes in one direction's table, whatever the sender asks for.
const TABLE_LIMIT: usize = 64 * 1024;

thread_local! {
    static HUFFMAN: RefCell<HuffmanDecoder> = RefCell::new(HuffmanDecoder::new());
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Item<'a> {
    Header {
        name: &'a [u8],
        value: &'a [u8],
    },
    SizeUpdate(usize),
    /// A reference to an entry that is not in the table.
    Unknown,
}

/// One direction's compression state.
#[derive(Default)]
pub(super) struct Table {
    decoder: Decoder<'static>,
}

impl std::fmt::Debug for Table {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Table")
    }
}

impl Table {
    /// Gives `sink` the items of a block, as far as its first fault.
    pub fn decode(&mut self, block: &[u8], mut sink: impl FnMut(Item<'_>)) -> Result<(), Event> {
        let (mut reader, mut field) = (Reader(block), Vec::new());
        while let Some(&first) = reader.0.first() {
            let (prefix_bits, is_literal) = match first {
                0x80.. => (7, false),
                0x40.. => (6, true),
                0x20.. => {
                    let size = integer(&mut reader, 5)?;
                    self.decoder.set_max_table_size(size.min(TABLE_LIMIT));
                    sink(Item::SizeUpdate(size));
                    continue;
                }
                _ => (4, true),
            };
            let index = integer(&mut reader, prefix_bits)?;
            field.clear();
            push_integer(&mut field, first >> prefix_bits << prefix_bits, prefix_bits, index);
            if is_literal && index == 0 {
                copy_string(&mut reader, &mut field)?;
            }
            if is_literal {
                copy_string(&mut reader, &mut field)?;
            }
            let header = |name: Cow<[u8]>, value: Cow<[u8]>| {
                sink(Item::Header { name: &name, value: &value });
            };
            if self.decoder.decode_with_cb(&field, header).is_err() {
                sink(Item::Unknown);
            }
        }
        Ok(())
    }
}

/// Section 5.1.
fn integer(reader: &mut Reader<'_>, prefix_bits: u32) -> Result<usize, Event> {
    let mask = (1 << prefix_bits) - 1;
    let mut value = u64::from(reader.u8().ok_or(Event::InvalidHeader)? & mask);
    if value < mask.into() {
        return Ok(value as usize);
    }
    for shift in (0..63).step_by(7) {
        let byte = reader.u8().ok_or(Event::InvalidHeader)?;
        value += u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(usize::try_from(value).unwrap_or(usize::MAX));
        }
    }
    Err(Event::HeaderIntegerOverflow)
}

fn push_integer(out: &mut Vec<u8>, high_bits: u8, prefix_bits: u32, value: usize) {
    let mask = (1 << prefix_bits) - 1;
    out.push(high_bits | value.min(mask) as u8);
    let Some(mut rest) = value.checked_sub(mask) else { return };
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

/// Section 5.2, without Huffman coding.
pub(super) fn push_string(out: &mut Vec<u8>, text: &[u8]) {
    push_integer(out, 0, 7, text.len());
    out.extend_from_slice(text);
}

fn copy_string(reader: &mut Reader<'_>, out: &mut Vec<u8>) -> Result<(), Event> {
    let is_coded = reader.0.first().is_some_and(|first| first & 0x80 != 0);
    let length = integer(reader, 7)?;
    let text = reader.bytes(length).ok_or(Event::InvalidHeader)?;
    if is_coded {
        let decoded = HUFFMAN.with_borrow_mut(|huffman| huffman.decode(text));
        push_string(out, &decoded.map_err(|_| Event::InvalidHeader)?);
    } else {
        push_string(out, text);
    }
    Ok(())
}
