//! The progress bar of a long first run.
//!
//! indicatif would link libm, which every refresh of the band would then have to load.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::table::{self, BAR_CELLS};

const QUIET_FOR: Duration = Duration::from_millis(250);
const REDRAW_EVERY: Duration = Duration::from_millis(50);

pub struct Progress {
    total: u64,
    state: Mutex<State>,
}

struct State {
    done: u64,
    next_drawing: Instant,
    is_drawn: bool,
}

impl Progress {
    pub fn of(total: u64) -> Self {
        let state = State { done: 0, next_drawing: Instant::now() + QUIET_FOR, is_drawn: false };
        Self { total, state: Mutex::new(state) }
    }

    pub fn advance(&self, amount: u64) {
        let Ok(mut state) = self.state.lock() else { return };
        state.done += amount;
        if Instant::now() < state.next_drawing {
            return;
        }
        state.next_drawing = Instant::now() + REDRAW_EVERY;
        state.is_drawn = io::stderr().is_terminal();
        if state.is_drawn {
            let share = state.done as f64 / self.total.max(1) as f64;
            let bar = table::ascii_bar(share);
            eprint!("\rReading logs [{bar:<BAR_CELLS$}] {:3.0}%", 100.0 * share);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.state.lock().is_ok_and(|state| state.is_drawn) {
            let _ = console::Term::stderr().clear_line();
        }
    }
}
