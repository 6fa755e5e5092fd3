//! Undoing gzip, deflate and brotli.
//!
//! A body leaves its parser as one part, so there is nothing to gain from decoding it a segment at
//! a time. Flows keep the compressed bytes, which are fewer, and share one warm inflater. Output is
//! cut at a limit, so a bomb costs no more than any other large body.

use std::io::Read;

use flate2::{Decompress, FlushDecompress, Status};

/// A compression format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coding {
    /// gzip, zlib or bare deflate. Senders confuse them, so the first bytes decide.
    Deflate,
    Brotli,
}

/// Why decoding stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Complete,
    OutputFull,
    InputExhausted,
    Corrupt,
}

#[derive(Debug)]
pub(crate) struct Decompressor {
    inflater: Decompress,
    /// The output of layers other than the last.
    between: [Vec<u8>; 2],
}

impl Default for Decompressor {
    fn default() -> Self {
        Self { inflater: Decompress::new(false), between: Default::default() }
    }
}

impl Decompressor {
    /// Undoes `codings`, outermost first, and leaves up to `limit` bytes in the empty `out`.
    /// A layer that turns out not to be compressed at all is passed on as it is.
    pub fn decode(
        &mut self,
        codings: &[Coding],
        input: &[u8],
        limit: usize,
        out: &mut Vec<u8>,
    ) -> Stop {
        let Self { inflater, between: [previous, next] } = self;
        let mut corrupt = false;
        let mut stop = Stop::Complete;
        for (index, &coding) in codings.iter().enumerate() {
            let source = if index == 0 { input } else { &previous[..] };
            let (target, room) = if index + 1 == codings.len() {
                (&mut *out, limit)
            } else {
                (&mut *next, input_limit(limit))
            };
            target.clear();
            stop = decode_layer(inflater, coding, source, room, target);
            corrupt |= stop == Stop::Corrupt;
            std::mem::swap(previous, next);
        }
        if corrupt { Stop::Corrupt } else { stop }
    }
}

/// The most compressed bytes worth reading for `limit` bytes of output.
pub(crate) fn input_limit(limit: usize) -> usize {
    limit + (1 << 20)
}

fn decode_layer(
    inflater: &mut Decompress,
    coding: Coding,
    input: &[u8],
    limit: usize,
    out: &mut Vec<u8>,
) -> Stop {
    let (stop, signed) = match (coding, input) {
        (Coding::Brotli, _) => (unbrotli(input, limit, out), false),
        (Coding::Deflate, [0x1f, 0x8b, ..]) => match after_gzip_header(input) {
            Some(blocks) => (inflate(inflater, blocks, limit, out), true),
            None => (Stop::InputExhausted, true),
        },
        (Coding::Deflate, &[method, flags, ref blocks @ ..])
            if method & 0x8f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31) =>
        {
            (inflate(inflater, blocks, limit, out), true)
        }
        (Coding::Deflate, _) => (inflate(inflater, input, limit, out), false),
    };
    // Plain text often passes for a few bytes of a format that has no signature.
    let plain = match stop {
        Stop::Corrupt => out.is_empty() || !signed && out.len() < input.len().min(256),
        Stop::InputExhausted => !signed && out.is_empty() && input.len() < 64,
        Stop::Complete | Stop::OutputFull => false,
    };
    if !plain {
        return stop;
    }
    out.clear();
    out.extend_from_slice(&input[..input.len().min(limit)]);
    Stop::Corrupt
}

/// RFC 1952, section 2.3.
fn after_gzip_header(input: &[u8]) -> Option<&[u8]> {
    const CHECKSUM: u8 = 2;
    const EXTRA: u8 = 4;
    const NAME: u8 = 8;
    const COMMENT: u8 = 16;
    let (&[_, _, _, flags, ..], mut rest) = input.split_first_chunk::<10>()?;
    if flags & EXTRA != 0 {
        let (&length, extra) = rest.split_first_chunk()?;
        rest = extra.get(usize::from(u16::from_le_bytes(length))..)?;
    }
    for text in [NAME, COMMENT] {
        if flags & text != 0 {
            rest = &rest[memchr::memchr(0, rest)? + 1..];
        }
    }
    if flags & CHECKSUM != 0 { rest.get(2..) } else { Some(rest) }
}

fn inflate(inflater: &mut Decompress, input: &[u8], limit: usize, out: &mut Vec<u8>) -> Stop {
    inflater.reset(false);
    loop {
        let unread = &input[inflater.total_in() as usize..];
        out.reserve_exact((unread.len() * 4).max(out.len()).max(4096).min(limit - out.len()));
        let result = inflater.decompress_vec(unread, out, FlushDecompress::None);
        if out.len() >= limit {
            out.truncate(limit);
            return Stop::OutputFull;
        }
        match result {
            Err(_) => return Stop::Corrupt,
            Ok(Status::StreamEnd) => return Stop::Complete,
            Ok(_) if out.len() < out.capacity() => return Stop::InputExhausted,
            Ok(_) => {}
        }
    }
}

fn unbrotli(mut input: &[u8], limit: usize, out: &mut Vec<u8>) -> Stop {
    // This first byte asks for a window of up to 1 GB, which RFC 7932 and browsers refuse.
    if input.first() == Some(&0x11) {
        return Stop::Corrupt;
    }
    let mut source = (&mut input).chain(Exhaustion(false));
    let result = brotli_decompressor::Decompressor::new(&mut source, 4096)
        .take(limit as u64)
        .read_to_end(out);
    match result {
        _ if out.len() >= limit => Stop::OutputFull,
        Ok(_) => Stop::Complete,
        Err(_) if source.get_ref().1.0 => Stop::InputExhausted,
        Err(_) => Stop::Corrupt,
    }
}

/// An empty reader that remembers being read. The brotli reader has one error for every cause.
struct Exhaustion(bool);

impl Read for Exhaustion {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        self.0 = true;
        Ok(0)
    }
}
