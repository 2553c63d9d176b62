use ashlar_ecs::mods::DataMut;

fn grow(mut buffer: DataMut) {
    let first = buffer.element(0);
    buffer.push().unwrap();
    drop(first);
}

fn main() {}
