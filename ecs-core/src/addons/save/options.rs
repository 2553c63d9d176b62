//! How to load a save that an earlier program wrote.

use std::collections::BTreeMap;
use std::fmt;

use super::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::raw::{chunk_component_of, name_per_chunk};
use crate::remapping::MOST_NESTED_CONTAINERS;
use crate::schema::state::references::edit_contents;
use crate::schema::value::Value;

type Conversion = Box<dyn Fn(&mut Value) -> Result<(), Cause> + Send + Sync>;

enum Migration {
    Custom(Conversion),
    RenameField { path: String, now: String },
    DiscardField { path: String },
}

/// Migrations and limits for [`World::load_with`](crate::World::load_with).
///
/// Each name is that of a component, a resource, a system or a mod as the save has it. A system
/// that has a namesake goes by the path of its type instead. A name that the
/// save lacks does no harm, so one set of options serves all older saves. What is said of a
/// component holds for its chunk component too.
///
/// ```
/// # use ashlar_ecs::{Component, LoadOptions, Value, World};
/// #[derive(Component, Clone, Copy)]
/// #[component(name = "game::Hp")]
/// struct Before { points: u8 }
///
/// #[derive(Component, Clone, Copy)]
/// #[component(name = "game::Health")]
/// struct After { points: f32, shield: f32 }
///
/// let (mut old, mut world) = (World::new(), World::new());
/// let knight = old.create_entity(Before { points: 7 })?;
/// world.register_components::<After>()?;
///
/// let options = LoadOptions::new().rename("game::Hp", "game::Health").migrate("game::Hp", |health| {
///     if let Some(&Value::U8(points)) = health.field("points") {
///         health.set_field("points", Value::F32(points.into()));
///     }
///     Ok(())
/// });
/// world.load_with(&old.save()?, &options)?;
/// let After { points, shield } = world.get_component(knight)?;
/// assert_eq!((points, shield), (7.0, 0.0));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct LoadOptions {
    /// `None` for what is discarded.
    new_names: BTreeMap<String, Option<String>>,
    migrations: BTreeMap<String, Vec<Migration>>,
    pub(super) memory_limit: Option<u64>,
}

impl LoadOptions {
    /// No migrations, and the usual limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Loads what was saved as `saved` into what is now called `now`.
    pub fn rename(mut self, saved: &str, now: &str) -> Self {
        self.new_names.insert(saved.to_owned(), Some(now.to_owned()));
        self
    }

    /// Leaves something out, with any waiting command that needs it.
    pub fn discard(mut self, saved: &str) -> Self {
        self.new_names.insert(saved.to_owned(), None);
        self
    }

