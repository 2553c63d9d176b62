//! The second half of a load: creating what has been checked.

use crate::error::Result;
use crate::manager::EntityManager;
use crate::raw::{TypeIndex, TypeKeys};
use crate::schema::state::AnyState;
use crate::storage::{BundleValues, Store};

#[derive(Default)]
pub(super) struct NewEntity {
    pub(super) values: BundleValues,
    pub(super) disabled: Vec<TypeIndex>,
}

/// With its stand-in.
pub(super) type NewResource = (TypeIndex, Box<dyn AnyState>);

/// All that a load is to add. Nothing in it can be refused.
pub(super) struct Prepared {
    pub(super) entities: Vec<NewEntity>,
    pub(super) resources: Vec<NewResource>,
    /// The types of the archetypes that values name.
    pub(super) archetypes: Vec<TypeKeys>,
}

impl Prepared {
    /// Observers run once all of it is there.
    pub(super) fn commit(self, world: &mut EntityManager) -> Result<()> {
        let Self { entities, resources, archetypes } = self;
        let mut replaced = Vec::new();
        let commit = |store: &mut Store| {
            store.reserve_ids(entities.len());
            for NewEntity { mut values, disabled } in entities {
                let entity = store.create_from_values(&mut values)?;
                for index in disabled {
                    store.set_enabled_bit(entity, store.types()[index].key, false)?;
                }
            }
            for (stand_in, value) in resources {
                replaced.extend(store.replace_resource(stand_in, Some(value)));
            }
            archetypes.iter().try_for_each(|keys| store.archetype_named(keys).map(drop))
        };
        world.as_one_change(|world| world.change_structure(commit))
    }
}
