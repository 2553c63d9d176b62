//! Queries, and loops over them on the caller's thread.

use std::ffi::c_void;

use ashlar_ecs::{EntityQuery, QueryOptions};

use crate::arguments::{Growing, Out, check_flags, given, hand_over, held, read_struct};
use crate::batch::{AshlarAccess, AshlarBatchFn, Columns, accesses};
use crate::status::{AshlarStatus, call_back, destroy};
use crate::types::{AshlarType, components};
use crate::world::{AshlarWorld, Target, in_world};

/// A condition on one world's entities.
#[derive(Clone)]
pub struct AshlarQuery(pub EntityQuery);

/// For `AshlarQueryDesc`: entities with "ashlar::Prefab" match too.
pub const ASHLAR_INCLUDE_PREFABS: u32 = 1;
/// For `AshlarQueryDesc`: entities with "ashlar::Disabled" match too.
pub const ASHLAR_INCLUDE_DISABLED: u32 = 2;
/// For `AshlarQueryDesc`: enable bits make no difference.
pub const ASHLAR_IGNORE_ENABLE_BITS: u32 = 4;

/// An entity matches if it has all of `all`, one of `any` unless that is empty, and none of `none`. A
/// type that is switched off counts as not there.
#[repr(C)]
pub struct AshlarQueryDesc {
    pub struct_size: usize,
    pub all: *const Option<&'static AshlarType>,
    pub all_count: usize,
    pub any: *const Option<&'static AshlarType>,
    pub any_count: usize,
    pub none: *const Option<&'static AshlarType>,
    pub none_count: usize,
    pub flags: u32,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarQueryDesc {}

const OPTIONS: [(u32, QueryOptions); 3] = [
    (ASHLAR_INCLUDE_PREFABS, QueryOptions::INCLUDE_PREFAB),
    (ASHLAR_INCLUDE_DISABLED, QueryOptions::INCLUDE_DISABLED_ENTITIES),
    (ASHLAR_IGNORE_ENABLE_BITS, QueryOptions::IGNORE_COMPONENT_ENABLED_STATE),
];

/// Makes a query.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_query_create(
    world: Option<&AshlarWorld>,
    desc: *const AshlarQueryDesc,
    out: Out<*mut AshlarQuery>,
) -> AshlarStatus {
    in_world(world, |target| {
        hand_over(out, || {
            // SAFETY: C promises that `desc` is null or points to a zeroed and filled description.
            let desc = unsafe { read_struct(desc, "desc")? };
            check_flags(desc.flags, OPTIONS.iter().map(|(flag, _)| flag).sum())?;
            let query = match target {
                Target::Loading(loader) => loader.query(),
                other => other.manager_mut()?.query(),
            };
            // SAFETY: C promises that each list of the description is null or as long as its count.
            let query = unsafe {
                query
                    .all_types(&components(desc.all, desc.all_count, "all")?)
                    .any_types(&components(desc.any, desc.any_count, "any")?)
                    .none_types(&components(desc.none, desc.none_count, "none")?)
            };
            let chosen = OPTIONS.iter().filter(|(flag, _)| desc.flags & flag != 0);
            Ok(AshlarQuery(
                chosen.fold(query, |query, &(_, option)| query.options(option)).build()?,
            ))
        })
    })
}

/// Ends the handle, before or after its world's.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_query_destroy(query: Option<Box<AshlarQuery>>) -> AshlarStatus {
    destroy(query)
}

/// Counts the entities that match.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_query_count(
    query: *const AshlarQuery,
    world: Option<&AshlarWorld>,
    out: Out<usize>,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: C promises that `query` is null or a live handle.
        out.required("out")?.write(unsafe { held(query, "query")? }.0.count(target.manager())?);
        Ok(())
    })
}

/// Waits for the jobs that conflict, and then calls `visit` for the entities that match, in batches as
/// long as the storage allows. A column is of a plain component, which the query need not require. The
/// world is in use meanwhile, so record changes in a command buffer. It stops at a batch that fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_query_for_each(
    query: *const AshlarQuery,
    world: Option<&AshlarWorld>,
    columns: *const AshlarAccess,
    column_count: usize,
    visit: AshlarBatchFn,
    user: *mut c_void,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: C promises that `query` is null or a live handle, and `columns` null or
        // `column_count` long.
        let (query, wanted) =
            unsafe { (held(query, "query")?.0, accesses(columns, column_count, "columns")?) };
        let (visit, Columns { mut raw, written }) = (given(visit, "visit")?, Columns::new(&wanted));
        let mut outcome = Ok(());
        query.for_each_run(target.manager_mut()?, &mut raw, |run| {
            if outcome.is_ok() {
                // SAFETY: C gave this callback together with its `user`, and promises that it
                // returns.
                outcome = written.lend(run, |batch| call_back(|| unsafe { visit(user, &batch) }));
            }
        })?;
        outcome
    })
}
