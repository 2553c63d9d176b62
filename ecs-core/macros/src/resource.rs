//! A resource's stable name, and how a struct is hashed, saved and loaded.

use quote::{quote, quote_spanned};
use syn::DeriveInput;
use syn::spanned::Spanned;

use crate::Expansion;
use crate::shape::{field_name, has_flag, stable_name, struct_fields};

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
    let state = expand_state(input, "Resource")?;
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #state

        #[automatically_derived]
        impl #generics ::ashlar_ecs::Resource for #ident #arguments #where_clause {
            fn stable_name() -> ::std::string::String { #name }
        }
    })
}

pub(crate) fn expand_state(input: &DeriveInput, derive: &str) -> Expansion {
    let fields = struct_fields(input, derive)?;
    let [mut saved, mut loaded, mut blank, mut hashed] = [const { Vec::new() }; 4];
    for (field, member) in fields.iter().zip(fields.members()) {
        let (ty, name) = (&field.ty, field_name(&member));
        if has_flag(&field.attrs, "state", "skip")? {
            let default =
                quote_spanned!(ty.span()=> #member: <#ty as ::core::default::Default>::default());
            loaded.push(default.clone());
            blank.push(default);
            continue;
        }
        let state = quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::State>);
        saved.push(quote!((::std::string::String::from(#name), #state::to_state(&self.#member))));
        loaded.push(quote!(#member: ::ashlar_ecs::__private::state_field(value, #name, #state::from_state, #state::blank_state)?));
        blank.push(quote!(#member: #state::blank_state()));
        hashed.push(quote!(#state::hash_state(&self.#member, hasher);));
    }
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #generics ::ashlar_ecs::State for #ident #arguments #where_clause {
            fn to_state(&self) -> ::ashlar_ecs::Value {
                ::ashlar_ecs::Value::Struct(::std::vec![#(#saved),*])
            }

            fn from_state(
                value: &::ashlar_ecs::Value,
            ) -> ::core::result::Result<Self, ::ashlar_ecs::Mismatch> {
                ::core::result::Result::Ok(Self { #(#loaded),* })
            }

            fn blank_state() -> Self {
                Self { #(#blank),* }
            }

            fn hash_state(&self, hasher: &mut ::ashlar_ecs::StateHasher<'_>) { #(#hashed)* }
        }
    })
}
