//! Every rule by which a scenario is refused, and what the refusal says.

use crate::sample::{SAMPLE, edited, parse, utf16};

/// Each row is a piece of the sample, what it becomes, and how the refusal goes on after `s.toml:`.
#[track_caller]
fn assert_refusals(rows: &[(&str, &str, &str)]) {
    for (old, new, expected) in rows {
        let refusal = parse(edited(old, new)).expect_err(new);
        assert!(refusal.starts_with(&format!("s.toml:{expected}")), "{refusal}\nis not {expected}");
    }
}

#[test]
#[rustfmt::skip]
fn an_unknown_key_is_refused_with_the_nearest() {
    assert_refusals(&[
        ("seed", "Seed", "1: Seed = 42: unknown key; the nearest is `seed`"),
        ("[city]", "[citty]", "4: citty: unknown key; the nearest is `city`"),
        ("disasters", "disaster", "5: city.natural_disaster = true: unknown key; the nearest is `natural_disasters`"),
        ("_speed_factor", "-speed", "8: demand.spawn-speed = 0.5: unknown key; the nearest is `spawn_speed_factor`"),
        ("road =", "ships =", "9: demand.arrival_shares.ships = 1.0: unknown key; the nearest is `ship`"),
        ("population", "pop", "12: pinned.pop = 20000: unknown key; the nearest is `population`"),
        ("students", "student", "14: pinned.low_density_factors.student = 5: unknown key; the nearest is `students`"),
        ("[[household]]", "[[households]]", "21: households: unknown key; the nearest is `household`"),
        ("weight", "wieght", "23: household.wieght = 30: unknown key; the nearest is `weight`"),
        ("carries", "carry", "29: connection.carry = \"people\": unknown key; the nearest is `carries`"),
        ("rain", "rainy", "35: phenomenon.rainy = [0.0, 0.9]: unknown key; the nearest is `rain`"),
    ]);
}

#[test]
fn a_key_under_the_wrong_header_is_told_where_it_belongs() {
    for (key, ending) in [
        ("frames", "; `frames` belongs above the first table"),
        (
            "temperature",
            "; `temperature` belongs under [climate] or under [pinned] or under [[phenomenon]]",
        ),
        ("pets", "elders, dynamic)"),
    ] {
        let refusal = parse(edited("adults", key)).unwrap_err();
        assert!(refusal.ends_with(ending), "{refusal}");
    }
}

