//! The derives of Ashlar. `ashlar-ecs` re-exports them, with the traits that they implement.

mod bundle;
mod component;
mod eq_hash;
mod event;
mod field;
mod job_data;
mod relation;
mod resource;
mod shape;
mod state;
mod system_param;

use proc_macro::TokenStream;
use quote::quote;
use syn::DeriveInput;

type Expansion = syn::Result<proc_macro2::TokenStream>;

fn derive(input: TokenStream, expand: impl FnOnce(&DeriveInput) -> Expansion) -> TokenStream {
    let expansion = syn::parse(input).and_then(|input| expand(&input));
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a `Copy` struct or enum a component. One without data is a tag.
///
/// | attribute | meaning |
/// | --- | --- |
/// | `#[component(name = "city::Citizen")]` | the stable name; the default is the type's path |
/// | `#[component(enableable)]` | each entity has a bit that switches the component off |
/// | `#[component(max_chunk_capacity = 16)]` | at most so many entities in a chunk, from 1 to 128 |
/// | `#[component(cleanup)]` | it stays on a residue when its entity is destroyed |
/// | `#[component(local)]` | its values are not part of the world's state: not hashed, saved or replicated |
/// | `#[component(write_group(A, B))]` | it is in the write groups of `A` and `B` |
/// | `#[field(pod)]`, on a field | the field is a `bytemuck::Pod` from another crate |
#[proc_macro_derive(Component, attributes(component, field))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    derive(input, |input| component::expand(input, component::Kind::Plain))
}

/// Makes a `Copy` struct or enum the element of a `DynamicBuffer`.
///
/// It takes the attributes of `Component`, and `#[component(internal_capacity = 8)]` for the number
/// of elements that are kept in the chunk. The default is as many as fit in 128 bytes.
#[proc_macro_derive(BufferElement, attributes(component, field))]
pub fn derive_buffer_element(input: TokenStream) -> TokenStream {
    derive(input, |input| component::expand(input, component::Kind::Buffer))
}

/// Makes a `Clone` and `PartialEq` struct or enum a shared component. One that is not `Copy`, or holds
/// something that is no `Field`, is managed, and is state if its fields are.
///
/// It takes the attributes of `Component`, but for `enableable` and `local`. With `#[component(hash)]`,
/// values are found by the type's `Hash`, which must agree with its `==`.
#[proc_macro_derive(SharedComponent, attributes(component, field, state))]
pub fn derive_shared_component(input: TokenStream) -> TokenStream {
    derive(input, |input| component::expand(input, component::Kind::Shared))
}

/// Makes a `Copy` struct a link to the entity in its first field. Any other fields are its data.
///
/// | attribute | meaning |
/// | --- | --- |
/// | `#[relation(many)]` | a source has a buffer of links, and not one component |
/// | `#[relation(hierarchy)]` | a cycle is refused, an entity has ancestors and descendants, and its sources are its parts: they are cloned and disabled with it |
/// | `#[relation(hierarchy, no_parts)]` | the same, but its sources are not cloned or disabled with it |
/// | `#[relation(destroy_source)]` | a source is destroyed with its target, and does not only lose the link |
///
/// It takes the attributes of `Component` or, with `many`, of `BufferElement`, but for `enableable`,
/// `cleanup` and `local`.
#[proc_macro_derive(Relation, attributes(relation, component, field))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    derive(input, relation::expand)
}

/// Makes any `Send`, `Sync` and `Clone` type a managed component.
///
/// It takes the attributes of `Component`, and `#[component(no_clone)]` for a type that is not
/// `Clone`. An entity with such a component cannot be instantiated or copied, and its world has no
/// snapshots. A type whose fields are all `State`, or marked `#[state(skip)]`, is state by itself.
#[proc_macro_derive(ManagedComponent, attributes(component, state))]
pub fn derive_managed_component(input: TokenStream) -> TokenStream {
    derive(input, |input| component::expand(input, component::Kind::Managed))
}

/// Makes a struct of components and other bundles a `Bundle`. A buffer's field is an `Elements<T>`.
/// The struct also stands for the set of its types, as in `remove_component`.
#[proc_macro_derive(Bundle)]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    derive(input, bundle::expand)
}

/// Makes a struct of a function system's parameters one parameter. Its fields share the struct's one
/// lifetime, and references in a query are `'static`: `Query<'w, &'static Item>`.
#[proc_macro_derive(SystemParam)]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    derive(input, system_param::expand)
}

/// Lets a `Copy` struct or enum be a field of components. It derives `State` too.
/// Mark a field that is a `bytemuck::Pod` from another crate `#[field(pod)]`.
#[proc_macro_derive(Field, attributes(field))]
pub fn derive_field(input: TokenStream) -> TokenStream {
    derive(input, |input| {
        let (field, hash) = (field::expand(input)?, eq_hash::of_field("Field", input));
        Ok(quote!(#field #hash))
    })
}

/// Makes a `Clone` struct or enum a resource of the world. It derives `State` too.
///
/// | attribute | meaning |
/// | --- | --- |
/// | `#[resource(name = "city::Clock")]` | the stable name; the default is the type's path |
/// | `#[resource(local)]` | it is not part of the world's state, and may be any type that is `Send` |
/// | `#[state(skip)]`, on a field | the field does not shape the future. It is not hashed or saved, and loads as its `Default` |
#[proc_macro_derive(Resource, attributes(resource, state))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    derive(input, resource::expand)
}

/// Makes a `Clone` struct or enum an event. It derives `State` too.
///
/// | attribute | meaning |
/// | --- | --- |
/// | `#[event(name = "game::Hit")]` | the stable name; the default is the type's path |
/// | `#[event(backlog = 1000)]` | how many unread events a reader keeps once it has stalled; the default is 65,536 |
/// | `#[event(local)]` | it is not part of the world's state, and may be any type that is `Send` and `Sync` |
/// | `#[state(skip)]`, on a field | as for `Resource` |
#[proc_macro_derive(Event, attributes(event, state))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    derive(input, event::expand)
}

/// Lets a struct or an enum be hashed, saved and loaded: as a field of a resource or of a system, or as a
/// managed component. It takes `#[state(skip)]` on its own fields, as `Resource` does.
#[proc_macro_derive(State, attributes(state))]
pub fn derive_state(input: TokenStream) -> TokenStream {
    derive(input, |input| {
        let (state, hash) = (state::expand(input)?, eq_hash::of_field("State", input));
        Ok(quote!(#state #hash))
    })
}

/// Makes a struct of tickets one ticket, and names its job after it.
///
/// The derive also declares a twin, `<Name>View<'job>`, in which each ticket is replaced by its
/// view. A field marked `#[job(value)]` is no ticket, and is cloned into the twin for each batch.
#[proc_macro_derive(JobData, attributes(job))]
pub fn derive_job_data(input: TokenStream) -> TokenStream {
    derive(input, |input| job_data::expand(input, &quote!(::ashlar_ecs::__jobs)))
}

/// Makes a struct of tickets one ticket, and names its job after it.
///
/// The derive also declares a twin, `<Name>View<'job>`, in which each ticket is replaced by its
/// view. A field marked `#[job(value)]` is no ticket, and is cloned into the twin for each batch.
#[proc_macro_derive(StandaloneJobData, attributes(job))]
pub fn derive_standalone_job_data(input: TokenStream) -> TokenStream {
    derive(input, |input| job_data::expand(input, &quote!(::ashlar_jobs)))
}
