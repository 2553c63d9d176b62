//! Both sessions end with no desync, and both would notice one.

use ashlar_ecs::{System, SystemResult, SystemState, state_fields};

use crate::game::Satchel;
use crate::sessions::{sync_test, two_peers};
use crate::view::Camera;
use crate::{FRAMES, Fallible, two_worlds};

#[test]
fn the_sync_test_finds_no_mismatch() -> Fallible {
    let [drawing, _] = two_worlds()?;
    assert!(sync_test(drawing, FRAMES)?.rollbacks > 500);
    Ok(())
}

#[test]
fn two_peers_agree_on_every_frame_over_a_lossy_link() -> Fallible {
    let [mut drawing, other] = two_peers(two_worlds()?, FRAMES)?;
    assert!(drawing.rollbacks > 20 && other.rollbacks > 20);
    assert!((0..=FRAMES).all(|frame| drawing.hashes[&frame] == other.hashes[&frame]));

    // The game was played, and the camera was never rewound.
    drawing.world.for_each::<&Satchel>(|satchel| assert!(satchel.finds.len() > 5))?;
    let at_least = drawing.world.frame() + u64::from(drawing.rollbacks);
    assert!(drawing.world.resource::<Camera>()?.frames_seen >= at_least);
    Ok(())
}

/// It calls a field local that shapes the game.
struct Cheat(u32);

impl System for Cheat {
    state_fields!(local: 0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        self.0 += 1;
        Ok(state.for_each::<&mut Satchel>(|satchel| satchel.worth = self.0)?)
    }
}

#[test]
fn both_sessions_notice_a_field_that_is_wrongly_declared_local() -> Fallible {
    let cheating = || -> Fallible<_> {
        let mut worlds = two_worlds()?;
        worlds.iter_mut().try_for_each(|world| world.add_system(Cheat(0)).map(drop))?;
        Ok(worlds)
    };
    let [drawing, _] = cheating()?;
    let mismatch = sync_test(drawing, FRAMES).err().ok_or("it passed")?;
    assert!(mismatch.to_string().contains("checksum"), "{mismatch}");
    let desync = two_peers(cheating()?, FRAMES).err().ok_or("it passed")?;
    assert!(desync.to_string().contains("DesyncDetected"), "{desync}");
    Ok(())
}
