//! How a call ends: a status for the program, and a message for its user. No panic gets past here.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ashlar_ecs::reflect::Off;
use ashlar_ecs::{Error, JobError};

/// `ASHLAR_OK`, or why not. Later versions may add reasons.
pub type AshlarStatus = i32;

/// It is done.
pub const ASHLAR_OK: AshlarStatus = 0;
/// An argument is null, has the wrong size, or makes no sense.
pub const ASHLAR_INVALID_ARGUMENT: AshlarStatus = 1;
/// The call is not allowed here: inside a job, or on a handle that is in use.
pub const ASHLAR_WRONG_CONTEXT: AshlarStatus = 2;
/// The entity does not exist.
pub const ASHLAR_DEAD_ENTITY: AshlarStatus = 3;
/// The entity lacks the component.
pub const ASHLAR_MISSING_COMPONENT: AshlarStatus = 4;
/// Nothing has that name.
pub const ASHLAR_NOT_FOUND: AshlarStatus = 5;
/// It would race with a job, or a job would race with itself.
pub const ASHLAR_CONFLICT: AshlarStatus = 6;
/// A callback, a job, a system or a recorded command has failed.
pub const ASHLAR_FAILED: AshlarStatus = 7;
/// A value or a save is not valid.
pub const ASHLAR_BAD_DATA: AshlarStatus = 8;
/// Another rule of the engine forbids it.
pub const ASHLAR_REFUSED: AshlarStatus = 9;
/// The library has panicked, which is a bug in it.
pub const ASHLAR_INTERNAL: AshlarStatus = 10;

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

/// The message of this thread's last failure, in UTF-8. It lasts until this thread's next call.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_last_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// For a callback: keeps `message` as the last error, and gives `ASHLAR_FAILED` to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_fail(message: *const c_char) -> AshlarStatus {
    // SAFETY: `message` is not null, and C promises a terminated string.
    let message = (!message.is_null()).then(|| unsafe { CStr::from_ptr(message) });
    call(|| Err(Failure::new(ASHLAR_FAILED, message.unwrap_or(c"it failed").to_string_lossy())))
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: AshlarStatus,
    message: String,
}

impl Failure {
    pub fn new(status: AshlarStatus, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(ASHLAR_INVALID_ARGUMENT, message)
    }

    pub fn wrong_context(message: impl Display) -> Self {
        Self::new(ASHLAR_WRONG_CONTEXT, message)
    }
}

/// The body of each exported function.
#[inline]
pub fn call(body: impl FnOnce() -> Result) -> AshlarStatus {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return ASHLAR_OK,
        Ok(Err(failure)) => failure,
        Err(payload) => {
            let literal = payload.downcast_ref::<&str>().copied();
            let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
            let failure = Failure::new(ASHLAR_INTERNAL, message.unwrap_or("it panicked"));
            // The panic payload's destructor could panic too.
            if message.is_none() {
                std::mem::forget(payload);
            }
            failure
        }
    };
    let message = CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default();
    _ = MESSAGE.try_with(|kept| kept.replace(message));
    failure.status
}

/// The body of a function that ends a handle.
pub fn destroy<Handle>(handle: Option<Box<Handle>>) -> AshlarStatus {
    call(|| {
        drop(handle);
        Ok(())
    })
}

/// Runs a callback, whose failure takes the message of the last call that failed inside it.
#[inline]
pub fn call_back(callback: impl FnOnce() -> AshlarStatus) -> Result {
    let take_message = || MESSAGE.try_with(RefCell::take).unwrap_or_default();
    if MESSAGE.try_with(|message| !message.borrow().is_empty()) == Ok(true) {
        take_message();
    }
    match callback() {
        ASHLAR_OK => Ok(()),
        status => Err(match take_message().to_string_lossy() {
            none if none.is_empty() => Failure::new(status, format_args!("it returned {status}")),
            message => Failure::new(status, message),
        }),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::DeadEntity { .. } | Error::Placeholder => ASHLAR_DEAD_ENTITY,
            Error::MissingComponent { .. } => ASHLAR_MISSING_COMPONENT,
            Error::UnsupportedType { .. }
            | Error::WrongKind { .. }
            | Error::WrongWorld { .. }
            | Error::RepeatedType { .. }
            | Error::NotEnableable { .. }
            | Error::BadInterval { .. }
            | Error::BadTime { .. } => ASHLAR_INVALID_ARGUMENT,
            Error::BadSave { .. } | Error::NewerSave { .. } | Error::Conversion { .. } => {
                ASHLAR_BAD_DATA
            }
            Error::Unknown { .. } | Error::UnknownField { .. } | Error::SavedWithMod { .. } => {
                let remedy = "from C, give `ashlar_world_load_with` an `AshlarRenaming`";
                return Self::new(ASHLAR_BAD_DATA, format_args!("{error} ({remedy})"));
            }
            Error::UndeclaredFields { system, .. } => {
                let remedy = "give it the flag `ASHLAR_STATELESS` or `ASHLAR_LOCAL_SYSTEM`";
                let message = format!(
                    "system `{system}` may keep state behind its `user`; keep that in components, and {remedy}"
                );
                return Self::new(ASHLAR_REFUSED, message);
            }
            Error::System { .. }
            | Error::Several { .. }
            | Error::Command { .. }
            | Error::Discarded
            | Error::Job(JobError::Panicked { .. } | JobError::Skipped { .. }) => ASHLAR_FAILED,
            Error::Job(JobError::InsideJob { .. }) => ASHLAR_WRONG_CONTEXT,
            Error::Job(_) => ASHLAR_CONFLICT,
            _ => ASHLAR_REFUSED,
        };
        Self::new(status, error)
    }
}

impl From<Off> for Failure {
    fn from(off: Off) -> Self {
        Self::new(if off.name().is_some() { ASHLAR_NOT_FOUND } else { ASHLAR_REFUSED }, off)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(call(|| panic!("a\0{}", 1 + 1)), ASHLAR_INTERNAL);
        assert_eq!(MESSAGE.take().as_c_str(), c"a\\02");
    }
}
