//! What `--mod` names: a bundled mod, or a shared library.

use std::env::consts::DLL_EXTENSION;
use std::fmt;
use std::path::{Path, PathBuf};

use ashlar_capi::SharedMod;
use ashlar_ecs::mods::{Mod, Off};
use ashlar_sim::mods::BUNDLED;
use ashlar_sim::scenario::printable;

#[derive(Clone)]
pub enum NamedMod {
    Bundled(&'static (dyn Mod + Sync)),
    Library(SharedMod, PathBuf),
}

impl NamedMod {
    /// A path has a folder or a library's extension, so a misspelt name never runs a file.
    pub fn find(word: PathBuf) -> Result<Self, String> {
        let has_folder = word.parent().is_some_and(|folder| folder != Path::new(""));
        let found = if has_folder || word.extension() == Some(DLL_EXTENSION.as_ref()) {
            #[allow(unsafe_code)]
            // SAFETY: whoever runs the command has chosen to run this code, as `--help` says.
            let library = unsafe { SharedMod::open(&word) };
            library.map(|library| Self::Library(library, word)).map_err(|error| error.to_string())
        } else {
            let (name, mut mods) =
                (word.to_string_lossy(), BUNDLED.iter().map(|bundled| bundled.code));
            let names = mods.clone().map(Mod::name);
            let bundled = mods.find(|bundled| bundled.name() == name);
            bundled.map(Self::Bundled).ok_or_else(|| Off::unknown("mod", &name, names).to_string())
        };
        found.map_err(|problem| printable(&problem))
    }

    pub fn code(&self) -> &dyn Mod {
        match self {
            Self::Bundled(code) => *code,
            Self::Library(code, _) => code,
        }
    }

    /// Whether only one of the two can be loaded, since they are different code under one name.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.code().name() == other.code().name()
            && match (self, other) {
                (Self::Bundled(_), Self::Bundled(_)) => false,
                (Self::Library(own, _), Self::Library(other, _)) => own != other,
                _ => true,
            }
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Bundled(_) => None,
            Self::Library(_, file) => Some(file),
        }
    }
}

impl fmt::Display for NamedMod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundled(_) => f.write_str("the bundled mod"),
            Self::Library(_, file) => file.display().fmt(f),
        }
    }
}
