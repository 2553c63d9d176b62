//! `ashlar run --save` and `--load`, `ashlar inspect` and `ashlar diff`.

use ashlar_ecs::{Component, World};

use crate::folder::{Folder, assert_failed};
use crate::sample::SAMPLE;

#[test]
fn a_run_that_is_saved_and_loaded_ends_as_an_unbroken_one_at_any_worker_counts() {
    let folder = Folder::with(SAMPLE);
    // With no file, the command runs the built-in town, which is far larger.
    let town = std::env::var_os("ASHLAR_EXHAUSTIVE").map(|_| "");
    for scenario in town.into_iter().chain(["s.toml --seed 9"]) {
        let unbroken =
            folder.hash(&format!("run {scenario} --frames 4200 --save whole --events whole.log"));
        for (middle, before, after) in [(0, 0, 2), (1, 1, 0), (2049, 3, 1), (4200, 0, 0)] {
            folder.succeed(&format!(
                "run {scenario} --frames {middle} --workers {before} --save half --events 1.log"
            ));
            let resumed = format!(
                "run --load half --frames 4200 --workers {after} --save half --events 2.log"
            );
            assert_eq!(folder.hash(&resumed), unbroken, "from frame {middle}");
            assert_eq!(folder.bytes("half"), folder.bytes("whole"));
            assert_eq!(folder.read("1.log") + &folder.read("2.log"), folder.read("whole.log"));
        }
    }
}

/// Written by the first release. It stays here for good.
#[test]
fn a_city_of_format_1_opens_whole_and_goes_on() {
    let folder = Folder::with(SAMPLE);
    folder.write_bytes("old", include_bytes!("village-format-1.save"));
    let opened = folder.succeed("run --load old --frames 2600").stdout;
    for row in [" 950  citizens", " 344  households\n", " 1791  entities"] {
        assert!(opened.contains(row), "{opened} lacks {row}");
    }
    let later = folder.succeed("run --load old --frames 7000 --events log").stdout;
    assert!(later.starts_with("Ran old from frame 2600 for 4400 frames with seed 5."), "{later}");
    assert_eq!(folder.read("log"), include_str!("village-format-1.jsonl"));
    for row in [
        " 58  households displaced",
        " 22  moved away",
        " 1792  frames with a shortage of electricity",
        " 5  unemployed",
        " 30556  coins lying loose",
        " 1853  entities",
    ] {
        assert!(later.contains(row), "{later} lacks {row}");
    }
}

#[test]
fn a_bad_save_exits_2_and_changes_no_file() {
    let folder = Folder::with(SAMPLE);
    folder.succeed("run s.toml --frames 20 --save good");
    let good = folder.bytes("good");
    let edited = |place: usize, byte| [&good[..place], &[byte], &good[place + 1..]].concat();
    folder.write_bytes("cut", &good[..good.len() / 2]);
    folder.write_bytes("damaged", &edited(100, !good[100]));
    folder.write_bytes("newer", &edited(8, 3));
    folder.write("empty", "");
    World::new().save().unwrap().write(folder.0.path().join("other")).unwrap();
    let before = folder.names();

    for (file, message) in [
        ("cut", "cut: this is not a usable save: it is cut short"),
        ("damaged", "its checksum is wrong"),
        ("newer", "the save has format 3"),
        ("empty", "does not begin with the signature"),
        ("s.toml", "does not begin with the signature"),
        ("missing", "cannot read missing"),
        (".", "not a regular file"),
    ] {
        for command in ["run --events log --save new --load", "inspect", "diff good"] {
            assert_failed(&folder.ashlar(&format!("{command} {file}")), 2, message);
        }
    }
    for (arguments, message) in [
        ("run --load other", "not a city's"),
        ("run good", "run it with --load"),
        ("run --load good --frames 19", "the save is at frame 20"),
        ("run s.toml --load good", "cannot be used with"),
        ("run --load good --seed 1", "cannot be used with"),
        ("run s.toml --save ./s.toml", "would overwrite the scenario"),
        ("run --load good --events good", "would overwrite the save"),
        ("run --save new --events ./new", "would overwrite the save"),
        ("run --save -", "not to standard output"),
    ] {
        assert_failed(&folder.ashlar(arguments), 2, message);
    }
    assert_eq!((folder.names(), folder.bytes("good")), (before, good));
}

