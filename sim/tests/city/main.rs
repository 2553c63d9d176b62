//! The living city, through the library.

mod audit;
mod climate;
mod demand;
mod founding;
mod hosting;
mod mods;
mod people;
mod repeatability;
mod utilities;
mod village;
mod vocabulary;
mod weather;

/// Whether `ASHLAR_EXHAUSTIVE` is set. Without it, the longest tests run a sample of their cases.
fn is_exhaustive() -> bool {
    std::env::var_os("ASHLAR_EXHAUSTIVE").is_some()
}
