//! Electricity and water. Arrays of two have an entry for each of [`Utility::ALL`].

use ashlar_ecs::{BufferElement, Component, Entity, Field};

/// What a plant makes and buildings use.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Utility {
    /// Used more in the cold.
    Electricity,
    /// Used more in the heat.
    Water,
}

impl Utility {
    /// In the order of the arrays that have an entry for each.
    pub const ALL: [Self; 2] = [Self::Electricity, Self::Water];
}

/// On a building that supplies the city, unless it is damaged.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::UtilityPlant")]
#[non_exhaustive]
pub struct UtilityPlant {
    /// What it makes.
    pub utility: Utility,
    /// How much.
    pub output: u32,
}

/// On a building that has renters: what it asks for of each [`Utility`], and what it gets.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "city::Consumption")]
#[non_exhaustive]
pub struct Consumption {
    /// At most [`MAX_DEMAND`](Self::MAX_DEMAND).
    pub demand: [i32; 2],
    /// At most the demand.
    pub delivered: [i32; 2],
}

impl Consumption {
    /// The limit of one building's demand. It keeps a district's total within the range of
    /// [`consume_from_total`](crate::ports::consume_from_total).
    pub const MAX_DEMAND: i32 = i32::MAX / 100 / District::PLOTS as i32;

    /// Whether it gets less than it asks for, of either utility.
    pub fn is_short(&self) -> bool {
        self.delivered != self.demand
    }
}

/// A square of plots that share a supply. It has a [`Meter`] for each building that consumes.
// A chunk is the unit of parallel work, and each district is much work.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "city::District", max_chunk_capacity = 8)]
#[non_exhaustive]
pub struct District {
    /// What its buildings ask for.
    pub demand: [i32; 2],
    /// Its share of the city's supply, which is at most its demand.
    pub supply: [i32; 2],
}

impl District {
    /// The plots along each of its sides.
    pub const SIDE: usize = 11;
    /// The most buildings that it has.
    pub const PLOTS: usize = Self::SIDE * Self::SIDE;
}

/// A district's account of one of its buildings.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::Meter", internal_capacity = 0)]
#[non_exhaustive]
pub struct Meter {
    /// The building that it measures.
    pub building: Entity,
    /// The building's demand, and what it is given.
    pub consumption: Consumption,
}

/// On a building that consumes: where its [`Meter`] is.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::MeterRef")]
#[non_exhaustive]
pub struct MeterRef {
    /// The district that has it.
    pub district: Entity,
    /// Its place in that district's buffer.
    pub index: u32,
}

/// On the city entity: the totals of each [`Utility`] in the last turn.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "city::Grid")]
#[non_exhaustive]
pub struct Grid {
    /// What buildings ask for.
    pub demand: [u64; 2],
    /// What plants can make.
    pub supply: [u64; 2],
}

impl Grid {
    /// What reaches buildings: the lesser of demand and supply.
    pub fn delivered(&self, utility: Utility) -> u64 {
        self.demand[utility as usize].min(self.supply[utility as usize])
    }

    /// The part of the demand that is not met, from 0 to 1.
    pub fn shortage(&self, utility: Utility) -> f32 {
        let demand = self.demand[utility as usize];
        (demand - self.delivered(utility)) as f32 / demand.max(1) as f32
    }
}
