//! Lists a folder with fewer system calls than the standard library needs on Linux.
//!
//! That opens each folder by its whole path and asks for its metadata too. With musl it also leaves
//! out a file's birth time, which then takes another call.

use std::ffi::{CStr, OsStr};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use base::file::FileStamp;
use jiff::Timestamp;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, RawDir, StatxFlags, StatxTimestamp};

use super::{FileFacts, Kind};

const LISTING_BYTES: usize = 32 << 10;
/// ext4 ends each listing at this position, which spares asking whether there is more.
const LAST_POSITION: u64 = i64::MAX as u64;

pub struct Folder(OwnedFd);

impl Folder {
    /// `parent` spares the kernel the walk down the path.
    pub fn open(path: &Path, parent: Option<&Self>) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let handle = match (parent, path.file_name()) {
            (Some(parent), Some(name)) => rustix::fs::openat(&parent.0, name, flags, Mode::empty()),
            _ => rustix::fs::open(path, flags, Mode::empty()),
        };
        Ok(Self(handle?))
    }

    /// Calls `visit` with each entry's name and kind, and a way to look up a file's facts.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(&OsStr, Kind, &dyn Fn() -> Option<FileFacts>),
    ) -> io::Result<()> {
        let mut buffer = [MaybeUninit::uninit(); LISTING_BYTES];
        let mut entries = RawDir::new(&self.0, &mut buffer);
        let mut position = 0;
        while position != LAST_POSITION
            && let Some(entry) = entries.next()
        {
            let entry = entry?;
            position = entry.next_entry_cookie();
            let name = entry.file_name();
            if name == c"." || name == c".." {
                continue;
            }
            let kind = match entry.file_type() {
                FileType::Directory => Kind::Folder,
                FileType::RegularFile => Kind::File,
                _ => Kind::Unsure,
            };
            visit(OsStr::from_bytes(name.to_bytes()), kind, &|| self.facts_of(name));
        }
        Ok(())
    }

    fn facts_of(&self, name: &CStr) -> Option<FileFacts> {
        let needed = StatxFlags::SIZE | StatxFlags::MTIME;
        let wanted = needed | StatxFlags::BTIME;
        let found = rustix::fs::statx(&self.0, name, AtFlags::empty(), wanted).ok()?;
        let given = StatxFlags::from_bits_retain(found.stx_mask);
        if !given.contains(needed) {
            return None;
        }
        let stamp = FileStamp { len: found.stx_size, modified: timestamp(found.stx_mtime)? };
        let born =
            if given.contains(StatxFlags::BTIME) { timestamp(found.stx_btime) } else { None };
        Some(FileFacts { stamp, born: born.map(Into::into) })
    }
}

fn timestamp(time: StatxTimestamp) -> Option<Timestamp> {
    Timestamp::new(time.tv_sec, time.tv_nsec.try_into().ok()?).ok()
}
