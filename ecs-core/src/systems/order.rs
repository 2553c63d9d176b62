//! Sorting a group's members (SYS-6 to SYS-8).

use std::any::{Any, TypeId, type_name};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::fmt;

use super::topological::{self, Edge};
use crate::map::Map;

/// Where a system asks to be among the members of its group.
///
/// Members fall into three bands: first, ordinary and last. `before` and `after` order them within
/// a band. Where that leaves a choice, the member that was added earlier goes first (SYS-8).
///
/// ```
/// # use ashlar_ecs::{System, SystemResult, SystemState, UpdateOrder};
/// # struct Movement;
/// # struct Collision;
/// impl System for Collision {
///     fn update_order(&self) -> UpdateOrder {
///         UpdateOrder::new().after::<Movement>()
///     }
///     # fn on_update(&mut self, _: &mut SystemState) -> SystemResult { Ok(()) }
/// }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct UpdateOrder {
    band: Band,
    /// Whether it asked to be both first and last (MSC-15).
    pub(super) is_contradictory: bool,
    constraints: Vec<Constraint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Band {
    First,
    #[default]
    Ordinary,
    Last,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Constraint {
    pub(super) is_before: bool,
    pub(super) other: TypeId,
    other_name: &'static str,
    /// Whether it comes from the `before` or `after` of [`IntoSystem`](crate::IntoSystem) (G10).
    is_short_form: bool,
}

impl UpdateOrder {
    /// In the ordinary band, with no constraints.
    pub fn new() -> Self {
        Self::default()
    }

    /// In the first band.
    #[doc(alias = "OrderFirst")]
    pub fn first(self) -> Self {
        self.in_band(Band::First)
    }

    /// In the last band.
    #[doc(alias = "OrderLast")]
    pub fn last(self) -> Self {
        self.in_band(Band::Last)
    }

    /// Before the members of type `S`.
    #[doc(alias = "UpdateBefore")]
    pub fn before<S: Any>(self) -> Self {
        self.beside(true, TypeId::of::<S>(), type_name::<S>())
    }

    /// After the members of type `S`.
    #[doc(alias = "UpdateAfter")]
    pub fn after<S: Any>(self) -> Self {
        self.beside(false, TypeId::of::<S>(), type_name::<S>())
    }

    /// Before the members that are this function.
    pub fn before_fn<F: Any>(self, _function: F) -> Self {
        self.before::<F>()
    }

    /// After the members that are this function.
    pub fn after_fn<F: Any>(self, _function: F) -> Self {
        self.after::<F>()
    }

    /// Asks for all that either of the two does.
    pub(super) fn and(mut self, other: Self) -> Self {
        self.is_contradictory |= other.is_contradictory;
        self.constraints.extend(other.constraints);
        if other.band == Band::Ordinary { self } else { self.in_band(other.band) }
    }

    fn in_band(self, band: Band) -> Self {
        let is_contradictory =
            self.is_contradictory || ![Band::Ordinary, band].contains(&self.band);
        Self { band, is_contradictory, ..self }
    }

    fn beside(mut self, is_before: bool, other: TypeId, other_name: &'static str) -> Self {
        self.constraints.push(Constraint { is_before, other, other_name, is_short_form: false });
        self
    }

    pub(super) fn by_short_form(
        mut self,
        is_before: bool,
        other: TypeId,
        other_name: &'static str,
    ) -> Self {
        self.constraints.push(Constraint { is_before, other, other_name, is_short_form: true });
        self
    }

    pub(super) fn short_forms(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().filter(|constraint| constraint.is_short_form)
    }
}

/// An ordering constraint that was ignored (SYS-6, SYS-7). Its text says whose, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OrderWarning(String);

impl fmt::Display for OrderWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(super) struct Candidate<'a> {
    pub(super) name: &'a str,
    pub(super) type_id: TypeId,
    pub(super) order: &'a UpdateOrder,
    pub(super) is_local: bool,
}

/// `members` are in the order they were added. Gives their indices in update order or, as the
/// error, the indices of a cycle, each of which must precede the next.
pub(super) fn sort(
    members: &[Candidate],
    warnings: &mut Vec<OrderWarning>,
) -> Result<Vec<usize>, Vec<usize>> {
    let (mut edges, pulls) = edges(members, warnings);
    let mut preferred = Vec::new();
    for band in [Band::First, Band::Ordinary, Band::Last] {
        preferred.extend((0..members.len()).filter(|&own| members[own].order.band == band));
    }
    // A peer without the local members must run the others in the same order (F4). So those are
    // sorted by themselves first, and then each is made to follow the one before it.
    if members.iter().any(|member| member.is_local) {
        let is_state = |index: &usize| !members[*index].is_local;
        let without_local = |edges: &[Edge]| {
            Vec::from_iter(edges.iter().copied().filter(|edge| edge.iter().all(is_state)))
        };
        let mut order =
            topological::sort(&preferred, &without_local(&edges), &without_local(&pulls))?;
        order.retain(is_state);
        edges.extend(order.array_windows::<2>());
    }
    topological::sort(&preferred, &edges, &pulls)
}

/// The constraints between members of one band, and those of them that pull the earlier member
/// forward: the ones from the short form `before` (G10).
fn edges(members: &[Candidate], warnings: &mut Vec<OrderWarning>) -> (Vec<Edge>, Vec<Edge>) {
    let (mut edges, mut pulls) = (Vec::new(), Vec::new());
    let mut by_type = Map::<TypeId, Vec<usize>>::default();
    for (index, member) in members.iter().enumerate() {
        by_type.entry(member.type_id).or_default().push(index);
    }
    let mut warned = Map::from_iter(warnings.iter().map(|warning| (warning.0.clone(), ())));
    for (index, member) in members.iter().enumerate() {
        for &Constraint { is_before, other, other_name, is_short_form } in &member.order.constraints
        {
            let mut warn = |why: &str| {
                let side = if is_before { "before" } else { "after" };
                let asks = format!("`{}` asks to update {side} `{other_name}`", member.name);
                let text = format!("{asks}, which is ignored: {why}");
                if warned.insert(text.clone(), ()).is_none() {
                    warnings.push(OrderWarning(text));
                }
            };
            if other == member.type_id {
                warn("that is the system itself");
                continue;
            }
            let Some(all_named) = by_type.get(&other) else {
                warn("no such system is in its group");
                continue;
            };
            for &named in all_named {
                let (earlier, later) = if is_before { (index, named) } else { (named, index) };
                match members[earlier].order.band.cmp(&members[later].order.band) {
                    Less => {}
                    Equal => {
                        edges.push([earlier, later]);
                        pulls.extend((is_before && is_short_form).then_some([earlier, later]));
                    }
                    Greater => warn("it contradicts which of the two asks to be first or last"),
                }
            }
        }
    }
    (edges, pulls)
}
