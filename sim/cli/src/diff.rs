//! `ashlar diff`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;

use crate::failure::Failure;
use crate::files::{print, read_save};

#[derive(Args)]
pub struct Options {
    /// The save whose values are shown first
    a: PathBuf,

    /// The other save
    b: PathBuf,

    /// Name at most so many differences
    #[arg(long, value_name = "N", default_value = "20")]
    limit: NonZero<u32>,
}

pub enum Verdict {
    Equal,
    Different,
}

pub fn run(options: &Options) -> Result<Verdict, Failure> {
    let (a, b, limit) =
        (read_save(&options.a)?, read_save(&options.b)?, options.limit.get() as usize);
    let differences = a.diff(&b, limit.saturating_add(1)).map_err(|cause| {
        Failure::BadSave(format!("{} or {}: {cause}", options.a.display(), options.b.display()))
    })?;
    if differences.is_empty() {
        return print("the differences", ["The saves are equal.".to_owned()])
            .map(|()| Verdict::Equal);
    }
    let mut lines = vec![format!("{} | {}", options.a.display(), options.b.display())];
    lines.extend(differences.iter().take(limit).map(ToString::to_string));
    lines.extend(
        (differences.len() > limit)
            .then(|| "There are more; raise --limit to see them.".to_owned()),
    );
    print("the differences", lines).map(|()| Verdict::Different)
}
