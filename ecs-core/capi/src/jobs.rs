//! Jobs with declared accesses, and their handles.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::panic::resume_unwind;

use ashlar_ecs::reflect::{ComponentType, RawColumns, Reader, Runs, Writer};
use ashlar_ecs::{
    Access, ArchetypeChunk, Batch, CommandWriter, Entity, EntityCommandBuffer, EntityManager,
    Error, JobHandle,
};

use crate::arguments::{Growing, Out, Text, check_flags, given, held, list, read_struct};
use crate::batch::{AshlarAccess, AshlarBatch, AshlarBatchFn, Columns, Written, accesses};
use crate::commands::AshlarCommands;
use crate::lookups::AshlarLookups;
use crate::queries::AshlarQuery;
use crate::status::{AshlarStatus, Failure, Result, call, call_back, destroy};
use crate::world::{AshlarWorld, as_job, in_world};

/// Stands for a scheduled job and all that it depends on.
#[derive(Clone)]
pub struct AshlarJob(JobHandle);

/// For `AshlarJobDesc`: its batches run on several threads at once. It cannot write through a lookup.
pub const ASHLAR_PARALLEL: u32 = 1;
/// For `AshlarJobDesc`: inside a system, it does not follow that system's earlier jobs.
pub const ASHLAR_INDEPENDENT: u32 = 2;

/// A job. It is refused if it conflicts with an uncompleted job that it does not follow. Inside a
/// system it follows those by itself.
#[repr(C)]
pub struct AshlarJobDesc {
    pub struct_size: usize,
    /// For messages. It may be null.
    pub name: Text,
    /// It is called on any thread. Its `user` is the job's copy of `data`, aligned to 16 bytes, which
    /// the batches of a parallel job share.
    pub run: AshlarBatchFn,
    pub data: *const c_void,
    pub data_size: usize,
    /// With a query, `run` is called for its matches, at most a chunk at a time.
    pub query: Option<&'static AshlarQuery>,
    pub columns: *const AshlarAccess,
    pub column_count: usize,
    /// Without one it is called for so many items, `batch_size` at a time, or with 0 for all at once.
    /// With no items it is called once.
    pub item_count: usize,
    pub batch_size: usize,
    /// The types that it reaches by entity, buffers among them.
    pub lookups: *const AshlarAccess,
    pub lookup_count: usize,
    /// What it records into, or null. The order of its commands never depends on timing.
    pub commands: Option<&'static AshlarCommands<'static>>,
    /// The jobs that it follows.
    pub after: *const Option<&'static AshlarJob>,
    pub after_count: usize,
    pub flags: u32,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarJobDesc {}

/// The job's copy of its data. Only C touches it, through a pointer.
struct JobData(*mut [MaybeUninit<Aligned>]);

#[repr(C, align(16))]
struct Aligned([u8; 16]);

// SAFETY: the header says on which threads `run` is given it.
unsafe impl Send for JobData {}
// SAFETY: as for `Send`: Rust only passes the pointer to `run`, and never reads through it.
unsafe impl Sync for JobData {}

impl JobData {
    fn copy_of(bytes: &[MaybeUninit<u8>]) -> Self {
        let copy = Box::into_raw(Box::new_uninit_slice(bytes.len().div_ceil(size_of::<Aligned>())));
        // SAFETY: it is new, and has room.
        unsafe { bytes.as_ptr().copy_to_nonoverlapping(copy.cast(), bytes.len()) };
        Self(copy)
    }
}

impl Drop for JobData {
    fn drop(&mut self) {
        // SAFETY: `copy_of` boxed it.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

/// A job's code, and what it has declared.
struct Code {
    run: unsafe extern "C" fn(*mut c_void, *const AshlarBatch) -> AshlarStatus,
    data: JobData,
    read: Vec<ComponentType>,
    written: Vec<ComponentType>,
    written_columns: Written,
}

/// The lookups and the command writer of one batch of a job.
struct Views<'a, 'job> {
    readers: &'a [Reader<'job, Entity>],
    writers: &'a mut [Writer<'job, Entity>],
    commands: Option<CommandWriter<'a>>,
}

type Call<'a> = &'a mut dyn FnMut(AshlarBatch) -> Result;

impl Code {
    /// Lets `each_call` run the callback with these views. A failure fails the job.
    fn with(&self, views: Views<'_, '_>, each_call: impl FnOnce(Call) -> Result) {
        let (read, written) = ((&*self.read, views.readers), (&*self.written, views.writers));
        let mut lookups = AshlarLookups { read, written };
        let mut commands = views.commands.map(AshlarCommands::of_job);
        let lookups = &raw mut lookups;
        let commands = commands.as_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut);
        let outcome = each_call(&mut |batch| {
            let batch = AshlarBatch { lookups: lookups.cast(), commands: commands.cast(), ..batch };
            // SAFETY: C gave this callback and promises that it returns. The data and the batch
            // outlive the call.
            call_back(|| as_job(|| unsafe { (self.run)(self.data.0.cast(), &batch) }))
        });
        if let Err(failure) = outcome {
            // Unlike `panic!`, this prints nothing. C's frames are gone by now.
            resume_unwind(Box::new(failure.to_string()));
        }
    }

