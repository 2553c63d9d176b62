//! A topological sort that keeps a preferred order as far as it can.
//!
//! The rule: go through the unsorted nodes in the preferred order, and take the first that is ready.
//! But a node that comes earlier, and waits only for nodes which it *pulls* (directly or not), has
//! the first ready one of those taken instead. This is Kahn's algorithm over a heap, in which pulled
//! nodes inherit the priority of the node that pulls them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::map::Map;

/// The first of two nodes must come before the second.
pub(super) type Edge = [usize; 2];

#[derive(Clone, Default)]
struct Node {
    before: Vec<usize>,
    after: Vec<usize>,
    /// The part of `before` that it pulls.
    pulled: Vec<usize>,
    /// How many of `before` are unsorted.
    waits_for: usize,
    /// Its place in the preferred order.
    rank: usize,
    /// That, or the lower rank of a node that pulls it.
    priority: usize,
    /// The nodes that cannot pull until this one is sorted.
    held_up: Vec<usize>,
    is_sorted: bool,
}

/// `preferred` has each node once, and `pulls` are some of `edges`. Gives the nodes in order or, as
/// the error, a cycle in which each must precede the next.
pub(super) fn sort(
    preferred: &[usize],
    edges: &[Edge],
    pulls: &[Edge],
) -> Result<Vec<usize>, Vec<usize>> {
    let mut nodes = vec![Node::default(); preferred.len()];
    for &[earlier, later] in edges {
        nodes[earlier].after.push(later);
        nodes[later].before.push(earlier);
        nodes[later].waits_for += 1;
    }
    pulls.iter().for_each(|&[earlier, later]| nodes[later].pulled.push(earlier));
    // A node is put here whenever it may have become ready, or able to pull.
    let (mut candidates, mut sorted) = (BinaryHeap::new(), Vec::new());
    for (rank, &index) in preferred.iter().enumerate() {
        (nodes[index].rank, nodes[index].priority) = (rank, rank);
        candidates.push(Reverse((rank, index)));
    }
    while let Some(Reverse((priority, index))) = candidates.pop() {
        let node = &mut nodes[index];
        let mut changed = Vec::new();
        if node.is_sorted || priority != node.priority {
            continue;
        } else if node.waits_for == 0 {
            node.is_sorted = true;
            sorted.push(index);
            changed = std::mem::take(&mut node.held_up);
            for later in std::mem::take(&mut node.after) {
                nodes[later].waits_for -= 1;
                changed.extend((nodes[later].waits_for == 0).then_some(later));
            }
        } else if priority == node.rank {
            match pulled_by(index, &nodes) {
                Ok(pulled) => changed = pulled,
                Err(obstacle) => nodes[obstacle].held_up.push(index),
            }
            changed.retain(|&own| priority < nodes[own].priority);
            changed.iter().for_each(|&own| nodes[own].priority = priority);
        }
        candidates.extend(changed.into_iter().map(|own| Reverse((nodes[own].priority, own))));
    }
    if sorted.len() == nodes.len() { Ok(sorted) } else { Err(find_cycle(&nodes)) }
}

/// `puller` and the unsorted nodes that it pulls, directly or not. The error is another unsorted
/// node that one of them waits for: the last in the preferred order, so that few tries are needed.
fn pulled_by(puller: usize, nodes: &[Node]) -> Result<Vec<usize>, usize> {
    let is_unsorted = |&&index: &&usize| !nodes[index].is_sorted;
    let (mut pulled, mut seen, mut next) = (vec![puller], Map::from_iter([(puller, ())]), 0);
    while let Some(&index) = pulled.get(next) {
        let earlier = nodes[index].pulled.iter().filter(is_unsorted);
        pulled.extend(earlier.filter(|&&own| seen.insert(own, ()).is_none()));
        next += 1;
    }
    let awaited = pulled.iter().flat_map(|&own| &nodes[own].before).filter(is_unsorted);
    match awaited.filter(|own| !seen.contains_key(own)).max_by_key(|&&own| nodes[own].rank) {
        Some(&obstacle) => Err(obstacle),
        None => Ok(pulled),
    }
}

/// Every unsorted node waits for another, so following those backwards reaches a cycle.
fn find_cycle(nodes: &[Node]) -> Vec<usize> {
    let is_stuck = |index: &usize| !nodes[*index].is_sorted;
    let mut path = Vec::from_iter((0..nodes.len()).find(is_stuck));
    loop {
        let awaited = nodes[path[path.len() - 1]].before.iter().copied();
        let previous = awaited.filter(is_stuck).min().expect("it is stuck");
        if let Some(start) = path.iter().position(|&visited| visited == previous) {
            path[start + 1..].reverse();
            return path.split_off(start);
        }
        path.push(previous);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// The module's rule, word for word.
    fn sort_by_the_rule(preferred: &[usize], edges: &[Edge], pulls: &[Edge]) -> Option<Vec<usize>> {
        let mut sorted = Vec::new();
        while sorted.len() < preferred.len() {
            let enters = |set: &[usize], [earlier, later]: &Edge| {
                set.contains(later) && !set.contains(earlier) && !sorted.contains(earlier)
            };
            let is_closed = |set: &[usize]| !edges.iter().any(|edge| enters(set, edge));
            let first_ready = |&node: &usize| {
                let mut set = vec![node];
                while let Some(&[earlier, _]) = pulls.iter().find(|pull| enters(&set, pull)) {
                    set.push(earlier);
                }
                set.iter().copied().filter(|&own| is_closed(&set) && is_closed(&[own])).min()
            };
            let next =
                preferred.iter().filter(|own| !sorted.contains(own)).find_map(first_ready)?;
            sorted.push(next);
        }
        Some(sorted)
    }

    #[test]
    fn sys_8_the_heap_gives_the_order_of_the_rule_and_finds_true_cycles() {
        let mut seed = 1_u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        for _ in 0..if cfg!(miri) { 20 } else { 5000 } {
            let count = 2 + below(9);
            let mut preferred = Vec::from_iter(0..count);
            preferred.rotate_left(below(count));
            let edges = (0..below(count + 3)).map(|_| [below(count), below(count)]);
            let edges = Vec::from_iter(edges.filter(|[earlier, later]| earlier != later));
            let pulls = Vec::from_iter(edges.iter().copied().filter(|_| below(3) > 0));
            let sorted = sort(&preferred, &edges, &pulls);
            assert_eq!(sorted.clone().ok(), sort_by_the_rule(&preferred, &edges, &pulls));
            if let Err(cycle) = sorted {
                let mut links = cycle.iter().zip(cycle.iter().cycle().skip(1));
                assert!(links.all(|(&earlier, &later)| edges.contains(&[earlier, later])));
            }
        }
    }
}
