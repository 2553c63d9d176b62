use ashlar_ecs::mods::Context;

fn send(_: impl Send) {}

fn hook(context: &mut Context) {
    send(context);
}

fn main() {}
