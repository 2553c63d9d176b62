//! The table of a type's fields.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, LitInt, Meta, Token};

use crate::Expansion;
use crate::shape::{field_name, has_flag};

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let (constants, (table, checks)) = match &input.data {
        Data::Struct(data) => (
            struct_constants(&data.fields, &Repr::of(input)?)?,
            (struct_table(&data.fields)?, TokenStream::new()),
        ),
        Data::Enum(data) => (enum_constants(), enum_table(input, data)?),
        Data::Union(data) => {
            return Err(syn::Error::new(data.union_token.span, "a union has no table of fields"));
        }
    };
    let ident = &input.ident;
    let (generics, arguments, where_clause) = input.generics.split_for_impl();
    // Sound because the table names every field with its real offset and type, and because each
    // of those types is itself a `Field` or a `Pod`, and so valid when zeroed.
    Ok(quote! {
        #checks
        #[automatically_derived]
        unsafe impl #generics ::ashlar_ecs::Field for #ident #arguments #where_clause {
            #constants

            fn field_type() -> ::ashlar_ecs::FieldType {
                #table
            }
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

/// The struct's layout on x86-64, from those of its fields, and whether any of them holds an id.
fn struct_constants(fields: &Fields, repr: &Repr) -> Expansion {
    let nominal = quote!(::ashlar_ecs::__private::NominalLayout);
    let (mut layouts, mut have_ids) = (Vec::new(), Vec::new());
    for syn::Field { ty, attrs, .. } in fields {
        if has_flag(attrs, "field", "pod")? {
            layouts.push(quote!(#nominal::opaque::<#ty>()));
        } else {
            layouts.push(quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::Field>::NOMINAL));
            have_ids.push(quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::Field>::HAS_IDS));
        }
    }
    let lay_out = if repr.is_c { quote!(c_struct) } else { quote!(rust_struct) };
    let (packed, align) = (repr.packed.map(|most| quote!(.packed(#most))), repr.align);
    Ok(quote! {
        const NOMINAL: #nominal = #nominal::#lay_out(&[#(#layouts #packed),*]).aligned(#align);
        const HAS_IDS: bool = false #(|| #have_ids)*;
    })
}

fn enum_constants() -> TokenStream {
    let nominal = quote!(::ashlar_ecs::__private::NominalLayout);
    quote! {
        const NOMINAL: #nominal = #nominal::scalar(::core::mem::size_of::<Self>());
        const HAS_IDS: bool = false;
    }
}

fn struct_table(fields: &Fields) -> Expansion {
    let entries = fields.iter().zip(fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let name = field_name(&member);
        let field_type = if has_flag(&field.attrs, "field", "pod")? {
            quote_spanned!(ty.span()=> ::ashlar_ecs::FieldType::pod::<#ty>())
        } else {
            quote_spanned!(ty.span()=> <#ty as ::ashlar_ecs::Field>::field_type())
        };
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
    if let Some(variant) =
        data.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit))
    {
        return Err(syn::Error::new_spanned(variant, "an enum in a component cannot carry data"));
    }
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
    let complaint =
        format!("`{ident}` needs a variant whose value is 0: new components are zeroed");
    let first = variants.first().into_iter();
    let checks = quote! {
        const _: #ident = {
            ::core::assert!(false #(|| #ident::#variants as i128 == 0)*, #complaint);
            // The compiler validates a constant, so this proves it of the actual layout.
            unsafe { ::core::mem::zeroed() }
        };
        // Likewise, that no byte of it is padding.
        #(const _: [u8; ::core::mem::size_of::<#ident>()] =
            unsafe { ::core::mem::transmute(#ident::#first) };)*
    };
    Ok((table, checks))
}
