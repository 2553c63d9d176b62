//! Whatever can be added to a world as a system, and the short forms for setting it up (G9, G10).

use super::condition::IntoCondition;
use super::driver::Driver;
use super::function::{Callable, Function};
use super::game_state::{GameState, Phase, StateValue, Transitions};
use super::group::{Request, SystemGroup, bad_member};
use super::handle::SystemHandle;
use super::order::UpdateOrder;
use super::registry::Systems;
use super::settings::{Settings, WithSettings};
use super::state::SystemState;
use super::system::{System, short_type_name};
use super::system_like::{SystemLike, Tuple, for_each_tuple_of_systems};
use crate::error::{Error, Result};
use crate::params::Param;
use crate::query::QueryBuilder;
use crate::raw::ComponentSet;

/// A [`System`], a function, a tuple of up to 12 systems, or any of those with settings. `Marker` is
/// always inferred. The systems of a tuple are added in its order, and a setting applies to each.
///
/// A function takes up to 12 [`SystemParam`](crate::SystemParam)s, and returns `()` or a `Result`.
/// To schedule jobs it takes `&mut SystemState` first, and then nothing that borrows the world.
///
/// ```
/// use ashlar_ecs::{Component, IntoSystem, Query, Time, World};
///
/// #[derive(Component, Clone, Copy)]
/// struct Height(f32);
///
/// fn fall(mut heights: Query<&mut Height>, time: Time) {
///     heights.iter_mut().for_each(|height| height.0 -= time.delta);
/// }
///
/// fn land(mut heights: Query<&mut Height>) {
///     heights.iter_mut().for_each(|height| height.0 = height.0.max(0.0));
/// }
///
/// let mut world = World::new();
/// let ball = world.create_entity(Height(0.1))?;
/// world.add_system(land.after(fall))?;
/// world.add_system(fall)?;
/// world.advance_time(0.25)?;
/// world.update()?;
/// assert_eq!(world.get_component::<Height>(ball)?.0, 0.0);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "a system implements `System`, or is a function that returns `()` or a `Result<(), _>`, or a tuple of up to 12 systems",
    note = "a function takes up to 12 of `Query`, `Res`, `ResMut` and other `Param`s, `Time`, `FrameNumber`, `Own`, `CommandWriter` and `CommandsAt`, each by value",
    note = "the `R` of `Res<R>` derives `Resource`, the `E` of `EventReader<E>` derives `Event`, and the `T` of `Own<T>` derives `State`, `Clone` and `Default`",
    note = "for `Commands` take `CommandWriter`, and for `Local` take `Own`",
    note = "`&mut SystemState` comes first, and only `Time`, `FrameNumber`, `Own` and `CommandsAt` can follow it"
)]
pub trait IntoSystem<Marker>: SystemLike<Marker> {
    /// The system with its settings so far. Systems of different types fit in one list this way.
    fn into_config(self) -> SystemConfig;

    /// Has the group `G` update it, in place of the default. It may join several.
    #[doc(alias = "UpdateInGroup")]
    fn in_group<G: SystemGroup>(self) -> SystemConfig {
        self.into_config().join(Home::of::<G>())
    }

    /// Updates it before the members of its group that are `other`, or are of its type. If it was
    /// added later, it moves forward to just before them, and the other members keep their order.
    ///
    /// If `other` is only in other groups, an update is refused unless their order satisfies this.
    fn before<Other>(self, other: impl IntoSystem<Other>) -> SystemConfig {
        self.with_order(other.into_config().as_neighbour(true))
    }

    /// Updates it after the members of its group that are `other`, or are of its type. If it was
    /// added earlier, it moves back to just after them. Other groups count as for [`before`](Self::before).
    fn after<Other>(self, other: impl IntoSystem<Other>) -> SystemConfig {
        self.with_order(other.into_config().as_neighbour(false))
    }

    /// Adds to its place in the group: first, last, or beside a system that is named by its type.
    fn with_order(self, order: UpdateOrder) -> SystemConfig {
        self.into_config().set(|own| own.order = std::mem::take(&mut own.order).and(order.clone()))
    }

    /// See [`System::update_interval`].
    fn with_interval(self, interval: u32) -> SystemConfig {
        self.into_config().set(|own| own.interval = Some(interval))
    }

    /// See [`System::update_offset`].
    fn with_offset(self, offset: u32) -> SystemConfig {
        self.into_config().set(|own| own.offset = Some(offset))
    }

