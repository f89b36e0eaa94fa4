//! Standard input that may never come, as when a caller leaves a pipe open.

use std::io::{self, BufRead};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::Decoder;

const NOTICE_AFTER: Duration = Duration::from_secs(2);
const ADVICE: &str = "if there is none, add < /dev/null";

/// Waits for the first byte or the end, and says so on stderr if that takes a while.
///
/// The error is of the kind [`io::ErrorKind::TimedOut`] once `patience` has run out.
pub fn wait(program: &str, patience: Duration) -> io::Result<()> {
    let has_begun = in_background(|| io::stdin().lock().fill_buf().map(|_| ()));
    if patience > NOTICE_AFTER {
        match has_begun.recv_timeout(NOTICE_AFTER) {
            Err(RecvTimeoutError::Timeout) => {
                eprintln!("{program}: waiting for text on stdin; {ADVICE}");
            }
            outcome => return outcome.map_err(io::Error::other)?,
        }
    }
    let rest = if patience > NOTICE_AFTER { patience - NOTICE_AFTER } else { patience };
    has_begun.recv_timeout(rest).map_err(|_| timed_out("no text came on stdin", patience))?
}

/// Reads all of stdin as text. It fails as [`wait`] does if the end has not come in time.
pub fn text_within(program: &str, patience: Duration) -> io::Result<String> {
    let start = Instant::now();
    wait(program, patience)?;
    let text = in_background(|| Decoder::new(io::stdin())?.text());
    let rest = patience.saturating_sub(start.elapsed());
    text.recv_timeout(rest).map_err(|_| timed_out("the text on stdin did not end", patience))?
}

/// A read cannot be given a deadline on every system, so it is left behind on its thread.
fn in_background<T: Send + 'static>(
    read: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(read()));
    receiver
}

fn timed_out(what: &str, patience: Duration) -> io::Error {
    let message = format!("{what} within {} s; {ADVICE}", patience.as_secs());
    io::Error::new(io::ErrorKind::TimedOut, message)
}
