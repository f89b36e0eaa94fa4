//! Reading and setting what differs between operating systems.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use jiff::Timestamp;

use crate::state::{Access, Content, File, Gap, Stamp, State};

pub use self::system::{access_of, make_link, set_access, stamp_of};

const NANOSECONDS_IN_A_SECOND: i64 = 1_000_000_000;
/// Kernels date a write by a clock that ticks every few milliseconds.
pub const CLOCK_TICK_NS: i64 = 20_000_000;
/// The file systems that keep no fractions count in one or two seconds.
const COARSE_TICK_NS: i64 = 2 * NANOSECONDS_IN_A_SECOND;

pub fn nanoseconds(time: Timestamp) -> i64 {
    time.as_nanosecond().try_into().unwrap_or(i64::MAX)
}

impl Stamp {
    /// Whether a write after `now_ns` could leave this stamp as it is.
    pub fn is_recent(&self, now_ns: i64) -> bool {
        let is_coarse = self.changed_ns % NANOSECONDS_IN_A_SECOND == 0;
        let tick = if is_coarse { COARSE_TICK_NS } else { CLOCK_TICK_NS };
        self.changed_ns > now_ns - tick
    }
}

/// What is at `path`, without following a link or reading a file.
pub fn look(path: &Path, now_ns: i64) -> io::Result<Option<State>> {
    match fs::symlink_metadata(path) {
        Ok(metadata) => state_of(&metadata, now_ns, || fs::read_link(path)).map(Some),
        Err(error) if is_absence(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub fn state_of(
    metadata: &Metadata,
    now_ns: i64,
    read_link: impl FnOnce() -> io::Result<std::path::PathBuf>,
) -> io::Result<State> {
    if metadata.is_dir() {
        return Ok(State::Folder { access: access_of(metadata) });
    }
    if metadata.is_symlink() {
        return read_link().map(State::Link);
    }
    if !metadata.is_file() {
        return Ok(State::Special);
    }
    let stamp = stamp_of(metadata);
    Ok(State::File(File {
        access: access_of(metadata),
        stamp,
        content: Content::Unsaved(Gap::NotYet),
        has_other_names: system::has_other_names(metadata),
        is_recent: stamp.is_recent(now_ns),
    }))
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;

    const PERMISSION_BITS: u32 = 0o7777;

    pub fn access_of(metadata: &Metadata) -> Access {
        let mode = metadata.mode() & PERMISSION_BITS;
        Access { mode, user: metadata.uid(), group: metadata.gid() }
    }

    pub fn stamp_of(metadata: &Metadata) -> Stamp {
        let join = |seconds: i64, nanoseconds| {
            seconds.saturating_mul(NANOSECONDS_IN_A_SECOND).saturating_add(nanoseconds)
        };
        Stamp {
            inode: metadata.ino(),
            size: metadata.len(),
            modified_ns: join(metadata.mtime(), metadata.mtime_nsec()),
            changed_ns: join(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn has_other_names(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    pub fn set_access(path: &Path, access: Access) -> io::Result<()> {
        // Only root may give a file away, and for anybody else it is right that it stays theirs.
        let _ = std::os::unix::fs::chown(path, Some(access.user), Some(access.group));
        fs::set_permissions(path, fs::Permissions::from_mode(access.mode))
    }

    pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    use super::*;

    const READ_ONLY: u32 = 0o555;
    const WRITABLE: u32 = 0o755;

    pub fn access_of(metadata: &Metadata) -> Access {
        let mode = if metadata.permissions().readonly() { READ_ONLY } else { WRITABLE };
        Access { mode, user: 0, group: 0 }
    }

    /// The time of creation stands in for the inode, which costs an open handle here.
    #[expect(clippy::disallowed_methods, reason = "Windows has no musl")]
    pub fn stamp_of(metadata: &Metadata) -> Stamp {
        let in_nanoseconds = |time: io::Result<std::time::SystemTime>| {
            time.ok().and_then(|time| time.try_into().ok()).map_or(0, nanoseconds)
        };
        let modified_ns = in_nanoseconds(metadata.modified());
        let inode = in_nanoseconds(metadata.created()).unsigned_abs();
        Stamp { inode, size: metadata.len(), modified_ns, changed_ns: modified_ns }
    }

    pub fn has_other_names(_: &Metadata) -> bool {
        false
    }

    pub fn set_access(path: &Path, access: Access) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(access.mode == READ_ONLY);
        fs::set_permissions(path, permissions)
    }

    pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
        if link.with_file_name(target).is_dir() {
            return symlink_dir(target, link);
        }
        symlink_file(target, link)
    }
}
