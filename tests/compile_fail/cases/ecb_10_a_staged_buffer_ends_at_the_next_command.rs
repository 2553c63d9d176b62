//! Recording may move the staged elements. `reopen_buffer` finds them again.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(commands: &mut CommandWriter, leader: Entity) {
    let mut followers = commands.add_buffer::<Follower>(leader);
    let recruit = commands.create_entity(());
    followers.push(Follower(recruit));
}

fn main() {}
