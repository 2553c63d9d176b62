//! The model's values are all small. These are odd, over-aligned, larger than a block of commands,
//! or own memory, and a twin world gets the same changes by direct calls (ECB-1).

use std::sync::Arc;

use ashlar_ecs::{
    BufferElement, CommandWriter, Component, Entity, EntityCommandBuffer, ManagedComponent, Result,
    World,
};
use ashlar_fuzz::Checked;
use ashlar_fuzz::choices::Choices;
use ashlar_fuzz::program::{assert_saves_as, entities};

#[derive(Component, Clone, Copy)]
struct Odd([u8; 3]);

#[derive(Component, Clone, Copy)]
#[repr(align(128))]
struct Aligned(u8, Entity);

#[derive(Component, Clone, Copy)]
struct Large([u128; 150], Entity);

#[derive(BufferElement, Clone, Copy)]
#[component(internal_capacity = 1)]
#[repr(align(32))]
struct Element(u8, Entity);

/// Each holds the same `Arc`, which so counts them.
#[derive(ManagedComponent, Clone)]
struct Owning(Vec<u8>, Arc<()>);

#[derive(Clone, Copy)]
enum Action {
    CreateSmall,
    CreateLarge,
    Instantiate,
    Destroy,
    AddOdd,
    AddAligned,
    AddLarge,
    AddOwning,
    SetOwning,
    RemoveSome,
    Stage,
    Append,
}

#[derive(Clone, Copy)]
struct Command {
    action: Action,
    /// Counted back from the newest entity that its script knows.
    target: usize,
    named: usize,
    byte: u8,
}

struct Script {
    sort_key: usize,
    commands: Vec<Command>,
}

pub fn check(mut world: World, choices: &mut Choices) -> Checked {
    let (mut twin, owners) = (World::new(), Arc::new(()));
    for world in [&mut world, &mut twin] {
        world.register_codec(|owning: &Owning| Ok(owning.0.clone()), |_| Err("unused".into()))?;
        world.create_entities([Odd([0; 3]); 3])?;
    }
    while choices.are_left() && world.entity_count() <= 100 {
        let (known, playbacks) = (entities(&world)?, choices.among(&[1, 1, 2, 0]));
        let scripts: Arc<[Script]> = choices.up_to(5, script).into();
        let buffer = match playbacks {
            2 => EntityCommandBuffer::repeatable(),
            _ => EntityCommandBuffer::new(),
        };
        let (in_job, known_in_job, owner) =
            (scripts.clone(), known.clone(), Arc::downgrade(&owners));
        let job = world.job(buffer.parallel_writer());
        job.schedule_parallel(scripts.len(), 1 + choices.below(3), move |writer, index| {
            let (Script { sort_key, commands }, mut known) = (&in_job[index], known_in_job.clone());
            let (writer, owner) = (&mut writer.with_key(*sort_key), owner.upgrade().unwrap());
            commands.iter().for_each(|command| command.record(writer, &mut known, &owner));
        })?
        .complete()?;

        let mut in_order = Vec::from_iter(scripts.iter());
        in_order.sort_by_key(|script| script.sort_key);
        for _ in 0..playbacks {
            let called = in_order.iter().try_for_each(|script| {
                let mut known = known.clone();
                script
                    .commands
                    .iter()
                    .try_for_each(|command| command.call(&mut twin, &mut known, &owners))
            });
            let played = buffer.playback(&mut world);
            assert_eq!(played.is_ok(), called.is_ok(), "{:?} and {called:?}", played.err());
            assert_saves_as(&world, &twin.save()?);
        }
        drop(buffer);
        let in_world = world.query().all::<Owning>().build()?.count(&world)?;
        assert_eq!(
            Arc::strong_count(&owners),
            1 + 2 * in_world,
            "values are leaked or dropped twice"
        );
    }
    Ok(())
}

