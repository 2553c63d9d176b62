//! How large a scene may be. `docs/game/scenes.md` states these numbers.

pub(super) const MOST_TEXT_BYTES: usize = 64 << 20;

/// With its prefabs expanded.
pub(super) const MOST_ENTITIES: usize = 1_000_000;

/// As written, and also with its prefabs expanded and its defaults filled in.
pub(super) const MOST_VALUES: usize = 10_000_000;

/// So many bytes of a text, or of a component, count as one value.
pub(super) const BYTES_PER_VALUE: usize = 16;

/// Of lists and maps within each other, and of prefabs within each other.
pub(super) const MOST_DEPTH: usize = 32;

pub(super) fn too_many_values() -> String {
    format!("the scene has more than {MOST_VALUES} values, counting its instances'; split it up")
}

pub(super) fn too_deep() -> String {
    format!("values are nested more than {MOST_DEPTH} deep; flatten them")
}

/// Counts values towards [`MOST_VALUES`].
#[derive(Default)]
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn spend(&mut self, values: usize) -> Result<(), String> {
        self.0 = self.0.saturating_add(values);
        if self.0 > MOST_VALUES { Err(too_many_values()) } else { Ok(()) }
    }
}
