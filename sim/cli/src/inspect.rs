//! `ashlar inspect`.

use std::path::PathBuf;

use ashlar_ecs::{Save, SavedArchetype, SavedComponent, Value};
use clap::Args;

use crate::failure::Failure;
use crate::files::{print, read_save};
use crate::units;

#[derive(Args)]
pub struct Options {
    /// A save
    file: PathBuf,

    /// Show this entity's components and fields instead
    #[arg(long, value_name = "INDEX[:VERSION]", value_parser = parse_entity)]
    entity: Option<(u32, Option<u32>)>,
}

fn parse_entity(text: &str) -> Result<(u32, Option<u32>), std::num::ParseIntError> {
    // Also accepts the form in which an entity is printed.
    let text = text.strip_prefix("Entity(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let (index, version) =
        text.split_once(':').map_or((text, None), |(index, version)| (index, Some(version)));
    Ok((index.parse()?, version.map(str::parse).transpose()?))
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let save = read_save(&options.file)?;
    let Some((index, version)) = options.entity else {
        return print("the listing", overview(&save, &options.file.to_string_lossy()));
    };
    let entity =
        save.entity_at(index).filter(|entity| version.is_none_or(|own| own == entity.version()));
    let entity = entity.ok_or_else(|| {
        let version = version.map(|version| format!(":{version}")).unwrap_or_default();
        Failure::bad_save(&options.file, format_args!("it has no entity {index}{version}"))
    })?;
    let components =
        save.components_of(entity).map_err(|cause| Failure::bad_save(&options.file, cause))?;
    print(
        "the listing",
        [entity.to_string()].into_iter().chain(components.iter().flat_map(component)),
    )
}

fn overview(save: &Save, name: &str) -> impl Iterator<Item = String> {
    let heading = [
        format!(
            "{name}: {}, saved before frame {}",
            units::bytes(save.as_bytes().len() as u64),
            save.frame()
        ),
        String::new(),
        " entities  chunks capacity occupancy     memory  archetype".to_owned(),
    ];
    let rows = save.archetypes().map(|archetype| {
        let label = format!("({})", archetype.components.join(", "));
        Usage::of(&archetype).row(&archetype.capacity.to_string(), &label)
    });
    let mut all = Usage::default();
    save.archetypes().for_each(|archetype| all.add(&Usage::of(&archetype)));
    let resources = format!("resources: {}", Vec::from_iter(save.resource_names()).join(", "));
    heading.into_iter().chain(rows).chain([all.row("", "in all"), String::new(), resources])
}

#[derive(Default)]
struct Usage {
    entities: usize,
    chunks: usize,
    room: usize,
    bytes: u64,
}

impl Usage {
    fn of(archetype: &SavedArchetype) -> Self {
        let (entities, chunks) =
            (archetype.chunk_lengths.iter().sum(), archetype.chunk_lengths.len());
        let bytes = archetype.chunk_bytes.saturating_add(archetype.buffer_bytes);
        Self { entities, chunks, room: chunks * archetype.capacity, bytes }
    }

    fn add(&mut self, other: &Self) {
        self.entities += other.entities;
        self.chunks += other.chunks;
        self.room += other.room;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }

    fn row(&self, capacity: &str, label: &str) -> String {
        let occupancy = match self.room {
            0 => "-".to_owned(),
            room => format!("{:.1}%", 100.0 * self.entities as f64 / room as f64),
        };
        format!(
            "{:>9} {:>7} {capacity:>8} {occupancy:>9} {:>10}  {label}",
            self.entities,
            self.chunks,
            units::bytes(self.bytes)
        )
    }
}

/// The component's name, and a line for each field or element.
fn component(SavedComponent { name, enabled, value, .. }: &SavedComponent) -> Vec<String> {
    let heading = format!("  {name}{}", if *enabled { "" } else { " (disabled)" });
    let parts: Vec<_> = match value {
        Value::Struct(fields) => {
            fields.iter().map(|(name, value)| format!("    {name}: {value}")).collect()
        }
        Value::List(elements) => elements
            .iter()
            .enumerate()
            .map(|(place, value)| format!("    [{place}] {value}"))
            .collect(),
        _ => vec![format!("    {value}")],
    };
    [heading].into_iter().chain(parts).collect()
}
