//! Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::failure::Failure;

/// What a shell reports of a process that Ctrl-C has ended.
pub const EXIT_STATUS: u8 = 130;

/// `timeout` signals a process and then its group. Two signals so close together count as one
/// Ctrl-C.
const ECHO: Duration = Duration::from_millis(50);

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on the first Ctrl-C only asks the run to end, and the second ends the process.
pub fn catch() -> Result<(), Failure> {
    let mut first = None;
    let handler = move || {
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
            std::process::exit(EXIT_STATUS.into());
        }
        IS_REQUESTED.store(true, Ordering::Relaxed);
    };
    ctrlc::set_handler(handler).map_err(Failure::Interrupts)
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::Relaxed)
}
