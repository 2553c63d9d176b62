//! Replication over a network that loses nothing.

use ashlar_ecs::{
    ComponentSet, DeltaOutcome, Entity, ReplicationClient, ReplicationServer, Result, World,
};

/// A server and one client of it.
pub struct Connection {
    /// The server's world.
    pub world: World,
    /// It captures `world`.
    pub server: ReplicationServer,
    /// The client's world.
    pub mirror: World,
    /// It applies deltas to `mirror`.
    pub client: ReplicationClient,
}

impl Connection {
    /// How many the mirror begins with, so that no id means the same in both worlds.
    pub const OWN_ENTITIES: usize = 5;

    /// It replicates the types `S`.
    pub fn of<S: ComponentSet>() -> Result<Self> {
        Self::prepared::<S>(|_| Ok(()))
    }

    /// The same, after `prepare` has run on both worlds.
    pub fn prepared<S: ComponentSet>(prepare: fn(&mut World) -> Result<()>) -> Result<Self> {
        let (mut world, mut mirror) = (World::new(), World::new());
        prepare(&mut world).and(prepare(&mut mirror))?;
        mirror.create_entities([(); Self::OWN_ENTITIES])?;
        let server = ReplicationServer::new::<S>(&mut world)?;
        Ok(Self { world, server, client: ReplicationClient::new::<S>(&mut mirror)?, mirror })
    }

    /// Captures a tick, and gives what the client lacks.
    pub fn next_delta(&mut self) -> Result<Vec<u8>> {
        self.server.capture(&mut self.world)?;
        self.server.delta_since(&self.world, self.client.acknowledgement())
    }

    /// Gives the delta's length.
    pub fn send(&mut self) -> Result<usize> {
        let delta = self.next_delta()?;
        assert_eq!(self.client.apply(&mut self.mirror, &delta)?, DeltaOutcome::Applied);
        Ok(delta.len())
    }

    /// The client's entity for one of the server's, which must have arrived.
    pub fn replica(&self, original: Entity) -> Entity {
        self.client.replica_of(original).expect("it is replicated")
    }
}
