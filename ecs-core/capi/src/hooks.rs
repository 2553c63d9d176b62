//! What only a mod does: hooking a system that it knows by name.

use std::ffi::c_void;

use ashlar_ecs::mods::Link;

use crate::arguments::{
    AshlarReleaseFn, Growing, Out, Text, User, check_flags, hand_over, read_struct,
};
use crate::queries::AshlarQuery;
use crate::status::{AshlarStatus, Failure};
use crate::systems::{AshlarUpdateFn, Update};
use crate::world::{AshlarWorld, Target, in_world};

/// For `AshlarHookDesc`: no other mod may hook the system.
pub const ASHLAR_EXCLUSIVE: u32 = 1;

/// Code that runs in place of a system's update. If it or one of its jobs fails, the mod is turned off
/// and the world goes on.
#[repr(C)]
pub struct AshlarHookDesc {
    pub struct_size: usize,
    /// The system's name.
    pub system: Text,
    pub update: AshlarUpdateFn,
    /// It must lead only to what `ashlar_mod_init` found. Keep state in components, where snapshots and
    /// saves find it.
    pub user: *mut c_void,
    pub release: AshlarReleaseFn,
    /// The hook with the lowest runs first, and so is outermost.
    pub priority: i32,
    pub flags: u32,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarHookDesc {}

/// In `ashlar_mod_init`: hooks a system.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_hook_add(
    world: Option<&AshlarWorld>,
    desc: *const AshlarHookDesc,
) -> AshlarStatus {
    // SAFETY: C promises that `desc` is null or points to a zeroed and filled description. It is
    // read first, so that `user` is released whatever fails.
    let read =
        unsafe { read_struct(desc, "desc").map(|desc| (User::new(desc.user, desc.release), desc)) };
    in_world(world, |target| {
        let ((user, desc), loader) = (read?, target.loader()?);
        check_flags(desc.flags, ASHLAR_EXCLUSIVE)?;
        let (system, update) =
            (loader.system(desc.system.get("system")?)?, Update::new(desc.update, user)?);
        let link = Link::default().priority(desc.priority);
        let link = if desc.flags & ASHLAR_EXCLUSIVE != 0 { link.exclusive() } else { link };
        Ok(loader.hook(&system, link, move |state, next| {
            update.run(Target::System(state, Some(next)))
        })?)
    })
}

/// In a hook: runs the later hooks and the system's own update. It can be called once. A hook that does
/// not call it replaces them.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_hook_run_next(world: Option<&AshlarWorld>) -> AshlarStatus {
    in_world(world, |target| {
        if let Target::System(state, next) = target
            && let Some(next) = next.take()
        {
            next.run(state);
            return Ok(());
        }
        Err(Failure::wrong_context("only a hook can run the rest of its chain, and only once"))
    })
}

/// In `ashlar_mod_init`: gives a handle of one of a system's named queries.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_hook_system_query(
    world: Option<&AshlarWorld>,
    system: Text,
    query: Text,
    out: Out<*mut AshlarQuery>,
) -> AshlarStatus {
    in_world(world, |target| {
        hand_over(out, || {
            let system = target.loader()?.system(system.get("system")?)?;
            Ok(AshlarQuery(system.query(query.get("query")?)?))
        })
    })
}
