//! A copy of a whole world: its store, resources and systems.

use std::cell::{Cell, RefCell};

use ashlar_jobs::host::RecycledVec;

use super::fields::FieldsImage;
use super::handles::HandlesImage;
use super::systems::copy_waiting;
use crate::addons::queues::{Lineage, QueueImage, QueuesReplacement};
use crate::addons::restore::{Replacement, SystemsImage};
use crate::commands::BufferImage;
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::manager::EntityManager;
use crate::observers::ObserversImage;
use crate::raw::{Epoch, HistoryEdit, Numbered, RawImage, Step, UndoLog};
use crate::schema::state::AnyState;
use crate::storage::Outline;
use crate::systems::World;

pub(super) struct WorldImage {
    world: WorldId,
    /// Writes to resources in this dirty epoch or later may not be in the image.
    since: Cell<Epoch>,
    rows: RefCell<RawImage>,
    /// By slot.
    resources: UndoLog<Numbered<Box<dyn AnyState>>>,
    fields: FieldsImage,
    // These two are copied whole at each step, and so each has a single piece.
    outline: UndoLog<Numbered<Outline>>,
    rest: UndoLog<Numbered<Rest>>,
}

struct Rest {
    systems: SystemsImage,
    waiting: Vec<(usize, BufferImage)>,
    queues: Vec<QueueImage>,
    handles: HandlesImage,
    observers: ObserversImage,
}

impl WorldImage {
    pub(super) fn of(world: &mut World) -> Result<Self> {
        let (since, resources, fields, outline, rest) = Default::default();
        let rows = RawImage::new(&world.store).into();
        let mut image =
            Self { world: world.store.id(), since, rows, resources, fields, outline, rest };
        image.update(world, 0).map(|()| image)
    }

    pub(super) fn check_world(&self, world: &World) -> Result<()> {
        let is_own = self.world == world.store.id();
        if is_own { Ok(()) } else { Err(Error::WrongWorld { what: "snapshot" }) }
    }

    /// Copies what differs. After an error or a panic, seeking back one step repairs the image.
    pub(super) fn update(&mut self, world: &mut World, step: Step) -> Result<()> {
        let earlier = self.rest.get(0).map(|rest| &rest.handles);
        let handles = HandlesImage::of(world.check_state()?, earlier)?;
        let store = world.store_at_sync_point()?;
        self.outline.set(0, Some(store.outline()), step);
        self.rows.get_mut().capture(store, step)?;
        for &slot in self.differing_resources(world).iter() {
            let value = world.resource_state(slot);
            self.resources.set(slot, value.map(AnyState::clone_boxed), step);
        }
        self.fields.update(&world.systems, step);
        let (systems, waiting) = (SystemsImage::of(world), copy_waiting(&world.systems)?);
        let (queues, observers) = (QueueImage::all_of(world), ObserversImage::of(world));
        self.rest.set(0, Some(Rest { systems, waiting, queues, handles, observers }), step);
        self.since.set(world.next_dirty_epoch());
        self.mark_in_sync();
        Ok(())
    }

    fn differing_resources(&self, world: &EntityManager) -> RecycledVec<usize> {
        let slots = &world.resources.slots;
        let is_written =
            |&slot: &usize| world.store.resource_epoch(slots[slot].stand_in) >= self.since.get();
        self.resources.differing((0..slots.len()).filter(is_written))
    }

    /// Copies back what differs. It gives the failures that did not stop it, such as those of the later
    /// systems, which it destroys.
    pub(super) fn restore(&self, world: &mut World) -> Result<Vec<Error>> {
        self.check_world(world)?;
        let Rest { systems, waiting, queues, handles, observers } =
            self.rest.get(0).expect("it was updated");
        systems.refuse_other_code(world)?;
        world.complete_jobs_and_producers()?;
        handles.prepare()?;
        let waiting = waiting.iter().map(|(barrier, buffer)| Ok((*barrier, buffer.try_clone()?)));
        let (mut systems, waiting) = (systems.clone(), waiting.collect::<Result<_>>()?);
        self.fields.clone_into(&mut systems);
        let is_later = |index: usize| systems.get(index).is_none();
        let mut failures = world.destroy_surplus_systems(is_later);
        // Their `on_destroy` had the manager, and may have swapped it for another world's.
        self.check_world(world)?;

        let clone = |&slot: &usize| (slot, self.resources.get(slot).cloned());
        let resources = Vec::from_iter(self.differing_resources(world).iter().map(clone));
        world.complete_jobs_and_producers()?;
        let queues = QueuesReplacement::new(world, queues.clone(), Lineage::Restored);
        let refills = handles.refills()?;
        let store = world.store_at_sync_point()?;
        self.rows.borrow_mut().restore(store)?;
        store.set_outline(self.outline.get(0).expect("it was updated"));
        observers.restore(world);
        let _old = Replacement { systems, waiting, resources, queues, refills }
            .swap_into(world, &mut failures);
        self.since.set(world.next_dirty_epoch());
        world.store.drop_removed_values();
        failures.extend(handles.verify(world).err());
        Ok(failures)
    }

    pub(super) fn apply(&mut self, edit: HistoryEdit) {
        self.rows.get_mut().apply(edit);
        self.resources.apply(edit, drop);
        self.fields.apply(edit);
        self.outline.apply(edit, drop);
        self.rest.apply(edit, drop);
    }

    pub(super) fn mark_in_sync(&mut self) {
        self.resources.mark_in_sync();
        self.fields.mark_in_sync();
        self.outline.mark_in_sync();
        self.rest.mark_in_sync();
    }
}
