//! Loading a mod from a shared library.

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ashlar_ecs::mods::{Loader, Mod, Off};
use libloading::Library;

use crate::library_file::LibraryFile;
use crate::status::{AshlarStatus, call_back};
use crate::table::{ASHLAR_API_VERSION, TABLE, Table};
use crate::world::{AshlarWorld, Target};

type Init = unsafe extern "C" fn(*const Table, *mut AshlarWorld) -> AshlarStatus;

/// A mod in a shared library that was written against `ashlar.h`. Two are equal if their files
/// had the same bytes.
///
/// ```no_run
/// use ashlar_capi::SharedMod;
///
/// // SAFETY: it is ours, and keeps the header's rules.
/// let bonus = unsafe { SharedMod::open("./libbonus.so")? };
/// ashlar_ecs::World::new().load_mod(&bonus)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SharedMod {
    name: String,
    init: Init,
    /// The hash of its file's bytes.
    hash: u64,
}

/// A library that was loaded, and so stays loaded.
struct Opened {
    path: PathBuf,
    /// The names that now stand for a library in this process, each with the hash of its file.
    names: Vec<(String, u64)>,
    shared_mod: SharedMod,
}

static OPENED: Mutex<Vec<Opened>> = Mutex::new(Vec::new());

/// Why a file cannot be loaded as a mod.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum OpenError {
    /// The system cannot load it.
    #[error("cannot load {}: {reason}", .path.display())]
    #[non_exhaustive]
    NotALibrary { path: PathBuf, reason: String },
    /// It uses a symbol that nothing defines, or calls the engine by a function's name.
    #[error(
        "{} uses `{symbol}`, which a mod cannot link to; call the engine through the `api` that `ashlar_mod_init` is given, and define or link whatever else the mod uses",
        .path.display()
    )]
    #[non_exhaustive]
    UnresolvedSymbol { path: PathBuf, symbol: String },
    /// It brings a library along, and the system would use an earlier one of that name in its place.
    #[error(
        "{} needs its own `{library}`, but another library of that name was loaded with {}; link it statically, or rename it",
        .path.display(),
        .other.display()
    )]
    #[non_exhaustive]
    LibraryClash { path: PathBuf, library: String, other: PathBuf },
    /// It lacks one of the three functions that a mod exports.
    #[error("{} is no Ashlar mod: it does not export `{symbol}`", .path.display())]
    #[non_exhaustive]
    MissingSymbol { path: PathBuf, symbol: &'static str },
    /// It was built with a header that this library does not know.
    #[error(
        "{} was built for version {version} of ashlar.h, and this program knows 1 to {ASHLAR_API_VERSION}; rebuild it, or update the program",
        .path.display()
    )]
    #[non_exhaustive]
    WrongVersion { path: PathBuf, version: u32 },
    /// Its name is null or empty.
    #[error("{} gives no name from `ashlar_mod_name`", .path.display())]
    #[non_exhaustive]
    NoName { path: PathBuf },
}

