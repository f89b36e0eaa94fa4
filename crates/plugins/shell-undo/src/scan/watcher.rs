//! Which folders have changed since they were last read, without reading them.
//!
//! Only Linux's inotify is used. It queues an event before the write returns, so an empty queue
//! proves that nothing was written. The other systems deliver events later, and the only way to
//! wait for those is to write a marker file into the project.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use self::system::Queue;

/// What has happened in, or to, a watched folder.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
enum Event {
    ChangedIn(i32),
    /// The folder was moved or deleted, so its path no longer leads to it.
    Gone(i32),
    /// Events were dropped.
    Overflow,
}

pub struct Watcher {
    queue: Queue,
    watches: BTreeMap<PathBuf, i32>,
    folders: HashMap<i32, PathBuf>,
    changed: BTreeSet<PathBuf>,
    /// The roots that are watched whole, each with the identity that it had then.
    roots: HashMap<PathBuf, Identity>,
    /// The roots that could not be watched, and are not tried again.
    unwatchable: BTreeSet<PathBuf>,
}

/// Tells that neither a root nor its baseline has been replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    pub inode: u64,
    pub baseline_made_ns: i64,
}

impl Watcher {
    /// Returns `None` where there is no safe way to watch.
    pub fn start() -> Option<Self> {
        Some(Self {
            queue: Queue::open()?,
            watches: BTreeMap::new(),
            folders: HashMap::new(),
            changed: BTreeSet::new(),
            roots: HashMap::new(),
            unwatchable: BTreeSet::new(),
        })
    }

    /// The folders under `root` that must be read again, or `None` if all must.
    pub fn take_changed(&mut self, root: &Path, identity: Identity) -> Option<Vec<PathBuf>> {
        self.read_events();
        let changed = self.changed.iter().filter(|folder| folder.starts_with(root));
        let changed: Vec<_> = changed.cloned().collect();
        self.changed.retain(|folder| !folder.starts_with(root));
        // While the caller works, the root counts as unwatched, in case it fails.
        if self.roots.remove(root) == Some(identity) && self.is_watching(root) {
            return Some(changed);
        }
        self.forget(root);
        None
    }

    /// Says that all which changed under `root` is now in the baseline.
    pub fn trust(&mut self, root: &Path, identity: Identity) {
        if !self.unwatchable.contains(root) {
            self.roots.insert(root.to_owned(), identity);
        }
    }

    pub fn is_watching(&self, folder: &Path) -> bool {
        self.watches.contains_key(folder)
    }

    /// Call this before the folder is read, so that no write falls between the two.
    pub fn watch(&mut self, root: &Path, folder: &Path) {
        if self.is_watching(folder) || self.unwatchable.contains(root) {
            return;
        }
        match self.queue.add(folder, self.watches.len()) {
            Ok(Some(id)) if !self.folders.contains_key(&id) => {
                self.watches.insert(folder.to_owned(), id);
                self.folders.insert(id, folder.to_owned());
            }
            // It has just been moved here, or has gone. Its parent is read again next time.
            Ok(_) => self.changed.extend(folder.parent().map(Path::to_owned)),
            Err(()) => {
                self.unwatchable.insert(root.to_owned());
                self.forget(root);
            }
        }
    }

    /// Stops watching a folder and those under it.
    pub fn forget(&mut self, folder: &Path) {
        let from_here = self.watches.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        let under = from_here.map(|(path, _)| path).take_while(|path| path.starts_with(folder));
        for path in under.cloned().collect::<Vec<_>>() {
            if let Some(id) = self.watches.remove(&path) {
                self.folders.remove(&id);
                self.queue.remove(id);
            }
            self.changed.remove(&path);
        }
    }

    fn read_events(&mut self) {
        for event in self.queue.drain() {
            match event {
                Event::ChangedIn(id) => self.changed.extend(self.folders.get(&id).cloned()),
                Event::Gone(id) => {
                    if let Some(folder) = self.folders.get(&id).cloned() {
                        self.forget(&folder);
                        self.changed.extend(folder.parent().map(Path::to_owned));
                    }
                }
                Event::Overflow => self.roots.clear(),
            }
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::Event;

    /// All writes to these go through this kernel: ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS, ZFS
    /// and bcachefs. A network or FUSE file system can change with no event.
    const LOCAL_FILE_SYSTEMS: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x0102_1994,
        0x794c_7630,
        0xf2f5_2010,
        0x2fc1_2fc1,
        0xca45_1a4e,
    ];
    /// Editors and other sessions need watches too, so one session takes a quarter at most.
    const SHARES_OF_WATCHES: usize = 4;
    const BUFFER_BYTES: usize = 16 << 10;

    pub struct Queue {
        descriptor: OwnedFd,
        max_watches: usize,
    }

    impl Queue {
        pub fn open() -> Option<Self> {
            let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
            let max_watches = limit.trim().parse::<usize>().ok()? / SHARES_OF_WATCHES;
            let descriptor = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { descriptor, max_watches })
        }

        /// Returns `None` for a folder that is gone or unreadable, and fails for one that cannot
        /// be watched.
        pub fn add(&self, folder: &Path, watches: usize) -> Result<Option<i32>, ()> {
            let events = WatchFlags::MODIFY
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::ATTRIB
                | WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE
                | WatchFlags::MOVE_SELF
                | WatchFlags::DELETE_SELF;
            let flags = events | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
            let Ok(file_system) = rustix::fs::statfs(folder) else { return Ok(None) };
            let is_local = LOCAL_FILE_SYSTEMS.contains(&(file_system.f_type as u32));
            if !is_local || watches >= self.max_watches {
                return Err(());
            }
            match inotify::add_watch(&self.descriptor, folder, flags) {
                Ok(id) => Ok(Some(id)),
                Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => Ok(None),
                Err(_) => Err(()),
            }
        }

        pub fn remove(&self, id: i32) {
            // The kernel has already removed the watch of a deleted folder.
            let _ = inotify::remove_watch(&self.descriptor, id);
        }

        pub fn drain(&self) -> Vec<Event> {
            let gone = ReadFlags::MOVE_SELF
                | ReadFlags::DELETE_SELF
                | ReadFlags::IGNORED
                | ReadFlags::UNMOUNT;
            let mut buffer = [MaybeUninit::uninit(); BUFFER_BYTES];
            let mut reader = inotify::Reader::new(&self.descriptor, &mut buffer);
            let mut events = Vec::new();
            loop {
                match reader.next() {
                    Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => {
                        events.push(Event::Overflow);
                    }
                    Ok(event) if event.events().intersects(gone) => {
                        events.push(Event::Gone(event.wd()))
                    }
                    Ok(event) => events.push(Event::ChangedIn(event.wd())),
                    Err(Errno::AGAIN) => return events,
                    Err(_) => return vec![Event::Overflow],
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    use super::Event;

    pub enum Queue {}

    impl Queue {
        pub fn open() -> Option<Self> {
            None
        }

        pub fn add(&self, _folder: &Path, _watches: usize) -> Result<Option<i32>, ()> {
            match *self {}
        }

        pub fn remove(&self, _id: i32) {
            match *self {}
        }

        pub fn drain(&self) -> Vec<Event> {
            match *self {}
        }
    }
}
