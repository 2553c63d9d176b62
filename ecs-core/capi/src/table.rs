//! Every function, in a table for mods, so that they need not link to the library.

use crate::{
    commands, entities, hooks, jobs, lookups, queries, scheduler, snapshots, status, systems,
    types, world,
};

/// The version of this header. Each later one only adds to it.
pub const ASHLAR_API_VERSION: u32 = 2;

/// The header gives each entry its name and its type.
#[repr(C)]
pub struct Table {
    struct_size: usize,
    version: u32,
    functions: [*const (); FUNCTIONS.len()],
}

// SAFETY: it holds only the addresses of functions.
unsafe impl Sync for Table {}

pub static TABLE: Table = Table {
    struct_size: size_of::<Table>(),
    version: ASHLAR_API_VERSION,
    functions: *FUNCTIONS.first_chunk().unwrap(),
};

/// Mods that are already built rely on this order. Add at the end, and raise the version.
const FUNCTIONS: &[*const ()] = &[
    status::ashlar_last_error as _,
    status::ashlar_fail as _,
    scheduler::ashlar_scheduler_create as _,
    scheduler::ashlar_scheduler_create_chaos as _,
    scheduler::ashlar_scheduler_destroy as _,
    scheduler::ashlar_task_run as _,
    world::ashlar_world_create as _,
    world::ashlar_world_destroy as _,
    world::ashlar_world_update as _,
    world::ashlar_world_clock as _,
    world::ashlar_world_is_server as _,
    world::ashlar_world_complete_jobs as _,
    types::ashlar_type_register as _,
    types::ashlar_type_find as _,
    types::ashlar_type_layout as _,
    types::ashlar_type_field_offset as _,
    entities::ashlar_create_entities as _,
    entities::ashlar_instantiate as _,
    entities::ashlar_destroy_entity as _,
    entities::ashlar_has as _,
    entities::ashlar_add as _,
    entities::ashlar_remove as _,
    lookups::ashlar_get as _,
    lookups::ashlar_view as _,
    lookups::ashlar_set as _,
    lookups::ashlar_append as _,
    lookups::ashlar_is_enabled as _,
    lookups::ashlar_set_enabled as _,
    lookups::ashlar_lookup_get as _,
    lookups::ashlar_lookup_view as _,
    lookups::ashlar_lookup_set as _,
    lookups::ashlar_lookup_append as _,
    lookups::ashlar_lookup_is_enabled as _,
    lookups::ashlar_lookup_set_enabled as _,
    queries::ashlar_query_create as _,
    queries::ashlar_query_destroy as _,
    queries::ashlar_query_count as _,
    queries::ashlar_query_for_each as _,
    jobs::ashlar_job_schedule as _,
    jobs::ashlar_job_complete as _,
    jobs::ashlar_job_is_finished as _,
    jobs::ashlar_job_destroy as _,
    commands::ashlar_commands_create as _,
    commands::ashlar_commands_create_deferred as _,
    commands::ashlar_commands_play as _,
    commands::ashlar_commands_destroy as _,
    commands::ashlar_commands_create_entity as _,
    commands::ashlar_commands_instantiate as _,
    commands::ashlar_commands_destroy_entity as _,
    commands::ashlar_commands_add as _,
    commands::ashlar_commands_remove as _,
    commands::ashlar_commands_set_enabled as _,
    systems::ashlar_system_add as _,
    snapshots::ashlar_snapshot_create as _,
    snapshots::ashlar_snapshot_restore as _,
    snapshots::ashlar_snapshot_destroy as _,
    snapshots::ashlar_world_state_hash as _,
    snapshots::ashlar_world_save as _,
    snapshots::ashlar_world_load as _,
    hooks::ashlar_hook_add as _,
    hooks::ashlar_hook_run_next as _,
    hooks::ashlar_hook_system_query as _,
    snapshots::ashlar_world_load_with as _,
    world::ashlar_world_set_maximum_delta_time as _,
];
