//! How far a client has come, and with which server.

use std::hash::{BuildHasher, RandomState};

/// What a client sends back, so that the next delta builds on what it has. The default is that of
/// a client which has nothing.
///
/// It names the server too. So one that has restarted sends its full state, and the client takes that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Acknowledgement {
    pub(super) server: u32,
    pub(super) tick: u64,
}

impl Acknowledgement {
    /// That of a server which no client has heard of. Nothing simulated depends on its number.
    pub(super) fn of_new_server() -> Self {
        Self { server: (RandomState::new().hash_one(0) as u32).max(1), tick: 0 }
    }

    /// The server's tick that the client has reached.
    pub fn tick(self) -> u64 {
        self.tick
    }

    /// For the transport. They are 12, though a later version may need more.
    pub fn to_bytes(self) -> Vec<u8> {
        [&self.server.to_le_bytes()[..], &self.tick.to_le_bytes()].concat()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes), or `None` if the length is wrong. Any bytes are
    /// safe to use.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (server, tick) = bytes.split_first_chunk()?;
        Some(Self {
            server: u32::from_le_bytes(*server),
            tick: u64::from_le_bytes(tick.try_into().ok()?),
        })
    }
}
