//! A type's kind, stable name and options.

use quote::quote;
use syn::{DeriveInput, LitInt, LitStr};

use crate::shape::stable_name;
use crate::{Expansion, field};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Plain,
    Buffer,
}

#[derive(Default)]
struct Options {
    name: Option<LitStr>,
    enableable: bool,
    max_chunk_capacity: Option<usize>,
    internal_capacity: Option<usize>,
}

pub(crate) fn expand(input: &DeriveInput, kind: Kind) -> Expansion {
    let Options { name, enableable, max_chunk_capacity, internal_capacity } = options(input, kind)?;
    let fields = field::expand(input)?;
    let name = stable_name(input, name);
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    let ident = &input.ident;
    let implement = |name, body| {
        quote! {
            #[automatically_derived]
            impl #generics ::ashlar_ecs::#name for #ident #arguments #where_clause { #body }
        }
    };

    let (kind, kind_trait) = match kind {
        Kind::Plain => (quote!(Plain), quote!(Component)),
        Kind::Buffer => (quote!(Buffer), quote!(BufferElement)),
    };
    let (max_chunk_capacity, internal_capacity) =
        (max_chunk_capacity.iter(), internal_capacity.iter());
    let component_type = implement(
        quote!(ComponentType),
        quote! {
            type Kind = ::ashlar_ecs::kind::#kind;
            const ENABLEABLE: bool = #enableable;
            #(const MAX_CHUNK_CAPACITY: usize = #max_chunk_capacity;)*
            #(const INTERNAL_CAPACITY: usize = #internal_capacity;)*
            fn stable_name() -> ::std::string::String { #name }
        },
    );
    let of_its_kind = implement(kind_trait, quote!());
    let enableable = enableable.then(|| implement(quote!(Enableable), quote!()));
    Ok(quote!(#fields #component_type #of_its_kind #enableable))
}

fn options(input: &DeriveInput, kind: Kind) -> syn::Result<Options> {
    let mut options = Options::default();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("component")) {
        attribute.parse_nested_meta(|meta| {
            let number = || meta.value()?.parse::<LitInt>()?.base10_parse::<usize>();
            if meta.path.is_ident("name") {
                options.name = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("enableable") {
                options.enableable = true;
            } else if meta.path.is_ident("max_chunk_capacity") {
                let capacity = number()?;
                if !(1..=128).contains(&capacity) {
                    return Err(meta.error("a chunk holds from 1 to 128 entities"));
                }
                options.max_chunk_capacity = Some(capacity);
            } else if meta.path.is_ident("internal_capacity") && kind == Kind::Buffer {
                options.internal_capacity = Some(number()?);
            } else {
                return Err(meta.error(
                    "expected `name`, `enableable`, `max_chunk_capacity` or, \
                     on a buffer element, `internal_capacity`",
                ));
            }
            Ok(())
        })?;
    }
    Ok(options)
}
