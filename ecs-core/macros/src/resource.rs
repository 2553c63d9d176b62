//! A resource's stable name, and how it is hashed.

use quote::{quote, quote_spanned};
use syn::DeriveInput;
use syn::spanned::Spanned;

use crate::Expansion;
use crate::shape::{has_flag, stable_name, struct_fields};

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let mut name = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("resource")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("expected `name`"));
            }
            name = Some(meta.value()?.parse()?);
            Ok(())
        })?;
    }
    let name = stable_name(input, name);
    let hash_state = hash_state(input, "Resource")?;
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::ashlar_ecs::Resource for #ident #arguments #where_clause {
            fn stable_name() -> ::std::string::String { #name }
            #hash_state
        }
    })
}

pub(crate) fn expand_state(input: &DeriveInput) -> Expansion {
    let hash_state = hash_state(input, "State")?;
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::ashlar_ecs::State for #ident #arguments #where_clause { #hash_state }
    })
}

fn hash_state(input: &DeriveInput, derive: &str) -> Expansion {
    let fields = struct_fields(input, derive)?;
    let mut steps = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        if !has_flag(&field.attrs, "resource", "skip")? {
            let ty = &field.ty;
            let hash_state = quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::State>::hash_state);
            steps.push(quote!(#hash_state(&self.#member, hasher);));
        }
    }
    Ok(quote! {
        #[allow(unused_variables)]
        fn hash_state(&self, hasher: &mut ::ashlar_ecs::StateHasher<'_>) { #(#steps)* }
    })
}
