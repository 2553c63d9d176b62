//! The two kinds of session that ggrs has, played with random inputs.

use std::time::Duration;

use ashlar_ecs::World;
use ggrs::{DesyncDetection, GgrsError, GgrsEvent, PlayerType, SessionBuilder};

use crate::Fallible;
use crate::link::lossy_link;
use crate::peer::{Duel, MOST_PREDICTION, Peer};

/// A player holds each direction for a few frames, so predictions are often right, but not always.
fn input(player: usize, frame: u64) -> u8 {
    fastrand::Rng::with_seed(frame / 3 * 2 + player as u64).u8(0..=4)
}

/// In every frame, ggrs rolls back seven, replays them, and fails if a hash differs.
pub fn sync_test(world: World, frames: u64) -> Fallible<Peer> {
    let builder = SessionBuilder::<Duel>::new().with_max_prediction_window(MOST_PREDICTION);
    let mut session = builder.with_check_distance(MOST_PREDICTION - 1).start_synctest_session()?;
    let mut peer = Peer::new(world);
    for frame in 0..frames {
        (0..2).try_for_each(|player| session.add_local_input(player, input(player, frame)))?;
        peer.serve(session.advance_frame()?)?;
    }
    Ok(peer)
}

/// Plays until both peers have every input of so many frames. ggrs compares their hashes of each.
pub fn two_peers(worlds: [World; 2], frames: u64) -> Fallible<[Peer; 2]> {
    let mut sessions = Vec::new();
    for (own, socket) in lossy_link(7).into_iter().enumerate() {
        let builder = SessionBuilder::<Duel>::new()
            .with_max_prediction_window(MOST_PREDICTION)
            .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
            .with_disconnect_timeout(Duration::from_secs(60))
            .add_player(PlayerType::Local, own)?
            .add_player(PlayerType::Remote(1 - own), 1 - own)?;
        sessions.push(builder.start_p2p_session(socket)?);
    }
    let mut peers = worlds.map(Peer::new);
    // A frame that is a whole prediction window old has been replayed for the last time.
    while peers.iter().any(|peer| peer.world.frame() <= frames + MOST_PREDICTION as u64) {
        for (player, (session, peer)) in sessions.iter_mut().zip(&mut peers).enumerate() {
            session.add_local_input(player, input(player, peer.world.frame()))?;
            match session.advance_frame() {
                Ok(requests) => peer.serve(requests)?,
                Err(GgrsError::NotSynchronized | GgrsError::PredictionThreshold) => {}
                Err(failure) => return Err(failure.into()),
            }
            for event in session.events() {
                if let GgrsEvent::DesyncDetected { .. } | GgrsEvent::Disconnected { .. } = event {
                    return Err(format!("peer {player}: {event:?}").into());
                }
            }
        }
    }
    Ok(peers)
}
