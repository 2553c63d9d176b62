//! Ashlar beside its peers and plain `Vec`s. `docs/performance.md` describes the method.
//!
//! | to see | read |
//! | --- | --- |
//! | the rows, with their sizes and targets | [`catalogue`] |
//! | what a row does, written once for all contestants | [`workloads`] |
//! | how one library does it | [`contestants`] |
//! | how it is measured | [`harness`] |

mod catalogue;
mod checksum;
mod contestants;
mod data;
mod harness;
mod kernels;
mod options;
mod report;
mod workloads;

use std::process::ExitCode;

use catalogue::Table;
use harness::outcome::{Outcome, Score};
use harness::{Method, Workload, memory, process};
use options::{Options, USAGE};
use report::{chart, markdown};

const MISSED: u8 = 1;
const MISUSED: u8 = 2;
const BROKEN: u8 = 3;

fn main() -> ExitCode {
    let options = match Options::parse(std::env::args().skip(1).collect()) {
        Ok(options) => options,
        Err(mistake) => return usage(&mistake),
    };
    if options.help {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let mut tables = catalogue::tables();
    if let Some(name) = &options.child {
        let mut workloads = tables.iter().flat_map(|table| &table.workloads);
        let Some(workload) = workloads.find(|workload| workload.name == name) else {
            return usage("no workload has that name");
        };
        process::serve(workload, &options);
        return ExitCode::SUCCESS;
    }

    tables.iter_mut().for_each(|table| narrow(table, &options));
    tables.retain(|table| !table.workloads.is_empty());
    if tables.is_empty() {
        return usage("no workload matches");
    }
    if options.list {
        for table in &tables {
            table.workloads.iter().for_each(|row| println!("{:<9} {}", table.key, row.name));
        }
        return ExitCode::SUCCESS;
    }
    match run(&tables, &options) {
        Ok(misses) if misses > 0 && options.check => ExitCode::from(MISSED),
        Ok(_) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::from(BROKEN)
        }
    }
}

fn usage(mistake: &str) -> ExitCode {
    eprintln!("error: {mistake}\n{USAGE}");
    ExitCode::from(MISUSED)
}

/// Drops the workloads that were not asked for. A mean of the rest would mislead.
fn narrow(table: &mut Table, options: &Options) {
    let full_size = table.workloads.len();
    table.workloads.retain(|workload| {
        options.wants_workload(table.key, workload.name)
            && workload.chosen_runners(options).next().is_some()
            && (workload.method != Method::Memory || memory::CAN_READ_RESIDENT_SIZE)
            && (workload.method != Method::ProcessorTime || process::CAN_READ_PROCESSOR_TIME)
    });
    if table.workloads.len() < full_size {
        table.mean_target = None;
    }
}

/// Prints each row as soon as it is measured, and counts the targets that were not met.
fn run(tables: &[Table], options: &Options) -> Result<usize, String> {
    let mut sections = Vec::new();
    for table in tables {
        let layout = markdown::Layout::new(table, options);
        layout.print_heading(table);
        let mut scores = Vec::new();
        for workload in &table.workloads {
            let outcome = measure(workload, options)?;
            layout.print_outcome(&outcome);
            scores.push(outcome.score());
        }
        if let Some(mean) = table.mean_target.and_then(|goal| Score::geometric_mean(&scores, goal))
        {
            layout.print_summary(mean);
            scores.push(mean);
        }
        println!();
        sections.push(chart::Section { title: table.title, scores });
    }
    if let Some(path) = &options.chart {
        chart::draw(path, &sections)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(sections
        .iter()
        .flat_map(|section| &section.scores)
        .filter(|row| !row.passes_check())
        .count())
}

fn measure<'a>(workload: &'a Workload, options: &Options) -> Result<Outcome<'a>, String> {
    process::measure(workload, options)
        .and_then(|records| Outcome::new(workload, records))
        .map_err(|failure| format!("`{}`: {failure}", workload.name))
}
