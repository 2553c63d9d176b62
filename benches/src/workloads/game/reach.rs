//! Reaching several components of an entity by its id.

use std::array::from_fn;

use super::scramble;
use crate::contestants::Create;
use crate::data::{GlobalTransform, Health, LocalTransform, Pos, Vel, shuffled};
use crate::harness::entry::Entry;

pub type Node = (LocalTransform, GlobalTransform);

pub trait Reach: Create<Node> {
    /// Each pass adds up [`threat`] over the entities.
    fn read_three(self, ids: Vec<Self::Id>) -> Entry;

    /// It is called once for each node, also for a leaf.
    fn set_children(&mut self, parent: Self::Id, children: &[Self::Id]);

    /// Each pass calls [`Forest::descend`], and sets each node's global transform by [`compose`].
    fn propagate(self, forest: Forest<Self::Id>) -> Entry;
}

#[inline]
pub fn threat(pos: &Pos, vel: &Vel, health: &Health) -> u64 {
    u64::from(pos.x.to_bits()) + u64::from(vel.y.to_bits()) + u64::from(health.0)
}

pub fn three_components<W: Reach>(count: usize) -> Entry {
    let mut world = W::new();
    let ids = shuffled(world.create_units(count));
    world.read_three(ids).per(count)
}

/// Nodes that wait for their turn, each with its parent's transform.
pub type Pending<Id> = Vec<(Id, GlobalTransform)>;

pub struct Forest<Id> {
    roots: Vec<Id>,
    pending: Pending<Id>,
}

impl<Id: Copy> Forest<Id> {
    /// Goes depth first. `visit` gets a node and its parent's transform, and pushes the children.
    #[inline]
    pub fn descend(&mut self, mut visit: impl FnMut(Id, &GlobalTransform, &mut Pending<Id>)) {
        for &root in &self.roots {
            self.pending.push((root, GlobalTransform(turned_and_moved(0.0, 0.0))));
            while let Some((node, parent)) = self.pending.pop() {
                visit(node, &parent, &mut self.pending);
            }
        }
    }
}

/// The product of two affine transforms, which are three axes and then a translation.
#[inline]
pub fn compose(parent: &GlobalTransform, local: &LocalTransform) -> GlobalTransform {
    let [x, y, z, origin] = parent.0;
    let mut product = local.0.map(|by| from_fn(|i| x[i] * by[0] + y[i] * by[1] + z[i] * by[2]));
    product[3] = from_fn(|i| product[3][i] + origin[i]);
    GlobalTransform(product)
}

fn turned_and_moved(angle: f32, distance: f32) -> [[f32; 3]; 4] {
    let (sin, cos) = angle.sin_cos();
    [[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0], [distance, 0.0, 0.5 * distance]]
}

/// Trees of 100 nodes, in which each node hangs from a random earlier one.
pub fn transforms<W: Reach>(count: usize) -> Entry {
    const TREE: usize = 100;
    let (mut world, mut roots) = (W::new(), Vec::new());
    for first in (0..count).step_by(TREE) {
        let (mut nodes, mut children) = (Vec::new(), vec![Vec::new(); TREE]);
        for place in 0..TREE {
            let roll = scramble(first + place) as usize;
            let local = LocalTransform(turned_and_moved((roll % 628) as f32 * 0.01, 1.0));
            nodes.push(world.create((local, GlobalTransform([[0.0; 3]; 4]))));
            if place > 0 {
                children[roll % place].push(nodes[place]);
            }
        }
        nodes.iter().zip(&children).for_each(|(&node, list)| world.set_children(node, list));
        roots.push(nodes[0]);
    }
    world.propagate(Forest { roots, pending: Vec::new() }).per(count)
}