fn script(choices: &mut Choices) -> Script {
    use Action::*;
    #[rustfmt::skip]
    const ACTIONS: [Action; 12] = [
        CreateSmall, CreateLarge, Instantiate, Destroy, AddOdd, AddAligned, AddLarge, AddOwning,
        SetOwning, RemoveSome, Stage, Append,
    ];
    let command = |choices: &mut Choices| Command {
        action: choices.among(&ACTIONS),
        target: choices.among(&[0, 0, 0, 1, 1, 2, 3, 7]),
        named: choices.below(8),
        byte: choices.below(256) as u8,
    };
    Script { sort_key: choices.below(3), commands: choices.up_to(9, command) }
}

impl Command {
    fn entities(self, known: &[Entity]) -> Option<[Entity; 2]> {
        let newest = known.len().checked_sub(1)?;
        Some([self.target, self.named].map(|back| known[newest - back % known.len()]))
    }

    fn odd(self) -> Odd {
        Odd([self.byte, 1, !self.byte])
    }

    fn large(self, named: Entity) -> Large {
        Large([u128::from_le_bytes([self.byte; 16]); _], named)
    }

    fn owning(self, owner: &Arc<()>) -> Owning {
        Owning(vec![self.byte; usize::from(self.byte % 8)], owner.clone())
    }

    fn elements(self) -> impl Iterator<Item = Element> {
        (0..self.byte % 40).map(|byte| Element(byte, Entity::NULL))
    }

    fn record(self, writer: &mut CommandWriter, known: &mut Vec<Entity>, owner: &Arc<()>) {
        let Some([target, named]) = self.entities(known) else { return };
        let aligned = Aligned(self.byte, named);
        match self.action {
            Action::CreateSmall => known.push(writer.create_entity(self.odd())),
            Action::CreateLarge => {
                known.push(writer.create_entity((self.odd(), self.large(named), aligned)))
            }
            Action::Instantiate => known.push(writer.instantiate(target)),
            Action::Destroy => writer.destroy_entity(target),
            Action::AddOdd => writer.add_component(target, self.odd()),
            Action::AddAligned => writer.add_component(target, aligned),
            Action::AddLarge => writer.add_component(target, self.large(named)),
            Action::AddOwning => writer.add_component(target, self.owning(owner)),
            Action::SetOwning => writer.set_component(target, self.owning(owner)),
            Action::RemoveSome => writer.remove_component::<(Large, Owning)>(target),
            Action::Stage => writer.add_buffer(target).extend(self.elements()),
            Action::Append => writer.append_to_buffer(target, Element(self.byte, named)),
        }
    }

    fn call(self, world: &mut World, known: &mut Vec<Entity>, owner: &Arc<()>) -> Result<()> {
        let Some([target, named]) = self.entities(known) else { return Ok(()) };
        let aligned = Aligned(self.byte, named);
        match self.action {
            Action::CreateSmall => known.push(world.create_entity(self.odd())?),
            Action::CreateLarge => {
                known.push(world.create_entity((self.odd(), self.large(named), aligned))?)
            }
            Action::Instantiate => known.push(world.instantiate(target)?),
            Action::Destroy => _ = world.destroy_entity(target)?,
            Action::AddOdd => _ = world.add_component(target, self.odd())?,
            Action::AddAligned => _ = world.add_component(target, aligned)?,
            Action::AddLarge => _ = world.add_component(target, self.large(named))?,
            Action::AddOwning => _ = world.add_component(target, self.owning(owner))?,
            Action::SetOwning => world.set_component(target, self.owning(owner))?,
            Action::RemoveSome => _ = world.remove_component::<(Large, Owning)>(target)?,
            Action::Stage => {
                let mut buffer = world.add_buffer(target)?;
                buffer.clear();
                buffer.extend_from_slice(&Vec::from_iter(self.elements()));
            }
            Action::Append => world.get_buffer_mut(target)?.push(Element(self.byte, named)),
        }
        Ok(())
    }
}
