//! A city on the Ashlar ECS. It uses the engine's public, safe API and nothing else.
//!
//! ```
//! use ashlar_ecs::Scheduler;
//! use ashlar_sim::{City, Scenario};
//!
//! let mut city = City::new(&Scenario::built_in(), Scheduler::default())?;
//! let mut events = 0;
//! for _ in 0..4096 {
//!     city.step()?;
//!     events += city.events()?.len();
//! }
//! assert!(events > 0);
//! # Ok::<(), ashlar_ecs::Error>(())
//! ```

#![forbid(unsafe_code)]

// From the bottom up: each module uses only those before it.
pub mod calendar;

pub mod vocabulary;

pub mod components;
pub mod mods;

pub mod scenario;

pub mod services;

pub mod ports;

mod life;
mod prefab_names;

mod events;
mod founding;
mod statistics;
mod systems;

mod city;

mod client;

pub use city::{City, LoadError};
pub use client::Client;
pub use events::{Event, EventKind};
pub use scenario::{Scenario, ScenarioError};
pub use statistics::{Fortunes, Statistics};
