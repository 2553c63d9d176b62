//! The table of a type's fields.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, Generics, LitInt, Meta, Token, parse_quote};

use crate::Expansion;
use crate::shape::{all_fields, bindings, bounded, field_name, has_flag};

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    expand_for(input, &input.generics)
}

/// Makes the type a `Field` if it is `Copy` and made of fields. For any other it has no effect.
pub(crate) fn if_plain(input: &DeriveInput) -> Expansion {
    // The unused lifetime defers each bound, so that one which does not hold is not a compile error.
    let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let mut bounds = vec![parse_quote!(for<'unused> #ident #arguments: ::core::marker::Copy)];
    for syn::Field { ty, attrs, .. } in all_fields(input) {
        if !has_flag(attrs, "field", "pod")? {
            bounds.push(parse_quote!(for<'unused> #ty: ::ashlar_ecs::Field));
        }
    }
    expand_for(input, &bounded(&input.generics, bounds.into_iter()))
}

fn expand_for(input: &DeriveInput, generics: &Generics) -> Expansion {
    let ident = &input.ident;
    let (generics, arguments, where_clause) = generics.split_for_impl();
    let for_this_type = quote!(for #ident #arguments #where_clause);
    let (constants, table, beside) = match &input.data {
        Data::Struct(data) => (
            struct_constants(&data.fields, &Repr::of(input)?)?,
            struct_table(&data.fields)?,
            TokenStream::new(),
        ),
        Data::Enum(data) if data.variants.is_empty() => {
            return Err(syn::Error::new_spanned(ident, "an enum in a component needs a variant"));
        }
        Data::Enum(data) if data.variants.iter().all(|own| matches!(own.fields, Fields::Unit)) => {
            let (table, checks) = enum_table(input, data)?;
            (enum_constants(data), table, checks)
        }
        Data::Enum(data) => {
            let methods = conversion(data)?;
            let convert = quote! {
                #[automatically_derived]
                impl #generics ::ashlar_ecs::__private::Convert #for_this_type { #methods }
            };
            let table = quote!(::ashlar_ecs::FieldType::converted::<Self>());
            (data_enum_constants(data, &Repr::of(input)?)?, table, convert)
        }
        Data::Union(data) => {
            return Err(syn::Error::new(data.union_token.span, "a union has no table of fields"));
        }
    };
    // Sound because a struct's table names every field with its real offset and type, and each of those
    // types is itself a `Field` or a `Pod`. An enum with data is one conversion, which is safe code.
    Ok(quote! {
        #beside
        #[automatically_derived]
        unsafe impl #generics ::ashlar_ecs::Field #for_this_type {
            #constants

            fn field_type() -> ::ashlar_ecs::FieldType {
                #table
            }
        }

        #[automatically_derived]
        impl #generics ::ashlar_ecs::State #for_this_type {
            ::ashlar_ecs::__state_by_table!();
        }
    })
}

fn repr_hints(input: &DeriveInput) -> syn::Result<Vec<Meta>> {
    let mut hints = Vec::new();
    for repr in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        hints.extend(repr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    Ok(hints)
}

/// Whether its fields may be unaligned, so that they cannot be borrowed.
pub(crate) fn is_packed(input: &DeriveInput) -> bool {
    Repr::of(input).is_ok_and(|repr| repr.packed.is_some())
}

/// What `#[repr]` says of a struct's layout.
#[derive(Default)]
struct Repr {
    is_c: bool,
    packed: Option<usize>,
    align: usize,
}

impl Repr {
    fn of(input: &DeriveInput) -> syn::Result<Self> {
        let mut repr = Self::default();
        for hint in repr_hints(input)? {
            let bytes = || match &hint {
                Meta::List(list) => list.parse_args::<LitInt>()?.base10_parse(),
                _ => Ok(1),
            };
            match hint.path().get_ident().map(ToString::to_string).as_deref() {
                Some("C") => repr.is_c = true,
                Some("packed") => repr.packed = Some(bytes()?),
                Some("align") => repr.align = repr.align.max(bytes()?),
                _ => {}
            }
        }
        Ok(repr)
    }
}

/// The layout on x86-64 of each of the fields, and the types of those that are no `Pod`.
fn layouts(fields: &Fields) -> syn::Result<(Vec<TokenStream>, Vec<TokenStream>)> {
    let (mut layouts, mut as_fields) = (Vec::new(), Vec::new());
    for syn::Field { ty, attrs, .. } in fields {
        if has_flag(attrs, "field", "pod")? {
            layouts.push(quote!(::ashlar_ecs::__private::NominalLayout::opaque::<#ty>()));
        } else {
            layouts.push(quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::Field>::NOMINAL));
            as_fields.push(quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::Field>));
        }
    }
    Ok((layouts, as_fields))
}

fn struct_constants(fields: &Fields, repr: &Repr) -> Expansion {
    let nominal = quote!(::ashlar_ecs::__private::NominalLayout);
    let (layouts, fields) = layouts(fields)?;
    let lay_out = if repr.is_c { quote!(c_struct) } else { quote!(rust_struct) };
    let (packed, align) = (repr.packed.map(|most| quote!(.packed(#most))), repr.align);
    Ok(quote! {
        const NOMINAL: #nominal = #nominal::#lay_out(&[#(#layouts #packed),*]).aligned(#align);
        const HAS_IDS: bool = false #(|| #fields::HAS_IDS)*;
        const IS_ZEROED: bool = true #(&& #fields::IS_ZEROED)*;
    })
}

fn enum_constants(data: &DataEnum) -> TokenStream {
    let nominal = quote!(::ashlar_ecs::__private::NominalLayout);
    let variants = data.variants.iter().map(|variant| &variant.ident);
    quote! {
        const NOMINAL: #nominal = #nominal::scalar(::core::mem::size_of::<Self>());
        const HAS_IDS: bool = false;
        const IS_ZEROED: bool = false #(|| Self::#variants as i128 == 0)*;
    }
}

fn data_enum_constants(data: &DataEnum, Repr { align, .. }: &Repr) -> Expansion {
    let nominal = quote!(::ashlar_ecs::__private::NominalLayout);
    let (mut variants, mut all_fields) = (Vec::new(), Vec::new());
    for variant in &data.variants {
        let (layouts, fields) = layouts(&variant.fields)?;
        variants.push(quote!(&[#(#layouts),*]));
        all_fields.extend(fields);
    }
    Ok(quote! {
        const NOMINAL: #nominal = #nominal::data_enum(&[#(#variants),*]).aligned(#align);
        const HAS_IDS: bool = false #(|| #all_fields::HAS_IDS)*;
    })
}

fn table_of(field: &syn::Field) -> Expansion {
    let ty = &field.ty;
    Ok(match has_flag(&field.attrs, "field", "pod")? {
        true => quote_spanned!(ty.span()=> ::ashlar_ecs::FieldType::pod::<#ty>()),
        false => quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::Field>::field_type()),
    })
}

/// The methods that take an enum with data apart, and put it together.
fn conversion(data: &DataEnum) -> Expansion {
    let [mut tables, mut splits, mut joins] = [const { Vec::new() }; 3];
    let count = data.variants.len();
    for (place, syn::Variant { ident, fields, .. }) in (0_u32..).zip(&data.variants) {
        let (members, bindings) = (Vec::from_iter(fields.members()), bindings(fields));
        let (mut entries, mut methods) = (Vec::new(), Vec::new());
        for (field, member) in fields.iter().zip(&members) {
            let (name, table, ty) = (field_name(member), table_of(field)?, &field.ty);
            entries.push(quote!((#name, #table)));
            methods.push(match has_flag(&field.attrs, "field", "pod")? {
                true => quote_spanned!(ty.span()=> pod::<#ty>),
                false => quote_spanned!(ty.span()=> field::<#ty>),
            });
        }
        let name = ident.unraw().to_string();
        tables.push(quote!((#name, &[#(#entries),*])));
        splits.push(quote!(Self::#ident { #(#members: #bindings),* } => {
            __parts.variant(#place, #count);
            #(__parts.#methods(#bindings);)*
        }));
        joins.push(quote!(#place => Self::#ident { #(#members: __parts.#methods()?),* }));
    }
    Ok(quote! {
        fn table() -> ::ashlar_ecs::FieldType {
            ::ashlar_ecs::FieldType::data_enum(&[#(#tables),*])
        }

        fn split(&mut self, __parts: &mut ::ashlar_ecs::__private::Parts<'_>) {
            match self { #(#splits)* }
        }

        fn join(__parts: &mut ::ashlar_ecs::__private::PackedParts<'_>) -> ::core::option::Option<Self> {
            ::core::option::Option::Some(match __parts.variant(#count)? {
                #(#joins,)*
                _ => return ::core::option::Option::None,
            })
        }
    })
}

fn struct_table(fields: &Fields) -> Expansion {
    let entries = fields.iter().zip(fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let name = field_name(&member);
        let field_type = table_of(field)?;
        // An attribute macro that runs after this derive could give the field another type.
        let same_type = quote!(let _: fn(&Self) -> *const #ty = |value| &raw const value.#member;);
        Ok(quote!({
            #same_type
            ::ashlar_ecs::FieldInfo::new(#name, ::core::mem::offset_of!(Self, #member), #field_type)
        }))
    });
    let entries = entries.collect::<syn::Result<Vec<_>>>()?;
    let members = fields.members();
    Ok(quote! {
        let _ = |Self { #(#members: _),* }: Self| ();
        ::ashlar_ecs::FieldType::Struct(::std::vec![#(#entries),*])
    })
}

fn enum_table(input: &DeriveInput, data: &DataEnum) -> syn::Result<(TokenStream, TokenStream)> {
    for hint in repr_hints(input)? {
        // The table says that the discriminant fills the enum, which more alignment would undo.
        if hint.path().is_ident("align") {
            let complaint = "an enum in a component cannot be aligned; align a struct around it";
            return Err(syn::Error::new_spanned(hint, complaint));
        }
        if hint.path().is_ident("usize") || hint.path().is_ident("isize") {
            let complaint =
                "an enum in a component needs one size on every target; use `u64` or `i64`";
            return Err(syn::Error::new_spanned(hint, complaint));
        }
    }
    let ident = &input.ident;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    let table = quote! {
        ::ashlar_ecs::FieldType::Enum {
            size: ::core::mem::size_of::<Self>(),
            variants: ::std::vec![
                #(::ashlar_ecs::EnumVariant::new(#names, Self::#variants as i128)),*
            ],
        }
    };
    let first = variants[0];
    let checks = quote! {
        // The compiler validates a constant, so this proves that a variant 0 is zeroed bytes.
        #[allow(invalid_value)]
        const _: #ident = match false #(|| #ident::#variants as i128 == 0)* {
            true => unsafe { ::core::mem::zeroed() },
            false => #ident::#first,
        };
        // Likewise, that no byte of it is padding.
        const _: [u8; ::core::mem::size_of::<#ident>()] =
            unsafe { ::core::mem::transmute(#ident::#first) };
    };
    Ok((table, checks))
}
