//! A world's place in a game that has a server and clients.

use super::EntityManager;
use crate::error::Result;
use crate::raw::{ComponentSet, keys_of};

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

impl EntityManager {
    /// Tells systems and hooks which world they are in.
    pub fn set_role(&mut self, role: Role) {
        self.role = role;
    }

    /// Whether this world has the truth, rather than a copy of it.
    pub fn is_server(&self) -> bool {
        matches!(self.role, Role::DedicatedServer | Role::HostServer)
    }

    /// Whether this process runs a server, in this world or another.
    pub fn hosting(&self) -> bool {
        self.role != Role::RemoteClient
    }

    /// Declares that a type, or a tuple of them, goes to clients, so that hooks must
    /// [mark](Self::mark_changed) their writes to it. A
    /// [`ReplicationServer`](crate::ReplicationServer) does this itself; call it so that mods behave
    /// the same while there is none.
    ///
    /// # Errors
    /// As for [`register_components`](Self::register_components).
    pub fn mark_replicated<S: ComponentSet>(&mut self) -> Result<()> {
        let mut types = self.store.register_all(&keys_of::<S>())?;
        types.retain(|index| !self.replicated.contains(index));
        self.replicated.extend(types);
        Ok(())
    }
}