    fn over_rows(&self, views: Views<'_, '_>, mut runs: Runs<'_>, chunk: &ArchetypeChunk<'_>) {
        self.with(views, |call| {
            let mut outcome = Ok(());
            runs.for_each(chunk.matching_rows(), |run| {
                if outcome.is_ok() {
                    outcome = self.written_columns.lend(run, &mut *call);
                }
            });
            outcome
        });
    }

    fn over_items(&self, views: Views<'_, '_>, batch: &Batch, item_count: usize) {
        let (first, count) = (batch.range().start, batch.range().len().min(item_count));
        self.with(views, |call| call(AshlarBatch::of_items(first, count)));
    }
}

impl AshlarJobDesc {
    /// # Safety
    /// Each of its pointers is null, a live handle, or points to as many items as its count says.
    unsafe fn schedule(&self, world: &mut EntityManager) -> Result<JobHandle> {
        check_flags(self.flags, ASHLAR_PARALLEL | ASHLAR_INDEPENDENT)?;
        // SAFETY: the caller promises that each pointer is null, a live handle, or as long as its
        // count.
        let (columns, lookups, data, after) = unsafe {
            (
                accesses(self.columns, self.column_count, "columns")?,
                accesses(self.lookups, self.lookup_count, "lookups")?,
                list(self.data.cast(), self.data_size, "data")?,
                list(self.after, self.after_count, "after")?,
            )
        };
        let with_access = |wanted| {
            Vec::from_iter(lookups.iter().filter(|own| own.1 == wanted).map(|own| own.0.clone()))
        };
        let (read, written) = (with_access(Access::Read), with_access(Access::Write));
        if self.flags & ASHLAR_PARALLEL != 0 && !written.is_empty() {
            return Err(Failure::invalid("a parallel job cannot write through a lookup"));
        }
        if self.query.is_none() && !columns.is_empty() {
            return Err(Failure::invalid("a job without a query has no columns"));
        }
        let Columns { raw, written: written_columns } = Columns::new(&columns);
        let (run, data) = (given(self.run, "run")?, JobData::copy_of(data));
        let code = Code { run, data, read, written, written_columns };
        let after = JobHandle::combine(after.iter().flatten().map(|job| &job.0));
        let name = self.name.optional("name")?.unwrap_or("a C job").to_owned();
        // A clone, since the job may run at once and end the handle.
        let commands = self.commands.map(AshlarCommands::buffer).transpose()?.cloned();
        Ok(self.launch(world, code, raw, commands.as_ref(), (name, &after))?)
    }

