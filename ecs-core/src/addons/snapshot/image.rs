//! A copy of a whole world: its store, resources and systems.

use std::cell::{Cell, RefCell};

use super::handles::HandlesImage;
use super::store::StoreImage;
use crate::addons::restore::{Replacement, SystemsImage};
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::manager::EntityManager;
use crate::raw::Epoch;
use crate::raw::{HistoryEdit, Step, UndoLog};
use crate::schema::state::AnyState;
use crate::systems::World;

pub(super) struct WorldImage {
    world: WorldId,
    /// Writes to resources in this dirty epoch or later may not be in the image.
    since: Cell<Epoch>,
    store: RefCell<StoreImage>,
    /// By slot.
    resources: UndoLog<Option<Box<dyn AnyState>>>,
    /// It has a single piece.
    systems: UndoLog<Option<SystemsImage>>,
    /// It has a single piece.
    handles: UndoLog<Option<HandlesImage>>,
}

impl WorldImage {
    pub(super) fn of(world: &mut World) -> Result<Self> {
        let mut image = Self {
            world: world.store.id(),
            since: Cell::new(Epoch::NEVER),
            store: StoreImage::new(&world.store).into(),
            resources: UndoLog::default(),
            systems: UndoLog::default(),
            handles: UndoLog::default(),
        };
        image.update(world, 0).map(|()| image)
    }

    pub(super) fn check_world(&self, world: &World) -> Result<()> {
        let is_own = self.world == world.store.id();
        if is_own { Ok(()) } else { Err(Error::WrongWorld { what: "snapshot" }) }
    }

    /// Copies what differs. After an error or a panic, seeking back one step repairs the image.
    pub(super) fn update(&mut self, world: &mut World, step: Step) -> Result<()> {
        let earlier = self.handles.get(0).and_then(Option::as_ref);
        let handles = HandlesImage::of(world.check_state()?, earlier)?;
        *self.handles.replace(0, step) = Some(handles);
        self.store.get_mut().capture(world.store_at_sync_point()?, step)?;
        for &slot in self.differing_resources(world).iter() {
            let value = world.resources.slots[slot].as_state();
            *self.resources.replace(slot, step) = value.map(AnyState::clone_boxed);
        }
        *self.systems.replace(0, step) = Some(SystemsImage::of(world)?);
        self.since.set(world.next_dirty_epoch());
        self.mark_in_sync();
        Ok(())
    }

    fn differing_resources(
        &self,
        world: &EntityManager,
    ) -> impl std::ops::Deref<Target = [usize]> + use<> {
        let slots = &world.resources.slots;
        self.resources
            .differing((0..slots.len()).filter(|&slot| slots[slot].dirty_epoch >= self.since.get()))
    }

    /// Copies back what differs. It gives the failures that did not stop it, such as those of the later
    /// systems, which it destroys.
    pub(super) fn restore(&self, world: &mut World) -> Result<Vec<Error>> {
        self.check_world(world)?;
        let systems = self.systems.get(0).and_then(Option::as_ref).expect("it was updated");
        let handles = self.handles.get(0).and_then(Option::as_ref).expect("it was updated");
        systems.refuse_other_code(world)?;
        world.complete_jobs_and_producers()?;
        handles.prepare()?;
        let systems = systems.try_clone()?;
        let mut failures = world.destroy_surplus_systems(|index| {
            systems.systems.get(index).is_none_or(Option::is_none)
        });
        // Their `on_destroy` had the manager, and may have swapped it for another world's.
        self.check_world(world)?;

        let clone = |&slot: &usize| {
            (slot, self.resources.get(slot).and_then(Option::as_deref).map(AnyState::clone_boxed))
        };
        let resources = Vec::from_iter(self.differing_resources(world).iter().map(clone));
        world.complete_jobs_and_producers()?;
        let refills = handles.refills()?;
        self.store.borrow_mut().restore(world.store_at_sync_point()?)?;
        let _old = Replacement { systems, resources, refills }.swap_into(world, &mut failures);
        self.since.set(world.next_dirty_epoch());
        world.store.drop_removed_values();
        failures.extend(handles.verify(world).err());
        Ok(failures)
    }

    pub(super) fn apply(&mut self, edit: HistoryEdit) {
        self.store.get_mut().apply(edit);
        self.resources.apply(edit);
        self.systems.apply(edit);
        self.handles.apply(edit);
    }

    pub(super) fn mark_in_sync(&mut self) {
        self.resources.mark_in_sync();
        self.systems.mark_in_sync();
        self.handles.mark_in_sync();
    }
}
