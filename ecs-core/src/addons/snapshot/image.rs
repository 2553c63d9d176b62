//! A copy of a whole world: its store, resources and systems.

use std::cell::Cell;

use super::handles::HandlesImage;
use crate::addons::restore::{Replacement, SystemsImage};
use crate::error::{Error, Result};
use crate::history::{Pieces, Step, Winding};
use crate::id::WorldId;
use crate::manager::EntityManager;
use crate::schema::state::AnyState;
use crate::storage::{Epoch, StoreImage};
use crate::systems::World;

pub(super) struct WorldImage {
    world: WorldId,
    /// Writes in this dirty epoch or later may not be in the image.
    since: Cell<Epoch>,
    store: StoreImage,
    /// By slot.
    resources: Pieces<Option<Box<dyn AnyState>>>,
    /// It has a single piece.
    systems: Pieces<Option<SystemsImage>>,
    /// It has a single piece.
    handles: Pieces<Option<HandlesImage>>,
}

impl WorldImage {
    pub(super) fn of(world: &mut World) -> Result<Self> {
        let mut image = Self {
            world: world.store.id(),
            since: Cell::new(Epoch::NEVER),
            store: StoreImage::new(world.store.id()),
            resources: Pieces::default(),
            systems: Pieces::default(),
            handles: Pieces::default(),
        };
        image.update(world, 0).map(|()| image)
    }

    pub(super) fn check_world(&self, world: &World) -> Result<()> {
        let is_own = self.world == world.store.id();
        if is_own { Ok(()) } else { Err(Error::WrongWorld { what: "snapshot" }) }
    }

    /// Copies what differs. After an error or a panic, winding back one step mends the image.
    pub(super) fn update(&mut self, world: &mut World, step: Step) -> Result<()> {
        let earlier = self.handles.get(0).and_then(Option::as_ref);
        let handles = HandlesImage::of(world.check_state()?, earlier)?;
        *self.handles.replace(0, step) = Some(handles);
        world.store_at_sync_point()?.capture(&mut self.store, self.since.get(), step)?;
        for &slot in self.differing_resources(world).iter() {
            let value = world.resources.slots[slot].value.as_deref();
            *self.resources.replace(slot, step) = value.map(AnyState::clone_boxed);
        }
        *self.systems.replace(0, step) = Some(SystemsImage::of(&world.systems)?);
        self.since.set(world.next_dirty_epoch());
        self.note_in_step();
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
        systems.refuse_other_code(&world.systems)?;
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
        world.store_at_sync_point()?.restore(&self.store, self.since.get())?;
        let _old = Replacement { systems, resources, refills }.swap_into(world, &mut failures);
        self.since.set(world.next_dirty_epoch());
        world.store.drop_retired_values();
        failures.extend(handles.verify(world).err());
        Ok(failures)
    }

    pub(super) fn wind(&mut self, winding: Winding) {
        self.store.wind(winding);
        self.resources.wind(winding);
        self.systems.wind(winding);
        self.handles.wind(winding);
    }

    pub(super) fn note_in_step(&mut self) {
        self.store.note_in_step();
        self.resources.note_in_step();
        self.systems.note_in_step();
        self.handles.note_in_step();
    }
}
