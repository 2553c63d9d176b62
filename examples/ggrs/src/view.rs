//! What one peer shows. It is all local, so the other peer needs none of it.

use ashlar_ecs::{
    Changed, IntoSystem, PresentationSystemGroup, Query, ResMut, Resource, Result, World,
};

use crate::game::{CELLS, Cell, Miner, WIDTH};

/// It drifts towards the player's miner, and a rollback does not jerk it back.
#[derive(Resource, Default)]
#[resource(local)]
pub struct Camera {
    pub column: f32,
    /// Replayed frames count too.
    pub frames_seen: u64,
    pub picture: String,
}

pub fn add_view(world: &mut World) -> Result<()> {
    world.insert_resource(Camera::default())?;
    world.add_system(render.local_system().in_group::<PresentationSystemGroup>()).map(drop)
}

/// It draws again only when some `Cell` has been written, by a frame or by a rollback.
fn render(
    moved: Query<(&Cell, Changed<Cell>)>,
    cells: Query<(&Cell, Option<&Miner>)>,
    mut camera: ResMut<Camera>,
) {
    camera.frames_seen += 1;
    if moved.is_empty() {
        return;
    }
    let mut grid = ['.'; CELLS];
    for (cell, miner) in cells {
        grid[cell.0 as usize] = miner.map_or('*', |miner| char::from(b'A' + miner.player));
        if miner.is_some_and(|miner| miner.player == 0) {
            camera.column += ((cell.0 as usize % WIDTH) as f32 - camera.column) / 8.0;
        }
    }
    let left = (camera.column as usize + WIDTH / 2) % WIDTH;
    let row = |cells: &[char]| String::from_iter(cells[left..].iter().chain(&cells[..left]));
    camera.picture = Vec::from_iter(grid.chunks(WIDTH).map(row)).join("\n");
}