    /// What errors, recordings, saves and mods call it. See [`System::name`].
    fn with_name(self, name: impl Into<String>) -> SystemConfig {
        let name = name.into();
        self.into_config().set(|own| own.name = Some(name.clone()))
    }

    /// Gives it a [named](QueryBuilder::named) query, by which mods find the entities that it works on.
    /// The query is built just after those of its `on_create` or its parameters.
    fn with_query(
        self,
        name: &'static str,
        describe: fn(QueryBuilder<'_>) -> QueryBuilder<'_>,
    ) -> SystemConfig {
        self.into_config().set(|own| own.queries.push((name, describe)))
    }

    /// Puts it outside the world's state. See [`System::is_local`].
    fn local_system(self) -> SystemConfig {
        self.into_config().set(|own| own.is_local = true)
    }

    /// Declares that what its closures capture is no part of the game: it never changes, or is only
    /// a log or a channel. Without this, a world with such a closure cannot be hashed, copied or saved.
    fn local_captures(self) -> SystemConfig {
        self.into_config().set(|own| own.has_local_captures = true)
    }

    /// See [`SystemState::require`].
    fn requires<S: ComponentSet>(self) -> SystemConfig {
        self.into_config().set(|own| own.declarations.push(|state| state.require::<S>()))
    }

    /// Declares a view that it borrows, or gives to a job, only in its updates. A reader among `P` then
    /// exists from the start, as a parameter's does, and a save that has it can be loaded.
    fn borrows<P: Param>(self) -> SystemConfig {
        self.into_config().set(|own| own.declarations.push(|state| P::plan(state).map(drop)))
    }

    /// Skips its update unless `condition` holds. Conditions are asked in the order given, until one
    /// does not hold, and only if the system would otherwise update.
    fn run_if<Kind>(self, condition: impl IntoCondition<Kind>) -> SystemConfig {
        let condition = condition.into_condition();
        self.into_config().set(|own| own.conditions.push(condition.duplicate()))
    }

    /// Updates it only when the game enters `state`. See [`GameState`].
    fn on_enter<S: StateValue>(self, state: S) -> SystemConfig {
        self.into_config().on_transition(Phase::Entering, state)
    }

    /// Updates it only when the game leaves `state`. See [`GameState`].
    fn on_exit<S: StateValue>(self, state: S) -> SystemConfig {
        self.into_config().on_transition(Phase::Exiting, state)
    }
}

/// One or more systems with their settings, as the methods of [`IntoSystem`] give them.
#[must_use = "a system does nothing until it is added to a world"]
pub struct SystemConfig(Vec<NewSystem>);

struct NewSystem {
    system: Box<dyn System>,
    /// A system without any is not wrapped.
    settings: Option<Box<Settings>>,
    homes: Vec<Home>,
}

/// A group that a new system is to join.
#[derive(Clone, Copy)]
pub(super) struct Home {
    /// Refuses before the system is created. The flag says whether it is for a transition.
    check: fn(&Systems, &dyn System, bool) -> Result<()>,
    join: fn(&mut Driver, SystemHandle, bool) -> Result<()>,
}

impl Home {
    pub(super) fn of<G: SystemGroup>() -> Self {
        let check = |_: &Systems, system: &dyn System, is_for_transition| {
            if is_for_transition {
                let problem = "it is for entering or leaving a state; add it twice if it should run there too";
                return Err(bad_member::<G>(&system.name(), problem));
            }
            Request::of::<G>(system).map(drop)
        };
        Self {
            check,
            join: |driver, system, is_default| driver.add_member::<G>(system, is_default),
        }
    }

    fn of_transitions<S: StateValue>() -> Self {
        let check = |systems: &Systems, system: &dyn System, _| {
            // If this created the group, a local system would change the state hash.
            if systems.find::<Transitions<S>>().is_none() {
                return Err(Error::MissingGameState { state: short_type_name::<S>() });
            }
            if Request::of::<Transitions<S>>(system)?.interval > 1 {
                let problem = "with an interval it would miss transitions; leave that out";
                return Err(bad_member::<Transitions<S>>(&system.name(), problem));
            }
            Ok(())
        };
        Self { check, ..Self::of::<Transitions<S>>() }
    }
}

impl SystemConfig {
    fn new(system: Box<dyn System>) -> Self {
        Self(vec![NewSystem { system, settings: None, homes: Vec::new() }])
    }

    fn set(mut self, change: impl Fn(&mut Settings)) -> Self {
        self.0.iter_mut().for_each(|new| change(new.settings.get_or_insert_default()));
        self
    }

