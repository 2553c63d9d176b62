//! A two-player game with rollback netcode from the `ggrs` crate. `peer.rs` has all the glue.

mod game;
mod link;
mod peer;
mod sessions;
#[cfg(test)]
mod tests;
mod view;

use ashlar_ecs::{Scheduler, World};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const FRAMES: u64 = 600;

/// The first draws, and has three workers. The second does not, and has none.
fn two_worlds() -> Fallible<[World; 2]> {
    let mut drawing = game::new_world(Scheduler::with_workers(3)?)?;
    view::add_view(&mut drawing)?;
    Ok([drawing, game::new_world(Scheduler::default())?])
}

fn main() -> Fallible {
    let [drawing, _] = two_worlds()?;
    let tested = sessions::sync_test(drawing, FRAMES)?;
    println!("sync test: {} rollbacks, no mismatch", tested.rollbacks);

    let peers = sessions::two_peers(two_worlds()?, FRAMES)?;
    for (number, peer) in peers.iter().enumerate() {
        println!(
            "peer {number}: {} rollbacks, frame {FRAMES} is {}",
            peer.rollbacks, peer.hashes[&FRAMES]
        );
    }
    let world = &peers[0].world;
    println!("{}", world.resource::<view::Camera>()?.picture);
    for satchel in world.iter::<&game::Satchel>()? {
        println!("{} gems worth {}", satchel.finds.len(), satchel.worth);
    }
    Ok(())
}
