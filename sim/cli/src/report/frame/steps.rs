//! A frame as the list of what its main thread did, beside the graph of its dependencies.

use std::fmt::{self, Write};

use ashlar_ecs::recording::{Job, SyncPoint};

use super::scene::{Scene, system_name};
use crate::report::markup::{Text, begin_table};
use crate::units;

/// The style sheet gives the table's rows this height, so that the graph lines up.
const ROW_HEIGHT: usize = 26;
const GRAPH_WIDTH: usize = 110;

enum Step<'a> {
    Schedule(&'a Job),
    Wait(&'a SyncPoint),
}

pub fn write(out: &mut String, scene: &Scene) -> fmt::Result {
    let jobs = scene.jobs().map(|(number, job)| (number, Step::Schedule(job)));
    let waits = scene.sync_points().map(|(number, sync)| (number, Step::Wait(sync)));
    let mut steps = Vec::from_iter(jobs.chain(waits));
    steps.sort_by_key(|(_, step)| match step {
        Step::Schedule(job) => job.scheduled_at,
        Step::Wait(sync) => sync.interval.start,
    });

    writeln!(out, "<div class='scroll steps' style='--row:{ROW_HEIGHT}px'>")?;
    graph(out, scene, &steps)?;
    begin_table(out, &["", "job or sync point", "system", "follows", "kind", ">threads", ">time"])?;
    for &(number, ref step) in &steps {
        match step {
            Step::Schedule(job) => job_row(out, scene, number, job)?,
            Step::Wait(sync) => sync_row(out, scene, number, sync)?,
        }
    }
    writeln!(out, "</tbody></table></div>")
}

fn graph(out: &mut String, scene: &Scene, steps: &[(usize, Step)]) -> fmt::Result {
    let height = (steps.len() + 1) * ROW_HEIGHT;
    writeln!(out, "<svg width='{GRAPH_WIDTH}' height='{height}'>")?;
    let is_job = |&row: &usize| matches!(steps[row].1, Step::Schedule(_));
    let middles = (0..steps.len()).filter(is_job).map(|row| (2 * row + 3) * ROW_HEIGHT / 2);
    let middles = Vec::from_iter(middles);
    for (number, job) in scene.jobs() {
        for earlier in scene.numbers(&job.dependencies) {
            let (from, to) = (middles[earlier - 1] + 4, middles[number - 1] - 4);
            let pull = GRAPH_WIDTH.saturating_sub(18 + (to - from) / 3);
            writeln!(
                out,
                "<path class='arrow' data-from='{earlier}' data-to='{number}' \
                 d='M{GRAPH_WIDTH} {from}C{pull} {from} {pull} {to} {GRAPH_WIDTH} {to}'/>",
            )?;
        }
    }
    writeln!(out, "</svg>")
}

fn job_row(out: &mut String, scene: &Scene, number: usize, job: &Job) -> fmt::Result {
    writeln!(
        out,
        "<tr {}><td class='badge' style='background:{}'>{number}</td><td>{}</td><td>{}</td>\
         <td>{}</td><td>{}</td><td class='number'>{}</td><td class='number'>{}</td></tr>",
        scene.job_attributes(number, job),
        scene.colour(job.system.as_deref()),
        Text(&job.name),
        Text(system_name(job.system.as_deref())),
        scene.list(&job.dependencies),
        job.mode,
        scene.stretches(number).count(),
        units::time(scene.stretches(number).map(|stretch| stretch.duration()).sum()),
    )
}

fn sync_row(out: &mut String, scene: &Scene, number: usize, sync: &SyncPoint) -> fmt::Result {
    let is_late = sync.interval.start > scene.frame().end;
    writeln!(
        out,
        "<tr class='sync' {}><td class='badge'>S{number}</td><td>wait for {}</td><td>{}</td>\
         <td>{}</td><td colspan='2'>{}</td><td class='number'>{}</td></tr>",
        scene.sync_attributes(number, sync),
        Text(&sync.reason),
        Text(system_name(sync.system.as_deref())),
        scene.list(&sync.jobs),
        if is_late { "sync point, after the frame" } else { "sync point" },
        units::time(sync.interval.duration()),
    )
}
