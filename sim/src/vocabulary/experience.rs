//! What citizens gain at work (M12).

use ashlar_ecs::mods::{Link, Loader, Off, Row};
use ashlar_ecs::{Component, SystemResult};

use super::attributes::{Attribute, AttributeSet};

/// Level 2 takes this much experience, level 3 four times as much, and so on by squares.
const FIRST_STEP: i32 = 100;

/// On a citizen: the attributes `experience` and `shifts`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::Experience")]
pub struct Experience(pub AttributeSet);

impl Experience {
    /// That of someone who has never worked.
    pub fn none() -> Self {
        Self(AttributeSet::with(Attribute::EXPERIENCE, [0, 0]))
    }
}

/// On a citizen: the attributes `level` and `next_level_at`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::Level")]
pub struct Level(pub AttributeSet);

impl Level {
    /// The level that so much experience reaches.
    pub fn for_experience(experience: i32) -> Self {
        let level = (experience.max(0) / FIRST_STEP).isqrt() + 1;
        Self(AttributeSet::with(
            Attribute::LEVEL,
            [level, FIRST_STEP.saturating_mul(level * level)],
        ))
    }
}

/// Hands `visit` the row of each citizen who is about to be credited with a shift, in the server's
/// world and in a client's. Their `city::Earnings` says how much, and may be changed.
///
/// This is the mod's one hook on `ExperienceSystem`.
///
/// # Errors
/// As for [`Loader::hook`].
pub fn subscribe_to_experience(
    loader: &mut Loader,
    visit: impl Fn(Row<'_>) -> SystemResult + Send + Sync + 'static,
) -> Result<(), Off> {
    loader.hook(&loader.system("ExperienceSystem")?, Link::default(), move |context, next| {
        let mut cursor = context.cursor()?;
        let saved = cursor.row();
        cursor.set_row(0)?;
        while let Some(row) = cursor.next()? {
            visit(row)?;
        }
        cursor.set_row(saved)?;
        next.run(context);
        Ok(())
    })
}
