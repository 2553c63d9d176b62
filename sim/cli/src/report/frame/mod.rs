//! The section on one busy frame.

mod axis;
mod choice;
mod scene;
mod steps;
mod timeline;

use std::fmt::{self, Write};

use ashlar_ecs::recording::Recording;

use crate::units;
pub use choice::BusyFrames;
use scene::Scene;
use timeline::{Scale, Timeline};

pub fn write(out: &mut String, recording: Option<&Recording>) -> fmt::Result {
    let Some(recording) = recording else {
        return writeln!(out, "<p>No frame of this run scheduled a job.</p>");
    };
    let scene = Scene::new(recording);
    write!(
        out,
        "<p>Frame {} is of median length among the busiest. It took {}, with {} and {}.",
        recording.frames[0].number,
        units::time(scene.frame().duration()),
        units::count(recording.jobs.len() as u64, "job"),
        units::count(recording.sync_points.len() as u64, "sync point"),
    )?;
    if let idle @ 1.. = recording.threads.len() - scene.threads().len() {
        write!(out, " {} ran none of its jobs.", units::count(idle as u64, "worker"))?;
    }
    writeln!(out, "</p>{}", include_str!("guide.html"))?;

    writeln!(
        out,
        "<h3>Who ran what <small>Short things are widened, so the time scale is uneven.</small></h3>"
    )?;
    Timeline::new(&scene, Scale::Widened).write(out)?;
    writeln!(
        out,
        "<p id='detail'>Point at a job or a sync point, or tab to it, to see all that it waits for.</p>"
    )?;
    writeln!(out, "<h3>The same, true to scale</h3>")?;
    Timeline::new(&scene, Scale::True).write(out)?;
    writeln!(
        out,
        "<h3>Step by step <small>What the main thread asked for, in that order.</small></h3>"
    )?;
    steps::write(out, &scene)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::rehearsal::Rehearsal;

    #[test]
    fn names_stay_text_and_each_dependency_has_its_arrows() {
        for microseconds in [0, 100] {
            let mut html = String::new();
            write(&mut html, Some(&Rehearsal::new().frame(3, microseconds))).unwrap();
            for name in ["job", "worker", "waiter"] {
                assert!(html.contains(&format!("&lt;{name}&gt;&#39;&amp;")), "{html}");
                assert!(!html.contains(&format!("<{name}>")), "{html}");
            }
            for ends in ["data-from='1' data-to='2'", "data-from='2' data-to='3'"] {
                assert_eq!(html.matches(ends).count(), 2, "{html}");
            }
            assert!(html.contains("<td>1–3</td>") && !html.contains("NaN"), "{html}");
        }
    }
}
