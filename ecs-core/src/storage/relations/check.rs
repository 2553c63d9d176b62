//! Checking that a relation's two sides agree.

use super::links::leads_nowhere;
use super::relation::{Relation, SHORT, Sources, descendants, listed};
use super::rules::Sides;
use crate::error::Result;
use crate::id::Entity;
use crate::raw::BufferElement;
use crate::raw::{TypeIndex, require};
use crate::storage::Store;

impl Store {
    /// In the order of iteration.
    #[inline]
    pub(crate) fn entities_with(&self, index: TypeIndex) -> impl Iterator<Item = Entity> {
        let archetypes = self.archetypes_in_order().filter(move |(_, own)| own.has(index));
        let chunks = archetypes.flat_map(|(_, archetype)| &archetype.chunks);
        chunks.flat_map(|&chunk| self.chunk(chunk).entities()).copied()
    }

    pub(super) fn check_relation<R: Relation>(&self, sides: Sides) -> Result<()> {
        let list_of = |target| self.list::<R>(sides.sources, target);
        let (mut forward, mut reverse) = (Vec::new(), Vec::new());
        for source in self.entities_with(sides.links) {
            let targets = self.targets::<R>(sides.links, source);
            forward
                .extend(targets.filter(|&own| !leads_nowhere(own)).map(|target| (source, target)));
        }
        for target in self.entities_with(sides.sources) {
            let list = list_of(target);
            require(self.can_be_target(target), "a residue has no sources")?;
            require(is_well_formed(list), "a list of sources is not empty, and knows its gaps")?;
            reverse.extend(listed(list).map(|source| (source, target)));
        }
        forward.sort_unstable();
        forward.dedup();
        reverse.sort_unstable();
        require(forward == reverse, "a target lists each source that links to it, once")?;
        if R::HIERARCHY {
            let is_root = |&own: &Entity| self.targets::<R>(sides.links, own).all(leads_nowhere);
            let roots = self.entities_with(sides.sources).filter(is_root);
            let reached: usize = roots.map(|root| descendants(root, list_of).count()).sum();
            require(reached == forward.len(), "a hierarchy has no cycle")?;
        }
        Ok(())
    }
}

fn is_well_formed<R: Relation>(list: &[Sources<R>]) -> bool {
    let [first, rest @ ..] = list else { return false };
    let gaps = || list.iter().map(Sources::is_gap);
    first.leading_gaps as usize == gaps().take_while(|&is_gap| is_gap).count()
        && rest.iter().all(|own| own.leading_gaps == 0)
        && !list[rest.len()].is_gap()
        && (list.len() > SHORT || !gaps().any(|is_gap| is_gap))
}
