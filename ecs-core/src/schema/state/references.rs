//! How [`Value`]s become [handles](super::handles) again.

use std::cell::RefCell;
use std::sync::Arc;

use super::handles::{Handle, HandleKey};
use super::replacing::{self, Present};
use crate::map::Map;
use crate::remapping::MOST_NESTED_CONTAINERS;
use crate::schema::context::with_context;
use crate::schema::value::{Mismatch, Value};

/// What the numbers in a save stand for.
pub(crate) enum Referent {
    /// A container's contents. Its type is known once a holder is loaded.
    Contents(Value),
    /// A handle that no holder has taken yet.
    New(Arc<dyn Handle>),
    Taken(Arc<dyn Handle>),
    BeingLoaded,
}

/// A handle that a restore or a load keeps, and another that has the contents which it is to get.
pub(crate) struct Refill {
    pub(crate) kept: Arc<dyn Handle>,
    pub(crate) contents: Arc<dyn Handle>,
}

#[derive(Default)]
struct Loading {
    referents: Vec<Referent>,
    refills: Vec<Refill>,
    /// The handles that stay in the world.
    kept: Map<HandleKey, ()>,
}

thread_local!(static LOADING: RefCell<Option<Loading>> = const { RefCell::new(None) });

pub(crate) fn loading<R>(referents: Vec<Referent>, code: impl FnOnce() -> R) -> (R, Vec<Refill>) {
    let (outcome, loading) =
        with_context(&LOADING, Loading { referents, ..Loading::default() }, code);
    (outcome, loading.refills)
}

fn with_loading<R>(code: impl FnOnce(&mut Loading) -> Option<R>) -> Option<R> {
    LOADING.with_borrow_mut(|loading| code(loading.as_mut()?))
}

/// Lets `edit` change the contents of a container that has not been loaded yet.
pub(crate) fn edit_contents<R>(number: u32, edit: impl FnOnce(&mut Value) -> R) -> Option<R> {
    match swap_referent(number, Referent::BeingLoaded)? {
        Referent::Contents(mut contents) => {
            let outcome = edit(&mut contents);
            swap_referent(number, Referent::Contents(contents)).map(|_| outcome)
        }
        other => swap_referent(number, other).and(None),
    }
}

fn swap_referent(number: u32, referent: Referent) -> Option<Referent> {
    with_loading(|loading| {
        Some(std::mem::replace(loading.referents.get_mut(number as usize)?, referent))
    })
}

/// A [`Handle`] that can be loaded.
pub(crate) trait LoadedHandle: Handle + Clone {
    /// Completes "… but the program expects".
    const EXPECTED: &'static str;

    /// `present` is the handle that was in its place.
    fn from_contents(contents: &Value, _present: Option<&Self>) -> Result<Self, Mismatch> {
        Err(Mismatch::new(Self::EXPECTED, contents))
    }

    /// Whether it stays when `loaded` is loaded in its place. See [`Present::is_from_on_create`].
    fn fate(&self, loaded: &Self, is_from_on_create: bool) -> Fate;
}

pub(crate) enum Fate {
    /// The loaded one takes its place.
    Replaced,
    /// It stays, with the contents of the loaded one.
    Refilled,
    /// It stays as it is.
    Untouched,
}

/// The handle that `value` stands for. Equal references give clones of one handle.
pub(crate) fn load_handle<H: LoadedHandle>(value: &Value) -> Result<H, Mismatch> {
    let present = replacing::present_at::<H>(value);
    let own = present.as_ref().map(|present| &present.handle);
    let &Value::Reference(number) = value else {
        return H::from_contents(value, own).map(|loaded| keep(present, loaded));
    };
    let mismatch = || Mismatch::new(H::EXPECTED, value);
    let typed = |handle: Arc<dyn Handle>| handle.downcast::<H>().cloned().ok_or_else(mismatch);
    let handle = match swap_referent(number, Referent::BeingLoaded).ok_or_else(mismatch)? {
        Referent::Contents(contents) => {
            let loaded = nested(|| H::from_contents(&contents, own))?;
            keep(present, loaded)
        }
        Referent::New(loaded) => keep(present, typed(loaded)?),
        Referent::Taken(handle) => typed(handle)?,
        Referent::BeingLoaded => return Err(mismatch()),
    };
    swap_referent(number, Referent::Taken(handle.share()));
    Ok(handle)
}

/// Bounds a chain of references, each of whose contents may be as deep as a save allows.
fn nested<H>(load: impl FnOnce() -> Result<H, Mismatch>) -> Result<H, Mismatch> {
    thread_local!(static DEPTH: RefCell<Option<usize>> = const { RefCell::new(None) });
    let depth = DEPTH.with_borrow(|depth| depth.unwrap_or(0));
    if depth >= MOST_NESTED_CONTAINERS {
        return Err(Mismatch::new("containers that are nested less deep", &Value::Reference(0)));
    }
    with_context(&DEPTH, depth + 1, load).0
}

/// The present handle if it can stay, since the program may have clones of it elsewhere.
pub(super) fn keep<H: LoadedHandle>(present: Option<Present<H>>, loaded: H) -> H {
    let kept = with_loading(|loading| {
        let Present { handle, is_from_on_create } = present?;
        let refill = match handle.fate(&loaded, is_from_on_create) {
            Fate::Replaced => return None,
            Fate::Refilled => Some(Refill { kept: handle.share(), contents: loaded.share() }),
            Fate::Untouched => None,
        };
        // One handle cannot stand for two that were separate when they were saved.
        let is_free = loading.kept.insert((&handle as &dyn Handle).key(), ()).is_none();
        is_free.then(|| loading.refills.extend(refill)).map(|()| handle)
    });
    kept.unwrap_or(loaded)
}

/// Implements `State` for a [`LoadedHandle`] that is always written as a reference.
macro_rules! state_of_handle {
    ($(#[$docs:meta])* $handle:ty) => {
        $(#[$docs])*
        impl $crate::State for $handle {
            const IS_BY_HAND: bool = false;

            fn to_state(&self) -> $crate::Value {
                $crate::schema::state::reference_to(self).unwrap_or($crate::Value::UNIT)
            }

            fn from_state(value: &$crate::Value) -> Result<Self, $crate::Mismatch> {
                $crate::schema::state::references::load_handle(value)
            }

            fn blank_state() -> Self {
                $crate::schema::state::replacing::present_in_missing_field().unwrap_or_default()
            }

            /// Outside a save, no value stands for a handle.
            fn form() -> $crate::schema::state::Form {
                $crate::schema::state::Form::Enum(Vec::new())
            }

            fn describe(holds: &mut $crate::schema::state::Holds) {
                holds.may_hold_handles = true;
            }

            fn visit_handles(&self, collector: &mut $crate::schema::state::HandleCollector) {
                collector.handle(self);
            }

            fn map_ids(&mut self, _: &mut $crate::Remapping<'_>) {}
        }
    };
}
pub(crate) use state_of_handle;
