//! The component types that one world has met.

use std::cell::RefCell;
use std::ops::Index;
use std::sync::Arc;

use smallvec::SmallVec;

use super::descriptor::{Descriptor, Identity, TypeKey};
use super::erased::ManagedInfo;
use super::type_map::TypeMap;
use crate::error::{Error, Result};
use crate::map::{FixedKeys, Map};

/// A type's place in its world's registry. It follows the order of first use, so nothing that a
/// program can observe is ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeIndex(u32);

impl TypeIndex {
    pub(crate) const fn new(number: u32) -> Self {
        Self(number)
    }

    #[inline]
    pub(crate) fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// The 32-bit FNV-1a hash of a name's UTF-8. It is the same in every build and release.
pub const fn name_hash(name: &str) -> u32 {
    let (mut hash, mut bytes) = (0x811c_9dc5_u32, name.as_bytes());
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), rest);
    }
    hash
}

/// Long enough that an ordinary archetype's types need no allocation.
pub(crate) type TypeList = SmallVec<[TypeIndex; 32]>;

pub(crate) struct TypeRegistry {
    descriptors: Vec<Arc<Descriptor>>,
    by_rust_type: TypeMap<TypeIndex>,
    /// For described types, by their serial numbers.
    described: Vec<Option<TypeIndex>>,
    by_name_hash: Map<NameHash, TypeIndex>,
}

/// A type is filed under both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameHash {
    /// See [`name_hash`].
    Stable(u32),
    /// The one that orders an archetype's types.
    Sorting(u64),
}

impl Default for TypeRegistry {
    /// It has room for the built-in types and a few more, since growing is a tenth of making a small world.
    fn default() -> Self {
        const FIRST_TYPES: usize = 12;
        Self {
            descriptors: Vec::with_capacity(FIRST_TYPES),
            by_rust_type: TypeMap::default(),
            described: Vec::new(),
            by_name_hash: Map::with_capacity_and_hasher(2 * FIRST_TYPES, FixedKeys),
        }
    }
}

impl TypeRegistry {
    /// `None` for a type that this world has never met, and so no entity has.
    #[inline(always)]
    pub(crate) fn find(&self, key: &TypeKey) -> Option<TypeIndex> {
        match key.serial() {
            None => self.by_rust_type.get(key.id),
            Some(serial) => *self.described.get(serial)?,
        }
    }

    pub(crate) fn find_named(&self, name: &str) -> Option<TypeIndex> {
        let index = self.by_name_hash.get(&NameHash::Stable(name_hash(name)));
        index.copied().filter(|&index| self[index].name == name)
    }

    pub(crate) fn len(&self) -> usize {
        self.descriptors.len()
    }

    /// In the order of their indices.
    pub(crate) fn indices(&self) -> impl Iterator<Item = TypeIndex> + use<> {
        (0..self.descriptors.len() as u32).map(TypeIndex)
    }

    #[inline(always)]
    pub(crate) fn register(&mut self, key: &TypeKey) -> Result<TypeIndex> {
        match self.find(key) {
            Some(index) => Ok(index),
            None => self.register_new(key),
        }
    }

    #[cold]
    fn register_new(&mut self, key: &TypeKey) -> Result<TypeIndex> {
        let descriptor = shared_descriptor(key);
        descriptor.refuse_if_unsupported()?;

        // With a tie in the order, `sort` could miss a repeat, and two worlds could disagree.
        let hashes = [
            NameHash::Stable(name_hash(&descriptor.name)),
            NameHash::Sorting(descriptor.name_hash),
        ];
        if let Some(&earlier) = hashes.iter().find_map(|hash| self.by_name_hash.get(hash)) {
            let (name, other) = (descriptor.name.clone(), self[earlier].name.clone());
            return Err(if name == other {
                Error::NameTaken { name }
            } else {
                Error::HashTaken { name, other }
            });
        }
        let index = TypeIndex(self.descriptors.len() as u32);
        self.by_name_hash.extend(hashes.map(|hash| (hash, index)));
        if let Some(serial) = key.serial() {
            self.described.resize(self.described.len().max(serial + 1), None);
            self.described[serial] = Some(index);
        } else {
            self.by_rust_type.insert(key.id, index);
        }
        self.descriptors.push(descriptor);
        // So a world that knows a relation can load its reverse side too.
        key.relation.map_or(Ok(index), |side| self.register((side.other)()).map(|_| index))
    }

    /// Puts `types` in their one order, and refuses a type that is there twice (H6).
    pub(crate) fn sort(&self, types: &mut [TypeIndex]) -> Result<()> {
        types.sort_unstable_by_key(|&index| self[index].name_hash);
        match types.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::RepeatedType { component: self[pair[0]].name.clone() }),
            None => Ok(()),
        }
    }

    /// Refuses a type that cannot be added without a value.
    #[inline]
    pub(crate) fn check_zeroable(&self, types: impl IntoIterator<Item = TypeIndex>) -> Result<()> {
        match types.into_iter().find(|&index| !self[index].has_zero_value()) {
            Some(index) => Err(self[index].no_zero_value()),
            None => Ok(()),
        }
    }

    /// The types' names, for an error.
    pub(crate) fn list<'a>(&self, types: impl IntoIterator<Item = &'a TypeIndex>) -> String {
        let mut names: Vec<_> = types.into_iter().map(|&index| self[index].name.as_str()).collect();
        names.sort_unstable();
        format!("({})", names.join(", "))
    }

    /// For a generic managed type, whose derive could not see that it is state.
    pub(crate) fn set_managed_info(&mut self, index: TypeIndex, info: ManagedInfo) {
        // Other worlds may share the present descriptor.
        let mut own = self[index].key.describe();
        own.set_managed_info(info);
        self.descriptors[index.as_usize()] = Arc::new(own);
    }
}

/// Describing its types would be much of the work of making a small world, so a thread does that once.
fn shared_descriptor(key: &TypeKey) -> Arc<Descriptor> {
    thread_local! {
        static KNOWN: RefCell<Map<Identity, Arc<Descriptor>>> = RefCell::default();
    }
    let known = KNOWN.try_with(|known| known.borrow().get(&key.identity()).cloned());
    // A name that is written by hand may change, and each world gets the one of its own time.
    known.ok().flatten().filter(|known| known.name == key.name()).unwrap_or_else(|| {
        let new = Arc::new(key.describe());
        _ = KNOWN.try_with(|known| known.borrow_mut().insert(key.identity(), Arc::clone(&new)));
        new
    })
}

impl Index<TypeIndex> for TypeRegistry {
    type Output = Descriptor;

    #[inline]
    fn index(&self, index: TypeIndex) -> &Descriptor {
        &self.descriptors[index.as_usize()]
    }
}
