//! Which code runs when a mod's library is opened.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ashlar_capi::{OpenError, SharedMod};
use ashlar_ecs::World;
use tempfile::TempDir;

use crate::succeed;

/// Its `init` fails with the text that `ANSWER` gives, which shows whose code has run.
const MOD: &str = r#"
ASHLAR_EXPORT uint32_t ashlar_mod_api_version(void) { return ASHLAR_API_VERSION; }
ASHLAR_EXPORT const char *ashlar_mod_name(void) { return "probe"; }
AshlarStatus ashlar_mod_init(const AshlarApi *api, AshlarWorld *world) { return api->fail(ANSWER); }
"#;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The source's extension chooses between C and C++.
    fn compile(&self, name: &str, source: &str, flags: &[&str]) -> PathBuf {
        let library = self.0.path().join(name).with_extension("so");
        fs::write(self.0.path().join(name), source).unwrap();
        succeed(
            Command::new("cc")
                .current_dir(&self.0)
                .args(["-shared", "-fPIC", concat!("-I", env!("CARGO_MANIFEST_DIR"), "/include")])
                .args([name, "-o"])
                .arg(&library)
                .args(flags),
        );
        library
    }

    fn build_mod(&self, name: &str, definitions: &str, answer: &str, flags: &[&str]) -> PathBuf {
        let functions = MOD.replace("ANSWER", answer);
        let source = format!("#define ASHLAR_MOD\n#include \"ashlar.h\"\n{definitions}{functions}");
        self.compile(name, &source, flags)
    }
}

#[allow(unsafe_code)]
fn open(path: &PathBuf) -> Result<SharedMod, OpenError> {
    // SAFETY: these tests wrote the library, and it keeps the header's rules.
    unsafe { SharedMod::open(path) }
}

#[track_caller]
fn assert_answers(opened: &SharedMod, expected: &str) {
    let answer = World::new().load_mod(opened).unwrap_err().to_string();
    assert!(answer.contains(expected), "{answer:?} lacks {expected:?}");
}

#[test]
fn f6_each_build_of_a_file_runs_its_own_code_whatever_becomes_of_the_file() {
    for (name, storage) in [("mod.c", ""), ("mod.cpp", "inline")] {
        let folder = Folder::new();
        let build = |text: &str| {
            let definition = format!("{storage} const char *text = \"{text}\";");
            folder.build_mod(name, &definition, "text", &["-Wl,-soname,libsame.so"])
        };
        let path = build("first");
        let (first, bytes) = (open(&path).unwrap(), fs::read(&path).unwrap());
        let second = open(&build("second")).unwrap();
        assert_ne!(first, second);

        // These writes are in place, unlike the linker's.
        fs::write(&path, bytes).unwrap();
        assert_answers(&open(&path).unwrap(), "first");
        fs::write(&path, "").unwrap();
        assert_answers(&first, "first");
        assert_answers(&second, "second");
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2, "no copy is left");
    }
}

#[test]
fn f6_a_mods_own_function_wins_over_the_c_librarys() {
    let folder = Folder::new();
    let definition = r#"const char *getlogin(void) { return "the mod's own"; }"#;
    let path = folder.build_mod("mod.c", definition, "getlogin()", &[]);
    assert_answers(&open(&path).unwrap(), "the mod's own");
}

#[test]
fn f6_a_symbol_that_cannot_be_resolved_is_refused_with_the_remedy() {
    let folder = Folder::new();
    folder.compile("libengine.c", "const char *ashlar_last_error(void) { return 0; }", &[]);
    let linked = ["-L.", "-lengine", "-Wl,-rpath,$ORIGIN"];
    for (symbol, flags) in
        [("nowhere", &[][..]), ("ashlar_last_error", &[]), ("ashlar_last_error", &linked)]
    {
        let declaration = format!("const char *{symbol}(void);");
        let path = folder.build_mod("mod.c", &declaration, &format!("{symbol}()"), flags);
        let message = open(&path).unwrap_err().to_string();
        assert!(message.contains(&format!("mod.so uses `{symbol}`")), "{message}");
        assert!(message.contains("through the `api`"), "{message}");
    }
}

#[test]
fn f6_a_file_that_is_cut_short_anywhere_is_refused() {
    let folder = Folder::new();
    let path = folder.build_mod("mod.c", "", "\"whole\"", &[]);
    let bytes = fs::read(&path).unwrap();
    for len in (0..bytes.len()).rev().step_by(97) {
        fs::write(&path, &bytes[..len]).unwrap();
        assert!(matches!(open(&path), Err(OpenError::NotALibrary { .. })), "{len} bytes");
    }
}

#[test]
fn f6_a_mod_gets_the_library_beside_it_or_is_refused() {
    let with_helper = |text: &str| {
        let folder = Folder::new();
        folder.compile("libhelper.c", &format!("const char *help() {{ return \"{text}\"; }}"), &[]);
        let flags = ["-L.", "-lhelper", "-Wl,-rpath,$ORIGIN"];
        open(&folder.build_mod("mod.c", "const char *help(void);", "help()", &flags))
    };
    assert_answers(&with_helper("first").unwrap(), "first");
    assert_answers(&with_helper("first").unwrap(), "first");
    let clash = with_helper("second").unwrap_err();
    assert!(matches!(clash, OpenError::LibraryClash { library, .. } if library == "libhelper.so"));
}
