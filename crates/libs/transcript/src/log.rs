//! Log files on disk, plain or compressed.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::file::FileStamp;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    pub path: PathBuf,
    pub stamp: FileStamp,
}

impl Log {
    pub(crate) fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "zst")
    }

    /// The log's text from its start.
    pub fn open(&self) -> io::Result<Box<dyn BufRead>> {
        let file = BufReader::new(File::open(&self.path)?);
        if !self.is_compressed() {
            return Ok(Box::new(file));
        }
        Ok(Box::new(BufReader::new(Frames { file, decoder: FrameDecoder::new() })))
    }
}

/// The library's own reader stops after one frame, and some compressors write several.
struct Frames {
    file: BufReader<File>,
    decoder: FrameDecoder,
}

impl Read for Frames {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let damaged = |_| io::Error::other("its compressed data is damaged or cut short");
        while self.decoder.can_collect() == 0 {
            if self.decoder.is_finished() {
                if self.file.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.decoder.reset(&mut self.file).map_err(damaged)?;
            }
            let amount = BlockDecodingStrategy::UptoBytes(into.len());
            self.decoder.decode_blocks(&mut self.file, amount).map_err(damaged)?;
        }
        self.decoder.read(into)
    }
}

/// Every log under `folder`, in no order. A compressed log yields to its plain twin.
pub fn logs_in(folder: &Path) -> Vec<io::Result<Log>> {
    let mut logs = Vec::new();
    visit_logs(folder, &mut |found| logs.push(found.map(|(log, _)| log)));
    logs
}

/// The same, each with the time that it was begun, as far as the file system tells.
pub fn visit_logs(folder: &Path, visit: &mut impl FnMut(io::Result<(Log, SystemTime)>)) {
    let (mut folders, mut followed) = (vec![folder.to_owned()], HashSet::new());
    while let Some(folder) = folders.pop() {
        let fail = |path: &Path, error: io::Error| {
            // Logs are moved and cleaned up all the time.
            (error.kind() != io::ErrorKind::NotFound)
                .then(|| io::Error::other(format!("{}: {error}", path.display())))
        };
        let entries = fs::read_dir(&folder)
            .map_err(|error| fail(&folder, error).map(|error| visit(Err(error))));
        for entry in entries.into_iter().flatten().flatten() {
            match look_at(&entry, &mut followed) {
                Ok(Found::Folder) => folders.push(entry.path()),
                Ok(Found::Log(metadata)) => {
                    let log = Log { path: entry.path(), stamp: FileStamp::from(&metadata) };
                    let modified = SystemTime::from(log.stamp.modified);
                    visit(Ok((
                        log,
                        metadata.created().map_or(modified, |created| created.min(modified)),
                    )));
                }
                Ok(Found::Other) => {}
                Err(error) => {
                    fail(&entry.path(), error).into_iter().for_each(|error| visit(Err(error)))
                }
            }
        }
    }
}

enum Found {
    Folder,
    Log(Metadata),
    Other,
}

/// An entry's own metadata spares the kernel the walk down its path, which is most of a repeated report.
fn look_at(entry: &DirEntry, followed: &mut HashSet<PathBuf>) -> io::Result<Found> {
    let (kind, name) = (entry.file_type()?, entry.file_name());
    if kind.is_dir()
        || kind.is_symlink()
            && entry.path().is_dir()
            && followed.insert(entry.path().canonicalize()?)
    {
        return Ok(Found::Folder);
    }
    let has_ending = |ending: &str| name.as_encoded_bytes().ends_with(ending.as_bytes());
    if !(has_ending(".jsonl")
        || has_ending(".jsonl.zst") && !entry.path().with_extension("").exists())
    {
        return Ok(Found::Other);
    }
    let metadata = if kind.is_symlink() { fs::metadata(entry.path()) } else { entry.metadata() }?;
    Ok(if metadata.is_file() { Found::Log(metadata) } else { Found::Other })
}
