//! Game states, and the group that runs the systems for leaving and entering them (G10).

use std::marker::PhantomData;

use ashlar_jobs::host::RecycledVec;
use ashlar_macros::{Field, State};

use super::condition::Condition;
use super::driver::Unseen;
use super::group::SystemGroup;
use super::order::UpdateOrder;
use super::state::SystemState;
use super::system::{System, SystemResult, short_type_name};
use crate::error::Error;
use crate::manager::Resource;
use crate::raw::Res;
use crate::schema::state::State;

/// A type whose values are the states of a game, such as an enum that derives `State`, `Clone` and
/// `PartialEq`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a game state",
    note = "add `#[derive(State, Clone, PartialEq)]`"
)]
pub trait StateValue: State + Clone + PartialEq + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<S: State + Clone + PartialEq + Send + Sync + 'static> StateValue for S {}

/// The resource that says which of the states `S` the game is in, and which comes next.
/// [`add_game_state`](crate::World::add_game_state) inserts it.
///
/// A transition happens at the start of a frame, right after the `BeginInitialization` barrier: the
/// old state's [`on_exit`](crate::IntoSystem::on_exit) systems run, the state changes, and the new
/// one's [`on_enter`](crate::IntoSystem::on_enter) systems run. There is at most one in a frame.
#[derive(State, Clone, Debug)]
pub struct GameState<S: StateValue> {
    current: S,
    next: Option<S>,
    phase: Phase,
}

/// The variants' names are part of the save format.
#[derive(Field, Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    /// The first state has not been entered yet.
    Unentered,
    Entering,
    Settled,
    Exiting,
}

impl<S: StateValue> Resource for GameState<S> {
    fn stable_name() -> String {
        format!("ashlar::{}", short_type_name::<Self>())
    }
}

impl<S: StateValue> GameState<S> {
    pub(super) fn new(first: S) -> Self {
        Self { current: first, next: None, phase: Phase::Unentered }
    }

    /// The present state. While `on_exit` systems run, it is the one that is being left.
    pub fn get(&self) -> &S {
        &self.current
    }

    /// Asks for a transition at the start of the next frame. The last request wins. One for the
    /// present state leaves it and enters it again.
    pub fn set(&mut self, next: S) {
        self.next = Some(next);
    }

    /// The state that has been asked for, if any.
    pub fn requested(&self) -> Option<&S> {
        self.next.as_ref()
    }

    pub(super) fn is(&self, phase: Phase, state: &S) -> bool {
        self.phase == phase && self.current == *state
    }
}

/// A condition that holds while the game is in `state`.
pub fn in_state<S: StateValue>(state: S) -> Condition {
    Condition::constant(move |game: Res<GameState<S>>| {
        game.phase != Phase::Unentered && game.current == state
    })
}

/// Updates its members once for leaving a state, and once for entering the next. Each member tells
/// by the [`Phase`] whether it is meant.
pub(super) struct Transitions<S>(PhantomData<fn() -> S>);

impl<S> Default for Transitions<S> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<S: StateValue> SystemGroup for Transitions<S> {}

impl<S: StateValue> System for Transitions<S> {
    fn on_update(&mut self, state: &mut SystemState<'_>) -> SystemResult {
        let game = state.resource::<GameState<S>>()?;
        if game.phase != Phase::Unentered {
            if game.next.is_none() {
                return Ok(());
            }
            let game = state.resource_mut::<GameState<S>>()?;
            let next = game.next.take().expect("it was asked for");
            game.phase = Phase::Exiting;
            state.update_members();
            state.resource_mut::<GameState<S>>()?.current = next;
        }
        state.resource_mut::<GameState<S>>()?.phase = Phase::Entering;
        state.update_members();
        state.resource_mut::<GameState<S>>()?.phase = Phase::Settled;
        // One that stayed running would count as waiting for its turn, and keep events without bound.
        let members: RecycledVec<_> = state.entry().members.systems().collect();
        let stop = |&member: &usize| state.driver.stop(member, Unseen::Kept).err();
        Ok(Error::gather(members.iter().filter_map(stop).collect())?)
    }

    fn update_order(&self) -> UpdateOrder {
        UpdateOrder::new().first()
    }
}
