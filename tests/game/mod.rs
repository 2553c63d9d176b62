//! What game code needs: the rules G1 to G17 of `docs/game/`.

mod bundles;
mod data;
mod loops;
mod observers;
mod relations;
mod resources;
mod systems;
mod views;
