//! Snapshots, saves and the state hash. Each first waits for all of the world's jobs.

use std::ffi::c_void;
use std::sync::Arc;

use ashlar_ecs::{LoadOptions, Save, Snapshot};

use crate::arguments::{Growing, Out, Text, given, hand_over, held, list, read_structs};
use crate::status::{AshlarStatus, call_back, destroy};
use crate::world::{AshlarWorld, in_world};

/// A world's whole state at one moment. What a `user` pointer leads to is no part of it.
#[derive(Clone)]
pub struct AshlarSnapshot(Arc<Snapshot>);

/// Takes a whole save. The bytes last for this call.
pub type AshlarWriteFn =
    Option<unsafe extern "C" fn(user: *mut c_void, bytes: *const u8, size: usize) -> AshlarStatus>;

/// What has become of something that a save names.
#[repr(C)]
pub struct AshlarRenaming {
    pub struct_size: usize,
    /// A type, a system or a mod, as the save has it.
    pub name: Text,
    /// One field of that type, or null for the whole.
    pub field: Text,
    /// Its name now, or null to discard it.
    pub now: Text,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarRenaming {}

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
        // SAFETY: C promises that `snapshot` is null or a live handle.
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
        // SAFETY: C gave this callback together with its `user`, and promises that it returns.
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
    // SAFETY: C promises that `bytes` is null or points to `size` bytes. The list of renamings is
    // empty.
    unsafe { ashlar_world_load_with(world, bytes, size, std::ptr::null(), 0) }
}

/// The same, for a save with names that the program has since changed or removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_world_load_with(
    world: Option<&AshlarWorld>,
    bytes: *const u8,
    size: usize,
    renamings: *const AshlarRenaming,
    renaming_count: usize,
) -> AshlarStatus {
    in_world(world, |target| {
        let mut options = LoadOptions::new();
        // SAFETY: C promises that `renamings` is null or points to `renaming_count` structs.
        for renaming in unsafe { read_structs(renamings, renaming_count, "renamings")? } {
            let name = renaming.name.get("name")?;
            options = match (renaming.field.optional("field")?, renaming.now.optional("now")?) {
                (None, Some(now)) => options.rename(name, now),
                (None, None) => options.discard(name),
                (Some(field), Some(now)) => options.rename_field(name, field, now),
                (Some(field), None) => options.discard_field(name, field),
            };
        }
        // SAFETY: C promises that `bytes` is null or points to `size` bytes.
        let save = Save::from_bytes(unsafe { list(bytes, size, "bytes")? }.to_vec())?;
        Ok(target.whole_world()?.load_with(&save, &options)?)
    })
}
