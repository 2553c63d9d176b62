//! The field as text.

use crate::Fallible;
use crate::combat::Shell;
use crate::flocking::{Ship, Team};
use crate::hierarchy::LocalTransform;
use crate::vector::Vector;
use ashlar_ecs::World;

pub fn draw(world: &mut World) -> Fallible<String> {
    let mut rows = [['.'; 72]; 14];
    let mut plot = |Vector { x, y }, symbol| {
        // A character is about twice as tall as it is wide.
        let cell = rows.get_mut((y / 2.0) as usize).and_then(|row| row.get_mut(x as usize));
        if let Some(cell) = cell.filter(|_| x >= 0.0 && y >= 0.0) {
            *cell = symbol;
        }
    };
    world.for_each::<(&Shell, &LocalTransform)>(|(_, shell)| plot(shell.position, '*'))?;
    world.for_each::<(&Ship, &Team, &LocalTransform)>(|(_, &team, ship)| {
        plot(ship.position, if team == Team::Red { 'R' } else { 'b' })
    })?;
    Ok(rows.map(String::from_iter).join("\n"))
}
