//! Snapshots, saves and the state hash. Each first waits for all of the world's jobs.

use std::ffi::c_void;
use std::sync::Arc;

use ashlar_ecs::{Save, Snapshot};

use crate::arguments::{Out, given, hand_over, held, list};
use crate::status::{AshlarStatus, call_back, destroy};
use crate::world::{AshlarWorld, in_world};

/// A world's whole state at one moment. What a `user` pointer leads to is no part of it.
#[derive(Clone)]
pub struct AshlarSnapshot(Arc<Snapshot>);

/// Takes a whole save. The bytes last for this call.
pub type AshlarWriteFn =
    Option<unsafe extern "C" fn(user: *mut c_void, bytes: *const u8, size: usize) -> AshlarStatus>;

/// Copies the world's state.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_snapshot_create(
    world: Option<&AshlarWorld>,
    out: Out<*mut AshlarSnapshot>,
) -> AshlarStatus {
    in_world(world, |target| {
        hand_over(out, || Ok(AshlarSnapshot(target.whole_world()?.snapshot()?.into())))
    })
}

/// Puts the snapshot's own world back exactly as it was, any number of times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_snapshot_restore(
    snapshot: *const AshlarSnapshot,
    world: Option<&AshlarWorld>,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: the header's rules.
        Ok(target.whole_world()?.restore(&unsafe { held(snapshot, "snapshot")? }.0)?)
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_snapshot_destroy(snapshot: Option<Box<AshlarSnapshot>>) -> AshlarStatus {
    destroy(snapshot)
}

/// Gives the two halves of a hash of the world's state. Each may be null.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_state_hash(
    world: Option<&AshlarWorld>,
    high: Out<u64>,
    low: Out<u64>,
) -> AshlarStatus {
    in_world(world, |target| {
        let hash = target.whole_world()?.state_hash()?.to_bits();
        high.write((hash >> 64) as u64);
        low.write(hash as u64);
        Ok(())
    })
}

/// Saves the world, and calls `write` once with the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_world_save(
    world: Option<&AshlarWorld>,
    write: AshlarWriteFn,
    user: *mut c_void,
) -> AshlarStatus {
    in_world(world, |target| {
        let (write, bytes) = (given(write, "write")?, target.whole_world()?.save()?.into_bytes());
        // SAFETY: the header's rules.
        call_back(|| unsafe { write(user, bytes.as_ptr(), bytes.len()) })
    })
}

/// Replaces the world's state with a save's. Register its types and add its systems first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_world_load(
    world: Option<&AshlarWorld>,
    bytes: *const u8,
    size: usize,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: the header's rules.
        let save = Save::from_bytes(unsafe { list(bytes, size, "bytes")? }.to_vec())?;
        Ok(target.whole_world()?.load(&save)?)
    })
}
