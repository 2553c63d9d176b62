//! What a loop's or a job's callback is given, and the columns that it has asked for.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use ashlar_ecs::Access;
use ashlar_ecs::reflect::{ComponentType, RawColumns, Run};

use crate::arguments::{AshlarEntity, Growing, read_structs};
use crate::commands::AshlarCommands;
use crate::lookups::AshlarLookups;
use crate::status::{AshlarStatus, Result};
use crate::types::{AshlarType, component};

/// A type, and what is done with it. `ASHLAR_READS` and `ASHLAR_WRITES` fill it in.
#[repr(C)]
pub struct AshlarAccess {
    pub struct_size: usize,
    pub r#type: Option<&'static AshlarType>,
    /// Whether it is written too.
    pub writes: bool,
}

// SAFETY: it begins with its size, and its pointer may be null.
unsafe impl Growing for AshlarAccess {}

/// # Safety
/// As for [`read_structs`].
pub unsafe fn accesses(
    first: *const AshlarAccess,
    count: usize,
    name: &str,
) -> Result<Vec<(&'static ComponentType, Access)>> {
    let convert = |AshlarAccess { r#type, writes, .. }| {
        Ok((component(r#type)?, if writes { Access::Write } else { Access::Read }))
    };
    // SAFETY: the caller promises that `first` is null or points to `count` structs.
    unsafe { read_structs(first, count, name)? }.into_iter().map(convert).collect()
}

/// Matching entities whose rows lie side by side, or some of a job's items. It and all that it points
/// to last for one call.
#[repr(C)]
pub struct AshlarBatch<'a, 'job> {
    pub struct_size: usize,
    /// How many rows or items there are.
    pub count: usize,
    /// In a job without a query: the number of the first item.
    pub first_item: usize,
    pub entities: *const AshlarEntity,
    /// For each column that was asked for, an array of `count` values, or null if these entities lack
    /// it. Write only those that were asked for writing.
    pub columns: *const *mut c_void,
    /// Null outside a job.
    pub lookups: *mut AshlarLookups<'a, 'job>,
    /// Null unless this is a job that has commands.
    pub commands: *mut AshlarCommands<'job>,
}

/// Works on one batch. Any status but `ASHLAR_OK` fails the loop or the job.
pub type AshlarBatchFn =
    Option<unsafe extern "C" fn(user: *mut c_void, batch: *const AshlarBatch) -> AshlarStatus>;

impl AshlarBatch<'_, '_> {
    #[inline]
    pub fn of_items(first_item: usize, count: usize) -> Self {
        let (entities, columns) = (ptr::null(), ptr::null());
        let (lookups, commands) = (ptr::null_mut(), ptr::null_mut());
        Self {
            struct_size: size_of::<Self>(),
            count,
            first_item,
            entities,
            columns,
            lookups,
            commands,
        }
    }
}

pub struct Columns {
    pub raw: RawColumns,
    pub written: Written,
}

/// The indices and the types of the columns that C may write.
pub struct Written(Vec<(usize, &'static ComponentType)>);

impl Columns {
    pub fn new(wanted: &[(&'static ComponentType, Access)]) -> Self {
        let raw = wanted.iter().fold(RawColumns::new(), |raw, &(of, access)| raw.with(of, access));
        let written = wanted.iter().enumerate().filter(|(_, (_, access))| *access == Access::Write);
        Self { raw, written: Written(written.map(|(index, &(of, _))| (index, of)).collect()) }
    }
}

impl Written {
    /// Lends a run of rows to C, and afterwards repairs any invalid values that it wrote.
    #[inline]
    pub fn lend<'a, 'job: 'a>(
        &self,
        run: Run<'_>,
        callback: impl FnOnce(AshlarBatch<'a, 'job>) -> Result,
    ) -> Result {
        let (entities, columns) = (run.entities().as_ptr().cast(), run.columns().as_ptr().cast());
        let count = run.entities().len();
        let mut outcome =
            callback(AshlarBatch { entities, columns, ..AshlarBatch::of_items(0, count) });
        for &(index, of) in &self.0 {
            if let Some(first) = NonNull::new(run.columns()[index]) {
                // SAFETY: this is the run's column of that type, and it was asked for writing.
                outcome = outcome.and(unsafe { of.mend(first, count) }.map_err(Into::into));
            }
        }
        outcome
    }
}
