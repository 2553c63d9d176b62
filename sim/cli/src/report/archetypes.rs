//! The table of archetypes.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use ashlar_ecs::World;
use indicatif::HumanCount;

use super::markup::{Text, begin_table, joined};
use crate::units;

pub fn write(out: &mut String, world: &World) -> fmt::Result {
    let mut archetypes = Vec::from_iter(world.archetypes().filter(|own| own.entity_count > 0));
    archetypes.sort_by_key(|archetype| Reverse(archetype.entity_count));
    writeln!(
        out,
        "<p>Entities with the same component types share an archetype, whose chunks each hold a \
         fixed number of them. A parallel job hands out whole chunks, so full ones are best. At \
         the end, {} in {} took {}.</p><div class='scroll'>",
        units::count(archetypes.iter().map(|own| own.chunk_count as u64).sum(), "chunk"),
        units::count(archetypes.len() as u64, "archetype"),
        units::bytes(archetypes.iter().map(|own| own.chunk_bytes as u64).sum()),
    )?;
    begin_table(out, &["components", ">entities", ">chunks", ">capacity", "occupancy", ">memory"])?;
    for archetype in archetypes {
        let names =
            archetype.components.iter().map(|name| name.rsplit("::").next().unwrap_or(name));
        let [entities, chunks, capacity] =
            [archetype.entity_count, archetype.chunk_count, archetype.capacity]
                .map(|count| count as u64);
        let occupancy = 100.0 * entities as f64 / (chunks * capacity) as f64;
        writeln!(
            out,
            "<tr><td class='names'>{}</td><td class='number'>{}</td><td class='number'>{}</td>\
             <td class='number'>{capacity}</td>\
             <td><span class='gauge'><i style='width:{occupancy:.1}%'></i></span>{occupancy:.1}%</td>\
             <td class='number'>{}</td></tr>",
            Text(joined(names, ", ")),
            HumanCount(entities),
            HumanCount(chunks),
            units::bytes(archetype.chunk_bytes as u64),
        )?;
    }
    writeln!(out, "</tbody></table></div>")
}
