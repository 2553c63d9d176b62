//! Runs the world frame by frame, and rewrites the past when an order arrives late.

use crate::Fallible;
use crate::flocking::{RallyPoints, Team};
use crate::setup::new_world;
use crate::vector::Vector;
use ashlar_ecs::{Scheduler, SnapshotRing, World};

/// How many frames late an order may be.
pub const HISTORY: usize = 16;

/// A player's input: from `frame` on, `team` flies to `rally_point`.
#[derive(Clone, Copy)]
pub struct Order {
    pub frame: u64,
    pub team: Team,
    pub rally_point: Vector,
}

pub struct Game {
    pub world: World,
    snapshots: SnapshotRing,
    /// Kept outside the world, so that a restore does not forget them.
    orders: Vec<Order>,
}

impl Game {
    pub fn new(scheduler: Scheduler) -> Fallible<Self> {
        Ok(Self {
            world: new_world(scheduler)?,
            snapshots: SnapshotRing::new(HISTORY),
            orders: Vec::new(),
        })
    }

    pub fn run_until(&mut self, end: u64) -> Fallible {
        while self.world.frame() < end {
            // The snapshot comes before the frame's orders, since a replay applies them again.
            self.snapshots.push(&mut self.world)?;
            let frame = self.world.frame();
            for order in self.orders.iter().filter(|order| order.frame == frame) {
                self.world.resource_mut::<RallyPoints>()?.0[order.team as usize] =
                    order.rally_point;
            }
            self.world.update()?;
        }
        Ok(())
    }

    /// Takes an order for any frame. One that is older than the history is refused.
    pub fn receive(&mut self, order: Order) -> Fallible {
        let present = self.world.frame();
        if order.frame < present {
            self.snapshots.restore(&mut self.world, order.frame)?;
        }
        self.orders.push(order);
        self.run_until(present)
    }
}
