//! Holding a signal back until the store is whole.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use signal_hook::{consts, flag};

#[cfg(unix)]
const ENDING_SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP, consts::SIGQUIT];
#[cfg(not(unix))]
const ENDING_SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

#[derive(Default)]
pub struct Signals {
    may_end_process: Arc<AtomicBool>,
    has_arrived: Arc<AtomicBool>,
}

impl Signals {
    /// Outside [`Self::deferred`], a signal still ends the process at once.
    pub fn install() -> io::Result<&'static Self> {
        // All changes share one set, or an earlier one's handlers would cut a later one short.
        static INSTALLED: OnceLock<Signals> = OnceLock::new();
        if let Some(signals) = INSTALLED.get() {
            return Ok(signals);
        }
        let signals = Self::default();
        signals.may_end_process.store(true, Ordering::SeqCst);
        for &signal in ENDING_SIGNALS {
            flag::register_conditional_default(signal, Arc::clone(&signals.may_end_process))?;
            flag::register(signal, Arc::clone(&signals.has_arrived))?;
        }
        // With a handler, passing the file-size limit fails the write and does not end the process.
        #[cfg(unix)]
        flag::register(consts::SIGXFSZ, Arc::default())?;
        Ok(INSTALLED.get_or_init(|| signals))
    }

    /// Runs `work`, during which a signal only makes [`Self::check`] fail.
    pub fn deferred<T>(&self, work: impl FnOnce() -> T) -> T {
        self.may_end_process.store(false, Ordering::SeqCst);
        let result = work();
        self.may_end_process.store(true, Ordering::SeqCst);
        result
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.has_arrived.load(Ordering::SeqCst), "it was interrupted");
        Ok(())
    }
}
