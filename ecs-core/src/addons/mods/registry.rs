//! A world's mods.

use std::any::Any;
use std::sync::Arc;

use super::chain::{Chain, Hooked};
use super::intercept::SystemHooks;
use super::loaded::{Fault, Loaded};
use super::loader::{Loader, Mod};
use crate::addons::reflect::Off;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::systems::{Entry, SystemListener, World, catch_panic};

#[derive(Default)]
struct Mods {
    /// Both are in the order of loading.
    loaded: Vec<Arc<Loaded>>,
    links: Vec<Hooked>,
    faults: Vec<Fault>,
}

impl SystemListener for Mods {
    fn after_update(&mut self, manager: &EntityManager) -> Result<()> {
        for loaded in &self.loaded {
            loaded.complete_jobs(manager)?;
            self.faults.append(&mut loaded.status.lock().faults);
        }
        Ok(())
    }

    /// A system that is made again, as for a new level, has the hooks of the one that was destroyed.
    fn after_creation(&mut self, index: usize, systems: &mut [Entry]) {
        let new = (systems[index].type_id, &systems[index].name);
        let is_predecessor = |old: &Entry| !old.exists && (old.type_id, &old.name) == new;
        let mut hooked = self.links.iter().map(|link| link.system);
        if let Some(predecessor) = hooked.find(|&own| is_predecessor(&systems[own])) {
            for link in self.links.iter_mut().filter(|link| link.system == predecessor) {
                link.system = index;
            }
            set_chains(self.links.clone(), systems);
        }
    }
}

/// A system without hooks gets no chain, and so pays nothing.
fn set_chains(mut all: Vec<Hooked>, systems: &mut [Entry]) {
    all.sort_by_key(|hooked| hooked.link.priority);
    for (index, entry) in systems.iter_mut().enumerate() {
        let links = Vec::from_iter(all.iter().filter(|hooked| hooked.system == index).cloned());
        let chain = (!links.is_empty()).then(|| Chain { system: Arc::clone(&entry.name), links });
        SystemHooks::edit(entry, |hooks| hooks.chain = chain.map(Arc::new));
    }
}

/// One of a world's mods.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ModInfo<'a> {
    /// Its [name](super::Mod::name).
    pub name: &'a str,
    /// False after a fault, or after [`World::set_mod_enabled`].
    pub is_enabled: bool,
}

/// [Mods](crate::mods). Which are on is state, so a restore or a load sets that. Neither can bring
/// back a mod's code, so each is refused if the world lacks one of its mods (F5, F6).
impl World {
    /// Runs a mod's `init`, and sets its hooks from the next update on. Load mods once the world has
    /// its systems, and has met or registered its component types.
    ///
    /// # Errors
    /// If its `init` fails or panics, or a mod of its name is loaded. The world goes on without it.
    pub fn load_mod(&mut self, loaded: &dyn Mod) -> Result<(), Off> {
        let owner = Arc::new(Loaded::new(loaded.name()));
        if self.find_mod(&owner.name).is_ok() {
            return Err(Off::new(format_args!("a mod named `{}` is loaded already", owner.name)));
        }
        let earlier = self.mods().map_or(Vec::new(), |mods| mods.links.clone());
        let mut loader = Loader { world: self, owner, earlier: &earlier, own: Vec::new() };
        catch_panic(|| loaded.init(&mut loader)).map_err(Off::new)??;

        let Loader { owner, own, .. } = loader;
        let mods = self.mods_mut();
        mods.loaded.push(owner);
        mods.links.extend(own);
        self.rebuild_chains();
        Ok(())
    }

    /// Removes a mod's hooks. What it has done to the world stays.
    ///
    /// # Errors
    /// If no such mod is loaded.
    pub fn unload_mod(&mut self, name: &str) -> Result<()> {
        self.find_mod(name)?;
        let mods = self.mods_mut();
        mods.loaded.retain(|loaded| loaded.name != name);
        // The hooks' destructors are a user's code, so they run last, when the chains are consistent.
        let _hooks = Vec::from_iter(mods.links.extract_if(.., |link| link.owner.name == name));
        self.rebuild_chains();
        Ok(())
    }

    /// Turns a mod off, or on again, also after a fault. While it is off its hooks keep their places.
    ///
    /// # Errors
    /// If no such mod is loaded.
    pub fn set_mod_enabled(&mut self, name: &str, enabled: bool) -> Result<()> {
        self.find_mod(name).map(|loaded| loaded.status.lock().is_on = enabled)
    }

    /// The loaded mods, in the order of loading.
    pub fn loaded_mods(&self) -> impl Iterator<Item = ModInfo<'_>> {
        let loaded = self.mods().into_iter().flat_map(|mods| &mods.loaded);
        loaded.map(|loaded| ModInfo { name: &loaded.name, is_enabled: loaded.is_on() })
    }

    /// The faults that have turned mods off since the last call. They are not errors of
    /// [`update`](Self::update), since the world is unharmed.
    #[inline]
    pub fn take_mod_faults(&mut self) -> Vec<Fault> {
        match self.systems.listener {
            Some(_) => std::mem::take(&mut self.mods_mut().faults),
            None => Vec::new(),
        }
    }

    fn find_mod(&self, name: &str) -> Result<&Loaded> {
        let found =
            self.mods().and_then(|mods| mods.loaded.iter().find(|loaded| loaded.name == name));
        found.map(|loaded| &**loaded).ok_or_else(|| Error::MissingMod { name: name.to_owned() })
    }

    /// Puts the named mods in this order, and turns each on or off. Any others follow as they are.
    pub(crate) fn set_mod_switches(&mut self, switches: Vec<(&str, bool)>) {
        for &(name, is_on) in &switches {
            self.set_mod_enabled(name, is_on).expect("a restore or a load has checked the mods");
        }
        let order = |loaded: &Arc<Loaded>| {
            switches.iter().position(|&(name, _)| name == loaded.name).unwrap_or(usize::MAX)
        };
        if self.mods().is_some_and(|mods| !mods.loaded.is_sorted_by_key(order)) {
            self.mods_mut().loaded.sort_by_key(order);
            self.mods_mut().links.sort_by_key(|link| order(&link.owner));
            self.rebuild_chains();
        }
    }

    fn mods(&self) -> Option<&Mods> {
        (self.systems.listener.as_deref()? as &dyn Any).downcast_ref()
    }

    fn mods_mut(&mut self) -> &mut Mods {
        let listener = self.systems.listener.get_or_insert_with(|| Box::new(Mods::default()));
        (&mut **listener as &mut dyn Any).downcast_mut().expect("only mods listen to the systems")
    }

    fn rebuild_chains(&mut self) {
        set_chains(self.mods_mut().links.clone(), &mut self.systems.entries);
    }
}
