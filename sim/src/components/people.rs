//! Households and citizens.

use ashlar_ecs::{BufferElement, Component, Entity, EntityArchetype, Field};

/// On a household prefab: what its instances are made of.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::ArchetypeData")]
pub struct ArchetypeData(pub EntityArchetype);

/// On a household prefab: how likely it is, and who belongs to it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::HouseholdData")]
#[non_exhaustive]
pub struct HouseholdData {
    /// Its chance, against the other prefabs' weights.
    pub weight: i32,
    /// How many adults it has.
    pub adults: i32,
    /// How many children it has.
    pub children: i32,
    /// How many students it has.
    pub students: i32,
    /// How many elders it has.
    pub elders: i32,
}

impl HouseholdData {
    /// The age of each of its members.
    pub fn members(self) -> impl Iterator<Item = Age> {
        let counts = Age::ALL.into_iter().zip(self.members_by_age());
        counts.flat_map(|(age, count)| std::iter::repeat_n(age, count))
    }

    /// How many members it has.
    pub fn size(self) -> usize {
        self.members_by_age().into_iter().sum()
    }

    fn members_by_age(self) -> [usize; 4] {
        [self.children, self.students, self.adults, self.elders].map(|count| count.max(0) as usize)
    }
}

/// Marks a household prefab that is never spawned by demand.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::DynamicHousehold")]
pub struct DynamicHousehold;

/// Marks a household.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Household")]
pub struct Household;

/// Where a household or a company is. For a household that has just arrived, that is its outside
/// connection, and for one that has lost its home, `Entity::NULL`.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::CurrentBuilding")]
pub struct CurrentBuilding(pub Entity);

/// On every household that has its citizens. It is enabled while the household looks for a home.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Homeless", enableable)]
#[non_exhaustive]
pub struct Homeless {
    /// The frame on which it began to look.
    pub since: u64,
}

/// A member of a household.
#[derive(BufferElement, Clone, Copy, Debug)]
#[component(name = "city::HouseholdCitizen", internal_capacity = 5)]
pub struct HouseholdCitizen(pub Entity);

/// A stage of life. Nobody grows older.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// Goes to school.
    Child,
    /// Goes to college.
    Student,
    /// Works.
    Adult,
    /// Stays at home.
    Elder,
}

impl Age {
    /// From the youngest to the oldest.
    pub const ALL: [Self; 4] = [Self::Child, Self::Student, Self::Adult, Self::Elder];
}

/// A person.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Citizen")]
pub struct Citizen {
    /// Their stage of life.
    pub age: Age,
    /// From 0 to 4.
    pub education: u8,
}

/// On a citizen: their household.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::HouseholdMember")]
pub struct HouseholdMember(pub Entity);

/// On a citizen: their company or school, or `Entity::NULL`.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Occupation")]
pub struct Occupation(pub Entity);

/// On every citizen. It is enabled for an adult without a job.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::SeeksJob", enableable)]
pub struct SeeksJob;

/// On every citizen. It is enabled for a child without a school.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::SeeksSchool", enableable)]
pub struct SeeksSchool;

/// On every citizen. It is enabled for a student without a college.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::SeeksCollege", enableable)]
pub struct SeeksCollege;

/// On every citizen. It is enabled from the end of a shift until its experience is credited, later
/// in the same turn.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Earnings", enableable)]
#[non_exhaustive]
pub struct Earnings {
    /// What the shift has earned.
    pub experience: i32,
}
