//! Blocks of memory, and the slabs that chunks are cut from. Nothing here knows what the bytes mean,
//! and nothing here is visible outside `raw`.
//!
//! - **M1.** An [`Allocation`] owns its block, which has a size and never moves.
//! - **M2.** A window of a slab belongs to one chunk from `take_window` until `return_window`, and
//!   its slab lives at least that long.

mod address;
mod allocation;
mod copy;
mod free_set;
mod slab;
mod slab_pools;

pub(super) use address::Address;
pub(super) use allocation::{Advice, Allocation, CACHE_LINE, HUGE_PAGE, advise, allocate};
pub(super) use copy::{copy_bytes, copy_value, prefetch, prefetch_range, zero_bytes};
pub(super) use free_set::FreeSet;
pub(super) use slab_pools::{PoolId, SlabPools, Window};
