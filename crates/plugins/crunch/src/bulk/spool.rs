//! A private copy of the input, which can be read as often as a job needs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use anyhow::{Result, ensure};

/// A small archive can unpack to more than the disk holds.
const MAX_BYTES: u64 = 4 << 30;
const SAMPLE_BYTES: u64 = 256 << 10;

/// A file with no name, so that nothing is left however the program ends.
pub struct Spool(File);

impl Spool {
    pub fn written_by(write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<Self> {
        let mut output = BufWriter::new(tempfile::tempfile()?);
        write(&mut output)?;
        output.flush()?;
        Ok(Self(output.into_inner()?))
    }

    pub fn copy_of(input: impl Read) -> Result<Self> {
        Self::written_by(|output| {
            let bytes = io::copy(&mut input.take(MAX_BYTES + 1), output)?;
            ensure!(bytes <= MAX_BYTES, "it is larger than the limit of {} GiB", MAX_BYTES >> 30);
            Ok(())
        })
    }

    /// Reads from the start, so only one reader may be in use at a time.
    pub fn read(&self) -> io::Result<BufReader<&File>> {
        let mut file = &self.0;
        file.rewind()?;
        Ok(BufReader::new(file))
    }

    /// Returns the start, which is all that the format is told from.
    pub fn sample(&self) -> io::Result<Sample> {
        let mut bytes = Vec::new();
        let count = self.read()?.take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
        Ok(Sample { bytes, is_whole: (count as u64) < SAMPLE_BYTES })
    }

    /// Returns the line on which the first text at or after `offset` stands.
    pub fn line_at(&self, offset: u64) -> io::Result<usize> {
        line_at(self.read()?, offset)
    }
}

pub struct Sample {
    pub bytes: Vec<u8>,
    pub is_whole: bool,
}

/// The CSV reader's own count is short after an empty line and after a carriage return.
pub fn line_at(input: impl BufRead, offset: u64) -> io::Result<usize> {
    let mut line = 1;
    let mut previous = 0;
    for (byte, at) in input.bytes().zip(0..) {
        let byte = byte?;
        if byte == b'\r' || (byte == b'\n' && previous != b'\r') {
            line += 1;
        } else if at >= offset && byte != b'\n' {
            break;
        }
        previous = byte;
    }
    Ok(line)
}
