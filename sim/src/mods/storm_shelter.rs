//! Shows a pass over a system's own query, before the system's jobs.

use ashlar_ecs::mods::{ComponentType, Link, Loader, Mod, Off};

const WORST_SEVERITY: f32 = 10.0;

/// No weather does more damage than a severity of 10.
#[derive(Clone, Copy, Debug)]
pub struct StormShelter;

impl Mod for StormShelter {
    fn name(&self) -> &str {
        "storm-shelter"
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        let hazards = loader.system("WeatherHazardSystem")?;
        let phenomenon = ComponentType::resolve(loader, "city::WeatherPhenomenonData")?;
        let severity = phenomenon.field::<f32>("damage_severity")?;

        loader.hook(&hazards, Link::default(), move |context, next| {
            if context.is_server() {
                let mut cursor = context.cursor()?;
                let saved = cursor.row();
                cursor.set_row(0)?;
                while let Some(mut row) = cursor.next()? {
                    if row.get(&severity)? > WORST_SEVERITY {
                        row.set(&severity, WORST_SEVERITY)?;
                    }
                }
                cursor.set_row(saved)?;
            }
            next.run(context);
            Ok(())
        })
    }
}
