use ashlar_ecs::mods::{Context, Next};

fn hook(context: &mut Context, next: Next) {
    next.run(context);
    next.run(context);
}

fn main() {}
