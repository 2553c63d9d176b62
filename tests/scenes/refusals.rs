//! Each mistake has its place and its remedy, and changes nothing.

use ashlar_ecs::*;
use ashlar_tests::TestResult;

use crate::game::Format::*;
use crate::game::*;

/// The place and the problem.
pub fn refusal(format: Format, text: &str) -> TestResult<(String, String)> {
    let mut world = world()?;
    world.create_entity(Health::default())?;
    let before = world.state_hash()?;
    let Err(Error::Scene { place, problem, .. }) = format.load(&mut world, text) else {
        return Err(format!("it was not refused as a scene: {text:.300}").into());
    };
    assert_eq!(world.state_hash()?, before);
    Ok((place, problem))
}

#[test]
fn g17_an_unknown_name_has_its_path_its_line_and_the_nearest() -> TestResult {
    let mistakes = [
        ("Title", "Titel", "entities[sheep].Titel"),
        ("speed", "sped", "entities[alpha].Mood.Chase.sped"),
        ("Calm", "Clam", "prefabs[wolf].Mood"),
        ("alpha/tail", "alpha/tale", "entities[sheep].Stop[0].at"),
        ("Visit", "Vist", "entities[sheep].Mind.plan.Then[1].Vist"),
        ("Rules", "Rule", "resources.Rule"),
        ("without", "withuot", "entities[1].withuot"),
        ("resources", "resource", "resource"),
    ];
    for (format, (right, wrong, path)) in
        FORMATS.into_iter().flat_map(|own| mistakes.map(|all| (own, all)))
    {
        let line =
            1 + format.sample().lines().position(|line| line.contains(right)).ok_or(right)?;
        let (place, problem) = refusal(format, &format.sample().replace(right, wrong))?;
        assert_eq!(place, path);
        assert!(problem.contains(&format!("`{wrong}`; the nearest is `{right}`")), "{problem}");
        let has_line = match format {
            Json => problem.contains(&format!("at line {line} column")),
            Toml => problem.contains(&format!("at line {line}, column")),
            Ron => problem.starts_with(&format!("{line}:")),
        };
        assert!(has_line, "line {line}: {problem}");
    }
    Ok(())
}

#[test]
fn g17_what_does_not_fit_is_refused() -> TestResult {
    let mistakes = [
        ("Health.most = 256", "256 is out of range for `u8`"),
        ("Health.most = -1", "-1 is out of range for `u8`"),
        ("Health.most = 1.5", "expected a whole number"),
        ("Health.now = 1e39", "out of range for `f32`"),
        ("Health.now = '1,5'", "expected a number"),
        ("Health.now = '1e999'", "expected a number"),
        ("Health = [1]", "a list of all 2"),
        ("Odd.count = 0", "a number other than 0"),
        ("Odd = {}", "`count`"),
        ("Odd = { count = 1, letter = 'ab' }", "one character"),
        ("Odd = { count = 1, kind = ['Ash', 'Ash'] }", "named twice"),
        ("Mood.Wait = { secs = 0, nanos = 2000000000 }", "range"),
        (
            "Mood.Wait.nanos = 2",
            "the field `secs` is left out; write it here, in a prefab, or in a `Default`",
        ),
        ("Mood.Chase.speed = 1", "the field `prey` is left out"),
        ("Mood = 'Chase'", "`Chase` has data; write it too, as in `{ Chase = { prey = .. } }`"),
        ("Mood = 'Wait'", "`Wait` has data"),
        ("Mood = {}", "expected a variant"),
        ("Length = {}", "the value is left out"),
        ("Title = {}", "the value is left out"),
        ("Mind.plan = 'Rest'", "the fields `debts`, `words` are left out"),
        ("Mind.plan = 'Then'", "`Then` has data"),
        ("Owes = [{ coins = 1 }]", "the field `to` is left out"),
        ("Health.Mana.now = 1", "there is no field `Mana`, only `most`, `now`"),
        ("Pos = 1", "no component `Pos`; if it is a type of yours, call `register_components`"),
        ("Mind = [[['a', 1], ['a', 2]], [], 'Rest'], name = 'a'", "keys that all differ"),
        ("Notes.chain = 5", "nested"),
        ("Stunned = true", "expected `{}`"),
        ("Length = 1, 'scenes::game::Length' = 2", "given twice"),
        ("name = 'a' }, { name = 'a'", "two entities are named `a`"),
        ("name = 'None'", "choose another name"),
        ("name = 'a', group = ['a']", "in the group already"),
        ("name = 'a' }, { prefab = 'a'", "there is no prefab `a`"),
        ("parts.tail = {}", "there is no part `tail`"),
        ("without = ['Length']", "has no `Length`"),
        ("Length = 1, enabled.Length = false", "not enableable"),
        ("Prefab = {}", "under `prefabs`"),
        ("LinkedEntityGroup = []", "in `group`"),
        ("CleanupEntity = {}", "cannot be added"),
    ];
    for (entity, expected) in mistakes {
        let (_, problem) =
            refusal(Toml, &format!("entities = [{{ Length = 1 }}, {{ {entity} }}]"))?;
        // TOML's message begins by quoting the line.
        assert!(
            problem.trim().lines().last().is_some_and(|own| own.contains(expected)),
            "{problem}"
        );
    }
    Ok(())
}

#[test]
fn g17_a_key_that_is_given_twice_is_refused() -> TestResult {
    for format in [Json, Ron] {
        let (_, problem) = refusal(format, r#"{"entities":[{"Health":{"now":1,"now":2}}]}"#)?;
        assert!(problem.contains("`now` is given twice"), "{problem}");
    }
    Ok(())
}

#[test]
fn g17_a_bare_word_in_ron_is_never_taken_for_nothing() -> TestResult {
    for component in ["Owner: wolf", "Pack: wolf", "Mood: wolf", "Health: wolf", "Ash: wolf"] {
        let (_, problem) = refusal(Ron, &format!("(entities: [({component})])"))?;
        assert!(problem.contains("`wolf`"), "{problem}");
    }
    Ok(())
}

#[test]
fn g17_an_entity_that_fits_no_chunk_is_refused_before_any_is_made() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Huge([u8; 20_000]);

    impl Default for Huge {
        fn default() -> Self {
            Self([0; 20_000])
        }
    }

    let mut world = world()?;
    world.register_components::<Huge>()?;
    let before = world.state_hash()?;
    let outcome = Toml.load(&mut world, "entities = [{ Length = 1 }, { Huge = {} }]");
    assert!(matches!(outcome, Err(Error::Scene { place, .. }) if place == "entities[1]"));
    assert_eq!(world.state_hash()?, before);
    Ok(())
}
