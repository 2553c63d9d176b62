//! A resource's stable name, and whether it is local.

use quote::quote;
use syn::DeriveInput;

use crate::shape::{default_state, stable_name};
use crate::{Expansion, state};

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let (mut name, mut is_local) = (None, false);
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("resource")) {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("local") {
                is_local = true;
            } else if meta.path.is_ident("name") {
                name = Some(meta.value()?.parse()?);
            } else {
                return Err(meta.error("expected `name` or `local`"));
            }
            Ok(())
        })?;
    }
    let name = stable_name(input, name);
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    if is_local {
        return Ok(quote! {
            #[automatically_derived]
            impl #generics ::ashlar_ecs::AnyResource for #ident #arguments #where_clause {
                fn resource_name() -> ::std::string::String { #name }
            }
        });
    }
    let state = state::expand(input)?;
    let default_state = default_state();
    Ok(quote! {
        #state

        #[automatically_derived]
        impl #generics ::ashlar_ecs::Resource for #ident #arguments #where_clause {
            #default_state

            fn stable_name() -> ::std::string::String { #name }
        }
    })
}
