//! All the glue between ggrs and Ashlar: ggrs asks to save, load or advance, and a ring obliges.

use std::collections::BTreeMap;

use ashlar_ecs::{Result, SnapshotRing, StateHash, World};
use ggrs::{Config, GgrsRequest, PredictRepeatLast};

use crate::game::Inputs;

/// How many frames a peer may run ahead of the inputs that it has.
pub const MOST_PREDICTION: usize = 8;

#[derive(Debug)]
pub struct Duel;

impl Config for Duel {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    /// The ring has the state, by frame.
    type State = ();
    type Address = usize;
}

pub struct Peer {
    pub world: World,
    ring: SnapshotRing,
    /// Each frame's latest hash, for the report.
    pub hashes: BTreeMap<u64, StateHash>,
    pub rollbacks: u32,
}

impl Peer {
    pub fn new(world: World) -> Self {
        let ring = SnapshotRing::new(MOST_PREDICTION + 2);
        Self { world, ring, hashes: BTreeMap::new(), rollbacks: 0 }
    }

    pub fn serve(&mut self, requests: Vec<GgrsRequest<Duel>>) -> Result<()> {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    self.ring.push(&mut self.world)?;
                    let hash = self.world.state_hash()?;
                    self.hashes.insert(self.world.frame(), hash);
                    cell.save(frame, Some(()), Some(hash.to_bits()));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.ring.restore(&mut self.world, frame as u64)?;
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.world.insert_resource(Inputs([inputs[0].0, inputs[1].0]))?;
                    self.world.update()?;
                }
            }
        }
        Ok(())
    }
}
