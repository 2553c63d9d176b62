//! The mod API, M1 to M14. The game's vocabulary, M10 to M12, has its tests in `sim`.

mod access;
mod chains;
mod cursors;
mod faults;
mod game;
mod hazards;
mod jobs;
mod loading;
mod marking;
mod worlds;
