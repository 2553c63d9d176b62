//! Replacing a file in one step.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

/// The next contents of a file, which take its place in one step. [`Save::write`](super::Save::write)
/// uses it, and so can any other file of a game.
///
/// What is written goes to a temporary file in the same folder. So a crash or a full disk leaves
/// the earlier file whole, and so does dropping this without a [`commit`](Self::commit).
///
/// ```no_run
/// use std::io::Write;
///
/// let mut file = ashlar_ecs::AtomicFile::create("settings.txt")?;
/// writeln!(file, "volume = 7")?;
/// file.commit()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is replaced before `commit`"]
pub struct AtomicFile {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl AtomicFile {
    /// Begins to replace or create the file at `path`. A link is followed. An earlier file's
    /// permissions are kept, and so are its owner and group, as far as the user may set them.
    ///
    /// # Errors
    /// If the user may not write the file or its folder, or `path` is something other than a file.
    /// A read-only file is refused even to the superuser.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let (target, earlier) = find_target(path.as_ref())?;
        let mut options = File::options();
        options.write(true).create_new(true);
        if earlier.is_some() {
            // Nobody else may open it before it has the earlier file's permissions.
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let temporary = tempfile::Builder::new()
            .prefix(".ashlar-")
            .suffix(".tmp")
            .make_in(folder_of(&target), |path| options.open(path))?;
        if let Some(earlier) = earlier {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Separately, since a user who may not give a file away may still set its group.
                _ = fchown(temporary.as_file(), None, Some(earlier.gid()));
                _ = fchown(temporary.as_file(), Some(earlier.uid()), None);
            }
            temporary.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(Self { temporary, target })
    }

    /// Syncs the new contents, renames them to the file's name, and syncs the folder.
    ///
    /// # Errors
    /// If a step fails. The file then has either its earlier contents or its new ones, whole.
    pub fn commit(self) -> io::Result<()> {
        self.temporary.as_file().sync_all()?;
        self.temporary.persist(&self.target)?;
        File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all()).or_else(|cause| {
            // Some systems cannot open or sync a folder at all.
            use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
            let is_impossible =
                matches!(cause.kind(), InvalidInput | PermissionDenied | Unsupported);
            if is_impossible { Ok(()) } else { Err(cause) }
        })
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.as_file().flush()
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().expect("a file's absolute path has a folder")
}

pub(super) fn not_a_file() -> io::Error {
    io::Error::other("it is not a regular file")
}

/// The absolute path at which a write to `path` lands, and the file that is there now.
fn find_target(path: &Path) -> io::Result<(PathBuf, Option<Metadata>)> {
    match fs::metadata(path) {
        Ok(earlier) if !earlier.is_file() => Err(not_a_file()),
        Ok(earlier) if earlier.permissions().readonly() => Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "it is read-only; make it writable, or name another file",
        )),
        Ok(earlier) => {
            // A rename needs only the right to write the folder, so ask for the file's own.
            File::options().write(true).open(path)?;
            Ok((fs::canonicalize(path)?, Some(earlier)))
        }
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cause),
        Err(_) if path.to_string_lossy().ends_with(path::is_separator) => Err(not_a_file()),
        Err(_) => match fs::read_link(path) {
            Ok(next) => find_target(&path.with_file_name(next)),
            Err(_) => Ok((path::absolute(path)?, None)),
        },
    }
}
