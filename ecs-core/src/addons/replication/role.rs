//! A world's place in a game that has a server and clients.

use crate::error::Result;
use crate::manager::EntityManager;
use crate::raw::{ComponentSet, TypeIndex, keys_of};

/// Which world this is (M13). It is no part of the world's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The one world of a process that only serves, or of a game that has no clients.
    #[default]
    DedicatedServer,
    /// The server's world, in a process that also runs a client.
    HostServer,
    /// The client's world in that process.
    HostClient,
    /// The world of a client whose server is elsewhere.
    RemoteClient,
}

/// The types that go to clients.
#[derive(Default)]
struct Replicated(Vec<TypeIndex>);

impl EntityManager {
    /// Tells systems and hooks which world they are in.
    pub fn set_role(&mut self, role: Role) {
        *self.addons.get() = role;
    }

    /// Whether this world is the authoritative one, rather than a copy of it.
    pub fn is_server(&self) -> bool {
        matches!(*self.addons.get(), Role::DedicatedServer | Role::HostServer)
    }

    /// Whether this process runs a server, in this world or another.
    pub fn hosting(&self) -> bool {
        *self.addons.get::<Role>() != Role::RemoteClient
    }

    /// Declares that a type, or a tuple of them, goes to clients, so that hooks must
    /// [mark](Self::mark_changed) their writes to it. A
    /// [`ReplicationServer`](crate::ReplicationServer) does this itself; call it so that mods behave
    /// the same while there is none.
    ///
    /// # Errors
    /// As for [`register_components`](Self::register_components).
    pub fn mark_replicated<S: ComponentSet>(&mut self) -> Result<()> {
        let types = self.store.register_all(&keys_of::<S>())?;
        self.add_replicated(&types);
        Ok(())
    }

    pub(super) fn add_replicated(&mut self, types: &[TypeIndex]) {
        let Replicated(replicated) = &mut *self.addons.get();
        replicated.retain(|index| !types.contains(index));
        replicated.extend(types);
    }

    pub(crate) fn replicates(&self, index: TypeIndex) -> bool {
        self.addons.get::<Replicated>().0.contains(&index)
    }
}
