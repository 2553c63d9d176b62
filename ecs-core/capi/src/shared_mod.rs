//! Loading a mod from a shared library.

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};

use ashlar_ecs::mods::{Loader, Mod, Off};
use libloading::Library;

use crate::status::{AshlarStatus, call_back};
use crate::table::{ASHLAR_API_VERSION, TABLE, Table};
use crate::world::{AshlarWorld, Target};

type Init = unsafe extern "C" fn(*const Table, *mut AshlarWorld) -> AshlarStatus;

/// A mod in a shared library that was written against `ashlar.h`.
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
}

/// Why a file is no mod that this library can run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum OpenError {
    /// The system cannot load it.
    #[error("cannot load {}: {reason}", .path.display())]
    #[non_exhaustive]
    NotALibrary { path: PathBuf, reason: String },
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
    /// Loads the file at `path`; no other folder is searched. It stays loaded until the process ends,
    /// since worlds and jobs may hold its functions.
    ///
    /// # Errors
    /// If it is no library, lacks a function, or has a version that is unknown.
    ///
    /// # Safety
    /// The library runs with all the rights of this program, from now on. It must keep the rules that
    /// open `ashlar.h`.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref().to_owned();
        // SAFETY: the caller's promise.
        let library = unsafe { Library::new(Path::new(".").join(&path)) }.map_err(|error| {
            let reason = error.source().unwrap_or(&error).to_string();
            OpenError::NotALibrary { path: path.clone(), reason }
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
        Ok(Self { name, init })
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
    // SAFETY: the caller's promise.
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
