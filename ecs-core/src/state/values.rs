//! What a resource, or a system's state, may be made of.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::allowance;
use super::hasher::StateHasher;
use crate::value::{Mismatch, Value};

/// A value that the engine can hash, save and load: a [`Field`](crate::Field), a string, an
/// option, a pair or an ordered collection of these, or a struct that derives `State`.
///
/// [Resources](crate::Resource) and the [fields that a system names](crate::state_fields) are made
/// of these. For any other type, convert it to one of them:
///
/// ```
/// use std::time::Duration;
/// use ashlar_ecs::{Mismatch, State, Value};
///
/// struct Cooldown(Duration);
///
/// impl State for Cooldown {
///     fn to_state(&self) -> Value {
///         (self.0.as_millis() as u64).to_state()
///     }
///
///     fn from_state(value: &Value) -> Result<Self, Mismatch> {
///         u64::from_state(value).map(Duration::from_millis).map(Self)
///     }
///
///     fn blank_state() -> Self {
///         Self(Duration::ZERO)
///     }
/// }
/// assert_eq!(Cooldown::from_state(&Value::U64(2000))?.0.as_secs(), 2);
/// # Ok::<(), Mismatch>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of the world's state",
    note = "derive `State` or `Field` for it, or mark the field `#[state(skip)]`",
    note = "a `HashMap`'s order differs between runs; use a `BTreeMap`"
)]
pub trait State: Sized {
    /// All of it that shapes the future, in an order that is the same on every run.
    fn to_state(&self) -> Value;

    /// The inverse of [`to_state`](Self::to_state).
    ///
    /// # Errors
    /// If the value is of another type, as that of an older program may be.
    fn from_state(value: &Value) -> Result<Self, Mismatch>;

    /// What a field of this type is loaded as if the save lacks it: zero, or empty.
    fn blank_state() -> Self;

    /// Adds it to a state hash. Override this only to spare making the [`Value`].
    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.to_state().hash_state(hasher);
    }
}

/// One field of a struct, which is blank if `value` lacks it. It is given the functions of
/// [`State`], so that a derive reports a field that is no state only once.
pub fn state_field<T>(
    value: &Value,
    name: &str,
    from_state: fn(&Value) -> Result<T, Mismatch>,
    blank_state: fn() -> T,
) -> Result<T, Mismatch> {
    match value.field(name) {
        Some(field) => from_state(field).map_err(|mismatch| mismatch.within(name)),
        None if matches!(value, Value::Struct(_)) => Ok(blank_state()),
        None => Err(Mismatch::new("a struct", value)),
    }
}

impl State for Value {
    fn to_state(&self) -> Value {
        self.clone()
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        Ok(value.clone())
    }

    fn blank_state() -> Self {
        Self::Struct(Vec::new())
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.value(self);
    }
}

impl State for usize {
    fn to_state(&self) -> Value {
        Value::U64(*self as u64)
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        u64::from_state(value)?.try_into().map_err(|_| Mismatch::new("what fits a `usize`", value))
    }

    fn blank_state() -> Self {
        0
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(*self as u64);
    }
}

impl State for String {
    fn to_state(&self) -> Value {
        Value::Text(self.clone())
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        let Value::Text(text) = value else { return Err(Mismatch::new("a text", value)) };
        Ok(text.clone())
    }

    fn blank_state() -> Self {
        Self::new()
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.text(self);
    }
}

impl<T: State> State for Option<T> {
    fn to_state(&self) -> Value {
        Value::Optional(self.as_ref().map(|inner| Box::new(inner.to_state())))
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        let Value::Optional(inner) = value else { return Err(Mismatch::new("an option", value)) };
        inner.as_deref().map(T::from_state).transpose()
    }

    fn blank_state() -> Self {
        None
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.is_some().into());
        self.iter().for_each(|inner| inner.hash_state(hasher));
    }
}

impl<A: State, B: State> State for (A, B) {
    fn to_state(&self) -> Value {
        Value::List(vec![self.0.to_state(), self.1.to_state()])
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        match value {
            Value::List(both) if both.len() == 2 => {
                Ok((element(0, &both[0])?, element(1, &both[1])?))
            }
            _ => Err(Mismatch::new("a list of 2", value)),
        }
    }

    fn blank_state() -> Self {
        (A::blank_state(), B::blank_state())
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.0.hash_state(hasher);
        self.1.hash_state(hasher);
    }
}

impl<K: State + Ord, V: State> State for BTreeMap<K, V> {
    fn to_state(&self) -> Value {
        let pair = |(key, value): (&K, &V)| Value::List(vec![key.to_state(), value.to_state()]);
        Value::List(self.iter().map(pair).collect())
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        collect::<(K, V), _>(value)
    }

    fn blank_state() -> Self {
        Self::new()
    }

    fn hash_state(&self, hasher: &mut StateHasher<'_>) {
        self.len().hash_state(hasher);
        for (key, value) in self {
            key.hash_state(hasher);
            value.hash_state(hasher);
        }
    }
}

macro_rules! sequences {
    ($($sequence:ident $(: $bound:ident)?),+) => {$(
        impl<T: State $(+ $bound)?> State for $sequence<T> {
            fn to_state(&self) -> Value {
                Value::List(self.iter().map(T::to_state).collect())
            }

            fn from_state(value: &Value) -> Result<Self, Mismatch> {
                collect::<T, _>(value)
            }

            fn blank_state() -> Self {
                Self::new()
            }

            fn hash_state(&self, hasher: &mut StateHasher<'_>) {
                self.len().hash_state(hasher);
                self.iter().for_each(|element| element.hash_state(hasher));
            }
        }
    )+};
}

sequences!(Vec, VecDeque, BTreeSet: Ord);

fn collect<T: State, C: FromIterator<T>>(value: &Value) -> Result<C, Mismatch> {
    let Value::List(elements) = value else { return Err(Mismatch::new("a list", value)) };
    if !allowance::take(elements.len().saturating_mul(size_of::<T>())) {
        return Err(Mismatch::new("what fits in the memory that is allowed", value));
    }
    elements.iter().enumerate().map(|(place, value)| element(place, value)).collect()
}

fn element<T: State>(place: usize, value: &Value) -> Result<T, Mismatch> {
    T::from_state(value).map_err(|mismatch| mismatch.within(&place.to_string()))
}
