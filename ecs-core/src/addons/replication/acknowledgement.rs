//! How far a client has come, and with which server.

use super::generation::Generation;

/// What a client sends back, so that the next delta builds on what it has. The default is that of
/// a client which has nothing.
///
/// It names the server too. So one that has restarted sends its full state, and the client takes that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Acknowledgement {
    pub(super) generation: Generation,
    pub(super) tick: u64,
    /// Of all that the server had captured by then. It tells apart two servers of one number.
    pub(super) digest: u32,
}

impl Acknowledgement {
    /// The server's tick that the client has reached.
    pub fn tick(self) -> u64 {
        self.tick
    }

    /// For the transport. They are 24, though a later version may need more.
    pub fn to_bytes(self) -> Vec<u8> {
        let Self { generation: Generation { number, takeovers }, tick, digest } = self;
        let (number, takeovers) = (number.to_le_bytes(), takeovers.to_le_bytes());
        [&number[..], &takeovers, &tick.to_le_bytes(), &digest.to_le_bytes()].concat()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes), or `None` if the length is wrong. Any bytes are
    /// safe to use.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (number, rest) = bytes.split_first_chunk()?;
        let (takeovers, rest) = rest.split_first_chunk()?;
        let (tick, digest) = rest.split_first_chunk()?;
        Some(Self {
            generation: Generation {
                number: u64::from_le_bytes(*number),
                takeovers: u32::from_le_bytes(*takeovers),
            },
            tick: u64::from_le_bytes(*tick),
            digest: u32::from_le_bytes(digest.try_into().ok()?),
        })
    }
}
