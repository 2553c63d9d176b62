//! Between two steps anything may move, so a row and its cursor each have the world to themselves.

use ashlar_ecs::Result;
use ashlar_ecs::mods::{ComponentType, Context, Cursor, Next, Row};

fn two_rows(mut cursor: Cursor) -> Result<()> {
    let first = cursor.next()?;
    cursor.next()?;
    Ok(drop(first))
}

fn data_across_a_change(mut row: Row, of: &ComponentType) -> Result<()> {
    let (entity, data) = (row.entity(), row.component(of)?);
    row.world().destroy_entity(entity)?;
    Ok(drop(data))
}

fn across_the_original(context: &mut Context, next: Next) -> Result<()> {
    let mut cursor = context.cursor()?;
    next.run(context);
    cursor.next().map(drop)
}

fn main() {}
