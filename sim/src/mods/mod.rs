//! The mods that come with the city. They are written as anyone's would be: they use the engine and
//! the [vocabulary](crate::vocabulary), and know the game's systems and components only by name.

mod personal_safes;
mod shared_experience;
mod storm_shelter;

use ashlar_ecs::mods::Mod;

pub use personal_safes::PersonalSafes;
pub use shared_experience::SharedExperience;
pub use storm_shelter::StormShelter;

/// Each of them, and a line on what it does.
pub const BUNDLED: &[(&(dyn Mod + Sync), &str)] = &[
    (
        &SharedExperience,
        "The rest of a household gains half of the experience that a member earns.",
    ),
    (&StormShelter, "No weather does more damage than a severity of 10."),
    (
        &PersonalSafes,
        "A household that has a safe locks its coins away, where no storm takes them.",
    ),
];