    fn join(mut self, home: Home) -> Self {
        self.0.iter_mut().for_each(|new| new.homes.push(home));
        self
    }

    fn as_neighbour(&self, is_before: bool) -> UpdateOrder {
        self.0.iter().fold(UpdateOrder::new(), |order, NewSystem { system, .. }| {
            order.by_short_form(is_before, system.identity(), system.type_path())
        })
    }

    fn on_transition<S: StateValue>(self, phase: Phase, state: S) -> Self {
        self.join(Home::of_transitions::<S>()).set(|own| {
            let state = state.clone();
            own.triggers.push(Box::new(move |world| {
                Ok(world.resource::<GameState<S>>()?.is(phase, &state))
            }));
        })
    }

    /// The systems, without the groups that they ask for.
    pub(crate) fn into_systems(self) -> Vec<Box<dyn System>> {
        self.0.into_iter().map(NewSystem::into_system).collect()
    }
}

impl NewSystem {
    fn into_system(self) -> Box<dyn System> {
        match self.settings {
            Some(settings) => Box::new(WithSettings::new(self.system, settings)),
            None => self.system,
        }
    }
}

#[diagnostic::do_not_recommend]
impl SystemLike<SystemConfig> for SystemConfig {}

#[diagnostic::do_not_recommend]
impl IntoSystem<SystemConfig> for SystemConfig {
    fn into_config(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystem<()> for S {
    fn into_config(self) -> SystemConfig {
        SystemConfig::new(Box::new(self))
    }
}

impl<Code, Signature: 'static> IntoSystem<(Signature,)> for Code
where
    Code: Callable<Signature, Value = ()> + SystemLike<(Signature,)>,
{
    fn into_config(self) -> SystemConfig {
        SystemConfig::new(Box::new(Function::new(self)))
    }
}

macro_rules! tuple_of_systems {
    ($($system:ident $marker:ident),+) => {
        impl<$($marker, $system: IntoSystem<$marker>),+> IntoSystem<Tuple<($($marker,)+)>>
            for ($($system,)+)
        {
            #[allow(non_snake_case)]
            fn into_config(self) -> SystemConfig {
                let (($($system,)+), mut all) = (self, Vec::new());
                $(all.extend($system.into_config().0);)+
                SystemConfig(all)
            }
        }
    };
}

for_each_tuple_of_systems!(tuple_of_systems);

/// What becomes of a new system that asks for no group.
pub(super) enum WithoutGroup {
    Joins(Home),
    MustJoinOne,
    NeedsNone,
}

impl Driver<'_> {
    /// Creates systems, has them join their groups, and gives the first. If one is refused, those that
    /// have been created are destroyed.
    pub(super) fn create_from(
        &mut self,
        config: SystemConfig,
        without_group: WithoutGroup,
    ) -> Result<SystemHandle> {
        let mut checked = Vec::new();
        for mut new in config.0 {
            let mut homes = std::mem::take(&mut new.homes);
            let is_default = homes.is_empty();
            if let (true, WithoutGroup::Joins(home)) = (is_default, &without_group) {
                homes.push(*home);
            }
            let is_for_transition =
                new.settings.as_ref().is_some_and(|own| !own.triggers.is_empty());
            let system = new.into_system();
            homes
                .iter()
                .try_for_each(|home| (home.check)(self.systems, &*system, is_for_transition))?;
            checked.push((system, homes, is_default));
        }
        let mut created = Vec::new();
        let outcome = checked.into_iter().try_for_each(|(system, homes, is_default)| {
            let handle = self.create(system, matches!(without_group, WithoutGroup::NeedsNone))?;
            created.push(handle);
            homes.iter().try_for_each(|home| (home.join)(self, handle, is_default))
        });
        let mut errors = Vec::from_iter(outcome.err());
        if !errors.is_empty() {
            errors.extend(created.iter().rev().filter_map(|own| self.destroy(own.index).err()));
        }
        Error::gather(errors).map(|()| created[0])
    }
}

impl SystemState<'_> {
    /// See [`World::create_system`](crate::World::create_system).
    pub fn create_system<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemHandle> {
        self.driver.create_from(system.into_config(), WithoutGroup::MustJoinOne)
    }

    /// See [`World::create_manual_system`](crate::World::create_manual_system).
    pub fn create_manual_system<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemHandle> {
        self.driver.create_from(system.into_config(), WithoutGroup::NeedsNone)
    }
}
