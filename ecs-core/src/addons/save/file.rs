//! Saves on disk.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

use super::Save;
use super::atomic_file::{AtomicFile, not_a_file};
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
        let metadata = fs::metadata(path).map_err(failure)?;
        let len =
            metadata.is_file().then_some(metadata.len()).ok_or_else(|| failure(not_a_file()))?;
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

    /// Replaces or creates a file in one step, through an [`AtomicFile`]. So a crash or a full disk
    /// leaves an earlier file whole. A link is followed, and permissions are kept.
    ///
    /// # Errors
    /// If the file is read-only or the user may not write it, `path` is something other than a file,
    /// or any step fails.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let failure = |cause| Error::File { action: "write", path: path.to_owned(), cause };
        let mut file = AtomicFile::create(path).map_err(failure)?;
        file.write_all(&self.bytes).and_then(|()| file.commit()).map_err(failure)
    }
}

/// The checksum that is computed from the file, and the one that is stored at its end.
fn checksums(file: &mut File, len: u64) -> io::Result<(u64, [u8; CHECKSUM_LEN])> {
    let (mut hasher, mut stored) = (Xxh3Default::new(), [0; CHECKSUM_LEN]);
    file.rewind()?;
    io::copy(&mut file.take(len - CHECKSUM_LEN as u64), &mut hasher)?;
    file.read_exact(&mut stored).map(|()| (hasher.digest(), stored))
}
