//! A game with a component of every kind, and the formats. The fuzz target shares this file.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use ashlar_ecs::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health {
    pub now: f32,
    pub most: u8,
}

impl Default for Health {
    fn default() -> Self {
        Self { now: 10.0, most: 10 }
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Calm,
    Chase { prey: Entity, speed: f32 },
    Wait(Duration),
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Owner(pub Option<Entity>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Length(pub i16);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Stunned;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(cleanup)]
pub struct Ash;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Odd {
    pub count: NonZero<u8>,
    pub letter: char,
    pub wide: (u128, i64, u64),
    pub floats: [f32; 3],
    pub exact: f64,
    pub nested: Option<Option<bool>>,
    pub kind: EntityArchetype,
    #[field(pod)]
    pub bytes: [u8; 2],
}

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub at: Entity,
    pub wait: u32,
}

impl Default for Stop {
    fn default() -> Self {
        Self { at: Entity::NULL, wait: 0 }
    }
}

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
pub struct Pack(pub Entity);

#[derive(SharedComponent, Clone, Debug, PartialEq)]
pub struct Biome(pub String);

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
pub struct Title(pub String);

#[derive(State, Clone, Debug, PartialEq)]
pub enum Plan {
    Rest,
    Visit(Entity),
    Then(Box<Plan>, Box<Plan>),
}

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
pub struct Mind {
    pub debts: BTreeMap<Entity, u16>,
    pub words: BTreeMap<String, Option<String>>,
    pub plan: Plan,
}

#[derive(ManagedComponent, Clone, Debug)]
pub struct Notes {
    pub any: Value,
    pub list: NativeList<Entity>,
    pub chain: Chain,
}

#[derive(State, Clone, Debug, PartialEq)]
pub struct Chain(pub Option<Box<Chain>>);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(hierarchy, destroy_source)]
pub struct ChildOf(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(hierarchy)]
pub struct HeldBy(pub Entity);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(many)]
pub struct Owes {
    pub to: Entity,
    pub coins: u32,
}

#[derive(Resource, Clone, Debug, PartialEq)]
pub struct Rules {
    pub hero: Entity,
    pub lives: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self { hero: Entity::NULL, lives: 3 }
    }
}

pub fn world() -> Result<World> {
    let mut world = World::new();
    world.register_components::<(Health, Mood, Owner, Length, Stunned, Ash, Odd, Stop)>()?;
    world.register_components::<(Pack, Biome, Title, Mind, Notes, ChunkComponent<Length>)>()?;
    world.register_components::<(ChildOf, HeldBy, Owes)>()?;
    world.register_resource::<Rules>().map(|()| world)
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    Toml,
    Ron,
}

pub const FORMATS: [Format; 3] = [Format::Json, Format::Toml, Format::Ron];

impl Format {
    /// All three say the same.
    pub fn sample(self) -> &'static str {
        match self {
            Self::Json => include_str!("sample.json"),
            Self::Toml => include_str!("sample.toml"),
            Self::Ron => include_str!("sample.ron"),
        }
    }

    pub fn parse(self, text: &str) -> Result<Scene> {
        match self {
            Self::Json => Scene::parse(text, |text| serde_json::from_str(text)),
            Self::Toml => Scene::parse(text, |text| toml::from_str(text)),
            Self::Ron => Scene::parse(text, |text| ron::from_str(text)),
        }
    }

    pub fn print(self, scene: &Scene) -> String {
        match self {
            Self::Json => serde_json::to_string(scene).expect("JSON can hold any scene"),
            Self::Toml => toml::to_string(scene).expect("TOML can hold any scene"),
            Self::Ron => ron::to_string(scene).expect("RON can hold any scene"),
        }
    }

    pub fn load(self, world: &mut World, text: &str) -> Result<LoadedScene> {
        world.load_scene(&self.parse(text)?)
    }
}
