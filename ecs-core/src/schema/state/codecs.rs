//! Which codec a world uses for each managed type.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::handles::HandleCollector;
use super::hasher::StateHasher;
use super::managed::{Codec, StateCodec, typed};
use super::values::State;
use crate::error::{Cause, Error, Result};
use crate::map::Map;
use crate::raw::{Boxed, ManagedComponent, TypeKey};
use crate::schema::value::{Mismatch, Value};

/// Those that the program has registered. A type that is state needs none.
#[derive(Default)]
pub(crate) struct Codecs(Map<TypeId, Box<dyn Codec>>);

impl Codecs {
    pub(crate) fn of(&self, key: &TypeKey) -> Result<&dyn Codec> {
        let own = || Some(StateCodec::in_info((key.managed_info)())? as &dyn Codec);
        let codec = self.0.get(&key.id).map(Box::as_ref).or_else(own);
        codec.ok_or_else(|| Error::NoCodec { component: key.name() })
    }

    pub(crate) fn use_state<T: ManagedComponent + State>(&mut self) {
        self.0.insert(TypeId::of::<T>(), Box::new(*StateCodec::of::<T>()));
    }

    pub(crate) fn use_bytes<T: ManagedComponent>(
        &mut self,
        encode: impl Fn(&T) -> Result<Vec<u8>, Cause> + Send + 'static,
        decode: impl Fn(&[u8]) -> Result<T, Cause> + Send + 'static,
    ) {
        self.0
            .insert(TypeId::of::<T>(), Box::new(ByteCodec { encode, decode, _type: PhantomData }));
    }
}

struct ByteCodec<T, E, D> {
    encode: E,
    decode: D,
    _type: PhantomData<fn(T)>,
}

impl<T, E, D> Codec for ByteCodec<T, E, D>
where
    T: ManagedComponent,
    E: Fn(&T) -> Result<Vec<u8>, Cause> + Send,
    D: Fn(&[u8]) -> Result<T, Cause> + Send,
{
    fn encode(&self, value: &dyn Any) -> Result<Value> {
        let bytes = (self.encode)(typed(value));
        bytes.map(Value::Bytes).map_err(|cause| Error::conversion(&T::stable_name(), cause))
    }

    fn decode(&self, value: &Value) -> Result<Boxed> {
        let decoded = match value {
            Value::Bytes(bytes) => (self.decode)(bytes).map(|decoded| Box::new(decoded) as Boxed),
            _ => Err(Mismatch::new("the bytes of its codec", value).into()),
        };
        decoded.map_err(|cause| Error::conversion(&T::stable_name(), cause))
    }

    fn hash(&self, value: &dyn Any, hasher: &mut StateHasher<'_>) -> Result<()> {
        self.encode(value).map(|encoded| hasher.mapped_value(encoded))
    }

    fn may_hold_handles(&self) -> bool {
        true
    }

    fn visit_handles(&self, value: &dyn Any, collector: &mut HandleCollector) {
        collector.opaque(|| self.encode(value));
    }
}