impl SharedMod {
    /// Loads what the file at `path` holds now; no other folder is searched. The code runs from a
    /// private copy, so the file may be rebuilt or deleted, and opened again. Each build stays loaded
    /// until the process ends, since worlds and jobs may hold its functions.
    ///
    /// # Errors
    /// If it is no whole library, uses a symbol that cannot be resolved, lacks a function, has a
    /// version that is unknown, or needs a library whose name another has taken.
    ///
    /// # Safety
    /// The library runs with all the rights of this program, from now on. It must keep the rules that
    /// open `ashlar.h`.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref();
        let file = LibraryFile::read(path).map_err(|cause| not_a_library(path, cause))?;
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        refuse_wrong_links(path, &file, &opened)?;
        let absolute = std::path::absolute(path).map_err(|cause| not_a_library(path, cause))?;
        let is_same =
            |other: &&Opened| other.path == absolute && other.shared_mod.hash == file.hash;
        if let Some(earlier) = opened.iter().find(is_same) {
            return Ok(earlier.shared_mod.clone());
        }
        // SAFETY: the caller trusts the library's code.
        let shared_mod = unsafe { Self::load(path.to_owned(), &file) }?;
        let names = file.soname.map(|name| (name, file.hash)).into_iter().chain(file.helpers);
        opened.push(Opened {
            path: absolute,
            names: names.collect(),
            shared_mod: shared_mod.clone(),
        });
        Ok(shared_mod)
    }

    /// # Safety
    /// As for [`open`](Self::open).
    unsafe fn load(path: PathBuf, file: &LibraryFile) -> Result<Self, OpenError> {
        let copy = file.private_copy().map_err(|cause| {
            not_a_library(&path, format_args!("no private copy can be made: {cause}"))
        })?;
        // SAFETY: the caller trusts the library's code, and so its initialisers.
        let library = unsafe { load_whole(&copy) }.map_err(|error| {
            let reason = error.source().unwrap_or(&error).to_string();
            match reason.split_once("undefined symbol: ") {
                Some((_, symbol)) => {
                    OpenError::UnresolvedSymbol { path: path.clone(), symbol: symbol.to_owned() }
                }
                None => not_a_library(&path, reason.replace(&format!("{}: ", copy.display()), "")),
            }
        })?;
        // SAFETY: the caller's promise, by which each function has the header's type. That of the
        // first is the same in every version.
        let (name, init) = unsafe {
            let version = function::<Version>(&library, &path, "ashlar_mod_api_version")?();
            if !(1..=ASHLAR_API_VERSION).contains(&version) {
                return Err(OpenError::WrongVersion { path, version });
            }
            let name = function::<Name>(&library, &path, "ashlar_mod_name")?();
            let name =
                (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned());
            (name, function::<Init>(&library, &path, "ashlar_mod_init")?)
        };
        let name = name.filter(|name| !name.is_empty()).ok_or(OpenError::NoName { path })?;
        std::mem::forget(library);
        Ok(Self { name, init, hash: file.hash })
    }
}

impl PartialEq for SharedMod {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for SharedMod {}

fn not_a_library(path: &Path, reason: impl ToString) -> OpenError {
    OpenError::NotALibrary { path: path.to_owned(), reason: reason.to_string() }
}

/// Refuses what the system's loader would resolve, but to the wrong code.
fn refuse_wrong_links(path: &Path, file: &LibraryFile, opened: &[Opened]) -> Result<(), OpenError> {
    // A mod that is linked to the C library would get a second engine, which knows none of our types.
    if let Some(symbol) = file.imports.iter().find(|symbol| symbol.starts_with("ashlar_")) {
        return Err(OpenError::UnresolvedSymbol { path: path.to_owned(), symbol: symbol.clone() });
    }
    for helper @ (library, _) in &file.helpers {
        let first = opened.iter().find(|other| other.names.iter().any(|(name, _)| name == library));
        if let Some(other) = first.filter(|other| !other.names.contains(helper)) {
            let (path, library, other) = (path.to_owned(), library.clone(), other.path.clone());
            return Err(OpenError::LibraryClash { path, library, other });
        }
    }
    Ok(())
}

/// Resolves every symbol now, and not at its first call. No later library sees this one's.
///
/// # Safety
/// The library's initialisers are sound.
unsafe fn load_whole(path: &Path) -> Result<Library, libloading::Error> {
    #[cfg(unix)]
    // SAFETY: the caller vouches for the initialisers, which are all that this runs.
    unsafe {
        use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
        Library::open(Some(path), RTLD_NOW | RTLD_LOCAL).map(Into::into)
    }
    #[cfg(not(unix))]
    // SAFETY: the caller vouches for the initialisers, which are all that this runs.
    unsafe {
        Library::new(path)
    }
}

type Version = unsafe extern "C" fn() -> u32;
type Name = unsafe extern "C" fn() -> *const c_char;

/// # Safety
/// The symbol has the type `F`, and is not used once the library is dropped.
unsafe fn function<F: Copy>(
    library: &Library,
    path: &Path,
    symbol: &'static str,
) -> Result<F, OpenError> {
    // SAFETY: the caller promises that the symbol has the type `F`, and that it does not outlive
    // the library.
    let found = unsafe { library.get::<F>(symbol) };
    found
        .map(|found| *found)
        .map_err(|_| OpenError::MissingSymbol { path: path.to_owned(), symbol })
}

impl Mod for SharedMod {
    fn name(&self) -> &str {
        &self.name
    }

    fn init(&self, loader: &mut Loader<'_>) -> Result<(), Off> {
        let mut world = AshlarWorld::new(Target::Loading(loader));
        // SAFETY: the promise made to `open`.
        call_back(|| unsafe { (self.init)(&TABLE, &raw mut world) }).map_err(Off::new)
    }
}
