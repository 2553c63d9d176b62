//! An event's stable name and backlog, and whether it is local.

use quote::quote;
use syn::DeriveInput;

use crate::shape::stable_name;
use crate::{Expansion, state};

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let (mut name, mut backlog, mut is_local) = (None, None::<syn::Expr>, false);
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("event")) {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("local") {
                is_local = true;
            } else if meta.path.is_ident("name") {
                name = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("backlog") {
                backlog = Some(meta.value()?.parse()?);
            } else {
                return Err(meta.error("expected `name`, `backlog` or `local`"));
            }
            Ok(())
        })?;
    }
    let (name, ident, backlog) = (stable_name(input, name), &input.ident, backlog.iter());
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    if is_local {
        return Ok(quote! {
            #[automatically_derived]
            impl #generics ::ashlar_ecs::AnyEvent for #ident #arguments #where_clause {
                #(const KEPT_WHEN_STALLED: u64 = #backlog;)*
                fn event_name() -> ::std::string::String { #name }
            }
        });
    }
    let state = state::expand(input)?;
    Ok(quote! {
        #state

        #[automatically_derived]
        impl #generics ::ashlar_ecs::Event for #ident #arguments #where_clause {
            #(const BACKLOG: u64 = #backlog;)*
            fn stable_name() -> ::std::string::String { #name }
        }
    })
}
