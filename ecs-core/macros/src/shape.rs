//! What several derives ask about their input.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Data, DeriveInput, Fields, GenericParam, Generics, LitStr, Member, WherePredicate,
};

pub(crate) fn struct_fields<'a>(input: &'a DeriveInput, derive: &str) -> syn::Result<&'a Fields> {
    match &input.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(syn::Error::new_spanned(
            &input.ident,
            format!("only a struct can derive `{derive}`"),
        )),
    }
}

/// Those of a struct, or of every variant of an enum.
pub(crate) fn all_fields(input: &DeriveInput) -> Vec<&syn::Field> {
    match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    }
}

/// A variable for each field, for a pattern to bind it to.
pub(crate) fn bindings(fields: &Fields) -> Vec<Ident> {
    (0..fields.len()).map(|place| format_ident!("__field_{place}")).collect()
}

/// Its name, or in a tuple struct its place.
pub(crate) fn field_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(place) => place.index.to_string(),
    }
}

/// Whether `#[attribute(flag)]` is among `attributes`. Any other word there is an error.
pub(crate) fn has_flag(attributes: &[Attribute], attribute: &str, flag: &str) -> syn::Result<bool> {
    let mut found = false;
    for candidate in attributes.iter().filter(|candidate| candidate.path().is_ident(attribute)) {
        candidate.parse_nested_meta(|meta| {
            found = meta.path.is_ident(flag);
            if found { Ok(()) } else { Err(meta.error(format!("expected `{flag}`"))) }
        })?;
    }
    Ok(found)
}

/// An expression for the type's stable name, followed by its generic arguments if it has any.
pub(crate) fn stable_name(input: &DeriveInput, given: Option<LitStr>) -> TokenStream {
    let ident = &input.ident;
    let base = match given {
        Some(name) => quote!(#name),
        None => quote!(::core::concat!(::core::module_path!(), "::", ::core::stringify!(#ident))),
    };
    let argument = |parameter: &GenericParam| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            Some(quote!(::core::any::type_name::<#ident>()))
        }
        GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!(#ident)),
        _ => None,
    };
    let arguments: Vec<_> = input.generics.params.iter().filter_map(argument).collect();
    if arguments.is_empty() {
        return quote!(::std::string::String::from(#base));
    }
    let pattern = format!("{{}}<{}>", vec!["{}"; arguments.len()].join(", "));
    quote!(::std::format!(#pattern, #base, #(#arguments),*))
}

/// The constant that leads to the type's `Default`, if it has one.
pub(crate) fn default_state() -> TokenStream {
    quote! {
        const DEFAULT_STATE: ::core::option::Option<
            fn() -> ::std::boxed::Box<dyn ::core::any::Any + ::core::marker::Send + ::core::marker::Sync>,
        > = {
            #[allow(unused_imports)]
            use ::ashlar_ecs::__private::NoDefault;
            ::ashlar_ecs::__private::DefaultState::<Self>::FUNCTION
        };
    }
}

pub(crate) fn bounded(
    generics: &Generics,
    bounds: impl Iterator<Item = WherePredicate>,
) -> Generics {
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(bounds);
    generics
}
