//! The order of a group's members.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A system that logs its letter. Each letter is a type, so that constraints can name it.
struct Letter<const LETTER: char>(UpdateOrder, Log<char>);

impl<const LETTER: char> System for Letter<LETTER> {
    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        self.1.push(LETTER);
        Ok(())
    }

    fn update_order(&self) -> UpdateOrder {
        self.0.clone()
    }

    fn name(&self) -> String {
        LETTER.into()
    }
}

#[derive(Default)]
struct Group {
    world: World,
    log: Log<char>,
}

impl Group {
    fn add<const LETTER: char>(&mut self, order: UpdateOrder) -> Result<SystemHandle> {
        self.world.add_system(Letter::<LETTER>(order, self.log.clone()))
    }

    /// Updates the world, and spells the order in which the letters ran.
    fn update(&mut self) -> Result<String> {
        self.world.update()?;
        Ok(self.log.take().into_iter().collect())
    }

    fn warnings(&mut self) -> Vec<String> {
        self.world.take_order_warnings().iter().map(OrderWarning::to_string).collect()
    }
}

fn anywhere() -> UpdateOrder {
    UpdateOrder::new()
}

fn before<const LETTER: char>() -> UpdateOrder {
    UpdateOrder::new().before::<Letter<LETTER>>()
}

fn after<const LETTER: char>() -> UpdateOrder {
    UpdateOrder::new().after::<Letter<LETTER>>()
}

#[test]
fn sys_5_a_group_sorts_again_when_its_membership_changes() -> TestResult {
    let mut group = Group::default();
    group.add::<'a'>(anywhere())?;
    group.add::<'b'>(anywhere())?;
    assert_eq!(group.update()?, "ab");

    let between = group.add::<'c'>(after::<'b'>().before::<Letter<'a'>>())?;
    assert_eq!(group.update()?, "bca");

    group.world.remove_from_group::<SimulationSystemGroup>(between)?;
    assert_eq!(group.update()?, "ab");
    Ok(())
}

#[test]
fn sys_6_members_fall_into_three_bands() -> TestResult {
    let mut group = Group::default();
    group.add::<'c'>(anywhere().last())?;
    group.add::<'b'>(anywhere())?;
    group.add::<'a'>(anywhere().first())?;
    assert_eq!(group.update()?, "abc");
    Ok(())
}

#[test]
fn sys_6_before_and_after_order_the_members_of_a_band() -> TestResult {
    let mut group = Group::default();
    group.add::<'f'>(after::<'e'>().last())?;
    group.add::<'e'>(anywhere().last())?;
    group.add::<'d'>(after::<'c'>())?;
    group.add::<'c'>(anywhere())?;
    group.add::<'b'>(anywhere().first())?;
    group.add::<'a'>(before::<'b'>().first())?;
    assert_eq!(group.update()?, "abcdef");
    assert!(group.warnings().is_empty());
    Ok(())
}

#[test]
fn sys_6_only_a_constraint_that_contradicts_the_bands_is_warned_of() -> TestResult {
    let mut group = Group::default();
    group.add::<'a'>(before::<'b'>().first())?;
    group.add::<'b'>(anywhere())?;
    group.add::<'c'>(before::<'b'>().last())?;

    assert_eq!(group.update()?, "abc");
    assert!(matches!(&group.warnings()[..], [warning] if warning.starts_with("`c`")));
    Ok(())
}

#[test]
fn sys_7_naming_itself_or_a_non_member_is_ignored_with_a_warning() -> TestResult {
    let mut group = Group::default();
    group.add::<'a'>(after::<'a'>())?;
    group.add::<'b'>(after::<'z'>())?;
    group.world.create_manual_system(Letter::<'z'>(anywhere(), group.log.clone()))?;

    assert_eq!(group.update()?, "ab");
    assert!(
        matches!(&group.warnings()[..], [a, b] if a.starts_with("`a`") && b.starts_with("`b`"))
    );
    Ok(())
}

#[test]
fn sys_7_a_cycle_is_an_error_that_names_just_its_systems() -> TestResult {
    let mut group = Group::default();
    group.add::<'z'>(after::<'c'>())?;
    group.add::<'y'>(before::<'a'>())?;
    group.add::<'a'>(after::<'c'>())?;
    group.add::<'b'>(after::<'a'>())?;
    group.add::<'c'>(after::<'b'>())?;

    let Err(Error::OrderCycle { mut systems, .. }) = group.update() else { panic!("no cycle") };
    systems.sort();
    assert_eq!(systems, ["a", "b", "c"]);
    Ok(())
}

#[test]
fn sys_7_a_group_updates_no_member_until_its_cycle_is_broken() -> TestResult {
    let mut group = Group::default();
    group.add::<'a'>(after::<'b'>())?;
    let culprit = group.add::<'b'>(after::<'a'>())?;
    assert_refused!(group.update(), Error::OrderCycle { .. });
    assert_refused!(group.update(), Error::OrderCycle { .. });

    group.world.destroy_system(culprit)?;
    assert_eq!(group.update()?, "a");
    Ok(())
}

/// Unity takes the one whose type has the smallest hash.
#[test]
fn sys_8_of_the_members_whose_predecessors_are_placed_the_earliest_added_goes_next() -> TestResult {
    let mut group = Group::default();
    group.add::<'a'>(after::<'c'>())?;
    group.add::<'b'>(anywhere())?;
    group.add::<'c'>(anywhere())?;
    group.add::<'d'>(anywhere())?;
    assert_eq!(group.update()?, "bcad");
    Ok(())
}

#[test]
fn sys_8_with_sorting_off_new_members_run_in_the_order_of_adding() -> TestResult {
    let mut group = Group::default();
    group.world.set_sorting_enabled::<SimulationSystemGroup>(false)?;
    group.add::<'c'>(anywhere().last())?;
    group.add::<'b'>(after::<'a'>())?;
    group.add::<'a'>(anywhere())?;
    assert_eq!(group.update()?, "cba");

    group.world.set_sorting_enabled::<SimulationSystemGroup>(true)?;
    assert_eq!(group.update()?, "abc");
    Ok(())
}
