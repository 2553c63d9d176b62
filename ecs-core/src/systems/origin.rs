//! How a system began, which tells what of it is the program's to say, and what is state.

use ashlar_macros::Field;

use super::registry::{Body, Entry};
use crate::query::EntityQuery;

/// Who created a system. The names are part of the save format.
#[derive(Field, Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The program, before the first frame.
    SetUp,
    /// The program, between frames.
    Host,
    /// Another system's update, which would do so again in a replay.
    Game,
}

/// A system as its `on_create` left it.
#[derive(Default)]
pub(crate) struct AsCreated {
    /// One for each field that is not local.
    fingerprints: Vec<u64>,
    pub(crate) requirements: usize,
    pub(crate) requires_matching_queries: bool,
}

impl AsCreated {
    pub(super) fn of(entry: &Entry) -> Self {
        let fields = entry.body.iter().filter(|_| !entry.is_local).flat_map(Body::fields);
        Self {
            fingerprints: fields.map(|(_, field)| field.fingerprint()).collect(),
            requirements: entry.requirements.len(),
            requires_matching_queries: entry.requires_matching_queries,
        }
    }

    /// The fields that have other queries now.
    pub(crate) fn with_other_queries(&self, body: &Body) -> Vec<&'static str> {
        self.changed(body, true).collect()
    }

    /// A field that no copy is made of, and that has changed all the same.
    pub(super) fn changed_constant(&self, body: &Body) -> Option<&'static str> {
        self.changed(body, false).next()
    }

    fn changed(&self, body: &Body, is_state: bool) -> impl Iterator<Item = &'static str> {
        body.fields().zip(&self.fingerprints).filter_map(move |((name, field), &first)| {
            (field.as_state().is_some() == is_state && field.fingerprint() != first).then_some(name)
        })
    }
}

impl Entry {
    /// The requirements that were added after `on_create`, and so are state.
    pub(crate) fn later_requirements(&self) -> &[Vec<EntityQuery>] {
        &self.requirements[self.as_created.requirements..]
    }
}
