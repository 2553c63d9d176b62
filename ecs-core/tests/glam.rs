//! The feature `glam`.

use ashlar_ecs::reflect::ComponentType;
use ashlar_ecs::{Component, World};
use glam::{Affine3A, DVec2, IVec3, Mat2, Mat3, Mat4, Quat, Vec3, Vec3A, Vec4};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Pose")]
struct Pose {
    position: Vec3,
    rotation: Quat,
    colour: Vec4,
    cell: IVec3,
    far: DVec2,
    matrices: Matrices,
}

#[derive(ashlar_ecs::Field, Clone, Copy, Debug, PartialEq)]
struct Matrices(Mat2, Mat3, Mat4);

fn counting<const N: usize>() -> [f32; N] {
    std::array::from_fn(|place| place as f32)
}

#[test]
fn its_types_are_saved_and_found_by_the_names_of_their_parts()
-> Result<(), Box<dyn std::error::Error>> {
    let pose = Pose {
        position: Vec3::from_array(counting()),
        rotation: Quat::from_array(counting()),
        colour: Vec4::from_array(counting()),
        cell: IVec3::new(-1, -2, -3),
        far: DVec2::new(0.1, 0.2),
        matrices: Matrices(
            Mat2::from_cols_array(&counting()),
            Mat3::from_cols_array(&counting()),
            Mat4::from_cols_array(&counting()),
        ),
    };
    let (mut saved, mut world) = (World::new(), World::new());
    let entity = saved.create_entity(pose)?;
    world.register_components::<Pose>()?;
    world.load(&saved.save()?)?;
    assert_eq!(world.get_component::<Pose>(entity)?, pose);

    let by_name = ComponentType::resolve(&world, "Pose")?;
    let Matrices(two, three, four) = pose.matrices;
    for (path, expected) in [
        ("position.z", pose.position.z),
        ("rotation.w", pose.rotation.w),
        ("colour.y", pose.colour.y),
        ("matrices.0.y_axis.x", two.y_axis.x),
        ("matrices.1.z_axis.y", three.z_axis.y),
        ("matrices.2.w_axis.z", four.w_axis.z),
    ] {
        assert_eq!(world.get_field(entity, &by_name.field::<f32>(path)?)?, expected, "{path}");
    }
    Ok(())
}

#[test]
fn g1_the_aligned_types_are_saved_and_hashed_without_their_fourth_lanes() -> ashlar_ecs::Result<()>
{
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Placed(Vec3A, Affine3A);

    let placed = |unused| {
        let position = Vec3A::from_vec4(Vec4::new(1.0, 2.0, 3.0, unused));
        Placed(position, Affine3A::from_cols_array(&counting()))
    };
    let (mut saved, mut world) = (World::new(), World::new());
    let entity = saved.create_entity(placed(7.0))?;
    world.create_entity(placed(8.0))?;
    assert_eq!(world.state_hash()?, saved.state_hash()?);
    world.destroy_entity(entity)?;
    world.load(&saved.save()?)?;
    assert_eq!(world.get_component::<Placed>(entity)?, placed(0.0));
    Ok(())
}

#[test]
#[cfg(target_arch = "x86_64")]
fn f18_its_types_count_as_they_are_laid_out_by_default() {
    fn check<T: ashlar_ecs::Field>() {
        let lane = ashlar_ecs::__private::NominalLayout::scalar(align_of::<T>());
        let real = lane.array(size_of::<T>() / align_of::<T>());
        assert_eq!(T::NOMINAL, real, "{}", std::any::type_name::<T>());
    }
    check::<Pose>();
    check::<Vec3>();
    check::<Vec4>();
    check::<Quat>();
    check::<DVec2>();
    check::<Mat2>();
    check::<Mat3>();
    check::<Mat4>();
    check::<Vec3A>();
    check::<Affine3A>();
}
