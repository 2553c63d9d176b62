//! Declaring which of a system's fields are state (F1).

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::marker::PhantomData;

use ashlar_jobs::Scheduler;

use crate::query::EntityQuery;
use crate::raw::{
    Columns, MakeTicket, ParamTicket, QueryData, ReadBufferLookup, ReadLookup, Unrestricted,
    WriteBufferLookup, WriteLookup,
};
use crate::schema::state::{AnyState, State, collecting};

/// Inside `impl System`, declares the system's fields. Those before `local:` are hashed, rolled back
/// and saved. Those after it are not part of the game, such as scratch memory or a channel, and a
/// restore or a load leaves them alone.
///
/// Every field must be named, so one that is added later is a compile error until it is. Queries,
/// handles, containers, and tickets for lookups and columns go in the first list like anything else.
/// So does a resolved type, if it is resolved by the end of `on_create`. A system that has
/// fields and lacks this declaration runs, but its world cannot be hashed, copied or saved.
///
/// ```
/// use ashlar_ecs::{EntityQuery, System, SystemResult, SystemState, World, state_fields};
///
/// #[derive(Default)]
/// struct Waves { number: u32, enemies: EntityQuery, log: Vec<String> }
///
/// impl System for Waves {
///     state_fields!(number, enemies; local: log);
///
///     fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
///         self.number += 1;
///         self.log.push(format!("wave {}", self.number));
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system(Waves::default())?;
/// let snapshot = world.snapshot()?;
/// world.update()?;
/// world.restore(&snapshot)?;
/// let waves = world.system::<Waves>()?;
/// assert_eq!((waves.number, waves.log.len()), (0, 1));
/// # Ok::<(), ashlar_ecs::Error>(())
/// ```
///
/// The fields of a tuple struct are `0`, `1` and so on. With none that is state, write
/// `state_fields!(local: log)`.
#[macro_export]
macro_rules! state_fields {
    (local: $($local:tt),+ $(,)?) => {
        $crate::state_fields!(@lists [] [$($local)+]);
    };
    (@lists [$($field:tt)*] [$($local:tt)*]) => {
        fn declared_fields(&self) -> ::core::option::Option<$crate::__private::Declared<'_>> {
            let _every_field_must_be_named_in_state_fields = |never: ::core::convert::Infallible| {
                #[allow(unreachable_code, clippy::diverging_sub_expression, clippy::init_numbered_fields)]
                Self { $($field: match never {},)* $($local: match never {},)* }
            };
            ::core::option::Option::Some(::std::vec![
                $((::core::stringify!($field), ::core::option::Option::Some(&self.$field)),)*
                $((::core::stringify!($local), ::core::option::Option::None),)*
            ])
        }

        fn state_fields_mut(&mut self) -> ::std::vec::Vec<&mut dyn $crate::__private::SystemField> {
            ::std::vec![$(&mut self.$field),*]
        }
    };
    ($($field:tt),+; local: $($local:tt),+ $(,)?) => {
        $crate::state_fields!(@lists [$($field)+] [$($local)+]);
    };
    ($($field:tt),+ $(,)?) => {
        $crate::state_fields!(@lists [$($field)+] []);
    };
}

/// Each of a system's fields by name, with its value unless it is local.
pub type Declared<'a> = Vec<(&'static str, Option<&'a dyn SystemField>)>;

/// What [`state_fields!`](crate::state_fields) can name as state.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a system's state",
    note = "derive `State` and `Clone` for it; a `HashMap`'s order differs between runs, so use a `BTreeMap`",
    note = "if it is no part of the game, name the field after `; local:`"
)]
pub trait SystemField {
    /// `None` if it holds no state.
    fn as_state(&self) -> Option<&dyn AnyState> {
        None
    }

    /// The same for writing.
    fn as_state_mut(&mut self) -> Option<&mut dyn AnyState> {
        None
    }

    /// A hash of the queries or the resolved type that it holds. Within one process, it shows
    /// whether those have changed since `on_create`.
    fn fingerprint(&self) -> u64;
}

#[diagnostic::do_not_recommend]
impl<T: State + Clone + Send + 'static> SystemField for T {
    fn as_state(&self) -> Option<&dyn AnyState> {
        Some(self)
    }

    fn as_state_mut(&mut self) -> Option<&mut dyn AnyState> {
        Some(self)
    }

    fn fingerprint(&self) -> u64 {
        let (_, handles) = collecting(|| self.save_if_holder());
        let queries = handles.iter().filter_map(|handle| handle.downcast::<EntityQuery>());
        digest(Vec::from_iter(queries.map(EntityQuery::meaning)))
    }
}

pub(crate) fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Implements [`SystemField`] for values that only name a type or a thread pool. No copy is made of
/// them, so a world in which one has changed since `on_create` cannot be hashed or copied.
macro_rules! constant_fields {
    ($([$($generics:tt)*] $field:ty $(: $name:expr)?,)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> SystemField for $field {
            fn fingerprint(&self) -> u64 {
                digest(($(($name)(self),)?))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> SystemField for Option<$field> {
            fn fingerprint(&self) -> u64 {
                digest(self.as_ref().map(SystemField::fingerprint))
            }
        }
    )+};
}
pub(crate) use constant_fields;

constant_fields! {
    [T] ReadLookup<T>,
    [T] WriteLookup<T>,
    [T] ReadBufferLookup<T>,
    [T] WriteBufferLookup<T>,
    [P: MakeTicket] ParamTicket<P>,
    [L] Unrestricted<L>,
    [Q: QueryData] Columns<Q>,
    [T: ?Sized] PhantomData<T>,
    [] Scheduler,
}
