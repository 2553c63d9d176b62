//! The mods that come with the city. They are written as anyone's would be: they use the engine and
//! the [vocabulary](crate::vocabulary), and know the game's systems and components only by name.

mod personal_safes;
mod shared_experience;
mod storm_shelter;

use ashlar_ecs::mods::Mod;

pub use personal_safes::PersonalSafes;
pub use shared_experience::SharedExperience;
pub use storm_shelter::StormShelter;

/// A mod that comes with the city.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Bundled {
    /// What to load.
    pub code: &'static (dyn Mod + Sync),
    /// A line on what it does.
    pub effect: &'static str,
}

/// Every bundled mod.
pub const BUNDLED: &[Bundled] = &[
    Bundled {
        code: &SharedExperience,
        effect: "The rest of a household gains half of the experience that a member earns.",
    },
    Bundled { code: &StormShelter, effect: "No weather does more damage than a severity of 10." },
    Bundled {
        code: &PersonalSafes,
        effect: "A household that has a safe locks its coins away, where no storm takes them.",
    },
];
