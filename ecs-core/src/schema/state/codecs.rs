//! How a world hashes, saves and loads the values of each managed type.

use std::any::{Any, TypeId};
use std::cell::RefCell;

use super::form::FormOf;
use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::lists::{layout_of, packing_lists};
use super::managed::{StateCodec, typed};
use super::unpacker::Unpacker;
use crate::error::{Cause, Error, Result};
use crate::map::Map;
use crate::raw::{Boxed, ManagedComponent, TypeKey};
use crate::schema::value::{Layout, Mismatch, Value};

#[derive(Default)]
pub(crate) struct Codecs {
    /// These take precedence.
    bytes: Map<TypeId, ByteCodec>,
    /// Filled on first use, since finding out what a type may hold walks all of its fields.
    state: RefCell<Map<TypeId, (&'static StateCodec, bool)>>,
    changes: u64,
}

/// A user's own conversion to bytes and back.
pub(crate) struct ByteCodec {
    name: String,
    encode: Box<Encode>,
    decode: Box<Decode>,
}

type Encode = dyn Fn(&dyn Any) -> Result<Vec<u8>, Cause> + Send;
type Decode = dyn Fn(&[u8]) -> Result<Boxed, Cause> + Send;

/// The codec of one managed type.
#[derive(Clone, Copy)]
pub(crate) enum Codec<'a> {
    Bytes(&'a ByteCodec),
    /// With whether its values may hold handles.
    State(&'static StateCodec, bool),
}

impl Codecs {
    pub(crate) fn of(&self, key: &TypeKey) -> Result<Codec<'_>> {
        if let Some(codec) = self.bytes.get(&key.id) {
            return Ok(Codec::Bytes(codec));
        }
        if let Some(&(codec, may_hold_handles)) = self.state.borrow().get(&key.id) {
            return Ok(Codec::State(codec, may_hold_handles));
        }
        let codec = StateCodec::in_info((key.managed_info)());
        self.remember(key.id, codec.ok_or_else(|| Error::NoCodec { component: key.name() })?);
        self.of(key)
    }

    /// How often a codec was registered. Values may hash differently afterwards.
    pub(crate) fn changes(&self) -> u64 {
        self.changes
    }

    fn remember(&self, id: TypeId, codec: &'static StateCodec) {
        let may_hold_handles = Holds::of(codec.describe).may_hold_handles;
        self.state.borrow_mut().insert(id, (codec, may_hold_handles));
    }

    pub(crate) fn use_state<T: ManagedComponent + super::State>(&mut self) {
        self.changes += 1;
        self.bytes.remove(&TypeId::of::<T>());
        self.remember(TypeId::of::<T>(), StateCodec::of::<T>());
    }

    pub(crate) fn use_bytes<T: ManagedComponent>(
        &mut self,
        encode: impl Fn(&T) -> Result<Vec<u8>, Cause> + Send + 'static,
        decode: impl Fn(&[u8]) -> Result<T, Cause> + Send + 'static,
    ) {
        let encode = Box::new(move |value: &dyn Any| encode(typed(value)));
        let decode = Box::new(move |bytes: &[u8]| Ok(Box::new(decode(bytes)?) as Boxed));
        self.changes += 1;
        self.bytes.insert(TypeId::of::<T>(), ByteCodec { name: T::stable_name(), encode, decode });
    }
}

impl Codec<'_> {
    pub(crate) fn encode(self, value: &dyn Any) -> Result<Value> {
        match self {
            Self::Bytes(ByteCodec { name, encode, .. }) => {
                let bytes = packing_lists(false, || encode(value));
                bytes.map(Value::Bytes).map_err(|cause| Error::conversion(name, cause))
            }
            Self::State(codec, _) => Ok((codec.to_state)(value)),
        }
    }

    pub(crate) fn decode(self, value: &Value) -> Result<Boxed> {
        match (self, value) {
            (Self::Bytes(ByteCodec { name, decode, .. }), Value::Bytes(bytes)) => {
                decode(bytes).map_err(|cause| Error::conversion(name, cause))
            }
            (Self::Bytes(ByteCodec { name, .. }), _) => {
                Err(Error::conversion(name, Mismatch::new("the bytes of its codec", value)))
            }
            (Self::State(codec, _), _) => {
                (codec.from_state)(value).map_err(|cause| Error::conversion(&(codec.name)(), cause))
            }
        }
    }

    pub(crate) fn hash(self, value: &dyn Any, hasher: &mut StateHasher<'_>) -> Result<()> {
        match self {
            Self::Bytes(_) => hasher.mapped_value(self.encode(value)?),
            Self::State(codec, _) => (codec.hash_state)(value, hasher),
        }
        Ok(())
    }

    /// `None` unless its values are plain data, whose bytes [`hash`](Self::hash) gives.
    pub(crate) fn layout(self) -> Option<Layout> {
        if let Self::State(codec, _) = self { layout_of(codec.describe, codec.form) } else { None }
    }

    /// The value of which `bytes` are, if they are valid by its [`layout`](Self::layout).
    #[inline]
    pub(crate) fn unpack(self, bytes: &[u8]) -> Option<Boxed> {
        if let Self::State(codec, _) = self {
            Unpacker::all_of(bytes, codec.unpack_state)
        } else {
            None
        }
    }

    /// `None` if its values are bytes.
    pub(crate) fn form(self) -> Option<FormOf> {
        if let Self::State(codec, _) = self { Some(codec.form) } else { None }
    }

    /// Whether [`visit_handles`](Self::visit_handles) has anything to do.
    pub(crate) fn may_hold_handles(self) -> bool {
        !matches!(self, Self::State(_, false))
    }

    pub(crate) fn visit_handles(self, value: &dyn Any, collector: &mut HandleCollector) {
        match self {
            Self::Bytes(_) => collector.opaque(|| self.encode(value)),
            Self::State(codec, _) => (codec.visit_handles)(value, collector),
        }
    }
}
