//! The copies of the systems' fields.
//!
//! Each update hands a system all its fields for writing, so no dirty epoch tells which have changed.
//! A field is hashed instead, and one that is as it was is not copied again.

use crate::addons::restore::SystemsImage;
use crate::raw::{HistoryEdit, Numbered, Step, UndoLog};
use crate::schema::state::AnyState;
use crate::systems::Systems;

/// A field that keeps changing is hashed less and less often, down to once in so many steps.
const LONGEST_PAUSE: Step = 16;

#[derive(Default)]
pub(super) struct FieldsImage {
    /// Those of each system in turn.
    copies: UndoLog<Numbered<FieldCopy>>,
    /// For each of those, the steps from one hash to the next, and how many of them are left.
    pauses: Vec<(Step, Step)>,
}

struct FieldCopy {
    system: usize,
    value: Box<dyn AnyState>,
    /// `None` if it was not hashed.
    digest: Option<u128>,
}

impl FieldsImage {
    pub(super) fn update(&mut self, systems: &Systems, step: Step) {
        let mut count = 0;
        for (system, _, body) in systems.stateful() {
            for (_, field) in body.state() {
                self.update_one(count, system, field, step);
                count += 1;
            }
        }
        for surplus in count..self.copies.present().len() {
            if self.copies.get(surplus).is_some() {
                self.copies.set(surplus, None, step);
            }
        }
    }

    fn update_one(&mut self, number: usize, system: usize, field: &dyn AnyState, step: Step) {
        self.pauses.resize(self.pauses.len().max(number + 1), (0, 0));
        let (pause, left) = &mut self.pauses[number];
        // A single snapshot has only step 0, and nothing to compare.
        let digest = if *left == 0 && step > 0 { field.exact_digest() } else { None };
        let earlier = self
            .copies
            .get(number)
            .filter(|copy| copy.system == system && (*copy.value).type_id() == field.type_id());
        *left = left.saturating_sub(1);
        match digest.zip(earlier.and_then(|copy| copy.digest)) {
            Some((now, before)) if now == before => return *pause = 0,
            Some(_) => (*left, *pause) = (*pause, (2 * *pause).clamp(1, LONGEST_PAUSE)),
            None => {}
        }
        self.copies.set(
            number,
            Some(FieldCopy { system, value: field.clone_boxed(), digest }),
            step,
        );
    }

    /// Gives an image of the same step, which has no fields, clones of them.
    pub(super) fn clone_into(&self, image: &mut SystemsImage) {
        let mut copies = self.copies.present().iter().flatten().peekable();
        for (index, system) in &mut image.systems {
            while let Some(copy) = copies.next_if(|copy| copy.system == *index) {
                system.fields.push(copy.value.clone());
            }
        }
    }

    pub(super) fn apply(&mut self, edit: HistoryEdit) {
        self.copies.apply(edit, drop);
    }

    pub(super) fn mark_in_sync(&mut self) {
        self.copies.mark_in_sync();
    }
}
