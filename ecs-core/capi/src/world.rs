//! The handle of a world, and who may use it when.
//!
//! 1. A handle owns its world, or holds what a callback has borrowed for as long as that runs.
//! 2. A call takes the handle's flag first. So a call from inside another, or from a second thread,
//!    is refused, and never makes a second `&mut`.
//! 3. C forgets a handle's lifetimes, so each function is generic over them and can store nothing
//!    that borrows.

use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicBool, Ordering};

use ashlar_ecs::mods::{Loader, Next};
use ashlar_ecs::{EntityManager, SystemState, World};

use crate::arguments::{Out, given, hand_over};
use crate::scheduler::AshlarScheduler;
use crate::status::{AshlarStatus, Failure, Result, call};

/// A world. The one that a system, a hook or a mod's `init` is given lasts for that call.
pub struct AshlarWorld<'a, 'w, 'chain> {
    target: UnsafeCell<Target<'a, 'w, 'chain>>,
    is_busy: AtomicBool,
}

pub enum Target<'a, 'w, 'chain> {
    Own(Box<World>),
    /// A hook has the rest of its chain too, until it runs that.
    System(&'a mut SystemState<'w>, Option<Next<'a, 'chain>>),
    Loading(&'a mut Loader<'w>),
}

impl<'a, 'w, 'chain> AshlarWorld<'a, 'w, 'chain> {
    pub fn new(target: Target<'a, 'w, 'chain>) -> Self {
        Self { target: UnsafeCell::new(target), is_busy: AtomicBool::new(false) }
    }
}

thread_local!(static IS_IN_JOB: Cell<bool> = const { Cell::new(false) });

/// Runs a job's `code`, which must not unwind, and makes every call on a world fail meanwhile. A
/// job that used a world would take it from its owner at a moment that depends on timing.
pub fn as_job<R>(code: impl FnOnce() -> R) -> R {
    let outer = IS_IN_JOB.replace(true);
    let outcome = code();
    IS_IN_JOB.set(outer);
    outcome
}

/// The body of each function that takes a world.
#[inline]
pub fn in_world<'a, 'w, 'chain>(
    world: Option<&AshlarWorld<'a, 'w, 'chain>>,
    body: impl FnOnce(&mut Target<'a, 'w, 'chain>) -> Result,
) -> AshlarStatus {
    call(|| {
        let world = given(world, "world")?;
        let _turn = Turn::take(&world.is_busy)?;
        // SAFETY: rule 2.
        body(unsafe { &mut *world.target.get() })
    })
}

struct Turn<'a>(&'a AtomicBool);

impl<'a> Turn<'a> {
    #[inline]
    fn take(is_busy: &'a AtomicBool) -> Result<Self> {
        if IS_IN_JOB.get() {
            return Err(Failure::wrong_context(
                "a job cannot use a world; declare lookups and commands for it",
            ));
        }
        if is_busy.swap(true, Ordering::Acquire) {
            return Err(Failure::wrong_context(
                "the world is in use by another call; in a system or a hook, use the one it is given",
            ));
        }
        Ok(Self(is_busy))
    }
}

impl Drop for Turn<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

impl<'w> Target<'_, 'w, '_> {
    pub fn manager(&self) -> &EntityManager {
        match self {
            Self::Own(world) => world,
            Self::System(state, _) => state,
            Self::Loading(loader) => loader,
        }
    }

    pub fn manager_mut(&mut self) -> Result<&mut EntityManager> {
        match self {
            Self::Own(world) => Ok(world),
            Self::System(state, _) => Ok(state),
            Self::Loading(_) => Err(Failure::wrong_context("a mod changes the world in its hooks")),
        }
    }

    pub fn whole_world(&mut self) -> Result<&mut World> {
        let Self::Own(world) = self else {
            return Err(Failure::wrong_context("only the world's owner can do that"));
        };
        Ok(world)
    }

    pub fn system(&mut self) -> Result<&mut SystemState<'w>> {
        let Self::System(state, _) = self else {
            return Err(Failure::wrong_context("only a system or a hook can do that"));
        };
        Ok(state)
    }

    pub fn loader(&mut self) -> Result<&mut Loader<'w>> {
        let Self::Loading(loader) = self else {
            return Err(Failure::wrong_context("only `ashlar_mod_init` can do that"));
        };
        Ok(loader)
    }
}

/// Makes an empty world. With no scheduler, each job runs on the thread that waits for it.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_create(
    scheduler: Option<&AshlarScheduler>,
    out: Out<*mut AshlarWorld>,
) -> AshlarStatus {
    call(|| {
        let scheduler = scheduler.map(|scheduler| scheduler.0.clone()).unwrap_or_default();
        hand_over(out, || {
            Ok(AshlarWorld::new(Target::Own(World::with_scheduler(scheduler).into())))
        })
    })
}

/// Finishes the world's jobs, and destroys it. It is refused while the world is in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_world_destroy(world: *mut AshlarWorld) -> AshlarStatus {
    call(|| {
        // SAFETY: C promises that `world` is null or a live handle.
        let Some(handle) = (unsafe { world.as_ref() }) else { return Ok(()) };
        let turn = Turn::take(&handle.is_busy)?;
        // SAFETY: rule 2.
        let owned = std::mem::take(unsafe { &mut *handle.target.get() }.whole_world()?);
        // This runs callbacks, which find the handle busy.
        drop(owned);
        drop(turn);
        // SAFETY: it owned its world, so `ashlar_world_create` boxed it.
        drop(unsafe { Box::from_raw(world) });
        Ok(())
    })
}

/// Sets the longest frame, which is 1/3 s at first. With 0 there is no limit, and the fixed step ticks at
/// most once in a frame.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_set_maximum_delta_time(
    world: Option<&AshlarWorld>,
    seconds: f32,
) -> AshlarStatus {
    in_world(world, |target| Ok(target.whole_world()?.set_maximum_delta_time(seconds)?))
}

/// Advances the world's time, by no more than the longest frame, and runs its systems once. Their jobs
/// may still be running when it returns. If a system fails the others still run.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_update(world: Option<&AshlarWorld>, seconds: f32) -> AshlarStatus {
    in_world(world, |target| {
        let world = target.whole_world()?;
        world.advance_time(seconds)?;
        Ok(world.update()?)
    })
}

/// Gives the frame's number, the seconds so far and those of this frame. Each may be null.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_clock(
    world: Option<&AshlarWorld>,
    frame: Out<u64>,
    elapsed: Out<f64>,
    delta: Out<f32>,
) -> AshlarStatus {
    in_world(world, |target| {
        let (number, time) = match target {
            Target::Own(world) => (world.frame(), world.time()),
            other => other.system().map(|state| (state.frame(), state.time()))?,
        };
        frame.write(number);
        elapsed.write(time.elapsed);
        delta.write(time.delta);
        Ok(())
    })
}

/// Says whether this world simulates, or else is a client that gets its state from one that does.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_is_server(
    world: Option<&AshlarWorld>,
    out: Out<bool>,
) -> AshlarStatus {
    in_world(world, |target| out.required("out").map(|out| out.write(target.manager().is_server())))
}

/// Waits for every job of the world, and reports the failures that no call has reported yet.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_world_complete_jobs(world: Option<&AshlarWorld>) -> AshlarStatus {
    in_world(world, |target| Ok(target.manager().complete_all_jobs()?))
}
