//! A hash that agrees with a type's `==`.
//!
//! Hashing the fields is right only if `==` is derived. The compiler does not show a derive the others
//! in its list, so this reads the source file. Where that shows no derived `==`, nothing is hashed, which
//! gives the same results more slowly.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Fields};

use crate::field::is_packed;
use crate::shape::bindings;

/// The method of a shared component. It has its own `Hash` only if its author has vouched for that.
pub(crate) fn of_shared(input: &DeriveInput, has_own_hash: bool) -> TokenStream {
    let body = match has_own_hash {
        true => quote!(__hasher.add(self);),
        false => by_fields("SharedComponent", input),
    };
    method(quote!(hash_shared), body)
}

/// How a type that derives `running` is hashed as a field of a shared component.
pub(crate) fn of_field(running: &str, input: &DeriveInput) -> TokenStream {
    let (ident, method) = (&input.ident, method(quote!(eq_hash), by_fields(running, input)));
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #generics ::ashlar_ecs::__private::EqHash for #ident #arguments #where_clause { #method }
    }
}

fn method(name: TokenStream, body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        #[allow(unused_imports, unused_variables, unreachable_code, unreachable_patterns)]
        fn #name(&self, __hasher: &mut ::ashlar_ecs::__private::EqHasher) {
            use ::ashlar_ecs::__private::hash_probes::*;
            #body
        }
    }
}

fn feed(ty: impl ToTokens, value: TokenStream) -> TokenStream {
    quote!((&::ashlar_ecs::__private::HashProbe::<#ty>::NEW).feed(#value, __hasher);)
}

fn by_fields(running: &str, input: &DeriveInput) -> TokenStream {
    match &input.data {
        _ if !derives_eq(running, input) => TokenStream::new(),
        // Its fields cannot be borrowed, but deriving `PartialEq` has shown that they can be copied.
        Data::Struct(data) if is_packed(input) => {
            let fields = data.fields.iter().zip(data.fields.members());
            let compared = fields.filter(|(field, _)| is_compared(&field.attrs));
            compared.map(|(field, member)| feed(&field.ty, quote!(&{ self.#member }))).collect()
        }
        Data::Struct(data) => {
            let arm = arm(quote!(Self), &data.fields);
            quote!(match self { #arm })
        }
        Data::Enum(data) => {
            let variants = data.variants.iter().filter(|variant| is_compared(&variant.attrs));
            let arms = variants
                .map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields));
            quote! {
                __hasher.add(&::core::mem::discriminant(self));
                match self { #(#arms)* _ => {} }
            }
        }
        Data::Union(_) => TokenStream::new(),
    }
}

fn arm(path: TokenStream, fields: &Fields) -> TokenStream {
    let (members, bindings) = (fields.members(), bindings(fields));
    let compared = fields.iter().zip(&bindings).filter(|(field, _)| is_compared(&field.attrs));
    let feeds = compared.map(|(field, binding)| feed(&field.ty, quote!(#binding)));
    quote!(#path { #(#members: #bindings),* } => { #(#feeds)* })
}

/// Another crate's derive may be imported as `PartialEq`, and take an attribute that skips a field.
fn is_compared(attributes: &[Attribute]) -> bool {
    let known = ["doc", "cfg", "allow", "expect", "default", "field", "state", "serde"];
    attributes.iter().all(|attribute| known.iter().any(|name| attribute.path().is_ident(name)))
}

/// It goes by the running derive's list, and by the type's later attributes.
fn derives_eq(running: &str, input: &DeriveInput) -> bool {
    let span = proc_macro::Span::call_site();
    let source = span.local_file().and_then(|file| std::fs::read_to_string(file).ok());
    let source = source.unwrap_or_default();
    let own = position_of(span, &source).and_then(|at| list_around(&source, at, running));
    let later = input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
    let later = later.filter_map(|own| Some(own.meta.require_list().ok()?.tokens.to_string()));
    let mut lists = own.map(str::to_owned).into_iter().chain(later);
    lists.any(|list| list.split(',').any(|name| name.trim() == "PartialEq"))
}

fn position_of(span: proc_macro::Span, source: &str) -> Option<usize> {
    let line: usize =
        source.split_inclusive('\n').take(span.line().checked_sub(1)?).map(str::len).sum();
    let (column, _) = source[line..].char_indices().nth(span.column().checked_sub(1)?)?;
    Some(line + column)
}

/// The inside of the `derive(..)` that names `running` at `position`, if it holds nothing but paths.
fn list_around<'a>(source: &'a str, position: usize, running: &str) -> Option<&'a str> {
    let is_in_list =
        |own: char| own.is_alphanumeric() || own.is_whitespace() || "_:,".contains(own);
    let (before, after) = source.split_at(position);
    let (before, rest) =
        (before.trim_end_matches(is_in_list), after.trim_start_matches(is_in_list));
    let named = after.split([',', ')']).next()?.rsplit(':').next()?.trim();
    let is_comment = before.rsplit('\n').next()?.contains("//");
    (before.ends_with("derive(") && rest.starts_with(')') && named == running && !is_comment)
        .then(|| &source[before.len()..source.len() - rest.len()])
}

#[cfg(test)]
mod tests {
    use super::list_around;

    fn list(source: &str) -> Option<&str> {
        list_around(source, source.find("Own").unwrap(), "Own")
    }

    #[test]
    fn a_list_is_read_only_where_it_is_plain() {
        assert_eq!(list("#[derive(Clone,\n Own, PartialEq)]"), Some("Clone,\n Own, PartialEq"));
        assert_eq!(list("#[cfg_attr(test, derive(Own))] #[derive(PartialEq)]"), Some("Own"));
        for unclear in [
            "#[derive(Own /* , PartialEq */)]",
            "#[derive(Clone, // PartialEq,\n Own)]",
            "#[derive(\n// #[derive(PartialEq,\n Own)]",
            "#[derive(Owner, PartialEq)]",
            "declare!(Own, PartialEq);",
        ] {
            assert_eq!(list(unclear), None, "{unclear}");
        }
    }
}