    fn launch(
        &self,
        world: &mut EntityManager,
        code: Code,
        columns: RawColumns,
        commands: Option<&EntityCommandBuffer>,
        (name, after): (String, &JobHandle),
    ) -> ashlar_ecs::Result<JobHandle> {
        // The two builders share these methods, but no trait.
        macro_rules! with_options {
            ($job:expr) => {{
                let job = $job.named(name).after(after);
                if self.flags & ASHLAR_INDEPENDENT != 0 { job.independent() } else { job }
            }};
        }
        let read = Vec::from_iter(code.read.iter().map(ComponentType::read_lookup));
        let written = Vec::from_iter(code.written.iter().map(ComponentType::write_lookup));
        let in_order = commands.map(EntityCommandBuffer::writer);
        let by_key = commands.map(EntityCommandBuffer::parallel_writer);
        let (items, len) = (self.item_count, self.item_count.max(1));
        let batch_size = if self.batch_size == 0 { len } else { self.batch_size };

        match (self.query, self.flags & ASHLAR_PARALLEL != 0) {
            (Some(query), false) => {
                with_options!(world.chunk_job(&query.0, (columns, read, written, in_order)))
                    .schedule(move |(runs, readers, mut writers, commands), chunk| {
                        let views = Views { readers: &readers, writers: &mut writers, commands };
                        code.over_rows(views, runs, chunk);
                    })
            }
            (Some(query), true) => with_options!(
                world.chunk_job(&query.0, (columns, read, by_key))
            )
            .schedule_parallel(move |(runs, readers, mut commands), chunk| {
                let commands = commands.as_mut().map(|all| all.with_key(chunk.unfiltered_index()));
                code.over_rows(
                    Views { readers: &readers, writers: &mut [], commands },
                    runs,
                    chunk,
                );
            }),
            (None, false) => with_options!(world.job((read, written, in_order))).schedule_batches(
                len,
                batch_size,
                move |(readers, mut writers, commands), batch| {
                    let views = Views { readers: &readers, writers: &mut writers, commands };
                    code.over_items(views, batch, items);
                },
            ),
            (None, true) => with_options!(world.job((read, by_key))).schedule_parallel_batches(
                len,
                batch_size,
                move |(readers, mut commands), batch| {
                    let commands = commands.as_mut().map(|all| all.with_key(batch.index()));
                    code.over_items(
                        Views { readers: &readers, writers: &mut [], commands },
                        batch,
                        items,
                    );
                },
            ),
        }
    }
}

/// Schedules a job, which may start at once. `out` may be null, since the world waits for its jobs when
/// it has to. If `run` fails, the job's commands are discarded and the jobs that follow it are skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_job_schedule(
    world: Option<&AshlarWorld>,
    desc: *const AshlarJobDesc,
    out: Out<*mut AshlarJob>,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: C promises that `desc` is null or points to a zeroed and filled description,
        // whose pointers match their counts.
        let handle = unsafe { read_struct(desc, "desc")?.schedule(target.manager_mut()?)? };
        if out.is_wanted() {
            out.write(Box::into_raw(Box::new(AshlarJob(handle))));
        }
        Ok(())
    })
}

/// Waits for a job and all that it follows, and helps to run them. It reports each failure once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_job_complete(job: *const AshlarJob) -> AshlarStatus {
    // SAFETY: C promises that `job` is null or a live handle.
    call(|| Ok(unsafe { held(job, "job")? }.0.complete().map_err(Error::from)?))
}

/// Says whether a job has finished. It has to be completed all the same.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_job_is_finished(job: Option<&AshlarJob>, out: Out<bool>) -> AshlarStatus {
    call(|| {
        out.required("out")?.write(given(job, "job")?.0.is_completed());
        Ok(())
    })
}

/// Ends the handle. It neither waits for the job nor cancels it.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_job_destroy(job: Option<Box<AshlarJob>>) -> AshlarStatus {
    destroy(job)
}
