//! Reads a Zstandard stream of any number of frames.
//!
//! ruzstd's own reader stops after one frame, and some compressors write several.

#![warn(missing_docs)]

use std::io::{self, BufRead, Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// Decompresses every frame of its input.
pub struct Frames<R> {
    input: R,
    decoder: FrameDecoder,
}

impl<R: BufRead> Frames<R> {
    /// Reads nothing yet.
    pub fn new(input: R) -> Self {
        Self { input, decoder: FrameDecoder::new() }
    }
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let damaged = |_| io::Error::other("its compressed data is damaged or cut short");
        while self.decoder.can_collect() == 0 {
            if self.decoder.is_finished() {
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.decoder.reset(&mut self.input).map_err(damaged)?;
            }
            let amount = BlockDecodingStrategy::UptoBytes(into.len());
            self.decoder.decode_blocks(&mut self.input, amount).map_err(damaged)?;
        }
        self.decoder.read(into)
    }
}
