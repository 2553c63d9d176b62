//! The traits of an event.

use super::queue::ItemCodec;
use crate::schema::state::State;

pub(crate) const DEFAULT_BACKLOG: u64 = 1 << 16;

/// A message from one system to any number of others (G13). Until they have all read it, it is part
/// of the state hash, of snapshots and of saves. For one that must not be, see [`AnyEvent`].
///
/// ```
/// use ashlar_ecs::{Event, EventReader, World};
///
/// #[derive(Event, Clone)]
/// struct Shout(String);
///
/// let mut world = World::new();
/// world.write_event(Shout("wolf".into()))?;
/// let mut shouts = world.borrow::<EventReader<Shout>>()?;
/// assert_eq!(shouts.read().count(), 1);
/// assert_eq!(shouts.read().count(), 0);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event that is state",
    note = "add `#[derive(Event, Clone)]`, without `#[event(local)]`"
)]
pub trait Event: State + Clone + Send + Sync + 'static {
    /// How many unread events a reader keeps once it has stalled.
    const BACKLOG: u64 = DEFAULT_BACKLOG;

    /// The name by which it is hashed, saved and replicated. It is unique within a world.
    fn stable_name() -> String;
}

/// An [`Event`], or a type that derives it with `#[event(local)]`.
///
/// Local events are not hashed or saved, and a restore or a load leaves them and their readers
/// alone. So they need be neither `State` nor `Clone`, and a local system may write them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "add `#[derive(Event, Clone)]`"
)]
pub trait AnyEvent: Sized + Send + Sync + 'static {
    /// `None` if it is local.
    #[doc(hidden)]
    const CODEC: Option<ItemCodec<Self>> = None;

    #[doc(hidden)]
    const KEPT_WHEN_STALLED: u64 = DEFAULT_BACKLOG;

    #[doc(hidden)]
    fn event_name() -> String;
}

#[diagnostic::do_not_recommend]
impl<E: Event> AnyEvent for E {
    const CODEC: Option<ItemCodec<E>> = Some(ItemCodec::OF_STATE);
    const KEPT_WHEN_STALLED: u64 = E::BACKLOG;

    fn event_name() -> String {
        E::stable_name()
    }
}
