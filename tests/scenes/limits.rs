//! A scene past a limit is refused, and one below them all loads in linear time.

use ashlar_tests::{CountingAllocator, TestResult, allocated_by};

use crate::game::Format::*;
use crate::game::*;
use crate::refusals::refusal;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn assert_too_much(text: &str, expected: &str) -> TestResult {
    let (_, problem) = refusal(Json, text)?;
    assert!(problem.contains(expected), "{problem}");
    Ok(())
}

fn list(count: usize, element: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(element)).join(",")
}

#[test]
fn g17_a_text_that_is_too_long_or_too_deep_is_refused() -> TestResult {
    assert_too_much(&" ".repeat((64 << 20) + 1), "more than 67108864 bytes")?;
    assert_too_much(&"[".repeat(100_000), "nested more than 32 deep")
}

#[test]
fn g17_a_prefab_cannot_contain_itself() -> TestResult {
    for prefabs in [
        r#"{"name":"a","prefab":"a"}"#,
        r#"{"name":"a","prefab":"b"},{"name":"b","prefab":"a"}"#,
        r#"{"name":"a","group":["b"]},{"name":"b","prefab":"a"}"#,
    ] {
        assert_too_much(&format!(r#"{{"prefabs":[{prefabs}]}}"#), "an instance of itself")?;
    }
    Ok(())
}

#[test]
fn g17_prefabs_nest_32_deep_in_whichever_order_they_are_listed() -> TestResult {
    for is_reversed in [false, true] {
        let chain = |len: usize| {
            let place = |own| if is_reversed { len - 1 - own } else { own };
            let link =
                |own| format!(r#"{{"name":"{}","prefab":"{}"}}"#, place(own) + 1, place(own));
            format!(r#"{{"prefabs":[{{"name":"0"}},{}]}}"#, list(len, link))
        };
        Json.load(&mut world()?, &chain(32))?;
        assert_too_much(&chain(33), "nested more than 32 deep")?;
        assert_too_much(&chain(20_000), "nested more than 32 deep")?;
    }
    Ok(())
}

#[test]
fn g17_instances_that_multiply_past_the_limits_are_refused() -> TestResult {
    let doubling = |level| {
        let half = |side| format!(r#"{{"name":"{side}{level}","prefab":"{level}"}}"#);
        let whole = format!(r#"{{"name":"{}","group":["a{level}","b{level}"]}}"#, level + 1);
        [half("a"), half("b"), whole].join(",")
    };
    let entities = format!(r#"{{"prefabs":[{{"name":"0"}},{}]}}"#, list(30, doubling));
    assert_too_much(&entities, "more than 1000000 entities")?;

    let (title, instances) = ("x".repeat(1 << 20), list(1000, |_| r#"{"prefab":"a"}"#.into()));
    let values =
        format!(r#"{{"prefabs":[{{"name":"a","Title":"{title}"}}],"entities":[{instances}]}}"#);
    assert_too_much(&values, "more than 10000000 values")
}

/// Half are instances with a part, and the others refer to those.
fn level_of(pairs: usize) -> String {
    let pair = |own| {
        let next = (own + 1) % pairs;
        format!(
            r#"{{"name":"w{own}","prefab":"wolf","Health":{{"now":{own}}}}},
               {{"Title":"sheep {own}","ChildOf":"w0","Stop":[{{"at":"w{next}/tail"}}]}}"#
        )
    };
    let prefabs = r#"{"name":"wolf","group":["tail"],"Health":{}},{"name":"tail","Owner":"wolf"}"#;
    format!(r#"{{"prefabs":[{prefabs}],"entities":[{}]}}"#, list(pairs, pair))
}

#[test]
fn g17_ten_times_the_scene_allocates_about_ten_times_as_much() -> TestResult {
    let cost = |pairs| -> TestResult<_> {
        let (mut world, text) = (world()?, level_of(pairs));
        let allocated = allocated_by(|| _ = Json.load(&mut world, &text));
        assert_eq!(world.entity_count(), 3 * pairs + 2);
        Ok(allocated)
    };
    let (small, large) = (cost(1000)?, cost(10_000)?);
    assert!(small > 0 && large < 15 * small, "{small} and {large}");
    Ok(())
}
