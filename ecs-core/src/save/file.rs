//! Saves on disk.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3Default;

use super::Save;
use super::envelope::{CHECKSUM_LEN, HEADER_LEN, check_header, check_sum};
use crate::error::{Error, Result};

impl Save {
    /// Reads a file. One that is cut short, damaged or newer is refused with no more than 64 KiB of
    /// it in memory, however long it is.
    ///
    /// # Errors
    /// If it cannot be read, or as for [`from_bytes`](Self::from_bytes).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failure = |cause| Error::File { action: "read", path: path.to_owned(), cause };
        // Opening a named pipe would wait for its writer.
        let len = fs::metadata(path).and_then(only_a_file).map_err(failure)?.len();
        let mut file = File::open(path).map_err(failure)?;

        let mut bytes = Vec::new();
        (&file).take(HEADER_LEN as u64).read_to_end(&mut bytes).map_err(failure)?;
        check_header(&bytes, len)?;
        let (computed, stored) = checksums(&mut file, len).map_err(failure)?;
        check_sum(computed, stored)?;

        bytes.clear();
        let reserved = bytes.try_reserve_exact(len.try_into().unwrap_or(usize::MAX));
        reserved.map_err(io::Error::from).and_then(|()| file.rewind()).map_err(failure)?;
        file.take(len).read_to_end(&mut bytes).map_err(failure)?;
        Self::from_bytes(bytes)
    }

    /// Writes a temporary file beside `path`, syncs it, and renames it to `path`. So a crash or a
    /// full disk leaves an earlier file whole. A link is followed, and permissions are kept.
    ///
    /// # Errors
    /// If any step fails, or `path` is something other than a file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace(path, &self.bytes).map_err(|cause| Error::File {
            action: "write",
            path: path.to_owned(),
            cause,
        })
    }
}

fn only_a_file(metadata: fs::Metadata) -> io::Result<fs::Metadata> {
    if metadata.is_file() {
        Ok(metadata)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// That of the file's bytes, and the one that it ends with.
fn checksums(file: &mut File, len: u64) -> io::Result<(u64, [u8; CHECKSUM_LEN])> {
    let (mut hasher, mut block, mut stored) =
        (Xxh3Default::new(), vec![0; 64 << 10], [0; CHECKSUM_LEN]);
    let mut left = len - CHECKSUM_LEN as u64;
    file.rewind()?;
    while left > 0 {
        let block = &mut block[..left.min(64 << 10) as usize];
        file.read_exact(block)?;
        hasher.update(block);
        left -= block.len() as u64;
    }
    file.read_exact(&mut stored).map(|()| (hasher.digest(), stored))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (path, permissions) = match fs::metadata(path) {
        Ok(earlier) => (fs::canonicalize(path)?, Some(only_a_file(earlier)?.permissions())),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => return replace(&path.with_file_name(target), bytes),
            Err(_) => (path.to_owned(), None),
        },
        Err(cause) => return Err(cause),
    };
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (mut file, temporary) = create_temporary(folder)?;
    let written = permissions
        .map_or(Ok(()), |permissions| file.set_permissions(permissions))
        .and_then(|()| file.write_all(bytes))
        .and_then(|()| file.sync_all());
    drop(file);
    written
        .and_then(|()| fs::rename(&temporary, &path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
    // This makes the new name last. Some systems cannot sync a folder, and the file is whole anyway.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn create_temporary(folder: &Path) -> io::Result<(File, PathBuf)> {
    for number in 0..1000 {
        let path = folder.join(format!(".ashlar-{}-{number}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Ok((file?, path)),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
