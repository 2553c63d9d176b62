use super::*;
use crate::hierarchy::{ChildOf, LocalTransform, WorldTransform};
use crate::rollback::HISTORY;

fn no_workers() -> Scheduler {
    Scheduler::with_workers(0).unwrap()
}

fn game_at(frame: u64) -> Fallible<Game> {
    let mut game = Game::new(no_workers())?;
    game.run_until(frame)?;
    Ok(game)
}

#[test]
fn the_schedule_does_not_change_the_outcome() -> Fallible {
    let arrival = ORDER.frame + DELAY;
    let expected = play(no_workers(), arrival)?.state_hash()?;
    for scheduler in
        [Scheduler::with_workers(3)?, Scheduler::with_chaos(1), Scheduler::with_chaos(2)]
    {
        assert_eq!(play(scheduler, arrival)?.state_hash()?, expected);
    }
    Ok(())
}

#[test]
fn a_late_order_has_the_effect_of_a_punctual_one() -> Fallible {
    let late = play(no_workers(), ORDER.frame + DELAY)?;
    assert_eq!(late.state_hash()?, play(no_workers(), ORDER.frame)?.state_hash()?);

    let unordered = game_at(FRAMES)?.world;
    assert_ne!(late.state_hash()?, unordered.state_hash()?);
    // The rally point alone would change the hash, so check that the ships have obeyed too.
    assert_ne!(picture::draw(&late)?, picture::draw(&unordered)?);
    Ok(())
}

#[test]
fn an_order_older_than_the_history_is_refused() -> Fallible {
    let mut game = game_at(HISTORY as u64 + 1)?;
    let before = game.world.state_hash()?;
    assert!(game.receive(Order { frame: 0, ..ORDER }).is_err());
    assert_eq!(game.world.state_hash()?, before);
    game.receive(Order { frame: 1, ..ORDER })
}

#[test]
fn turrets_ride_on_their_ships_and_die_with_them() -> Fallible {
    let world = game_at(FRAMES)?.world;
    let ships = world.iter::<&Ship>()?.count();
    assert!(
        0 < ships && ships < 2 * setup::SHIPS_PER_TEAM,
        "some ships should sink, and some survive"
    );
    assert_eq!(world.iter::<&Turret>()?.count(), 2 * ships);

    for (parent, mount, placed) in world.iter::<(&ChildOf, &LocalTransform, &WorldTransform)>()? {
        let ship = world.get_component::<WorldTransform>(parent.0)?;
        assert_eq!(placed.position, ship.position + mount.position.rotated(ship.heading));
    }
    Ok(())
}
