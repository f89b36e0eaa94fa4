//! Renames that destroy no file.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use file_id::FileId;

/// Returns a number that stays with a file when it is renamed. The device is left out, because its
/// number can change with a restart.
pub fn identity(path: &Path) -> io::Result<u128> {
    Ok(match file_id::get_file_id(path)? {
        FileId::Inode { inode_number, .. } => inode_number.into(),
        FileId::LowRes { file_index, .. } => file_index.into(),
        FileId::HighRes { file_id, .. } => file_id,
    })
}

/// Returns whether anything has this name, a dangling symbolic link included.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Renames a file, but fails with `AlreadyExists` if the new name is taken.
pub fn to_free_name(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(result) = in_one_step(from, to, Rename::ToFreeName) {
        return result;
    }
    match fs::hard_link(from, to) {
        Ok(()) => {
            let removed = fs::remove_file(from);
            if removed.is_err() {
                // A failed rename must not leave the file with both names.
                let _ = fs::remove_file(to);
            }
            removed
        }
        Err(_) if is_taken(to) => Err(ErrorKind::AlreadyExists.into()),
        Err(_) => fs::rename(from, to),
    }
}

/// Gives each of the two files the other's name.
pub fn exchange(spare: &Path, note: &Path) -> io::Result<()> {
    match in_one_step(spare, note, Rename::Exchange) {
        Some(result) => result,
        None => exchange_in_three_steps(spare, note),
    }
}

/// Returns where a note waits during an exchange in three steps.
pub fn waiting_place(spare: &Path) -> PathBuf {
    spare.with_extension("waiting")
}

/// Exchanges the files on Windows and network file systems, which cannot do it in one step. The
/// note's name is free for an instant, but no file is ever overwritten.
pub fn exchange_in_three_steps(spare: &Path, note: &Path) -> io::Result<()> {
    let waiting = waiting_place(spare);
    fs::rename(note, &waiting)?;
    if let Err(error) = to_free_name(spare, note) {
        to_free_name(&waiting, note)?;
        return Err(error);
    }
    fs::rename(&waiting, spare)
}

enum Rename {
    Exchange,
    ToFreeName,
}

/// Returns `None` if the system or the file system cannot do it.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn in_one_step(from: &Path, to: &Path, kind: Rename) -> Option<io::Result<()>> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;

    let flags = match kind {
        Rename::Exchange => RenameFlags::EXCHANGE,
        Rename::ToFreeName => RenameFlags::NOREPLACE,
    };
    match renameat_with(CWD, from, CWD, to, flags) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => None,
        result => Some(result.map_err(io::Error::from)),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn in_one_step(_from: &Path, _to: &Path, _kind: Rename) -> Option<io::Result<()>> {
    None
}
