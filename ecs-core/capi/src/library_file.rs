//! A shared library's file: what is checked before it is loaded, and the copy that is loaded.
//!
//! The system's loader cannot be given the file itself. It would hand back an earlier library of
//! that path, and it maps the file, so a later write would change the code that is running.

#![forbid(unsafe_code)]

use std::env::consts::DLL_SUFFIX;
use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use elf::endian::AnyEndian;
use elf::file::Class;
use elf::{ElfBytes, abi};
use tempfile::TempPath;

/// It was read once, so what is checked is what is loaded. Only ELF, the format of Linux and the
/// BSDs, is looked into.
pub(crate) struct LibraryFile {
    bytes: Vec<u8>,
    folder: PathBuf,
    /// The hash of the file's bytes.
    pub(crate) hash: u64,
    /// The name by which other libraries can ask for it.
    pub(crate) soname: Option<String>,
    /// The symbols that it uses and does not define.
    pub(crate) imports: Vec<String>,
    /// The libraries that it needs and finds by its own search path, each with the hash of its file.
    pub(crate) helpers: Vec<(String, u64)>,
}

impl LibraryFile {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let (bytes, folder) = (read_file(path)?, std::path::absolute(path)?.with_file_name(""));
        let (hash, soname, imports, helpers) = (hash_of(&bytes), None, Vec::new(), Vec::new());
        let mut file = Self { bytes, folder, hash, soname, imports, helpers };
        if file.bytes.starts_with(&abi::ELFMAGIC) {
            file.read_elf().map_err(|_| {
                io::Error::other(
                    "it is cut short, damaged, or no shared library with section headers; build or copy it again",
                )
            })?;
        }
        Ok(file)
    }

    fn read_elf(&mut self) -> Result<(), Box<dyn Error>> {
        let original = self.bytes.clone();
        let elf = ElfBytes::<AnyEndian>::minimal_parse(&original)?;
        // The loader would map a segment past the end of the file, and touching it ends the
        // process.
        for segment in elf.segments().into_iter().flatten() {
            elf.segment_data(&segment)?;
        }
        let mut sections = elf.section_headers().into_iter().flatten();
        let (Some(table), Some((symbols, strings)), Some(dynamic)) = (
            sections.find(|section| section.sh_type == abi::SHT_DYNSYM),
            elf.dynamic_symbol_table()?,
            elf.dynamic()?,
        ) else {
            return Err("a table is missing".into());
        };

        let visibility =
            table.sh_offset as usize + if elf.ehdr.class == Class::ELF64 { 5 } else { 13 };
        for (number, symbol) in symbols.iter().enumerate() {
            if symbol.is_undefined() {
                self.imports.push(strings.get(symbol.st_name as usize)?.to_owned());
            } else if symbol.st_vis() == abi::STV_DEFAULT {
                // Binds the library to its own symbols, as `-fvisibility=protected` does. Otherwise
                // its function `step` would lose to the C library's, and a C++ inline variable to
                // an earlier build's.
                self.bytes[visibility + number * table.sh_entsize as usize] |= abi::STV_PROTECTED;
            }
        }

        let texts = |tag| {
            let entries = dynamic.iter().filter(|entry| entry.d_tag == tag);
            entries.map(|entry| strings.get(entry.d_val() as usize)).collect::<Result<Vec<_>, _>>()
        };
        self.soname = texts(abi::DT_SONAME)?.pop().map(str::to_owned);
        let origin = self.folder.to_string_lossy();
        let search_path = [texts(abi::DT_RUNPATH)?, texts(abi::DT_RPATH)?].concat().join(":");
        let search_path = search_path.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
        for name in texts(abi::DT_NEEDED)? {
            let folders = env::split_paths(&search_path).filter(|_| !search_path.is_empty());
            let found = folders.filter_map(|folder| read_file(&folder.join(name)).ok()).next();
            self.helpers.extend(found.map(|bytes| (name.to_owned(), hash_of(&bytes))));
        }
        Ok(())
    }

    /// Writes a private copy. It goes beside the original if it can, so that the library finds the
    /// dependencies that it keeps there.
    pub(crate) fn private_copy(&self) -> io::Result<TempPath> {
        let mut builder = tempfile::Builder::new();
        // The loader caches libraries by path, even deleted ones, so no name may be used twice.
        builder.prefix(".ashlar-").rand_bytes(16).suffix(DLL_SUFFIX);
        let mut copy = builder.tempfile_in(&self.folder).or_else(|_| builder.tempfile())?;
        copy.write_all(&self.bytes).map(|()| copy.into_temp_path())
    }
}

/// Reading a named pipe or a device might never end.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    fs::read(path)
}

fn hash_of(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
