//! Which part of the systems is state, and its hash.

use crate::commands::EntityCommandBuffer;
use crate::error::{Error, Result};
use crate::schema::state::{AnyState, State, StateHasher};
use crate::systems::{Body, Entry, Members, Systems, Timing};

impl Systems {
    /// The existing systems that are not local.
    pub(crate) fn stateful(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry, &Body)> {
        self.existing().filter(|(_, entry, _)| !entry.is_local)
    }

    /// Maps a system's index to its rank among the systems that are state. Indices would differ
    /// between peers, and between a run and its replay, which makes its later systems again.
    pub(crate) fn ranks(&self) -> impl Fn(usize) -> Option<usize> + use<> {
        let indices = Vec::from_iter(self.stateful().map(|(index, ..)| index));
        move |index| indices.binary_search(&index).ok()
    }

    /// Refuses a field that has changed although no copy is made of it (F1).
    pub(crate) fn refuse_changed_constants(&self) -> Result<()> {
        for (_, entry, body) in self.stateful() {
            if let Some(field) = entry.changed_fields(body, false).next() {
                return Err(Error::ChangedConstant { system: entry.name.to_string(), field });
            }
        }
        Ok(())
    }

    pub(super) fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        (self.frame, self.time.elapsed).hash_state(hasher);
        [self.time.delta, self.maximum_delta_time].hash_state(hasher);
        let rank = self.ranks();
        for (_, entry, body) in self.stateful() {
            hasher.text(&entry.name);
            ([entry.status.enabled, entry.status.running], entry.last_version.get().get())
                .hash_state(hasher);
            (entry.status.ticks, entry.members.to_records(&rank)).hash_state(hasher);
            body.state().for_each(|(_, field)| field.hash(hasher));
        }
    }
}

impl Entry {
    /// The fields whose queries or resolved types are not those that `on_create` left. `is_state`
    /// chooses between the fields that are copied and the constant ones.
    pub(crate) fn changed_fields(
        &self,
        body: &Body,
        is_state: bool,
    ) -> impl Iterator<Item = &'static str> {
        let fields = body.fields().zip(&self.as_created.fingerprints);
        fields.filter_map(move |((name, field), &first)| {
            (field.as_state().is_some() == is_state && field.fingerprint() != first).then_some(name)
        })
    }
}

impl Body {
    /// The system's fields that hold state, by name.
    pub(crate) fn state(&self) -> impl Iterator<Item = (&'static str, &dyn AnyState)> {
        self.fields().filter_map(|(name, field)| Some((name, field.as_state()?)))
    }

    /// If it is a barrier, the buffers that it has yet to play.
    pub(crate) fn waiting_buffers(&self) -> &[EntityCommandBuffer] {
        self.system.waiting_commands().map_or(&[], |waiting| &waiting.buffers)
    }
}

impl Members {
    /// The members that are state, by their [ranks](Systems::ranks). Sorting is put off until
    /// it is needed, so this goes by the order of adding, which decides it.
    pub(crate) fn to_records(&self, rank: impl Fn(usize) -> Option<usize>) -> Vec<(usize, Timing)> {
        let members = match self.is_sorting_off {
            true => Vec::from_iter(self.list()),
            false => self.in_order_of_adding(),
        };
        members.iter().filter_map(|member| Some((rank(member.system)?, member.timing))).collect()
    }
}