#[test]
fn a_missing_key_is_refused_at_its_tables_header() {
    assert_refusals(&[
        ("name = \"family\"", "", "21: household.name: missing key"),
        ("weight = 30", "", "21: household.weight: missing key"),
        ("name = \"north road\"", "", "26: connection.name: missing key"),
        ("name = \"fog\"", "", "31: phenomenon.name: missing key"),
        ("probability = 9.0", "", "31: phenomenon.probability: missing key"),
        ("temperature = [0.0, 25.0]", "", "31: phenomenon.temperature: missing key"),
        ("rain = [0.0, 0.9]", "", "31: phenomenon.rain: missing key"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wrong_type_is_refused() {
    assert_refusals(&[
        ("42", "\"42\"", "1: seed = \"42\": expected an integer, found text"),
        ("42", "2024-01-01", "1: seed = 2024-01-01: expected an integer, found a date or time"),
        ("[city]", "[[city]]", "4: city: expected a table, found a list"),
        ("true", "1", "5: city.natural_disasters = 1: expected true or false, found an integer"),
        ("{ road = 1.0 }", "[1.0]", "9: demand.arrival_shares = [1.0]: expected a table, found a list"),
        ("20000", "2e4", "12: pinned.population = 2e4: expected an integer, found a float"),
        ("120", "1.5", "17: pinned.study_positions = 1.5: expected an integer, found a float"),
        ("17.5", "true", "18: pinned.temperature = true: expected a number, found a boolean"),
        ("[[household]]", "[household]", "21: household: expected a list of tables, each headed [[household]], found a table"),
        ("\"family\"", "7", "22: household.name = 7: expected text in quotes, found an integer"),
        ("[\"road\"]", "\"road\"", "28: connection.transfer = \"road\": expected a list of words"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wrong_word_or_list_length_is_refused() {
    assert_refusals(&[
        ("\"road\"", "\"road\",\n\"trian\"", "29: connection.transfer = \"trian\": unknown word; the nearest is `train`"),
        ("people", "waters", "29: connection.carries = \"waters\": unknown word; the nearest is `water`"),
        (", 25]", "]", "17: pinned.study_positions = [0, 120, 80, 40]: expected a list of five integers, found a list of 4"),
        ("[0.0, 25.0]", "[]", "34: phenomenon.temperature = []: expected a list of two numbers, [min, max], found a list of 0"),
        ("0.9", "0,9", "35: phenomenon.rain = [0.0, 0,9]: expected a list of two numbers, [min, max], found a list of 3"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_repeated_name_or_key_is_refused() {
    assert_refusals(&[
        ("# Café", "[[household]]\nname = 'family' #", "38: household.name = 'family': repeated name; the household on line 22 has it too"),
        ("# Café", "[[connection]]\nname = 'north road' #", "38: connection.name = 'north road': repeated name; the connection on line 27 has it too"),
        ("# Café", "[[phenomenon]]\nname = 'fog' #", "38: phenomenon.name = 'fog': repeated name; the phenomenon on line 32 has it too"),
        ("road = 1.0", "road = 1.0, Road = 2", "9: demand.arrival_shares.Road = 2: `road` is given twice"),
        ("adults", "weight", "24: weight = 0: not valid TOML: duplicate key"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_float_that_is_not_finite_in_32_bits_is_refused() {
    assert_refusals(&[
        ("0.5\n", "nan\n", "8: demand.spawn_speed_factor = nan: is not finite"),
        ("1.0", "inf", "9: demand.arrival_shares.road = inf: is not finite"),
        ("17.5", "3.5e38", "18: pinned.temperature = 3.5e38: is not finite"),
        ("0.55", "-1e999", "19: pinned.precipitation = -1e999: is not finite"),
        ("9.0", "nan", "33: phenomenon.probability = nan: is not finite"),
        ("25.0", "1e39", "34: phenomenon.temperature = 1e39: is not finite"),
        ("# Café", "damage_severity = -inf #", "37: phenomenon.damage_severity = -inf: is not finite"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_negative_count_or_share_is_refused() {
    assert_refusals(&[
        ("42", "-1", "1: seed = -1: cannot be negative"),
        ("64", "-1", "2: frames = -1: cannot be negative"),
        ("1.0", "-0.1", "9: demand.arrival_shares.road = -0.1: a share cannot be negative"),
        ("20000", "-1", "12: pinned.population = -1: cannot be negative"),
        ("weight = 30", "weight = -1", "23: household.weight = -1: cannot be negative"),
        ("adults = 0", "adults = -1", "24: household.adults = -1: cannot be negative"),
        ("adults = 0", "children = -1", "24: household.children = -1: cannot be negative"),
        ("adults = 0", "students = -1", "24: household.students = -1: cannot be negative"),
        ("adults = 0", "elders = -1", "24: household.elders = -1: cannot be negative"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_value_past_its_limit_is_refused() {
    assert_refusals(&[
        ("42", "18446744073709551616", "1: seed = 18446744073709551616: is out of range; it must be from 0 to 18446744073709551615"),
        ("64", "4294967296", "2: frames = 4294967296: is out of range; it must be from 0 to 4294967295"),
        ("20000", "2147483648", "12: pinned.population = 2147483648: is out of range"),
        ("245", "100001", "13: pinned.household_demand = 100001: is out of range; it must be from -2147483648 to 100000"),
        ("120", "-2147483649", "17: pinned.study_positions = -2147483649: is out of range"),
        ("9.0", "1000.1", "33: phenomenon.probability = 1000.1: is out of range; it must be from 0 to 1000"),
        ("9.0", "-0.1", "33: phenomenon.probability = -0.1: is out of range"),
        ("25.0", "-1", "34: phenomenon.temperature = [0.0, -1]: min is above max"),
        ("0.9", "-1", "35: phenomenon.rain = [0.0, -1]: min is above max"),
        ("adults = 0", "[[household]]\nname = 'b'\nweight = 2147483618", "26: household.weight = 2147483618: the weights sum past 2147483647"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_city_past_a_limit_is_refused() {
    let top = "frames = 64";
    assert_refusals(&[
        ("adults = 0", "adults = 1001", "24: household.adults = 1001: a household has at most 1000 members"),
        ("adults = 0", "adults = 1\nelders = 2147483647", "25: household.elders = 2147483647: a household has at most"),
        ("natural_disasters = true", "starting_population = 10_000_001", "5: city.starting_population = 10_000_001: is out of range; it must be from 0 to 10000000"),
        (top, "building = [{ name = 'a', homes = 10001 }]", "2: building.homes = 10001: is out of range; it must be from 1 to 10000"),
        (top, "building = [{ name = 'a', homes = 1, count = 2000001 }]", "2: building.count = 2000001: is out of range"),
        (top, "company = [{ name = 'a', workplaces = 10000, count = 1001 }]", "2: company.count = 1001: that makes 10010000 workplaces, and the limit is 10000000"),
        (top, "building = [{ name = 'a', homes = 1, count = 2000000 }]\nschool = [{ name = 'b', places = 1 }]", "3: school.name = 'b': that makes 2000001 buildings of all kinds"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_city_that_makes_no_sense_is_refused() {
    let (top, city) = ("frames = 64", "natural_disasters = true");
    assert_refusals(&[
        (city, "starting_population = 5", "5: city.starting_population = 5: that needs a [[household]] with members"),
        (city, "move_away_chance = 4", "5: city.move_away_chance = 4: is out of range; it must be from 0 to 1"),
        (city, "patience = -1", "5: city.patience = -1: cannot be negative"),
        (top, "climate.first_month = 0", "2: climate.first_month = 0: is out of range; it must be from 1 to 12"),
        (top, "climate.precipitation = [0, 80]", "2: climate.precipitation = 80: is out of range"),
        (top, "building = [{ name = 'a' }]", "2: building.homes: missing key"),
        (top, "building = [{ name = 'a', homes = 1, level = 0 }]", "2: building.level = 0: is out of range; it must be from 1 to 5"),
        (top, "building = [{ name = 'a', homes = 1, density = 'hi' }]", "2: building.density = 'hi': unknown word; the nearest is `high`"),
        (top, "school = [{ name = 'a', places = 1, level = 5 }]", "2: school.level = 5: is out of range; it must be from 1 to 4"),
        (top, "utility = [{ name = 'a', supplies = 'gas', output = 1 }]", "2: utility.supplies = 'gas': unknown word"),
        (top, "utility = [{ name = 'a', supplies = 'water', output = -1 }]", "2: utility.output = -1: cannot be negative"),
        ("# Café", "duration = 0 #", "37: phenomenon.duration = 0: is out of range"),
        ("# Café", "radius = 0 #", "37: phenomenon.radius = 0: is out of range"),
        ("# Café", "locked = false\nunlock_population = 9 #", "37: phenomenon.locked = false: a phenomenon with `unlock_population` starts locked"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_slip_of_syntax_is_named() {
    assert_refusals(&[
        (" 42", "", "1: seed =: not valid TOML: the value is missing"),
        ("42", "# later", "1: seed = # later: not valid TOML: the value is missing"),
        ("20000", "20,000", "12: population = 20,000: not valid TOML: a number has no commas"),
        ("0.55", "0,55", "19: precipitation = 0,55: not valid TOML: a number has no commas"),
        (" 42", "\u{a0}42", "1: seed =\u{a0}42: not valid TOML: it has a special space (U+00A0)"),
        ("seed ", "seed\u{a0}", "1: seed\u{a0}= 42: not valid TOML: it has a special space (U+00A0)"),
        ("frames", "\u{feff}frames", "2: \u{feff}frames = 64: not valid TOML: it has an invisible character (U+FEFF)"),
        ("17.5", "−17.5", "18: temperature = −17.5: not valid TOML: it has a typographic dash (U+2212)"),
        ("\"fog\"", "“fog”", "32: name = “fog”: not valid TOML: it has a curly quote (U+201C)"),
        ("\"road\"", "\"road\", “air”", "28: transfer = [\"road\", “air”]: not valid TOML: it has a curly quote"),
        ("\"fog\"", "fog # “thick”", "32: name = fog # “thick”: not valid TOML: put text in quotes"),
        ("\"road\"", "\"road\", train", "28: transfer = [\"road\", train]: not valid TOML: put text in quotes"),
        ("true", "True", "5: natural_disasters = True: not valid TOML: put text in quotes; a boolean is `true` or `false`, in lower case"),
        ("[demand]", "[city]", "7: [city]: not valid TOML: duplicate key"),
        ("1.0", "1.0, road = 2", "9: arrival_shares = { road = 1.0, road = 2 }: not valid TOML: duplicate key"),
        ("\"fog\"", "\"\\q “fog”\"", "32: name = \"\\q “fog”\": not valid TOML: missing escaped value"),
    ]);
}

#[test]
fn a_file_that_is_not_text_is_refused_at_the_fault() {
    let marked = utf16("\u{feff}\n\n", u16::to_le_bytes);
    for (what, bytes, line) in [
        ("Latin-1", b"seed = 1\n# caf\xe9\n".to_vec(), 2),
        ("UTF-16 without its mark", utf16("seed = 1\n", u16::to_le_bytes), 1),
        ("UTF-16 cut short", [&marked[..], b"s"].concat(), 3),
        ("half a surrogate pair", [&marked[..], b"\x00\xd8"].concat(), 3),
    ] {
        let refusal = parse(bytes).unwrap_err();
        let expected = format!("s.toml:{line}: this is not text in UTF-8");
        assert!(refusal.starts_with(&expected), "{what}: {refusal}");
    }
}

#[test]
fn a_refusal_is_one_short_line_whatever_the_file_holds() {
    let long = "é".repeat(10_000);
    for text in [
        edited("seed", r#""a\nb\u001b[2J\u202e""#),
        edited("42", "'''a\nb\u{202e}'''"),
        edited("42", "\u{1b}[2J"),
        edited("seed", &format!("'{long}'")),
        edited("people", &long),
        edited("42", &"[".repeat(100_000)),
        SAMPLE.replace('\n', "\r"),
    ] {
        let refusal = parse(text).unwrap_err();
        assert!(!refusal.contains(['\n', '\r', '\u{1b}', '\u{202e}']), "{refusal:?}");
        assert!(refusal.chars().count() < 250, "{refusal}");
    }
}
