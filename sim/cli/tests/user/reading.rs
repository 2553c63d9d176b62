//! What a scenario may hold, and the ways to write the same one.

use crate::sample::{SAMPLE, edited, parse, utf16};

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let clean = edited("\"fog\"", "'''thick\nfog 🌫'''");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for (what, bytes) in [
        ("byte order mark", format!("\u{feff}{clean}").into_bytes()),
        ("U+FFFD in a comment", format!("# \u{fffd}\n{clean}").into_bytes()),
        ("CRLF", clean.replace('\n', "\r\n").into_bytes()),
        ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
    ] {
        assert_eq!(parse(bytes), Ok(parse(&clean).unwrap()), "{what}");
    }
}

#[track_caller]
fn assert_same_as_sample(edits: &[(&str, &str)]) {
    for (old, new) in edits {
        assert_eq!(parse(edited(old, new)), Ok(parse(SAMPLE).unwrap()), "{old:?} as {new:?}");
    }
}

#[test]
fn words_and_numbers_may_be_spelt_in_other_ways() {
    assert_same_as_sample(&[
        ("\"road\"", "\"Road\""),
        ("\"road\"", "\"road\", \"ROAD\""),
        ("road =", "Road ="),
        ("people", "PEOPLE"),
        ("9.0", "9"),
        ("25.0", "0x19"),
        ("17.5", "+1_750e-2"),
        ("20000", "20_000"),
        ("42", "0x2a"),
    ]);
}

#[test]
fn a_key_that_is_left_out_has_its_default() {
    assert_same_as_sample(&[
        ("natural_disasters = true", ""),
        ("[city]\nnatural_disasters = true", ""),
        ("spawn_speed_factor = 0.5", ""),
        ("arrival_shares = { road = 1.0 }", ""),
        ("[demand]\nspawn_speed_factor = 0.5\narrival_shares = { road = 1.0 }", ""),
        ("road = 1.0", "road = 1.0, train = 0, air = 0, ship = 0"),
        ("students = 5", "students = 5, warehouses = 0"),
        ("adults = 0", "children = 0\nstudents = 0\nelders = 0\ndynamic = false"),
        ("transfer = [\"road\"]\ncarries = \"people\"", "temp = false\ndeleted = false"),
        ("# Café", "damage_severity = 0\nlocked = false\nradius = 300\nduration = 4096 #"),
        ("[city]", "[city]\nstarting_population = 0\nmove_away_chance = 0.04"),
        ("[city]", "[city]\npatience = 4096\nrepair_time = 16384"),
        ("[city]", "[climate]\ntemperature = [1, 22]\nprecipitation = [0.55, 0.35]\n[city]"),
        ("[city]", "[climate]\nfirst_month = 4\n[city]"),
    ]);
    let bare = parse(edited("seed = 42\nframes = 64", "")).unwrap();
    assert_eq!((bare.seed, bare.frames), (0, 262_144));
    assert_eq!(parse(edited("road = 1.0", "")), Ok(parse(edited("1.0", "0")).unwrap()));
}

#[test]
fn a_float_is_rounded_to_64_bits_first() {
    // Just above halfway between two `f32`s, but exactly halfway as an `f64`, so it ties to even.
    assert_same_as_sample(&[("1.0", "1.00000005960464477539062500001")]);
}

#[test]
fn values_at_their_limits_are_accepted() {
    for (old, new) in [
        ("42", "18446744073709551615"),
        ("64", "4294967295"),
        ("64", "0"),
        ("0.5\n", "-3.4e38\n"),
        ("1.0", "7"),
        ("245", "100000"),
        ("245", "-2147483648"),
        ("students = 5", "students = -2147483648"),
        ("120", "-1"),
        ("weight = 30", "weight = 0"),
        ("adults = 0", "[[household]]\nname = 'b'\nweight = 2147483617"),
        ("\"family\"", "\"fog\""),
        ("[\"road\"]", "[]"),
        ("9.0", "0"),
        ("9.0", "1000"),
        ("0.9", "0.0"),
    ] {
        assert_ne!(parse(edited(old, new)).unwrap(), parse(SAMPLE).unwrap(), "{old:?} as {new:?}");
    }
}
