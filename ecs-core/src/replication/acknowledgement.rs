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

    /// For the transport.
    pub fn to_bytes(self) -> [u8; 12] {
        let bytes = (u128::from(self.tick) << 32 | u128::from(self.server)).to_le_bytes();
        *bytes.first_chunk().expect("there are 16")
    }

    /// The inverse of [`to_bytes`](Self::to_bytes). Any bytes are safe to use.
    pub fn from_bytes(bytes: [u8; 12]) -> Self {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        Self { server: bits as u32, tick: (bits >> 32) as u64 }
    }
}
