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
