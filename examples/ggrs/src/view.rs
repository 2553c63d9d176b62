//! What one peer shows. It is all local, so the other peer needs none of it.

use ashlar_ecs::{
    EntityQuery, PresentationSystemGroup, Resource, Result, System, SystemResult, SystemState,
    World,
};

use crate::game::{CELLS, Cell, Miner, WIDTH};

/// It drifts towards the player's miner, and a rollback does not jerk it back.
#[derive(Resource, Default)]
#[resource(local)]
pub struct Camera {
    pub column: f32,
    /// Replayed frames count too.
    pub frames_seen: u64,
}

/// It draws again only when some `Cell` has been written, by a frame or by a rollback.
#[derive(Default)]
pub struct Render {
    moved: EntityQuery,
    pub picture: String,
}

pub fn add_view(world: &mut World) -> Result<()> {
    world.insert_resource(Camera::default())?;
    let render = world.create_system(Render::default())?;
    world.add_to_group::<PresentationSystemGroup>(render)
}

impl System for Render {
    fn is_local(&self) -> bool {
        true
    }

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.moved = state.query().all::<Cell>().build()?;
        Ok(self.moved.set_changed_filter::<Cell>(state)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        state.resource_mut::<Camera>()?.frames_seen += 1;
        if self.moved.is_empty(state)? {
            return Ok(());
        }
        let (mut grid, mut target) = (['.'; CELLS], 0.0);
        state.for_each::<(&Cell, Option<&Miner>)>(|(cell, miner)| {
            grid[cell.0 as usize] = miner.map_or('*', |miner| char::from(b'A' + miner.player));
            if miner.is_some_and(|miner| miner.player == 0) {
                target = (cell.0 as usize % WIDTH) as f32;
            }
        })?;
        let camera = state.resource_mut::<Camera>()?;
        camera.column += (target - camera.column) / 8.0;
        let left = (camera.column as usize + WIDTH / 2) % WIDTH;
        let row = |cells: &[char]| String::from_iter(cells[left..].iter().chain(&cells[..left]));
        self.picture = Vec::from_iter(grid.chunks(WIDTH).map(row)).join("\n");
        Ok(())
    }
}
