//! Keeping a local system from changing the world's state (F4).

use std::cell::Cell;

use ashlar_jobs::Access;

use crate::error::{Error, Result};
use crate::raw::{TypeIndex, TypeRegistry};

#[derive(Default)]
pub(crate) struct LocalGuard {
    is_active: Cell<bool>,
    /// The first refusal of a call that cannot return an error.
    late_refusal: Cell<Option<Box<Error>>>,
}

impl LocalGuard {
    /// Whether the running system is local.
    #[inline(always)]
    pub(crate) fn is_active(&self) -> bool {
        self.is_active.get()
    }

    /// Gives what it was before.
    pub(crate) fn set_active(&self, is_active: bool) -> bool {
        self.is_active.replace(is_active)
    }

    /// `action` completes "a local system cannot".
    #[inline(always)]
    pub(crate) fn refuse(&self, action: impl FnOnce() -> String) -> Result<()> {
        #[cold]
        fn refusal(action: impl FnOnce() -> String) -> Error {
            Error::NotLocal { action: action() }
        }
        if self.is_active() { Err(refusal(action)) } else { Ok(()) }
    }

    #[inline(always)]
    pub(crate) fn refuse_write(
        &self,
        index: TypeIndex,
        access: Access,
        types: &TypeRegistry,
    ) -> Result<()> {
        if access == Access::Write && self.is_active() && !types[index].key.is_local {
            return self.refuse(|| format!("write `{}`", types[index].name));
        }
        Ok(())
    }

    /// Whether `verdict` allows a call. If not, the call does nothing, and the system fails.
    pub(crate) fn allows(&self, verdict: Result<()>) -> bool {
        let Err(refusal) = verdict else { return true };
        self.late_refusal.set(self.late_refusal.take().or_else(|| Some(refusal.into())));
        false
    }

    #[inline]
    pub(crate) fn take_refusal(&self) -> Result<()> {
        self.late_refusal.take().map_or(Ok(()), |refusal| Err(*refusal))
    }
}
