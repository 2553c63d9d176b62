//! What the commands ask of the files that they are given.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ashlar_ecs::Save;
use ashlar_sim::scenario::printable;

use crate::failure::Failure;

pub fn read_save(path: &Path) -> Result<Save, Failure> {
    Save::read(path).map_err(|cause| match cause {
        ashlar_ecs::Error::File { .. } => Failure::BadSave(cause.to_string()),
        _ => Failure::bad_save(path, cause),
    })
}

/// The lines have text from a save, which must not steer the terminal.
pub fn print(what: &str, lines: impl IntoIterator<Item = String>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line)));
    let written = written.and_then(|()| out.flush());
    written.map_err(|cause| Failure::Output { destination: what.to_owned(), cause })
}

/// Whether two paths lead to one plain file, or would once it is created.
pub fn are_one_file(a: &Path, b: &Path) -> bool {
    let resolved =
        |path: &Path| Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?));
    // Comparing opens both, which would block on a named pipe; hence the test for plain files.
    if a.is_file() && b.is_file() {
        return same_file::is_same_file(a, b).unwrap_or(false);
    }
    !a.exists() && resolved(a).is_some_and(|a| Some(a) == resolved(b))
}

/// So that a long run does not end in a save that cannot be written.
pub fn check_can_create(path: &Path) -> Result<(), Failure> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let probe = folder_of(&target).join(format!(".ashlar-{}-probe.tmp", std::process::id()));
    let names_a_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
    let outcome = match names_a_folder || (path.exists() && !path.is_file()) {
        true => Err(io::Error::other("it is not a regular file")),
        false => File::create_new(&probe).map(drop).and_then(|()| fs::remove_file(&probe)),
    };
    outcome.map_err(|cause| Failure::Output { destination: path.display().to_string(), cause })
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(path))
}
