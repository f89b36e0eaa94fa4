//! Reading and replacing people's own files.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::path::resolve;
use crate::text::decode;

/// Reads a text file of at most `limit` bytes.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    // Opening a pipe would wait for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        let cause = format!("it is larger than the limit of {} KiB", limit / 1024);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(decode(&bytes).into_owned())
}

/// Opens a file to read it. If it turns out to be a pipe, neither this nor reading it waits.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    }
    options.read(true).open(path)
}

/// Replaces a person's own file in one step. Its symlink, permissions and UTF-8 mark stay.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    let path = resolve(path);
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(mut old) = File::open(&path) {
        new.as_file().set_permissions(old.metadata()?.permissions())?;
        let mut start = [0; MARK.len()];
        if old.read_exact(&mut start).is_ok() && start == MARK {
            new.write_all(MARK)?;
        }
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}

/// Returns when the file with this metadata was made, if its file system keeps that.
#[expect(clippy::disallowed_methods, reason = "this is the replacement")]
pub fn birth_time(path: &Path, metadata: &Metadata) -> Option<SystemTime> {
    // The standard library has no birth times with musl, which Linux releases are built on.
    metadata.created().ok().or_else(|| birth_time_from_kernel(path, metadata))
}

#[cfg(not(target_os = "linux"))]
fn birth_time_from_kernel(_: &Path, _: &Metadata) -> Option<SystemTime> {
    None
}

#[cfg(target_os = "linux")]
fn birth_time_from_kernel(path: &Path, metadata: &Metadata) -> Option<SystemTime> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

    let links = if metadata.is_symlink() { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
    let found = statx(CWD, path, links, StatxFlags::BTIME).ok()?;
    if !StatxFlags::from_bits_retain(found.stx_mask).contains(StatxFlags::BTIME) {
        return None;
    }
    let nanoseconds = found.stx_btime.tv_nsec.try_into().ok()?;
    Some(Timestamp::new(found.stx_btime.tv_sec, nanoseconds).ok()?.into())
}

/// Enough of a file's metadata to tell that it changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    /// The file's size in bytes.
    pub len: u64,
    /// When it was last written, or the epoch if the system does not say.
    pub modified: Timestamp,
}

impl FileStamp {
    /// The stamp of the file at `path`, or `None` if its metadata cannot be read.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }
}

impl From<&Metadata> for FileStamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
        Self { len: metadata.len(), modified: modified.unwrap_or_default() }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_gives_the_birth_time_of_a_file_and_of_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let link = folder.path().join("link");
        fs::write(&file, "old").unwrap();
        // The kernel's clock for files moves in steps of some milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::write(&file, "new").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();

        let of_file = link.metadata().unwrap();
        let of_link = link.symlink_metadata().unwrap();
        let file_born = birth_time_from_kernel(&link, &of_file).unwrap();
        let link_born = birth_time_from_kernel(&link, &of_link).unwrap();
        assert_eq!(Some(file_born), birth_time(&file, &of_file));
        assert_eq!(Some(link_born), birth_time(&link, &of_link));
        assert!(file_born < of_file.modified().unwrap() && file_born < link_born);
    }
}
