//! A reader over any number of Zstandard frames, which gives all that precedes a fault before the fault.

use std::io::{self, BufRead, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// An empty last block and a checksum.
const END_OF_FRAME: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

pub struct Zstd<R> {
    compressed: R,
    decoder: FrameDecoder,
    fault: Option<io::Error>,
}

impl<R: BufRead> Zstd<R> {
    pub fn new(compressed: R) -> Self {
        Self { compressed, decoder: FrameDecoder::new(), fault: None }
    }

    /// Starts the next frame, or returns false at the end.
    fn next_frame(&mut self) -> io::Result<bool> {
        if self
            .decoder
            .get_checksum_from_data()
            .is_some_and(|sum| Some(sum) != self.decoder.get_calculated_checksum())
        {
            return Err(io::Error::new(
                ErrorKind::InvalidData,
                "a zstd frame does not match its checksum",
            ));
        }
        while !self.compressed.fill_buf()?.is_empty() {
            match self.decoder.reset(&mut self.compressed) {
                Ok(()) => return Ok(true),
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    if io::copy(&mut self.compressed.by_ref().take(length.into()), &mut io::sink())?
                        < length.into()
                    {
                        return Err(ErrorKind::UnexpectedEof.into());
                    }
                }
                Err(error) => return Err(self.explain(&error)),
            }
        }
        Ok(false)
    }

    fn next_block(&mut self) {
        if let Err(error) =
            self.decoder.decode_blocks(&mut self.compressed, BlockDecodingStrategy::UptoBlocks(1))
        {
            self.fault = Some(self.explain(&error));
            // The decoder keeps a window of its output, often megabytes, until the frame ends. If even this
            // fails, the fault is reported all the same.
            self.decoder.decode_blocks(END_OF_FRAME.as_slice(), BlockDecodingStrategy::All).ok();
        }
    }

    fn explain(&mut self, error: &FrameDecoderError) -> io::Error {
        let is_refusal = matches!(
            error,
            FrameDecoderError::WindowSizeTooBig { .. } | FrameDecoderError::DictNotProvided { .. }
        );
        match self.compressed.fill_buf() {
            Err(cause) => cause,
            _ if is_refusal => io::Error::new(ErrorKind::InvalidData, format!("zstd: {error}")),
            Ok([]) => ErrorKind::UnexpectedEof.into(),
            Ok(_) => io::Error::new(ErrorKind::InvalidData, "its zstd data is not valid"),
        }
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if let Some(fault) = self.fault.take() {
                return Err(fault);
            }
            if self.decoder.is_finished() && !self.next_frame()? {
                return Ok(0);
            }
            self.next_block();
        }
        self.decoder.read(buffer)
    }
}
