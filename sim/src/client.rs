//! A second world that mirrors a city, as in a process that hosts a game.

use std::iter::zip;

use ashlar_ecs::mods::{ComponentType, SystemInfo};
use ashlar_ecs::{
    Entity, Query, ReplicationClient, ReplicationServer, Result, Role, SimulationSystemGroup,
    Value, World,
};

use crate::city::City;
use crate::components::{Census, Replicated};
use crate::life::{CensusSystem, TurnBarrier};
use crate::services::{EndFrameBarrier, SimulationSystem};
use crate::systems::{add_systems, update_now};

/// The frames between deltas. No system changes the city more often than this.
const FRAMES_PER_TICK: u64 = 16;

/// A client's world, and its link to the city that is its server.
///
/// It has the city's systems, so the same mods load into it, and their hooks run. But those that
/// change the city are [muted](World::set_system_muted): it gets their results as deltas.
///
/// ```
/// use ashlar_sim::{City, Client, Scenario};
///
/// let mut city = City::new(&Scenario::built_in(), Default::default())?;
/// let mut client = Client::join(&mut city)?;
/// for _ in 0..600 {
///     city.step()?;
///     client.follow(&mut city)?;
/// }
/// assert_eq!(client.disagreement(&mut city)?, None);
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct Client {
    world: World,
    sender: ReplicationServer,
    receiver: ReplicationClient,
    bytes_sent: u64,
}

impl Client {
    /// Makes `city` a host, and sends its full state. The client's jobs run on the calling thread.
    pub fn join(city: &mut City) -> Result<Self> {
        let mut world = World::new();
        // The engine's groups and barriers run here too, and so do the systems that only count.
        let mut own = Vec::from_iter(world.systems().iter().map(SystemInfo::handle));
        add_systems(&mut world)?;
        own.extend([
            world.get_or_create_system::<SimulationSystem>()?,
            world.get_or_create_system::<CensusSystem>()?,
            world.get_or_create_system::<TurnBarrier>()?,
            world.get_or_create_system::<EndFrameBarrier>()?,
        ]);
        for system in world.members_of::<SimulationSystemGroup>()? {
            world.set_system_muted(system, !own.contains(&system))?;
        }
        world.set_role(Role::HostClient);
        world.set_frame(city.world().frame());
        city.world_mut().set_role(Role::HostServer);

        let sender = ReplicationServer::new::<Replicated>(city.world_mut())?;
        let receiver = ReplicationClient::new::<Replicated>(&mut world)?;
        let mut client = Self { world, sender, receiver, bytes_sent: 0 };
        client.catch_up(city).map(|()| client)
    }

    /// Runs the frame that the city has just run. Every 16th begins with a delta.
    pub fn follow(&mut self, city: &mut City) -> Result<()> {
        if self.world.frame().is_multiple_of(FRAMES_PER_TICK) {
            self.catch_up(city)?;
        }
        self.world.update()
    }

    fn catch_up(&mut self, city: &mut City) -> Result<()> {
        self.sender.capture(city.world_mut())?;
        let delta = self.sender.delta_since(city.world(), self.receiver.acknowledgement())?;
        self.bytes_sent += delta.len() as u64;
        self.receiver.apply(&mut self.world, &delta).map(drop)
    }

    /// The size of all deltas so far.
    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }

    /// The client's world. Its ids have nothing to do with the city's.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The client's world, for loading mods.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// The client's entity for one of the city's.
    pub fn replica_of(&self, original: Entity) -> Option<Entity> {
        self.receiver.replica_of(original)
    }

    /// Sends a last delta, and compares every replicated value, and then the censuses that the two
    /// worlds take. Gives the first difference, if there is one.
    pub fn disagreement(&mut self, city: &mut City) -> Result<Option<String>> {
        self.catch_up(city)?;
        for component in ComponentType::all(city.world()) {
            if city.world().is_replicated(&component)
                && let Some(difference) = self.difference_in(city.world_mut(), &component)?
            {
                return Ok(Some(difference));
            }
        }
        update_now(&mut self.world, &["CensusSystem"])?;
        let (servers, own) =
            (city.statistics()?.census, *self.world.borrow::<Query<&Census>>()?.single()?);
        Ok((servers != own)
            .then(|| format!("the server counts {servers:?}, and the client {own:?}")))
    }

    fn difference_in(
        &mut self,
        server: &mut World,
        component: &ComponentType,
    ) -> Result<Option<String>> {
        let holders = |world: &mut World| {
            world.query().present_types(&[component]).build()?.to_entity_array(world)
        };
        let (originals, replicas, name) =
            (holders(server)?, holders(&mut self.world)?.len(), component.name());
        if originals.len() != replicas {
            return Ok(Some(format!(
                "the server has {} of `{name}`, and the client {replicas}",
                originals.len()
            )));
        }
        for original in originals {
            let read = |world: &World, entity| -> Result<_> {
                Ok(world
                    .component(entity, component)?
                    .map(|data| (data.is_enabled(), data.to_value())))
            };
            let replica = self.replica_of(original).unwrap_or(Entity::NULL);
            match (read(server, original)?, read(&self.world, replica)?) {
                (Some(sent), Some(got))
                    if sent.0 == got.0 && self.stands_for(server, &sent.1, &got.1) => {}
                _ => {
                    return Ok(Some(format!(
                        "`{name}` of the server's {original} is not the client's"
                    )));
                }
            }
        }
        Ok(None)
    }

    /// Whether the client's value is the server's, once ids are translated.
    fn stands_for(&self, server: &World, sent: &Value, got: &Value) -> bool {
        match (sent, got) {
            (&Value::Entity(sent), &Value::Entity(got)) => match self.replica_of(sent) {
                Some(replica) => replica == got,
                None => !self.world.exists(got),
            },
            (&Value::Archetype(sent), &Value::Archetype(got)) => {
                server.type_names_of(sent).ok() == self.world.type_names_of(got).ok()
            }
            (Value::List(sent), Value::List(got)) => {
                sent.len() == got.len()
                    && zip(sent, got).all(|(sent, got)| self.stands_for(server, sent, got))
            }
            (Value::Struct(sent), Value::Struct(got)) => {
                zip(sent, got).all(|((_, sent), (_, got))| self.stands_for(server, sent, got))
            }
            _ => sent == got,
        }
    }
}
