//! What a mod is given, once, to resolve names and leave hooks (M1, M2).

use std::ops::Deref;
use std::sync::Arc;

use super::Context;
use super::chain::{Hooked, Link, Next};
use super::loaded::Loaded;
use crate::addons::reflect::{ComponentType, Off, TypeDescription};
use crate::manager::{AnyResource, EntityManager};
use crate::query::{EntityQuery, QueryBuilder};
use crate::raw::ComponentSet;
use crate::systems::{SystemHandle, SystemResult, World};

/// Code that hooks a world's systems. See the [module](super) for an example.
pub trait Mod {
    /// What it is called in reports, and by [`World::unload_mod`].
    fn name(&self) -> &str;

    /// Resolves everything that the mod needs, and sets its hooks. It runs once for each world that
    /// loads the mod. If it fails or panics, none of its hooks stay.
    fn init(&self, loader: &mut Loader<'_>) -> Result<(), Off>;
}

/// A mod's access to a world while it is being loaded. It dereferences to the world's
/// [`EntityManager`], for reading only, so a mod that fails has changed no state.
pub struct Loader<'w> {
    pub(super) world: &'w mut World,
    pub(super) owner: Arc<Loaded>,
    /// The hooks of the mods that are loaded already.
    pub(super) earlier: &'w [Hooked],
    pub(super) own: Vec<Hooked>,
}

impl Loader<'_> {
    /// See [`World::systems`].
    pub fn systems(&self) -> Vec<SystemInfo> {
        self.world.systems()
    }

    /// The first system with this [name](crate::System::name), or whose type has this path.
    ///
    /// # Errors
    /// If there is none, or systems of different types have the name (F8).
    pub fn system(&self, name: &str) -> Result<SystemInfo, Off> {
        let all = self.systems();
        let mut named = all.iter().filter(|own| own.name() == name || own.type_path == name);
        let unknown = || Off::unknown("system", name, all.iter().map(SystemInfo::name));
        let first = named.next().ok_or_else(unknown)?;
        match named.find(|other| other.type_path != first.type_path) {
            None => Ok(first.clone()),
            Some(other) => Err(Off::new(format_args!(
                "several systems are named `{name}`; ask for `{}` or `{}`",
                first.type_path, other.type_path
            ))),
        }
    }

    /// Has `hook` run in place of the system's update, on the frames when that would run.
    ///
    /// A hook cannot change what it captures, so that it keeps no state which a snapshot would miss.
    /// Keep state in components and resources. If it returns an error or panics, the mod is turned
    /// off and the world goes on.
    ///
    /// # Errors
    /// If this mod has hooked the system already, or this hook or another mod's is exclusive.
    pub fn hook(
        &mut self,
        system: &SystemInfo,
        link: Link,
        hook: impl Fn(&mut Context<'_>, Next<'_, '_>) -> SystemResult + Send + Sync + 'static,
    ) -> Result<(), Off> {
        let (name, system) = (system.name(), self.world.systems.index_of(system.handle)?);
        if self.own.iter().any(|own| own.system == system) {
            return Err(Off::new(format_args!(
                "it hooks `{name}` twice; a mod has one hook on a system"
            )));
        }
        let clashes = |other: &&Hooked| {
            other.system == system && (link.is_exclusive || other.link.is_exclusive)
        };
        if let Some(other) = self.earlier.iter().find(clashes) {
            let whose = if other.link.is_exclusive { "that hook" } else { "this one" };
            let other = &other.owner.name;
            return Err(Off::new(format_args!(
                "mod `{other}` hooks `{name}` too, and {whose} is exclusive"
            )));
        }
        let owner = Arc::clone(&self.owner);
        self.own.push(Hooked { owner, system, link, hook: Arc::new(hook) });
        Ok(())
    }

    /// Begins a query of the mod's own.
    pub fn query(&mut self) -> QueryBuilder<'_> {
        self.world.query()
    }

    /// Makes the mod's own component types known, so that a save which has them can be loaded.
    pub fn register_components<S: ComponentSet>(&mut self) -> Result<(), Off> {
        Ok(self.world.register_components::<S>()?)
    }

    /// The same for a type that is [described](EntityManager::register_described) at run time.
    pub fn register_described(
        &mut self,
        description: &TypeDescription,
    ) -> Result<ComponentType, Off> {
        Ok(self.world.register_described(description)?)
    }

    /// The same for a resource. A hook inserts it.
    pub fn register_resource<R: AnyResource>(&mut self) -> Result<(), Off> {
        Ok(self.world.register_resource::<R>()?)
    }
}

impl Deref for Loader<'_> {
    type Target = EntityManager;

    fn deref(&self) -> &EntityManager {
        self.world
    }
}

/// One of a world's systems, as a mod sees it.
#[derive(Clone, Debug)]
pub struct SystemInfo {
    handle: SystemHandle,
    name: Arc<str>,
    type_path: &'static str,
    queries: Vec<(String, EntityQuery)>,
}

impl World {
    /// Every system and group, in the order of their creation.
    pub fn systems(&self) -> Vec<SystemInfo> {
        let infos = self.systems.existing().map(|(place, entry, body)| SystemInfo {
            handle: self.systems.handle(place),
            name: Arc::clone(&entry.name),
            type_path: body.system.type_path(),
            queries: (body.jobs.named_queries.iter())
                .map(|named| (named.name.to_string(), EntityQuery::of_named(named)))
                .collect(),
        });
        infos.collect()
    }
}

impl SystemInfo {
    /// Its handle.
    pub fn handle(&self) -> SystemHandle {
        self.handle
    }

    /// Its [name](crate::System::name).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The [names](QueryBuilder::named) of its queries. The first is that of
    /// [`cursor`](crate::SystemState::cursor).
    pub fn query_names(&self) -> impl Iterator<Item = &str> {
        self.queries.iter().map(|(name, _)| name.as_str())
    }

    /// One of its queries, for a [cursor](crate::SystemState::cursor_over) or a job. It shares the
    /// system's filter.
    ///
    /// # Errors
    /// If it has none of this name.
    pub fn query(&self, name: &str) -> Result<EntityQuery, Off> {
        let found =
            self.queries.iter().find(|(own, _)| own == name).map(|(_, query)| query.clone());
        found.ok_or_else(|| {
            Off::unknown(&format!("query in `{}` named", self.name), name, self.query_names())
        })
    }
}
