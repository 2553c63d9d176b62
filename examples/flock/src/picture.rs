//! The field as text.

use crate::combat::Shell;
use crate::flocking::{Ship, Team};
use crate::hierarchy::LocalTransform;
use crate::vector::Vector;
use ashlar_ecs::{Result, With, World};

pub fn draw(world: &World) -> Result<String> {
    let mut rows = [['.'; 72]; 14];
    let mut plot = |Vector { x, y }, symbol| {
        // A character is about twice as tall as it is wide.
        let cell = rows.get_mut((y / 2.0) as usize).and_then(|row| row.get_mut(x as usize));
        if let Some(cell) = cell.filter(|_| x >= 0.0 && y >= 0.0) {
            *cell = symbol;
        }
    };
    for (shell, ()) in world.iter::<(&LocalTransform, With<Shell>)>()? {
        plot(shell.position, '*');
    }
    for (ship, &team, ()) in world.iter::<(&LocalTransform, &Team, With<Ship>)>()? {
        plot(ship.position, if team == Team::Red { 'R' } else { 'b' });
    }
    Ok(rows.map(String::from_iter).join("\n"))
}
