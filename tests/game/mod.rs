//! What game code needs: the rules G1 to G17 of `docs/game/`.

mod added;
mod bundles;
mod data;
mod events;
mod loops;
mod observers;
mod real_ids;
mod relations;
mod resources;
mod setup;
mod streams;
mod systems;
mod together;
mod views;