#[test]
fn a_save_that_could_not_be_written_is_refused_before_the_run() {
    let folder = Folder::with(SAMPLE);
    for path in ["missing/save", ".", "new/"] {
        assert_failed(
            &folder.ashlar(&format!("run --events log --save {path}")),
            1,
            "cannot write",
        );
    }
    assert_eq!(folder.names(), ["s.toml"]);
}

/// A limit on the size of files stands in for a full disk.
#[test]
#[cfg(unix)]
fn a_write_that_fails_halfway_leaves_the_old_save_whole() {
    let folder = Folder::with(SAMPLE);
    folder.succeed("run --frames 1 --save city");
    let old = folder.bytes("city");
    let output = std::process::Command::new("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" run --frames 99 --save city"])
        .arg(env!("CARGO_BIN_EXE_ashlar"))
        .current_dir(&folder.0)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write city"));
    assert_eq!(
        (folder.bytes("city"), folder.names()),
        (old, ["city", "s.toml"].map(String::from).into())
    );
}

#[test]
fn inspect_lists_archetypes_and_shows_an_entitys_fields() {
    let folder = Folder::with(SAMPLE);
    folder.succeed("run --frames 1 --save city");
    let listing = folder.succeed("inspect city").stdout;
    assert!(listing.contains("\n        5       1      128      3.9%    4.5 KiB  (city::ArchetypeData, city::HouseholdData)\n"), "{listing}");

    for entity in ["1", "1:1", "Entity(1:1)"] {
        let fields = folder.succeed(&format!("inspect city --entity {entity}")).stdout;
        assert!(
            fields.starts_with("Entity(1:1)\n")
                && fields.contains("  city::HouseholdData\n    weight: 25\n"),
            "{fields}"
        );
    }
    assert_failed(&folder.ashlar("inspect city --entity 1:3"), 2, "it has no entity 1:3");
}

#[test]
fn diff_names_the_first_differences_and_tells_by_its_status() {
    let folder = Folder::with(SAMPLE);
    for (name, seed) in [("a", 1), ("same", 1), ("b", 2)] {
        folder.succeed(&format!("run --frames 3000 --seed {seed} --save {name}"));
    }
    assert_eq!(folder.succeed("diff a same").stdout, "The saves are equal.\n");
    let outcome = folder.ashlar("diff a b --limit 3");
    let lines = Vec::from_iter(outcome.stdout.lines());
    assert_eq!((outcome.status, lines.len(), lines[0]), (1, 5, "a | b"));
    assert!(
        lines[1].starts_with("Entity(")
            && lines[1].contains(" city::")
            && lines[4].contains("--limit"),
        "{lines:?}"
    );
}

#[test]
fn names_in_a_save_cannot_steer_the_terminal() {
    #[derive(Component, Clone, Copy)]
    #[component(name = "red\u{1b}[31m\nstate hash: 0")]
    struct Hostile(u8);

    let (folder, mut world) = (Folder::with(SAMPLE), World::new());
    world.save().unwrap().write(folder.0.path().join("empty")).unwrap();
    world.create_entity(Hostile(1)).unwrap();
    world.save().unwrap().write(folder.0.path().join("odd")).unwrap();
    for command in ["inspect odd", "inspect odd --entity 0", "diff odd empty", "run --load odd"] {
        let outcome = folder.ashlar(command);
        let text = outcome.stdout + &outcome.stderr;
        assert!(text.contains(r"red\u{1b}[31m\nstate hash") && !text.contains('\u{1b}'), "{text}");
    }
}
