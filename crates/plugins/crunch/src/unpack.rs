//! Input as text, whether or not it was compressed.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use input::Decoder;

/// The signature of every kind of compression ends within this many bytes.
const SIGNATURE_BYTES: u64 = 8;

pub type Text<'a> = Decoder<Box<dyn Read + 'a>>;

/// An input whose first bytes have been looked at, and are still to be read.
pub struct Unread<R> {
    start: Vec<u8>,
    rest: R,
}

impl<'a, R: Read + 'a> Unread<R> {
    pub fn new(mut input: R) -> io::Result<Self> {
        let mut start = Vec::new();
        input.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut start)?;
        Ok(Self { start, rest: input })
    }

    /// Whether it is a zip archive, as a workbook is.
    pub fn is_zip(&self) -> bool {
        infer::archive::is_zip(&self.start)
    }

    pub fn bytes(self) -> impl Read {
        Cursor::new(self.start).chain(self.rest)
    }

    pub fn text(self) -> io::Result<Text<'a>> {
        let start = self.start.clone();
        let bytes = self.bytes();
        let unpacked: Box<dyn Read> = if infer::archive::is_gz(&start) {
            Box::new(flate2::read::MultiGzDecoder::new(bytes))
        } else if infer::archive::is_zst(&start) {
            Box::new(zstd_frames::Frames::new(BufReader::new(bytes)))
        } else if infer::archive::is_bz2(&start) {
            Box::new(bzip2::read::MultiBzDecoder::new(bytes))
        } else if infer::archive::is_xz(&start) {
            Box::new(lzma_rust2::XzReader::new(BufReader::new(bytes), true))
        } else {
            Box::new(bytes)
        };
        Decoder::new(unpacked)
    }
}

pub fn text_of(input: impl Read) -> io::Result<String> {
    Unread::new(input)?.text()?.text()
}

pub fn text_in(file: &Path) -> io::Result<String> {
    text_of(File::open(file)?)
}

/// Returns the extension in lower case, and for `rows.csv.gz` the one that it had before.
pub fn extension_of(file: &Path) -> String {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "gz" | "zst" | "bz2" | "xz" => extension_of(&file.with_extension("")),
        _ => extension,
    }
}
