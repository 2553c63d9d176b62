//! A struct whose fields are bundles.

use quote::quote;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, parse_quote_spanned};

use crate::Expansion;
use crate::field::is_packed;
use crate::shape::bounded;

pub(crate) fn expand(input: &DeriveInput) -> Expansion {
    let Data::Struct(data) = &input.data else {
        let message = "only a struct can derive `Bundle`, since a bundle always has the same types";
        return Err(Error::new(input.ident.span(), message));
    };
    let types = Vec::from_iter(data.fields.iter().map(|field| &field.ty));
    let members = Vec::from_iter(data.fields.members());
    // With these bounds, a field that is no bundle is reported once, at its type.
    let bounds = types.iter().map(|ty| parse_quote_spanned!(ty.span()=> #ty: ::ashlar_ecs::Bundle));
    let whole = parse_quote_spanned!(input.ident.span()=> Self: 'static);
    let generics = bounded(&input.generics, bounds.chain([whole]));
    let (generics, arguments, where_clause) = generics.split_for_impl();
    // Pairs within pairs, since a tuple has at most twelve members.
    let plain = members.iter().rfold(
        quote!(()),
        |rest, member| quote!((::ashlar_ecs::Bundle::into_plain(self.#member), #rest)),
    );
    // The fields of a packed struct cannot be borrowed, so its shared values take the slower way.
    let borrowed = members.iter().filter(|_| !is_packed(input)).map(|member| quote!(&self.#member));
    let ident = &input.ident;
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::ashlar_ecs::ComponentSet for #ident #arguments #where_clause {
            fn each_type(visit: &mut impl ::core::ops::FnMut(&'static ::ashlar_ecs::__private::TypeKey)) {
                #(<#types as ::ashlar_ecs::ComponentSet>::each_type(visit);)*
            }
        }

        #[automatically_derived]
        impl #generics ::ashlar_ecs::Bundle for #ident #arguments #where_clause {
            const IS_PLAIN: bool = true #(&& <#types as ::ashlar_ecs::Bundle>::IS_PLAIN)*;

            #[inline(always)]
            fn into_plain(self) -> impl ::ashlar_ecs::__private::PlainBundle {
                #plain
            }

            #[inline(always)]
            fn give_to<__Sink: ::ashlar_ecs::__private::ValueSink>(self, __sink: __Sink) -> __Sink {
                #(let __sink = ::ashlar_ecs::Bundle::give_to(self.#members, __sink);)*
                __sink
            }

            #[inline(always)]
            fn show_shared(&self, __visitor: &mut impl ::ashlar_ecs::__private::SharedVisitor) {
                #(::ashlar_ecs::Bundle::show_shared(#borrowed, __visitor);)*
            }
        }
    })
}
