//! Adding a tuple of types to one entity, or removing one, along an edge that its archetype remembers.
//! Whatever this cannot do goes through a [`Change`].

use std::any::TypeId;

use super::bundle::Bundle;
use super::change::Change;
use super::store::Store;
use crate::id::Entity;
use crate::raw::{
    ArchetypeId, ChunkId, ComponentSet, Edge, Location, Moved, RawStore, RowRange, SeveralTypes,
    Shape, TypeKeys, TypeList, keys_of,
};

/// An entity that is about to move, with its edge and the chunk that has room for it.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    from: Location,
    edge: u32,
    chunk: ChunkId,
}

impl Store {
    /// The caller [adds](Self::add_by) the bundle at once. `None` unless the entity lacks all its types.
    #[inline(always)]
    pub(crate) fn route_adding<B: Bundle>(&mut self, entity: Entity) -> Option<Route> {
        self.route(entity, (TypeId::of::<B>(), true), keys_of::<B>)
    }

    #[inline(always)]
    pub(crate) fn add_by(&mut self, route: Route, bundle: impl Bundle) {
        self.take_route(route, |raw, edge| {
            raw.move_gaining(
                edge,
                route.from,
                route.chunk,
                #[inline(always)]
                |row| bundle.give_to(row),
            )
        });
    }

    /// False if it has done nothing, and the slower way has to decide.
    #[inline]
    pub(crate) fn try_remove<S: ComponentSet>(&mut self, entity: Entity) -> bool {
        let route = self.route(entity, (TypeId::of::<S>(), false), keys_of::<S>);
        route.map(|route| self.remove_by(route)).is_some()
    }

    #[inline(never)]
    fn remove_by(&mut self, route: Route) {
        self.take_route(route, |raw, edge| raw.move_losing(edge, route.from, route.chunk));
    }

    #[inline(always)]
    fn take_route(
        &mut self,
        route: Route,
        cross: impl FnOnce(&mut RawStore, &Edge<SeveralTypes>) -> Moved,
    ) {
        let to = Some(self.wide_edges[route.edge as usize].to());
        let moved = self.logged_in_store(
            RowRange::one(route.from),
            to,
            #[inline(always)]
            |store| cross(&mut store.raw, &store.wide_edges[route.edge as usize]),
        );
        self.note_arrivals(moved.to, 1);
        self.note_departures(moved.from, 1);
    }

    #[inline(never)]
    fn route(
        &mut self,
        entity: Entity,
        (set, adds): (TypeId, bool),
        keys: fn() -> TypeKeys,
    ) -> Option<Route> {
        let from = self.location_of(entity)?;
        let archetype = self.chunk(from.chunk()).archetype;
        let edge = match self.wide_edge_by_set.get(&(set, archetype.0, adds)) {
            Some(&known) => known?,
            None => self.add_wide_edge(archetype, (set, adds), keys())?,
        };
        let chunk =
            self.chunk_with_room_in(self.wide_edges[edge as usize].to(), Some(from.chunk()));
        Some(Route { from, edge, chunk })
    }

    /// There is no edge for a change that overwrites a value, links an entity, gives it a shared value,
    /// ends a residue or does nothing. One that fails is not remembered.
    #[cold]
    fn add_wide_edge(
        &mut self,
        from: ArchetypeId,
        (set, adds): (TypeId, bool),
        keys: TypeKeys,
    ) -> Option<u32> {
        let change = Change::of_set(self, &keys, adds).ok()?;
        let is_toggled = |&index: &_| self.archetype(from).has(index) != adds;
        let toggled: TypeList = change.types().filter(is_toggled).collect();
        let needs_more =
            keys.iter().any(|key| key.relation.is_some() || key.shape == Shape::Shared);
        let mut edge = None;
        if !(toggled.is_empty() || adds && (needs_more || toggled.len() < keys.len())) {
            let to = self.archetype_of(self.types_after(from, &change)).ok()?;
            if !self.archetype(to).is_spent() {
                edge = Some(self.wide_edges.len() as u32);
                self.wide_edges.push(self.raw.wide_edge(from, to, &toggled));
            }
        }
        self.wide_edge_by_set.insert((set, from.0, adds), edge);
        edge
    }
}
