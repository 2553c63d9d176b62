//! Scenes (G17), in JSON, TOML and RON.

mod game;
mod hostile;
mod limits;
mod loading;
mod mutated;
mod refusals;
mod relations;
mod writing;
