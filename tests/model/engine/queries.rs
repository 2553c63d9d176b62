//! Building the engine's query from its description.

use ashlar_ecs::{EntityManager, EntityQuery, QueryOptions};

use super::components::FromValue;
use crate::model::language::{Clause, Query, Value};
use crate::model::types::Type;

pub fn build_query(world: &mut EntityManager, query: &Query) -> EntityQuery {
    let mut builder = world.query();
    for (place, description) in query.descriptions.iter().enumerate() {
        if place > 0 {
            builder = builder.or();
        }
        for &(clause, ty) in &description.terms {
            builder = with_type!(ty, any T => match clause {
                Clause::All => builder.all::<T>(),
                Clause::Any => builder.any::<T>(),
                Clause::None => builder.none::<T>(),
                Clause::Disabled => builder.disabled::<T>(),
                Clause::Present => builder.present::<T>(),
                Clause::Absent => builder.absent::<T>(),
            });
        }
        for (is_set, option) in [
            (description.include_prefab, QueryOptions::INCLUDE_PREFAB),
            (description.include_disabled, QueryOptions::INCLUDE_DISABLED_ENTITIES),
            (description.ignore_bits, QueryOptions::IGNORE_COMPONENT_ENABLED_STATE),
        ] {
            if is_set {
                builder = builder.options(option);
            }
        }
    }
    let built = builder.build().expect("generated queries are valid");
    for &(ty, number) in &query.shared_filters {
        with_type!(ty, shared T => built.add_shared_filter(world, T::from_value(Value::Number(number))))
            .expect("generated queries require what they filter");
    }
    built
}
