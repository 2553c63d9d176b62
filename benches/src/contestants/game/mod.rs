//! The libraries' ways of doing the [game workloads](crate::workloads::game).

mod ashlar;
#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod columns;
#[cfg(feature = "peers")]
mod flecs;
#[cfg(feature = "peers")]
mod hecs;
#[cfg(feature = "peers")]
mod legion;
#[cfg(feature = "peers")]
mod sparsey;
