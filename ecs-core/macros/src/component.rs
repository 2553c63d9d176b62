//! A type's kind, stable name and options.

use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, LitInt, LitStr, Token, Type, parenthesized};

use crate::shape::{default_state, stable_name};
use crate::{Expansion, eq_hash, field, state};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Plain,
    Buffer,
    Shared,
    Managed,
}

#[derive(Default)]
struct Options {
    name: Option<LitStr>,
    enableable: bool,
    cleanup: bool,
    local: bool,
    no_clone: bool,
    hash: bool,
    max_chunk_capacity: Option<usize>,
    internal_capacity: Option<usize>,
    write_groups: Vec<Type>,
}

pub(crate) fn expand(input: &DeriveInput, kind: Kind) -> Expansion {
    expand_as(input, kind, false)
}

pub(crate) fn expand_as(input: &DeriveInput, kind: Kind, is_relation: bool) -> Expansion {
    let mut options = Options::default();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("component")) {
        attribute.parse_nested_meta(|meta| options.read(&meta, kind))?;
    }
    let Options { enableable, cleanup, local, write_groups, .. } = &options;
    if is_relation && (*enableable || *cleanup || *local) {
        let message = "a relation cannot be `enableable`, `cleanup` or `local`; put that on a component beside it";
        return Err(syn::Error::new_spanned(&input.ident, message));
    }
    let relation = is_relation.then(|| {
        quote! {
            const RELATION: ::core::option::Option<::ashlar_ecs::__private::RelationSide> =
                ::core::option::Option::Some(::ashlar_ecs::__private::relation_side::<Self>());
        }
    });
    let (fields, managed_info) = match kind {
        Kind::Managed => (state::by_fields(input)?, Some(state::managed_info(input))),
        Kind::Shared => {
            let (plain, by_fields) = (field::if_plain(input)?, state::by_fields(input)?);
            let (managed_info, hash) =
                (state::managed_info(input), eq_hash::of_shared(input, options.hash));
            let info = quote! {
                const PLAIN_DATA: ::core::option::Option<::ashlar_ecs::kind::PlainData<Self>> = {
                    #[allow(unused_imports)]
                    use ::ashlar_ecs::kind::NoPlainData;
                    ::ashlar_ecs::kind::PlainData::<Self>::PROOF
                };
                #managed_info
                #hash
            };
            (quote!(#plain #by_fields), Some(info))
        }
        _ => (field::expand(input)?, None),
    };
    let name = stable_name(input, options.name.clone());
    let max_chunk_capacity = options.max_chunk_capacity.iter();
    let internal_capacity = options.internal_capacity.iter();
    let default_state = (kind != Kind::Managed).then(default_state);
    let clone = (matches!(kind, Kind::Managed | Kind::Shared) && !options.no_clone).then(|| {
        quote! {
            const CLONE: ::core::option::Option<fn(&Self) -> Self> =
                ::core::option::Option::Some(<Self as ::core::clone::Clone>::clone);
        }
    });

    let (kind, mut markers) = match kind {
        Kind::Plain => (quote!(Plain), vec![quote!(Component), quote!(ComponentData)]),
        Kind::Buffer => (quote!(Buffer), vec![quote!(BufferElement)]),
        Kind::Shared => (quote!(Shared), vec![quote!(SharedComponent)]),
        Kind::Managed => (quote!(Managed), vec![quote!(ManagedComponent), quote!(ComponentData)]),
    };
    markers.extend(enableable.then(|| quote!(Enableable)));

    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    let for_this_type = quote!(for #ident #arguments #where_clause);
    Ok(quote! {
        #fields

        #[automatically_derived]
        impl #generics ::ashlar_ecs::AnyComponent #for_this_type {
            type Kind = ::ashlar_ecs::kind::#kind;
            const ENABLEABLE: bool = #enableable;
            const CLEANUP: bool = #cleanup;
            const LOCAL: bool = #local;
            #(const MAX_CHUNK_CAPACITY: usize = #max_chunk_capacity;)*
            #(const INTERNAL_CAPACITY: usize = #internal_capacity;)*
            #clone
            #relation
            #default_state
            #managed_info

            fn stable_name() -> ::std::string::String { #name }

            fn write_groups() -> ::std::vec::Vec<::ashlar_ecs::__private::WriteGroup> {
                ::std::vec![#(::ashlar_ecs::__private::WriteGroup::of::<#write_groups>()),*]
            }
        }

        #(
            #[automatically_derived]
            impl #generics ::ashlar_ecs::#markers #for_this_type {}
        )*
    })
}

impl Options {
    fn read(&mut self, meta: &ParseNestedMeta, kind: Kind) -> syn::Result<()> {
        let number = || meta.value()?.parse::<LitInt>()?.base10_parse::<usize>();
        let word = meta.path.get_ident().map(ToString::to_string).unwrap_or_default();
        match (word.as_str(), kind) {
            ("name", _) => self.name = Some(meta.value()?.parse()?),
            ("enableable", Kind::Shared) => {
                return Err(meta.error("a shared component cannot be enableable"));
            }
            ("enableable", _) => self.enableable = true,
            ("cleanup", _) => self.cleanup = true,
            ("local", Kind::Shared) => {
                return Err(
                    meta.error("a shared value decides an entity's chunk, so it cannot be local")
                );
            }
            ("local", _) => self.local = true,
            ("no_clone", Kind::Managed) => self.no_clone = true,
            ("hash", Kind::Shared) => self.hash = true,
            ("internal_capacity", Kind::Buffer) => self.internal_capacity = Some(number()?),
            ("max_chunk_capacity", _) => match number()? {
                capacity @ 1..=128 => self.max_chunk_capacity = Some(capacity),
                _ => return Err(meta.error("a chunk holds from 1 to 128 entities")),
            },
            ("write_group", _) => {
                let types;
                parenthesized!(types in meta.input);
                self.write_groups.extend(Punctuated::<Type, Token![,]>::parse_terminated(&types)?);
            }
            _ => {
                return Err(meta.error(
                    "expected `name`, `enableable`, `cleanup`, `local`, `max_chunk_capacity`, `write_group`, \
                     `internal_capacity` on a buffer element, `hash` on a shared component, or `no_clone` on a managed component",
                ));
            }
        }
        Ok(())
    }
}
