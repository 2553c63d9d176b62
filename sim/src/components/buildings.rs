//! Homes, companies and schools.

use ashlar_ecs::{BufferElement, Component, Entity, Field};

/// Marks a building.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Building")]
pub struct Building;

/// On a building's prefab: its level.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::SpawnableBuildingData")]
pub struct SpawnableBuildingData {
    /// From 1 to 5 in the game.
    pub level: u8,
}

/// On every building. It is enabled from a hit until the repair.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Damaged", enableable)]
#[non_exhaustive]
pub struct Damaged {
    /// The first frame on which it is whole again.
    pub repair_frame: u64,
}

/// How many households a building has room for, how many workers a company, or how many pupils a
/// school.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Capacity")]
pub struct Capacity(pub u32);

impl Capacity {
    /// The places that `occupants` leave free.
    pub fn free<T>(self, occupants: &[T]) -> u32 {
        self.0.saturating_sub(occupants.len() as u32)
    }
}

/// How closely homes are packed.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Density {
    /// Houses.
    Low,
    /// Terraces and small blocks.
    Medium,
    /// Towers.
    High,
}

impl Density {
    /// In the order of the arrays that have an entry for each.
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];
}

/// On a building that households live in.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Residential")]
pub struct Residential(pub Density);

/// A household or company in a building.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::Renter", internal_capacity = 4)]
pub struct Renter(pub Entity);

/// Marks a company.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Company")]
pub struct Company;

/// A worker at a company.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::Employee", internal_capacity = 0)]
pub struct Employee(pub Entity);

/// On a school or a college: the level of education that it teaches, from 1 to 4.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::StudyLevel")]
pub struct StudyLevel(pub u8);

impl StudyLevel {
    /// Levels 3 and 4 are for students, and the lower ones for children.
    pub fn is_college(self) -> bool {
        self.0 >= 3
    }
}

/// Marks a building that teaches children.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::School")]
pub struct School;

/// Marks a building that teaches students.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::College")]
pub struct College;

/// A citizen at a school or a college.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::Pupil", internal_capacity = 0)]
pub struct Pupil(pub Entity);
