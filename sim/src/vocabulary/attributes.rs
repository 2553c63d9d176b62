//! Numbers that are found by the hashes of their names (M12).

use ashlar_ecs::Field;
use ashlar_ecs::mods::{Off, name_hash};

/// One number in one kind of [`AttributeSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    name: &'static str,
    /// The hash of the name of the component whose set has it.
    kind: u32,
    /// Saves rely on it, so it never changes.
    place: usize,
}

impl Attribute {
    /// In [`Experience`](super::Experience): all that the citizen has gained.
    pub const EXPERIENCE: Self = Self::new("experience", "city::Experience", 0);
    /// In [`Experience`](super::Experience): the shifts that they have worked.
    pub const SHIFTS: Self = Self::new("shifts", "city::Experience", 1);
    /// In [`Level`](super::Level): from 1 upwards.
    pub const LEVEL: Self = Self::new("level", "city::Level", 0);
    /// In [`Level`](super::Level): the experience that the next level takes.
    pub const NEXT_LEVEL_AT: Self = Self::new("next_level_at", "city::Level", 1);

    const fn new(name: &'static str, component: &str, place: usize) -> Self {
        Self { name, kind: name_hash(component), place }
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The [hash](name_hash) of its name.
    pub fn hash(self) -> u32 {
        name_hash(self.name)
    }
}

/// Finds attributes.
///
/// ```
/// use ashlar_ecs::mods::name_hash;
/// use ashlar_sim::vocabulary::{AttributeRegistry, Level};
///
/// let level = AttributeRegistry::GAME.find(name_hash("level")).unwrap();
/// assert_eq!(Level::for_experience(400).0.value(level), Some(3));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct AttributeRegistry(&'static [Attribute]);

impl AttributeRegistry {
    /// Every attribute of the game.
    pub const GAME: Self = Self(&[
        Attribute::EXPERIENCE,
        Attribute::SHIFTS,
        Attribute::LEVEL,
        Attribute::NEXT_LEVEL_AT,
    ]);

    /// Its attributes.
    pub fn iter(self) -> impl Iterator<Item = Attribute> {
        self.0.iter().copied()
    }

    /// The attribute with this hash.
    pub fn find(self, hash: u32) -> Option<Attribute> {
        self.iter().find(|attribute| attribute.hash() == hash)
    }

    /// The attribute with this name, for a mod's `init`.
    ///
    /// # Errors
    /// If there is none.
    pub fn resolve(self, name: &str) -> Result<Attribute, Off> {
        let found = self.find(name_hash(name)).filter(|found| found.name == name);
        found.ok_or_else(|| Off::unknown("attribute", name, self.iter().map(Attribute::name)))
    }
}

/// The values of one kind's attributes. The default, like a zeroed one, is not initialised.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AttributeSet {
    kind: u32,
    values: [i32; 2],
}

impl AttributeSet {
    /// The kind of set that has `attribute`, with these values.
    pub(super) fn with(attribute: Attribute, values: [i32; 2]) -> Self {
        Self { kind: attribute.kind, values }
    }

    /// `None` if the set is not initialised, or lacks the attribute.
    pub fn value(&self, attribute: Attribute) -> Option<i32> {
        (self.kind == attribute.kind).then(|| self.values[attribute.place])
    }

    /// Says whether it wrote, which it does if there is a [`value`](Self::value).
    pub fn set(&mut self, attribute: Attribute, value: i32) -> bool {
        let has_it = self.kind == attribute.kind;
        if has_it {
            self.values[attribute.place] = value;
        }
        has_it
    }

    /// Adds to an attribute, up to the limits of `i32`, and gives the sum if it wrote.
    pub fn add(&mut self, attribute: Attribute, amount: i32) -> Option<i32> {
        self.value(attribute)
            .map(|value| value.saturating_add(amount))
            .filter(|&sum| self.set(attribute, sum))
    }
}
