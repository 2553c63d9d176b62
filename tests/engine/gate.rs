//! Holds a job in mid-run, so that a test decides the order of events.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// One side of a meeting between two threads.
pub struct Gate {
    to_other: Sender<()>,
    from_other: Receiver<()>,
}

impl Gate {
    pub fn pair() -> (Self, Self) {
        let ((to_right, from_left), (to_left, from_right)) = (channel(), channel());
        (
            Self { to_other: to_right, from_other: from_right },
            Self { to_other: to_left, from_other: from_left },
        )
    }

    /// Returns once the other side has called this as often.
    pub fn meet(&self) {
        self.to_other.send(()).expect("the other side is alive");
        self.from_other.recv_timeout(PATIENCE).expect("the other side comes");
    }
}
