//! `ashlar list`: the names of the systems, queries and components that mods can use.

use ashlar_ecs::mods::{ComponentType, SystemInfo};
use ashlar_ecs::{FieldType, Scheduler, SimulationSystemGroup, World};
use ashlar_sim::mods::BUNDLED;
use ashlar_sim::vocabulary::{Attribute, AttributeRegistry};
use ashlar_sim::{City, Scenario};

use crate::failure::Failure;
use crate::files::print;

pub fn run() -> Result<(), Failure> {
    let mut city = City::new(&Scenario::parse("empty", b"")?, Scheduler::default())?;
    let world = city.world_mut();

    let mut lines = vec!["Mods, for `ashlar run --mod NAME`:".to_owned()];
    lines.extend(
        BUNDLED.iter().map(|bundled| format!("  {:<20}{}", bundled.code.name(), bundled.effect)),
    );

    lines.extend(
        ["", "Systems, with their queries. Those of the simulation group come first, in order:"]
            .map(str::to_owned),
    );
    let (order, mut systems) = (world.members_of::<SimulationSystemGroup>()?, world.systems());
    systems.sort_by_key(|system| {
        order.iter().position(|&member| member == system.handle()).unwrap_or(usize::MAX)
    });
    lines.extend(systems.iter().map(system_line));

    lines.extend(["", "Components, with their fields:"].map(str::to_owned));
    lines.extend(
        ComponentType::all(world).iter().flat_map(|component| component_lines(world, component)),
    );

    let attributes = Vec::from_iter(AttributeRegistry::GAME.iter().map(Attribute::name));
    lines.extend([String::new(), format!("Attributes: {}", attributes.join(", "))]);
    print("the list", lines)
}

fn system_line(system: &SystemInfo) -> String {
    let queries = Vec::from_iter(system.query_names()).join(", ");
    format!("  {:<30}{queries}", system.name()).trim_end().to_owned()
}

fn component_lines(world: &World, component: &ComponentType) -> Vec<String> {
    let traits = [
        (component.is_buffer(), "buffer"),
        (component.is_enableable(), "enableable"),
        (world.is_replicated(component), "replicated"),
    ];
    let traits = Vec::from_iter(traits.into_iter().filter_map(|(has, name)| has.then_some(name)));
    let heading = format!("  {:<38}{}", component.name(), traits.join(", ")).trim_end().to_owned();
    let fields = match component.field_type() {
        FieldType::Struct(fields) => Vec::from_iter(
            fields.iter().map(|field| format!("      {}: {}", field.name, field.field_type)),
        ),
        whole => vec![format!("      {whole}")],
    };
    [heading].into_iter().chain(fields).collect()
}