    /// Loads a field of the component, resource or system `saved` into the field that is now called
    /// `now`. A field within a field is `outer.inner`; lists, options and containers need no mention.
    ///
    /// ```
    /// # use ashlar_ecs::{LoadOptions, Resource, World};
    /// #[derive(Resource, Clone)]
    /// #[resource(name = "Bank")]
    /// struct Before { gold: u64, fees: u8 }
    ///
    /// #[derive(Resource, Clone)]
    /// #[resource(name = "Bank")]
    /// struct After { coins: u64 }
    ///
    /// let (mut old, mut world) = (World::new(), World::new());
    /// old.insert_resource(Before { gold: 9000, fees: 2 })?;
    /// world.register_resource::<After>()?;
    /// assert!(world.load(&old.save()?).is_err());
    ///
    /// let options = LoadOptions::new().rename_field("Bank", "gold", "coins").discard_field("Bank", "fees");
    /// world.load_with(&old.save()?, &options)?;
    /// assert_eq!(world.resource::<After>()?.coins, 9000);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    pub fn rename_field(self, saved: &str, field: &str, now: &str) -> Self {
        self.with(saved, Migration::RenameField { path: field.to_owned(), now: now.to_owned() })
    }

    /// Leaves out a field, which is named as for [`rename_field`](Self::rename_field).
    pub fn discard_field(self, saved: &str, field: &str) -> Self {
        self.with(saved, Migration::DiscardField { path: field.to_owned() })
    }

    fn with(mut self, saved: &str, migration: Migration) -> Self {
        self.migrations.entry(saved.to_owned()).or_default().push(migration);
        self
    }

    /// Has `migration` edit each value before it is fitted to the program's type: a component, an
    /// element of a buffer, a resource, or the struct of a system's fields. It sees values that
    /// need no migration too. Several for one name, and the renaming and discarding of its fields,
    /// run in the order they were given.
    pub fn migrate(
        self,
        saved: &str,
        migration: impl Fn(&mut Value) -> Result<(), Cause> + Send + Sync + 'static,
    ) -> Self {
        self.with(saved, Migration::Custom(Box::new(migration)))
    }

    /// Refuses a save whose chunks, buffers and converted values add up to more than so many bytes.
    /// The usual limit is 1 GiB and 128 times the save's length.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// `None` if it is discarded.
    pub(super) fn name_now(&self, saved: &str) -> Option<String> {
        match (self.new_names.get(saved), chunk_component_of(saved)) {
            (Some(now), _) => now.clone(),
            (None, Some(inner)) => {
                self.new_names.get(inner).map_or(Some(inner), Option::as_deref).map(name_per_chunk)
            }
            (None, None) => Some(saved.to_owned()),
        }
    }

    fn migrations_of(&self, saved: &str) -> &[Migration] {
        let own =
            self.migrations.get(saved).or_else(|| self.migrations.get(chunk_component_of(saved)?));
        own.map_or(&[], Vec::as_slice)
    }

    pub(super) fn has_migration(&self, saved: &str) -> bool {
        !self.migrations_of(saved).is_empty()
    }

    pub(super) fn has_custom_migration(&self, saved: &str) -> bool {
        self.migrations_of(saved).iter().any(|migration| matches!(migration, Migration::Custom(_)))
    }

    /// Whether an option is given for exactly this name.
    pub(super) fn mentions(&self, saved: &str) -> bool {
        self.new_names.contains_key(saved) || self.migrations.contains_key(saved)
    }

    pub(super) fn apply_migrations(
        &self,
        saved: &str,
        value: &mut Value,
        budget: &Budget,
    ) -> Result<()> {
        for migration in self.migrations_of(saved) {
            let outcome = match migration {
                Migration::Custom(convert) => {
                    budget.meter(|| value.unpack_lists(|_| true))??;
                    convert(value)
                }
                Migration::RenameField { path, now } => {
                    budget.meter(|| move_field(value, path, Some(now), 0))?
                }
                Migration::DiscardField { path } => {
                    budget.meter(|| move_field(value, path, None, 0))?
                }
            };
            outcome.map_err(|cause| Error::conversion(saved, cause))?;
        }
        Ok(())
    }
}

/// Renames or removes the field at `path`, wherever the value has it. `depth` counts references.
fn move_field(value: &mut Value, path: &str, now: Option<&str>, depth: usize) -> Result<(), Cause> {
    match value {
        Value::Optional(Some(inner)) => move_field(inner, path, now, depth),
        Value::List(all) => all.iter_mut().try_for_each(|one| move_field(one, path, now, depth)),
        Value::Packed(list) => {
            *value = list.unpacked().map_err(|cause| cause.0)?;
            move_field(value, path, now, depth)
        }
        &mut Value::Reference(number) if depth < MOST_NESTED_CONTAINERS => {
            let edit = |contents: &mut Value| move_field(contents, path, now, depth + 1);
            edit_contents(number, edit).unwrap_or(Ok(()))
        }
        _ if let Some((outer, rest)) = path.split_once('.') => {
            value.field_mut(outer).map_or(Ok(()), |inner| move_field(inner, rest, now, depth))
        }
        _ => match (value.remove_field(path), now) {
            (Some(_), Some(now)) if value.field(now).is_some() => {
                Err(format!("its field `{path}` cannot become `{now}`, since it already has a field of that name").into())
            }
            (field, now) => {
                field.zip(now).into_iter().for_each(|(field, now)| value.set_field(now, field));
                Ok(())
            }
        },
    }
}

impl fmt::Debug for LoadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("LoadOptions").field("new_names", &self.new_names))
            .field("migrations", &self.migrations.keys())
            .field("memory_limit", &self.memory_limit)
            .finish()
    }
}
