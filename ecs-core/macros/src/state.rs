//! How a struct is hashed, saved, loaded and remapped, field by field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, WherePredicate, parse_quote};

use crate::Expansion;
use crate::field::is_packed;
use crate::shape::{bounded, field_name, has_flag, struct_fields};

pub(crate) fn expand(input: &DeriveInput, derive: &str) -> Expansion {
    let methods = methods(struct_fields(input, derive)?)?;
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #generics ::ashlar_ecs::State for #ident #arguments #where_clause { #methods }
    })
}

/// Makes a managed struct state by itself if all its fields are. For any other it has no effect.
pub(crate) fn by_fields(input: &DeriveInput) -> Expansion {
    let (Data::Struct(data), false) = (&input.data, is_packed(input)) else {
        return Ok(TokenStream::new());
    };
    let methods = methods(&data.fields)?;
    // The unused lifetime defers each bound, so that one which does not hold is not a compile error.
    let bound = |field: &syn::Field| -> syn::Result<WherePredicate> {
        let ty = &field.ty;
        Ok(match has_flag(&field.attrs, "state", "skip")? {
            true => parse_quote!(for<'unused> #ty: ::core::default::Default),
            false => parse_quote!(for<'unused> #ty: ::ashlar_ecs::State),
        })
    };
    let bounds = data.fields.iter().map(bound).collect::<syn::Result<Vec<_>>>()?;
    let (ident, bounded) = (&input.ident, bounded(&input.generics, bounds.into_iter()));
    let (generics, arguments, where_clause) = bounded.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #generics ::ashlar_ecs::__private::StateByFields for #ident #arguments #where_clause {
            #methods
        }
    })
}

/// The method of a managed component that tells the engine which traits its type has.
pub(crate) fn managed_info(input: &DeriveInput) -> TokenStream {
    let arms = match &input.data {
        _ if is_packed(input) => Vec::new(),
        Data::Struct(data) => vec![remapping_arm(quote!(Self), &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|syn::Variant { ident, fields, .. }| remapping_arm(quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    quote! {
        #[allow(unused_variables, unreachable_patterns)]
        fn managed_info() -> ::ashlar_ecs::__private::ManagedInfo {
            use ::ashlar_ecs::__private::{Probe, probes::*};
            ::ashlar_ecs::__private::managed_info(
                (&&&Probe::<Self>::NEW).codec(),
                |value, mapping| match ::ashlar_ecs::__private::typed_mut::<Self>(value) {
                    #(#arms)*
                    _ => {}
                },
                (&&Probe::<Self>::NEW).default_value(),
            )
        }
    }
}

/// A match arm that remaps those of the fields that are state.
fn remapping_arm(path: TokenStream, fields: &Fields) -> TokenStream {
    let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
    let bindings = Vec::from_iter((0..fields.len()).map(|place| format_ident!("field_{place}")));
    quote!(#path { #(#members: #bindings),* } => {
        #((&&Probe::<#types>::NEW).remap(#bindings, mapping);)*
    })
}

fn methods(fields: &Fields) -> Expansion {
    let [mut names, mut loaded, mut blank] = [const { Vec::new() }; 3];
    let (mut saved_names, mut members, mut states) = (Vec::new(), Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let (ty, name) = (&field.ty, field_name(&member));
        names.push(quote!(#name));
        if has_flag(&field.attrs, "state", "skip")? {
            let default =
                quote_spanned!(ty.span()=> #member: <#ty as ::core::default::Default>::default());
            loaded.push(default.clone());
            blank.push(default);
            continue;
        }
        let state = quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::State>);
        loaded.push(quote!(#member: ::ashlar_ecs::__private::state_field(value, #name, #state::from_state, #state::blank_state)?));
        blank.push(quote!(#member: #state::blank_state()));
        saved_names.push(name);
        members.push(member);
        states.push(state);
    }
    Ok(quote! {
        fn to_state(&self) -> ::ashlar_ecs::Value {
            ::ashlar_ecs::Value::Struct(::std::vec![
                #((::std::string::String::from(#saved_names), #states::to_state(&self.#members))),*
            ])
        }

        fn from_state(
            value: &::ashlar_ecs::Value,
        ) -> ::core::result::Result<Self, ::ashlar_ecs::Mismatch> {
            value.refuse_other_fields(&[#(#names),*])?;
            ::core::result::Result::Ok(Self { #(#loaded),* })
        }

        fn blank_state() -> Self {
            Self { #(#blank),* }
        }

        fn hash_state(&self, hasher: &mut ::ashlar_ecs::StateHasher<'_>) {
            #(#states::hash_state(&self.#members, hasher);)*
        }

        fn describe(holds: &mut ::ashlar_ecs::__private::Holds) {
            if holds.enter::<Self>() {
                #(#states::describe(holds);)*
            }
        }

        fn visit_handles(&self, collector: &mut ::ashlar_ecs::__private::HandleCollector) {
            #(#states::visit_handles(&self.#members, collector);)*
        }

        fn map_ids(&mut self, mapping: &mut ::ashlar_ecs::Remapping<'_>) {
            #(#states::map_ids(&mut self.#members, mapping);)*
        }
    })
}
