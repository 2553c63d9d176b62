//! A relation: a component or a buffer element whose first field is its target.

use quote::{quote, quote_spanned};
use syn::DeriveInput;
use syn::spanned::Spanned;

use crate::Expansion;
use crate::component::{self, Kind};
use crate::shape::struct_fields;

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let (mut many, mut hierarchy, mut destroy_source) = (false, false, false);
    let mut no_parts = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("relation")) {
        attribute.parse_nested_meta(|meta| {
            match meta.path.get_ident().map(ToString::to_string).as_deref() {
                Some("many") => many = true,
                Some("hierarchy") => hierarchy = true,
                Some("destroy_source") => destroy_source = true,
                Some("no_parts") => no_parts = Some(meta.path.clone()),
                _ => {
                    let expected = "expected `many`, `hierarchy`, `destroy_source` or `no_parts`";
                    return Err(meta.error(expected));
                }
            }
            if many && hierarchy {
                return Err(meta.error(
                    "in a hierarchy an entity has one target; leave out `many` or `hierarchy`",
                ));
            }
            Ok(())
        })?;
    }
    if let (Some(word), false) = (&no_parts, hierarchy) {
        let message = "only a `hierarchy` has parts; leave out `no_parts`";
        return Err(syn::Error::new_spanned(word, message));
    }
    let has_parts = hierarchy && no_parts.is_none();
    let fields = struct_fields(input, "Relation")?;
    let Some((first, member)) = fields.iter().zip(fields.members()).next() else {
        let message = "a relation needs an `Entity` as its first field, which is its target";
        return Err(syn::Error::new_spanned(&input.ident, message));
    };
    let target = quote_spanned!(first.ty.span()=> ::ashlar_ecs::__private::target_of(self.#member));
    let component =
        component::expand_as(input, if many { Kind::Buffer } else { Kind::Plain }, true)?;

    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    let for_this_type = quote!(for #ident #arguments #where_clause);
    let marker =
        hierarchy.then(|| quote!(impl #generics ::ashlar_ecs::Hierarchy #for_this_type {}));
    Ok(quote! {
        #component
        #marker

        #[automatically_derived]
        impl #generics ::ashlar_ecs::Relation #for_this_type {
            const HIERARCHY: bool = #hierarchy;
            const HAS_PARTS: bool = #has_parts;
            const DESTROYS_SOURCE: bool = #destroy_source;

            #[inline]
            fn target(&self) -> ::ashlar_ecs::Entity { #target }
        }
    })
}
