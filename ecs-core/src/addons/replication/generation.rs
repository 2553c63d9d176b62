//! Which of two servers is the newer.
//!
//! A server is numbered by the clock when it starts, and a client follows the highest number. But a
//! clock can be set back, and WebAssembly has none. So there is a second source of order: a server
//! that is handed an acknowledgement is alive after the server that the acknowledgement names. If
//! the numbers cannot be right, it goes by that, and takes the client over.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

/// The last number that this process gave out. It is not loom's, since it guards no memory.
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

/// How new a server is, as one client sees it. The client follows the highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Generation {
    pub(super) number: u64,
    /// How often the client has been taken over under this number.
    pub(super) takeovers: u32,
}

/// A server's own number. Nothing simulated depends on it.
#[derive(Clone, Copy)]
pub(super) enum ServerNumber {
    FromClock(u64),
    /// By the embedder. It is never overruled, as a clock that seems wrong is.
    Given(u64),
}

impl ServerNumber {
    /// It is higher than every earlier one of this process.
    pub(super) fn next() -> Self {
        LAST_NUMBER.fetch_max(milliseconds(), Ordering::Relaxed);
        Self::FromClock(LAST_NUMBER.fetch_add(1, Ordering::Relaxed) + 1)
    }

    pub(super) fn get(self) -> u64 {
        let (Self::FromClock(number) | Self::Given(number)) = self;
        number
    }

    /// This server's generation for a client that acknowledges a state which it did not send. The
    /// server keeps nothing of this, so a false acknowledgement harms only its sender.
    pub(super) fn against(self, acknowledged: Generation) -> Generation {
        let is_from_the_future = matches!(self, Self::FromClock(_))
            && acknowledged.number > LAST_NUMBER.load(Ordering::Relaxed).max(milliseconds() + 1);
        if acknowledged.number == self.get() || is_from_the_future {
            Generation { takeovers: acknowledged.takeovers.saturating_add(1), ..acknowledged }
        } else {
            Generation { number: self.get(), takeovers: 0 }
        }
    }
}

/// Since 1970, or 0 where there is no clock.
fn milliseconds() -> u64 {
    if cfg!(any(miri, all(target_family = "wasm", target_os = "unknown"))) {
        return 0;
    }
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}
