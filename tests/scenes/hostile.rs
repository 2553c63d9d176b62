//! What must hold for any text. It is the body of the fuzz target `scene`.

use ashlar_ecs::*;

use crate::game::{self, FORMATS, Format, Health};

/// What is larger only takes longer.
const MOST_TO_WRITE_BACK: usize = 200;

/// The text is refused and nothing changes, or it loads and survives being written back. Gives how
/// many formats loaded it.
pub fn check(text: &str) -> Result<usize> {
    let mut loaded = 0;
    for format in FORMATS {
        let Ok(scene) = format.parse(text) else { continue };
        let mut world = game::world()?;
        world.create_entity(Health::default())?;
        let before = world.state_hash()?;
        match world.load_scene(&scene) {
            Ok(made) if made.entities.len() <= MOST_TO_WRITE_BACK => {
                world.state_hash()?;
                check_written(&world, format)?;
                loaded += 1;
            }
            Ok(_) => {}
            Err(Error::Scene { .. }) => assert_eq!(world.state_hash()?, before),
            Err(other) => return Err(other),
        }
        world.check_invariants()?;
    }
    Ok(loaded)
}

fn check_written(world: &World, format: Format) -> Result<()> {
    let reload = |scene: &Scene| {
        let mut world = game::world()?;
        format.load(&mut world, &format.print(scene))?;
        world.to_scene(&Default::default())
    };
    // A value that the text left out, or that only a tag can say, may be too deep to write.
    let written = match world.to_scene(&Default::default()) {
        Err(Error::Scene { problem, .. }) if problem.contains("nested") => return Ok(()),
        written => written?,
    };
    // The first load may reorder a map whose keys are entities, since they get other ids.
    let first = reload(&written)?;
    assert_eq!(format.print(&reload(&first)?), format.print(&first));
    Ok(())
}
