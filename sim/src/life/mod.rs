//! The systems that make the city live. They are simple models of our own, and no ports.
//!
//! Each updates once in a turn, and shows one idiom of DOTS. `docs/city.md` lists them. Whatever
//! lasts from one turn to the next is in components, so none has state of its own.
//!
//! A system is a function unless it keeps an `EntityQuery`: for a chunk job, for its cursor, or
//! to say what query data cannot.

mod beginnings;
mod census;
mod consumption;
mod damage;
mod deletion;
mod experience;
mod move_away;
mod newcomers;
mod repair;
mod search;
mod supply;
mod unlock;
mod weather_events;
mod work;

use ashlar_ecs::EntityCommandBufferSystem;

pub(crate) use beginnings::{give_belongings, new_citizen};
pub(crate) use census::CensusSystem;
pub(crate) use consumption::set_demand;
pub(crate) use damage::DamageSystem;
pub(crate) use deletion::delete_households;
pub(crate) use experience::ExperienceSystem;
pub(crate) use move_away::MoveAwaySystem;
pub(crate) use newcomers::NewcomerSystem;
pub(crate) use repair::repair;
pub(crate) use search::{ForCollege, ForHome, ForJob, ForSchool, Search, SearchSystem};
pub(crate) use supply::supply;
pub(crate) use unlock::unlock;
pub(crate) use weather_events::{Area, WeatherEventSystem};
pub(crate) use work::WorkSystem;

const MOST_IN_A_CHUNK: usize = 128;

/// Names the [`TurnBarrier`].
pub(crate) enum Turn {}

/// Plays a turn's commands, so that the census and the meters see their outcome.
pub(crate) type TurnBarrier = EntityCommandBufferSystem<Turn>;
