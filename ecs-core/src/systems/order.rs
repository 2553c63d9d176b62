//! Sorting a group's members (SYS-6 to SYS-8).

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::fmt;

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
struct Constraint {
    is_before: bool,
    other: TypeId,
    other_name: &'static str,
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
        self.with::<S>(true)
    }

    /// After the members of type `S`.
    #[doc(alias = "UpdateAfter")]
    pub fn after<S: Any>(self) -> Self {
        self.with::<S>(false)
    }

    fn in_band(self, band: Band) -> Self {
        let is_contradictory =
            self.is_contradictory || ![Band::Ordinary, band].contains(&self.band);
        Self { band, is_contradictory, ..self }
    }

    fn with<S: Any>(mut self, is_before: bool) -> Self {
        self.constraints.push(Constraint {
            is_before,
            other: TypeId::of::<S>(),
            other_name: std::any::type_name::<S>(),
        });
        self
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

/// `members` are in the order they were added. Gives their places in update order or, as the
/// error, the places of a cycle, each of which must precede the next.
pub(super) fn sort(
    members: &[Candidate],
    warnings: &mut Vec<OrderWarning>,
) -> Result<Vec<usize>, Vec<usize>> {
    let mut predecessors = predecessors(members, warnings);
    // A peer without the local members must run the others in the same order (F4). So those are
    // sorted by themselves first, and then each is made to follow the one before it.
    if members.iter().any(|member| member.is_local) {
        let is_state = |place: &usize| !members[*place].is_local;
        let without_local =
            predecessors.iter().map(|own| own.iter().copied().filter(is_state).collect());
        let mut order = sort_by_predecessors(members, without_local.collect())?;
        order.retain(is_state);
        order.array_windows().for_each(|&[earlier, later]| _ = predecessors[later].insert(earlier));
    }
    sort_by_predecessors(members, predecessors)
}

fn sort_by_predecessors(
    members: &[Candidate],
    mut predecessors: Vec<BTreeSet<usize>>,
) -> Result<Vec<usize>, Vec<usize>> {
    let key = |place: usize| (members[place].order.band, place);
    let mut ready: BTreeSet<_> =
        (0..members.len()).filter(|&place| predecessors[place].is_empty()).map(key).collect();
    let mut sorted = Vec::new();
    while let Some((_, next)) = ready.pop_first() {
        sorted.push(next);
        for (place, waiting_for) in predecessors.iter_mut().enumerate() {
            if waiting_for.remove(&next) && waiting_for.is_empty() {
                ready.insert(key(place));
            }
        }
    }
    match predecessors.iter().position(|waiting_for| !waiting_for.is_empty()) {
        Some(stuck) => Err(cycle_behind(stuck, &predecessors)),
        None => Ok(sorted),
    }
}

/// For each member, those in its band that must precede it.
fn predecessors(members: &[Candidate], warnings: &mut Vec<OrderWarning>) -> Vec<BTreeSet<usize>> {
    let mut predecessors = vec![BTreeSet::new(); members.len()];
    for (place, member) in members.iter().enumerate() {
        for &Constraint { is_before, other, other_name } in &member.order.constraints {
            let mut warn = |why: &str| {
                let side = if is_before { "before" } else { "after" };
                let warning = OrderWarning(format!(
                    "`{}` asks to update {side} `{other_name}`, which is ignored: {why}",
                    member.name
                ));
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            };
            if other == member.type_id {
                warn("that is the system itself");
                continue;
            }
            if members.iter().all(|candidate| candidate.type_id != other) {
                warn("no such system is in its group");
            }
            for named in (0..members.len()).filter(|&named| members[named].type_id == other) {
                let (earlier, later) = if is_before { (place, named) } else { (named, place) };
                match members[earlier].order.band.cmp(&members[later].order.band) {
                    std::cmp::Ordering::Less => {}
                    std::cmp::Ordering::Equal => _ = predecessors[later].insert(earlier),
                    std::cmp::Ordering::Greater => {
                        warn("their bands, first and last, say otherwise")
                    }
                }
            }
        }
    }
    predecessors
}

/// Every member that is stuck waits for another that is, so walking back must come round.
fn cycle_behind(stuck: usize, predecessors: &[BTreeSet<usize>]) -> Vec<usize> {
    let mut path = vec![stuck];
    loop {
        let previous = *predecessors[path[path.len() - 1]].first().expect("it is stuck");
        if let Some(start) = path.iter().position(|&visited| visited == previous) {
            path[start + 1..].reverse();
            return path.split_off(start);
        }
        path.push(previous);
    }
}
