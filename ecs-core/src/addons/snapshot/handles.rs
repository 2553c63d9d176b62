//! A copy of what lies behind a world's handles: containers' contents and queries' filters (F3).

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::map::Map;
use crate::schema::state::references::Refill;
use crate::schema::state::{Handle, HandleCollector, HandleKey};
use crate::systems::World;

#[derive(Default)]
pub(super) struct HandlesImage {
    copies: Vec<HandleCopy>,
    /// See [`HandleCollector::opaque`].
    opaque: BTreeMap<String, u64>,
}

#[derive(Clone)]
struct HandleCopy {
    handle: Arc<dyn Handle>,
    write_count: Option<u64>,
    /// It is never written, so the images of several frames can share it.
    contents: Arc<dyn Handle>,
}

impl HandleCopy {
    fn is_current(&self) -> bool {
        self.write_count.is_some() && self.write_count == self.handle.write_count()
    }
}

impl HandlesImage {
    /// It copies only what has been written since `earlier` was made.
    pub(super) fn of(collector: HandleCollector, earlier: Option<&Self>) -> Result<Self> {
        let current = earlier.iter().flat_map(|image| &image.copies).filter(|own| own.is_current());
        let current: Map<HandleKey, _> = current.map(|copy| (copy.handle.key(), copy)).collect();
        let copy = |handle: Arc<dyn Handle>| match current.get(&handle.key()) {
            Some(&copy) => Ok(copy.clone()),
            None => {
                let (write_count, contents) = (handle.write_count(), handle.copy()?);
                Ok(HandleCopy { handle, write_count, contents })
            }
        };
        let copies = collector.handles.into_iter().map(|found| copy(found.handle));
        Ok(Self { copies: copies.collect::<Result<_>>()?, opaque: collector.opaque })
    }

    fn stale(&self) -> impl Iterator<Item = &HandleCopy> {
        self.copies.iter().filter(|copy| !copy.is_current())
    }

    /// Refuses while a container that has to be put back is in use.
    pub(super) fn prepare(&self) -> Result<()> {
        self.stale().try_for_each(|copy| copy.handle.prepare_exchange())
    }

    pub(super) fn refills(&self) -> Result<Vec<Refill>> {
        self.prepare()?;
        let refill = |copy: &HandleCopy| {
            Ok(Refill { kept: Arc::clone(&copy.handle), contents: copy.contents.copy()? })
        };
        self.stale().map(refill).collect()
    }

    /// After a restore, checks the values whose hand-written `Clone` may have shared data.
    pub(super) fn verify(&self, world: &World) -> Result<()> {
        if self.opaque.is_empty() {
            return Ok(());
        }
        let present = world.collect_handles()?.opaque;
        match self.opaque.iter().find(|&(name, digest)| present.get(name) != Some(digest)) {
            Some((name, _)) => Err(Error::SharedWrite { name: name.clone() }),
            None => Ok(()),
        }
    }
}
