//! How a struct or an enum is hashed, saved, loaded and remapped, field by field.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, WherePredicate, parse_quote};

use crate::Expansion;
use crate::field::is_packed;
use crate::shape::{all_fields, bindings, bounded, field_name, has_flag};

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let complaint = "only a struct, or an enum with a variant, can be state";
    let methods =
        methods(input)?.ok_or_else(|| syn::Error::new_spanned(&input.ident, complaint))?;
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #generics ::ashlar_ecs::State for #ident #arguments #where_clause { #methods }
    })
}

/// Makes a managed type state by itself if all its fields are. For any other it has no effect.
pub(crate) fn by_fields(input: &DeriveInput) -> Expansion {
    let (Some(methods), false) = (methods(input)?, is_packed(input)) else {
        return Ok(TokenStream::new());
    };
    // The unused lifetime defers each bound, so that one which does not hold is not a compile error.
    let bound = |field: &syn::Field| -> syn::Result<WherePredicate> {
        let ty = &field.ty;
        Ok(match has_flag(&field.attrs, "state", "skip")? {
            true => parse_quote!(for<'unused> #ty: ::core::default::Default),
            false => parse_quote!(for<'unused> #ty: ::ashlar_ecs::State),
        })
    };
    let bounds = all_fields(input).into_iter().map(bound).collect::<syn::Result<Vec<_>>>()?;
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
    let bindings = bindings(fields);
    quote!(#path { #(#members: #bindings),* } => {
        #((&&Probe::<#types>::NEW).remap(#bindings, mapping);)*
    })
}

/// A struct, or one variant of an enum.
struct Variant {
    /// It binds the fields that are state.
    pattern: TokenStream,
    bindings: Vec<Ident>,
    /// For each of those, its type as `State`.
    states: Vec<TokenStream>,
    /// Expressions for the struct of its fields, for itself from such a `value`, and for a blank one.
    saved: TokenStream,
    loaded: TokenStream,
    blank: TokenStream,
    /// An expression for itself, which reads its fields from `bytes`.
    unpacked: TokenStream,
    /// An expression for the form of its fields.
    form: TokenStream,
}

impl Variant {
    fn new(path: TokenStream, fields: &Fields) -> syn::Result<Self> {
        let [mut names, mut saved, mut loaded, mut blank, mut bound, mut states] =
            [const { Vec::new() }; 6];
        let (mut used, mut forms, mut unpacked) = (Vec::new(), Vec::new(), Vec::new());
        for ((field, member), binding) in fields.iter().zip(fields.members()).zip(bindings(fields))
        {
            let (ty, name) = (&field.ty, field_name(&member));
            names.push(quote!(#name));
            if has_flag(&field.attrs, "state", "skip")? {
                let default = quote_spanned!(ty.span()=> #member: <#ty as ::core::default::Default>::default());
                loaded.push(default.clone());
                unpacked.push(default.clone());
                blank.push(default);
                continue;
            }
            let state = quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::State>);
            saved.push(quote!((::std::string::String::from(#name), #state::to_part(#binding))));
            loaded.push(quote!(#member: ::ashlar_ecs::__private::state_field(value, #name, #state::from_part, #state::blank_state)?));
            blank.push(quote!(#member: #state::blank_state()));
            unpacked.push(quote!(#member: #state::unpack_state(bytes)?));
            bound.push(quote!(#member: #binding));
            forms.push(quote!((#name, #state::form)));
            used.push(binding);
            states.push(state);
        }
        Ok(Self {
            pattern: quote!(#path { #(#bound,)* .. }),
            form: quote!(::ashlar_ecs::__private::Form::Struct(::std::vec![#(#forms),*])),
            bindings: used,
            states,
            saved: quote!(::ashlar_ecs::Value::Struct(::std::vec![#(#saved),*])),
            loaded: quote!({
                value.refuse_other_fields(&[#(#names),*])?;
                ::core::result::Result::Ok(#path { #(#loaded),* })
            }),
            blank: quote!(#path { #(#blank),* }),
            unpacked: quote!(#path { #(#unpacked),* }),
        })
    }

    /// A match arm that runs `first`, and calls a method of `State` on each field.
    fn arm(
        &self,
        first: Option<TokenStream>,
        method: TokenStream,
        argument: TokenStream,
    ) -> TokenStream {
        let Self { pattern, bindings, states, .. } = self;
        quote!(#pattern => { #first #(#states::#method(#bindings, #argument);)* })
    }
}

/// `None` for a union, and for an enum with no variant.
fn methods(input: &DeriveInput) -> syn::Result<Option<TokenStream>> {
    let (variants, to_state, from_state, blank) = match &input.data {
        Data::Struct(data) => {
            let only = Variant::new(quote!(Self), &data.fields)?;
            let Variant { pattern, saved, loaded, blank, .. } = &only;
            let (to_state, loaded, blank) =
                (quote!(#pattern => #saved), loaded.clone(), blank.clone());
            (vec![only], to_state, loaded, blank)
        }
        Data::Enum(data) if !data.variants.is_empty() => {
            let variant =
                |syn::Variant { ident, fields, .. }: &_| Variant::new(quote!(Self::#ident), fields);
            let variants = data.variants.iter().map(variant).collect::<syn::Result<Vec<_>>>()?;
            let names =
                Vec::from_iter(data.variants.iter().map(|own| own.ident.unraw().to_string()));
            let (patterns, saved) =
                (variants.iter().map(|own| &own.pattern), variants.iter().map(|own| &own.saved));
            let to_state =
                quote!(#(#patterns => ::ashlar_ecs::Value::of_variant(#names, #saved),)*);
            let (places, loaded) = (0..names.len(), variants.iter().map(|own| &own.loaded));
            let from_state = quote!({
                let names = [#(#names),*];
                let (place, value) = value.variant_among(names.into_iter())?;
                let load = || match place {
                    #(#places => #loaded)*
                    _ => ::core::unreachable!(),
                };
                load().map_err(|mismatch: ::ashlar_ecs::Mismatch| mismatch.within(names[place]))
            });
            let blank = variants[blank_variant(&input.ident, data)].blank.clone();
            (variants, to_state, from_state, blank)
        }
        _ => return Ok(None),
    };
    let is_enum = matches!(input.data, Data::Enum(_));
    let hash = (0_u64..).zip(&variants).map(|(place, variant)| {
        let tag = is_enum.then(|| quote!(hasher.number(#place);));
        variant.arm(tag, quote!(hash_state), quote!(hasher))
    });
    let (places, unpacked) = (0..variants.len(), variants.iter().map(|own| &own.unpacked));
    let unpack = match is_enum {
        true => quote!(match bytes.number()? {
            #(#places => #unpacked,)*
            _ => return ::core::option::Option::None,
        }),
        false => quote!(#(#unpacked)*),
    };
    let visit = variants.iter().map(|own| own.arm(None, quote!(visit_handles), quote!(collector)));
    let map_ids = variants.iter().map(|own| own.arm(None, quote!(map_ids), quote!(mapping)));
    let forms = variants.iter().map(|variant| &variant.form);
    let form = match &input.data {
        Data::Enum(data) => {
            let names = data.variants.iter().map(|own| own.ident.unraw().to_string());
            quote!(::ashlar_ecs::__private::Form::Enum(::std::vec![#((#names, #forms)),*]))
        }
        _ => quote!(#(#forms)*),
    };
    let count: usize = variants.iter().map(|variant| variant.states.len()).sum();
    let skips = (count < all_fields(input).len()).then(|| quote!(holds.has_skipped_fields = true;));
    let states = variants.iter().flat_map(|variant| &variant.states);
    Ok(Some(quote! {
        const IS_BY_HAND: bool = false;

        fn to_state(&self) -> ::ashlar_ecs::Value {
            match self { #to_state }
        }

        fn from_state(
            value: &::ashlar_ecs::Value,
        ) -> ::core::result::Result<Self, ::ashlar_ecs::Mismatch> #from_state

        fn blank_state() -> Self {
            #blank
        }

        fn hash_state(&self, hasher: &mut ::ashlar_ecs::StateHasher<'_>) {
            match self { #(#hash)* }
        }

        #[inline]
        fn unpack_state(
            bytes: &mut ::ashlar_ecs::__private::Unpacker<'_>,
        ) -> ::core::option::Option<Self> {
            ::core::option::Option::Some(#unpack)
        }

        #[inline]
        fn form() -> ::ashlar_ecs::__private::Form {
            #form
        }

        fn describe(holds: &mut ::ashlar_ecs::__private::Holds) {
            if holds.enter::<Self>() {
                #skips
                #(#states::describe(holds);)*
            }
        }

        fn visit_handles(&self, collector: &mut ::ashlar_ecs::__private::HandleCollector) {
            match self { #(#visit)* }
        }

        fn map_ids(&mut self, mapping: &mut ::ashlar_ecs::Remapping<'_>) {
            match self { #(#map_ids)* }
        }
    }))
}

/// The first variant. One that holds a box or the enum itself is passed over, since its blank value
/// might never end.
fn blank_variant(name: &Ident, data: &DataEnum) -> usize {
    fn may_recurse(name: &Ident, tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(word) => word == *name || word == "Self" || word == "Box",
            TokenTree::Group(group) => may_recurse(name, group.stream()),
            _ => false,
        })
    }
    let ends = |variant: &syn::Variant| {
        !variant.fields.iter().any(|field| may_recurse(name, field.ty.to_token_stream()))
    };
    data.variants.iter().position(ends).unwrap_or(0)
}
