//! Reads saves, and writes and compares the files that the commands are given.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ashlar_ecs::{AtomicFile, Save};
use ashlar_sim::scenario::printable;

use crate::failure::Failure;

pub fn read_save(path: &Path) -> Result<Save, Failure> {
    Save::read(path).map_err(|cause| match cause {
        ashlar_ecs::Error::File { .. } => Failure::BadSave(cause.to_string()),
        _ => Failure::bad_save(path, cause),
    })
}

/// Prints the lines with control characters escaped, since they may quote a save.
pub fn print(what: &str, lines: impl IntoIterator<Item = String>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line)));
    let written = written.and_then(|()| out.flush());
    written.map_err(|cause| Failure::Output { destination: what.to_owned(), cause })
}

/// Whether two paths lead to one plain file, or would once it is created.
pub fn are_one_file(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| {
        let path = behind_links(path);
        Some(fs::canonicalize(folder_of(&path)).ok()?.join(path.file_name()?))
    };
    // Comparing opens both, which would block on a named pipe; hence the test for plain files.
    if a.is_file() && b.is_file() {
        return same_file::is_same_file(a, b).unwrap_or(false);
    }
    !a.exists() && resolved(a).is_some_and(|a| Some(a) == resolved(b))
}

/// Checks before a long run that its output can be written.
pub fn check_can_create(path: &Path) -> Result<(), Failure> {
    AtomicFile::create(path).map(drop).map_err(|cause| cannot_write(path, cause))
}

/// Replaces a file in one step, so that a failure leaves the old one whole. A link is followed.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut AtomicFile) -> io::Result<()>,
) -> Result<(), Failure> {
    let written =
        AtomicFile::create(path).and_then(|mut file| write(&mut file).and_then(|()| file.commit()));
    written.map_err(|cause| cannot_write(path, cause))
}

fn cannot_write(path: &Path, cause: io::Error) -> Failure {
    Failure::Output { destination: path.display().to_string(), cause }
}

/// Where a write to `path` lands, even if no file is there yet.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(path))
}
