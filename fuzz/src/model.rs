//! The naive model of `tests/model`, without its tests.

#[path = "../../tests/model/engine/mod.rs"]
pub mod engine;
#[path = "../../tests/model/game.rs"]
pub mod game;
#[path = "../../tests/model/language.rs"]
pub mod language;
#[path = "../../tests/model/lockstep.rs"]
pub mod lockstep;
#[path = "../../tests/model/naive/mod.rs"]
pub mod naive;
#[path = "../../tests/model/palette.rs"]
pub(crate) mod palette;
#[path = "../../tests/model/picks.rs"]
pub mod picks;
#[path = "../../tests/model/types.rs"]
pub mod types;
