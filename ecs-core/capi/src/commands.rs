//! Command buffers.

use std::cell::RefCell;
use std::ffi::c_void;

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::{CommandWriter, EntityCommandBuffer};

use crate::arguments::{AshlarEntity, Out, given, hand_over};
use crate::status::{AshlarStatus, Failure, Result, call};
use crate::types::{AshlarType, component, values};
use crate::world::{AshlarWorld, in_world};

/// Changes that are recorded now and made later. The handle that a job is given lasts for one call of
/// the job, on that thread.
pub struct AshlarCommands<'job>(Recorder<'job>);

enum Recorder<'job> {
    Owner(EntityCommandBuffer),
    Job(RefCell<CommandWriter<'job>>),
}

impl<'job> AshlarCommands<'job> {
    pub fn of_job(writer: CommandWriter<'job>) -> Self {
        Self(Recorder::Job(RefCell::new(writer)))
    }

    pub fn buffer(&self) -> Result<&EntityCommandBuffer> {
        let Recorder::Owner(buffer) = &self.0 else {
            return Err(Failure::wrong_context("a job can only record into its commands"));
        };
        Ok(buffer)
    }
}

fn record(
    commands: Option<&AshlarCommands>,
    body: impl FnOnce(&mut CommandWriter<'_>) -> Result,
) -> AshlarStatus {
    call(|| match &given(commands, "commands")?.0 {
        Recorder::Owner(buffer) => body(&mut buffer.record()?),
        Recorder::Job(writer) => body(&mut writer.borrow_mut()),
    })
}

/// Makes an empty command buffer, for `ashlar_commands_play`.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_create(out: Out<*mut AshlarCommands>) -> AshlarStatus {
    call(|| hand_over(out, || Ok(AshlarCommands(Recorder::Owner(EntityCommandBuffer::new())))))
}

/// In a system or a hook: makes a command buffer that plays at the end of the simulation group, after
/// this system's jobs. It does so even if its handle has been destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_create_deferred(
    world: Option<&AshlarWorld>,
    out: Out<*mut AshlarCommands>,
) -> AshlarStatus {
    in_world(world, |target| {
        hand_over(out, || {
            let buffer = target.system()?.create_command_buffer::<EndSimulation>()?;
            Ok(AshlarCommands(Recorder::Owner(buffer)))
        })
    })
}

/// Makes the recorded changes, once. The jobs that record into it must have been completed. It stops at
/// a command that fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_commands_play(
    commands: *const AshlarCommands,
    world: Option<&AshlarWorld>,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: C promises that `commands` is null or a live handle. It is cloned, since a job
        // that this waits for may end the handle.
        let buffer = given(unsafe { commands.as_ref() }, "commands")?.buffer()?.clone();
        Ok(buffer.playback(target.manager_mut()?).map(drop)?)
    })
}

/// Ends the handle. A job that records into the buffer keeps it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_commands_destroy(commands: *mut AshlarCommands) -> AshlarStatus {
    call(|| {
        // SAFETY: C promises that `commands` is null or a live handle.
        if unsafe { commands.as_ref() }.map(AshlarCommands::buffer).transpose()?.is_some() {
            // SAFETY: a handle that owns its buffer was boxed by `hand_over`.
            drop(unsafe { Box::from_raw(commands) });
        }
        Ok(())
    })
}

/// Records the creation of an entity with no components. `out`, unless null, gets a placeholder, which
/// stands for it in this buffer's later commands, also inside their values.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_create_entity(
    commands: Option<&AshlarCommands>,
    out: Out<AshlarEntity>,
) -> AshlarStatus {
    record(commands, |writer| {
        out.write(writer.create_entity(()).into());
        Ok(())
    })
}

/// Records `ashlar_instantiate` for one clone. `out`, unless null, gets a placeholder.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_instantiate(
    commands: Option<&AshlarCommands>,
    original: AshlarEntity,
    out: Out<AshlarEntity>,
) -> AshlarStatus {
    record(commands, |writer| {
        out.write(writer.instantiate(original.into()).into());
        Ok(())
    })
}

/// Records `ashlar_destroy_entity`.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_destroy_entity(
    commands: Option<&AshlarCommands>,
    entity: AshlarEntity,
) -> AshlarStatus {
    record(commands, |writer| {
        writer.destroy_entity(entity.into());
        Ok(())
    })
}

/// Records `ashlar_add`. The value is copied and checked now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_commands_add(
    commands: Option<&AshlarCommands>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    value: *const c_void,
    size: usize,
) -> AshlarStatus {
    record(commands, |writer| {
        let of = component(r#type)?;
        match value.is_null() {
            true => writer.add_type(entity.into(), of),
            // SAFETY: C promises that `value`, which is not null here, points to `size` bytes.
            false => writer.add_values(entity.into(), &unsafe { values(of, value, size)? }),
        }
        Ok(())
    })
}

/// Records `ashlar_remove`.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_remove(
    commands: Option<&AshlarCommands>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
) -> AshlarStatus {
    record(commands, |writer| component(r#type).map(|of| writer.remove_type(entity.into(), of)))
}

/// Records `ashlar_set_enabled`.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_commands_set_enabled(
    commands: Option<&AshlarCommands>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    enabled: bool,
) -> AshlarStatus {
    record(commands, |writer| {
        component(r#type).map(|of| writer.set_type_enabled(entity.into(), of, enabled))
    })
}
