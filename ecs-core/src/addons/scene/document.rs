//! A scene, and the calls that load and write one.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::catalogue::Catalogue;
use super::expansion::Expansion;
use super::limits::MOST_TEXT_BYTES;
use super::load::Loader;
use super::node::{Fault, Node};
use super::parse::{read_tree, stopping_at};
use super::relations::owner_in;
use super::write::{Writer, row_of};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;

/// Entities, prefabs and resources that can be loaded into any world that knows their types (G17).
/// It is read and written through serde. `docs/game/scenes.md` describes the text.
#[derive(Clone)]
pub struct Scene {
    root: Node,
    outside: BTreeMap<String, Entity>,
    /// Parses its text again, and gives the format's error.
    reparse: Option<Arc<dyn Fn() -> Option<String> + Send + Sync>>,
}

/// The entities that a load has made. Index it by a name to get that entity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedScene {
    /// All of them, in the order of their creation.
    pub entities: Vec<Entity>,
    /// Those that have names. An instance's parts are named like `alpha/tail`.
    pub names: BTreeMap<String, Entity>,
}

impl Scene {
    /// Reads a scene with a format's parser, such as `|text| toml::from_str(text)`. Unlike the parser
    /// alone, this passes over a byte-order mark, and lets a load's errors give their line and column.
    ///
    /// # Errors
    /// If the parser fails, a key is given twice, or the text is too long or nested too deep.
    pub fn parse<E: fmt::Display + 'static>(
        text: &str,
        parser: fn(&str) -> Result<Self, E>,
    ) -> Result<Self> {
        let refusal = |problem: &dyn fmt::Display| Error::Scene {
            place: String::new(),
            problem: problem.to_string(),
        };
        if text.len() > MOST_TEXT_BYTES {
            return Err(refusal(&format_args!(
                "the text has more than {MOST_TEXT_BYTES} bytes; split it up"
            )));
        }
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let scene = parser(&text).map_err(|cause| refusal(&cause))?;
        let reparse = move || parser(&text).err().map(|cause| cause.to_string());
        Ok(Self { reparse: Some(Arc::new(reparse)), ..scene })
    }

    /// Lets the scene's values refer to an entity of the world by this name, unless one of the
    /// scene's own has it. This is not written with the scene.
    pub fn bind(&mut self, name: impl Into<String>, entity: Entity) -> &mut Self {
        self.outside.insert(name.into(), entity);
        self
    }

    fn new(root: Node) -> Self {
        Self { root, outside: BTreeMap::new(), reparse: None }
    }

    fn error(&self, fault: Fault) -> Error {
        let (place, earlier) = self.root.place_of(&fault).unwrap_or_default();
        let stop = (earlier, fault.problem.clone());
        let with_line = self.reparse.as_ref().and_then(|reparse| stopping_at(stop, &**reparse));
        Error::Scene { place, problem: with_line.unwrap_or(fault.problem) }
    }
}

impl Serialize for Scene {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.root.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Scene {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        read_tree(source).map(Self::new)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").finish_non_exhaustive()
    }
}

impl Index<&str> for LoadedScene {
    type Output = Entity;

    /// Panics if no entity has the name.
    #[track_caller]
    fn index(&self, name: &str) -> &Entity {
        let Some(entity) = self.names.get(name) else { panic!("the scene has no entity `{name}`") };
        entity
    }
}

impl EntityManager {
    /// Creates a scene's prefabs and entities beside those that are there, and inserts its
    /// resources. It is one structural change, so observers run once all of it is there.
    ///
    /// # Errors
    /// [`Error::Scene`], with nothing changed, if the scene is wrong or too large, or names a type that
    /// the world has neither met nor [registered](Self::register_components).
    pub fn load_scene(&mut self, scene: &Scene) -> Result<LoadedScene> {
        let catalogue = Catalogue::of(self);
        let owner_in = |component| owner_in(&self.store, &catalogue.components, component);
        let expansion = Expansion::of(&scene.root, owner_in).map_err(|fault| scene.error(fault))?;
        let order =
            Vec::from_iter((0..expansion.entries.len()).flat_map(|own| expansion.made_by(own)));
        let store = self.store_at_sync_point()?;
        store.check_room_for_ids(order.len())?;
        if order.len() > store.chunks_left() {
            return Err(Error::Full { what: "chunks" });
        }
        let (entities, mut ids) = (store.preview_ids(order.len()), vec![Entity::NULL; order.len()]);
        order.iter().zip(&entities).for_each(|(&planned, &id)| ids[planned] = id);

        let prepared =
            Loader::new(self, &expansion, &scene.outside, &ids, catalogue).prepare(&order);
        prepared.map_err(|fault| scene.error(fault))?.commit(self)?;
        let names = expansion.by_name.into_iter().map(|(name, planned)| (name, ids[planned]));
        Ok(LoadedScene { entities, names: names.collect() })
    }

    /// Writes these entities, and the parts that `instantiate` would take along, as a scene. An entity gets its
    /// name from `names`, which may be empty, or else is given one if it is referred to.
    ///
    /// # Errors
    /// If one of them does not exist, has a managed component that is neither state nor local, or refers
    /// to a living entity that is neither written nor in `names`.
    pub fn scene_of(&self, entities: &[Entity], names: &BTreeMap<String, Entity>) -> Result<Scene> {
        self.complete_for_copy()?;
        Writer::new(self, entities, names)?.write(false).map(Scene::new)
    }

    /// Like [`scene_of`](Self::scene_of), for every entity but residues, in the order of their
    /// indices, and for every resource that is state.
    pub fn to_scene(&self, names: &BTreeMap<String, Entity>) -> Result<Scene> {
        self.complete_for_copy()?;
        let slots =
            (0..).zip(self.store.slot_versions()).map(|(index, version)| Entity { index, version });
        let entities = Vec::from_iter(slots.filter(|&own| row_of(&self.store, own).is_some()));
        Writer::new(self, &entities, names)?.write(true).map(Scene::new)
    }
}
