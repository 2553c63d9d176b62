//! Systems whose update is a C function.

use std::ffi::c_void;

use ashlar_ecs::{
    FixedStepSimulationSystemGroup, GroupId, InitializationSystemGroup, PresentationSystemGroup,
    SimulationSystemGroup, System, SystemResult, SystemState, World, state_fields,
};

use crate::arguments::{AshlarReleaseFn, Growing, Text, User, check_flags, given, read_struct};
use crate::status::{AshlarStatus, Failure, call_back};
use crate::world::{AshlarWorld, Target, in_world};

/// When in a frame a system runs. Those of one group run in the order that they were added.
pub type AshlarGroup = u32;
/// The simulation group, which runs second.
pub const ASHLAR_SIMULATION: AshlarGroup = 0;
/// The initialization group, which runs first.
pub const ASHLAR_INITIALIZATION: AshlarGroup = 1;
/// The presentation group, which runs last.
pub const ASHLAR_PRESENTATION: AshlarGroup = 2;
/// At the start of the simulation, once for each sixtieth of a second that has passed.
pub const ASHLAR_FIXED_STEP: AshlarGroup = 3;

/// A system's update, or a hook. It runs on the thread that updates the world.
pub type AshlarUpdateFn =
    Option<unsafe extern "C" fn(user: *mut c_void, world: *mut AshlarWorld) -> AshlarStatus>;

/// For `AshlarSystemDesc`: no update leaves anything behind `user` that shapes a later one.
pub const ASHLAR_STATELESS: u32 = 1;
/// For `AshlarSystemDesc`: it is no part of the world's state, like one that draws. It reads
/// everything, writes only local types, and stays through a restore.
pub const ASHLAR_LOCAL_SYSTEM: u32 = 2;

/// A system. Keep its state in components, where snapshots and saves find it.
#[repr(C)]
pub struct AshlarSystemDesc {
    pub struct_size: usize,
    /// Messages, saves and mods go by it.
    pub name: Text,
    pub update: AshlarUpdateFn,
    pub user: *mut c_void,
    pub release: AshlarReleaseFn,
    pub group: AshlarGroup,
    /// It runs once in so many frames or fixed steps, which is a power of two. 0 counts as 1.
    pub interval: u32,
    /// If it has a `user` and neither flag, its world cannot be hashed, copied or saved.
    pub flags: u32,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarSystemDesc {
    const FIRST_SIZE: usize = std::mem::offset_of!(Self, flags);
}

/// An update and its `user`.
pub struct Update(unsafe extern "C" fn(*mut c_void, *mut AshlarWorld) -> AshlarStatus, User);

impl Update {
    pub fn new(update: AshlarUpdateFn, user: User) -> Result<Self, Failure> {
        Ok(Self(given(update, "update")?, user))
    }

    pub fn run(&self, target: Target<'_, '_, '_>) -> SystemResult {
        let mut world = AshlarWorld::new(target);
        // SAFETY: C gave this callback together with its `user`, and promises that it returns.
        Ok(call_back(|| unsafe { self.0(self.1.pointer(), &raw mut world) })?)
    }
}

struct ForeignSystem {
    name: String,
    interval: u32,
    is_local: bool,
    update: Update,
}

/// It declares no fields, since the engine cannot see what its `user` leads to (F1).
impl System for ForeignSystem {
    fn is_local(&self) -> bool {
        self.is_local
    }

    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.update.run(Target::System(state, None))
    }

    fn update_interval(&self, _: GroupId) -> u32 {
        self.interval
    }

    fn name(&self) -> String {
        self.name.clone()
    }
}

/// One that is known to keep no state.
struct StatelessSystem(ForeignSystem);

impl System for StatelessSystem {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        self.0.on_update(state)
    }

    fn update_interval(&self, group: GroupId) -> u32 {
        self.0.update_interval(group)
    }

    fn name(&self) -> String {
        self.0.name()
    }
}

/// Adds a system, which stays until the world is destroyed or restored to an earlier snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_system_add(
    world: Option<&AshlarWorld>,
    desc: *const AshlarSystemDesc,
) -> AshlarStatus {
    // SAFETY: C promises that `desc` is null or points to a zeroed and filled description. It is
    // read first, so that `user` is released whatever fails.
    let read =
        unsafe { read_struct(desc, "desc").map(|desc| (User::new(desc.user, desc.release), desc)) };
    in_world(world, |target| {
        let ((user, desc), world) = (read?, target.whole_world()?);
        let add_to_group = match desc.group {
            ASHLAR_SIMULATION => World::add_to_group::<SimulationSystemGroup>,
            ASHLAR_INITIALIZATION => World::add_to_group::<InitializationSystemGroup>,
            ASHLAR_PRESENTATION => World::add_to_group::<PresentationSystemGroup>,
            ASHLAR_FIXED_STEP => World::add_to_group::<FixedStepSimulationSystemGroup>,
            other => return Err(Failure::invalid(format_args!("there is no group {other}"))),
        };
        let (name, interval) = (desc.name.get("name")?.to_owned(), desc.interval.max(1));
        let update = Update::new(desc.update, user)?;
        check_flags(desc.flags, ASHLAR_STATELESS | ASHLAR_LOCAL_SYSTEM)?;
        let is_local = desc.flags & ASHLAR_LOCAL_SYSTEM != 0;
        let system = ForeignSystem { name, interval, is_local, update };
        let system = if !is_local && (desc.user.is_null() || desc.flags & ASHLAR_STATELESS != 0) {
            world.create_system(StatelessSystem(system))?
        } else {
            world.create_system(system)?
        };
        Ok(add_to_group(world, system).inspect_err(|_| _ = world.destroy_system(system))?)
    })
}
