//! Prints a table a row at a time.

use super::{rounded, rounded_ratio};
use crate::catalogue::Table;
use crate::harness::outcome::{Outcome, Score};
use crate::options::Options;

const COLUMN_ORDER: [&str; 9] =
    ["Ashlar", "baseline", "bevy", "hecs", "flecs", "legion", "rayon", "sparsey", "Vec"];
const CELL_WIDTH: usize = 8;
const ABSENT: &str = "-";

pub struct Layout {
    name_width: usize,
    /// Those who run any of the table's workloads.
    runners: Vec<&'static str>,
}

impl Layout {
    pub fn new(table: &Table, options: &Options) -> Self {
        let mut runners: Vec<_> = (table.workloads.iter())
            .flat_map(|workload| workload.chosen_runners(options).map(|runner| runner.name))
            .collect();
        runners.sort_by_key(|name| COLUMN_ORDER.iter().position(|column| column == name));
        runners.dedup();
        let widest = table.workloads.iter().map(|workload| workload.name.len()).max();
        Self { name_width: widest.unwrap_or(0).max("workload".len()), runners }
    }

    pub fn print_heading(&self, table: &Table) {
        println!("## {}\n\n{}\n", table.title, table.caption);
        let titles = self.runners.iter().chain(&["against", "ratio", "target", "verdict"]);
        self.print_line("workload", titles.clone().map(ToString::to_string));
        let rule = format!("{}:", "-".repeat(CELL_WIDTH - 1));
        self.print_line(&"-".repeat(self.name_width), titles.map(|_| rule.clone()));
    }

    pub fn print_outcome(&self, outcome: &Outcome) {
        let figure = |name| outcome.record_of(name).map(|record| rounded(record.median()));
        let rival = outcome.ratio().and(outcome.best_rival()).map(|rival| rival.runner.clone());
        let cells = self.runners.iter().copied().map(figure).chain([rival]).map(or_absent);
        self.print_line(outcome.workload.name, cells.chain(score_cells(outcome.score())));
    }

    pub fn print_summary(&self, score: Score) {
        let blanks = (0..=self.runners.len()).map(|_| String::new());
        self.print_line(&format!("**{}**", score.name), blanks.chain(score_cells(score)));
    }

    fn print_line(&self, name: &str, cells: impl Iterator<Item = String>) {
        let cells: String = cells.map(|cell| format!(" {cell:>CELL_WIDTH$} |")).collect();
        println!("| {name:<0$} |{cells}", self.name_width);
    }
}

fn score_cells(score: Score) -> [String; 3] {
    [
        or_absent(score.ratio.map(rounded_ratio)),
        or_absent(score.target.map(rounded_ratio)),
        if score.is_missed() { "missed".into() } else { String::new() },
    ]
}

fn or_absent(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| ABSENT.into())
}
