//! A struct whose fields are parameters of a function system. It acts as the tuple of them.

use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, GenericParam, parse_quote};

use crate::Expansion;
use crate::shape::bounded;

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let ident = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(ident.span(), "only a struct can derive `SystemParam`"));
    };
    if input.generics.lifetimes().count() > 1 {
        let message = "a `SystemParam` has at most one lifetime, which all its fields share";
        return Err(Error::new(ident.span(), message));
    }
    // As a function's declared parameter the struct is `'static`, and it is lent for `'__update`.
    let (mut bounds, mut lent_arguments) = (Vec::new(), Vec::new());
    for parameter in &input.generics.params {
        match parameter {
            GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => {
                bounds.push(parse_quote!(#lifetime: 'static));
                lent_arguments.push(quote!('__update));
            }
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                bounds.push(parse_quote!(#ident: 'static));
                lent_arguments.push(quote!(#ident));
            }
            GenericParam::Const(syn::ConstParam { ident, .. }) => {
                lent_arguments.push(quote!(#ident))
            }
        }
    }
    let generics = bounded(&input.generics, bounds.into_iter());

    // Pairs within pairs, since a tuple has at most twelve members.
    let tuple = data
        .fields
        .iter()
        .map(|field| &field.ty)
        .rfold(quote!(()), |rest, ty| quote!((#ty, #rest)));
    let values = Vec::from_iter((0..data.fields.len()).map(|place| format_ident!("field_{place}")));
    let pattern = values.iter().rfold(quote!(()), |rest, value| quote!((#value, #rest)));
    let members = data.fields.members();

    let (private, param) =
        (quote!(::ashlar_ecs::__private), quote!(<#tuple as ::ashlar_ecs::SystemParam>));
    let markers = [quote!(#private::BesideState), quote!(#private::OnlyReads)].map(|marker| {
        // Without `for`, a bound that names no parameter and fails would be an error.
        let bound = parse_quote!(for<'__any> #tuple: #marker);
        let generics = bounded(&generics, [bound].into_iter());
        let (generics, arguments, where_clause) = generics.split_for_impl();
        quote!(impl #generics #marker for #ident #arguments #where_clause {})
    });
    let (generics, arguments, where_clause) = generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            // It keeps the fields' types, which may be private, out of the trait's interface.
            pub struct __Kept #generics (#param::Kept) #where_clause;

            impl #generics ::core::default::Default for __Kept #arguments #where_clause {
                fn default() -> Self {
                    Self(::core::default::Default::default())
                }
            }

            impl #generics #private::Kept for __Kept #arguments #where_clause {
                fn list<'__kept>(&'__kept self, all: &mut ::std::vec::Vec<&'__kept dyn #private::Kept>) {
                    #private::Kept::list(&self.0, all);
                }

                fn list_mut<'__kept>(&'__kept mut self, all: &mut ::std::vec::Vec<&'__kept mut dyn #private::Kept>) {
                    #private::Kept::list_mut(&mut self.0, all);
                }
            }

            #[automatically_derived]
            impl #generics ::ashlar_ecs::SystemParam for #ident #arguments #where_clause {
                type Kept = __Kept #arguments;
                type Item<'__update> = #ident<#(#lent_arguments),*>;

                #[inline(always)]
                fn prepare(kept: &mut Self::Kept, state: &mut ::ashlar_ecs::SystemState<'_>) -> ::ashlar_ecs::Result<()> {
                    #param::prepare(&mut kept.0, state)
                }

                #[inline(always)]
                fn lend<'__update>(
                    kept: &'__update mut Self::Kept,
                    lender: ::core::option::Option<&mut #private::Lender<'__update>>,
                ) -> ::ashlar_ecs::Result<Self::Item<'__update>> {
                    let #pattern = #param::lend(&mut kept.0, lender)?;
                    ::core::result::Result::Ok(#ident { #(#members: #values),* })
                }

                #[inline(always)]
                fn finish(kept: &mut Self::Kept, state: &mut ::ashlar_ecs::SystemState<'_>) -> ::ashlar_ecs::Result<()> {
                    #param::finish(&mut kept.0, state)
                }
            }

            #(#markers)*
        };
    })
}
