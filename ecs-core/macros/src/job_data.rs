//! A struct of tickets, and its twin of views.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields, parse_quote};

use crate::Expansion;
use crate::shape::{bounded, has_flag, struct_fields};

/// `jobs` is the path by which the user's crate reaches `ashlar-jobs`.
pub(crate) fn expand(input: &DeriveInput, jobs: &TokenStream) -> Expansion {
    let Fields::Named(fields) = struct_fields(input, "JobData")? else {
        return Err(syn::Error::new_spanned(&input.ident, "a job's fields need names"));
    };
    let (mut tickets, mut ticket_types, mut values, mut view_fields) =
        (vec![], vec![], vec![], vec![]);
    for field in &fields.named {
        let syn::Field { attrs, vis, ident, ty, .. } = field;
        let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let view_type = if has_flag(attrs, "job", "value")? {
            values.push(ident);
            quote!(#ty)
        } else {
            tickets.push(ident);
            ticket_types.push(ty);
            quote!(<#ty as #jobs::Ticket>::View<'job>)
        };
        view_fields.push(quote!(#(#docs)* #vis #ident: #view_type));
    }

    let DeriveInput { vis, ident, .. } = input;
    let (name, view) = (ident.to_string(), format_ident!("{ident}View"));
    let view_docs = format!("`{ident}` while it runs: each ticket is opened into its view.");
    let (generics, arguments, where_clause) = input.generics.split_for_impl();

    let mut view_generics = input.generics.clone();
    view_generics.params.insert(0, parse_quote!('job));
    let view_arguments = view_generics.split_for_impl().1;

    // The idle lifetime defers the bound, so that a job which is not parallel still compiles.
    let is_parallel =
        ticket_types.iter().map(|ty| parse_quote!(for<'idle> #ty: #jobs::ParallelTicket));
    let is_sync = parse_quote!(for<'idle> Self: ::core::marker::Sync);
    let if_parallel = bounded(&input.generics, is_parallel.chain([is_sync])).where_clause;

    let binds = ticket_types.iter().map(|ty| parse_quote!(#ty: #jobs::host::Bind<AshlarHost>));
    let mut with_host = bounded(&input.generics, binds);
    with_host.params.push(parse_quote!(AshlarHost: #jobs::host::Host));
    let (host_generics, _, if_bindable) = with_host.split_for_impl();

    // Sound as for a tuple: every step is passed on to every ticket.
    Ok(quote! {
        #[doc = #view_docs]
        #vis struct #view #view_generics #where_clause {
            #(#view_fields,)*
            _job: ::core::marker::PhantomData<&'job ()>,
        }

        #[automatically_derived]
        #[allow(unused_variables, unused_unsafe)]
        unsafe impl #generics #jobs::Ticket for #ident #arguments #where_clause {
            type View<'job> = #view #view_arguments;

            const JOB_NAME: ::core::option::Option<&'static str> = ::core::option::Option::Some(#name);

            #[inline]
            fn prepare(&mut self, world: &mut dyn ::core::any::Any) {
                #(#jobs::Ticket::prepare(&mut self.#tickets, world);)*
            }

            unsafe fn start(&mut self, plan: #jobs::host::Plan) {
                unsafe { #(#jobs::Ticket::start(&mut self.#tickets, plan);)* }
            }

            #[inline]
            unsafe fn open<'job>(&'job self, batch: &#jobs::Batch) -> Self::View<'job> {
                #view {
                    #(#tickets: unsafe { #jobs::Ticket::open(&self.#tickets, batch) },)*
                    #(#values: ::core::clone::Clone::clone(&self.#values),)*
                    _job: ::core::marker::PhantomData,
                }
            }

            unsafe fn finish(&mut self, succeeded: bool) {
                unsafe { #(#jobs::Ticket::finish(&mut self.#tickets, succeeded);)* }
            }
        }

        #[automatically_derived]
        unsafe impl #generics #jobs::ParallelTicket for #ident #arguments #if_parallel {}

        #[automatically_derived]
        #[allow(unused_variables, unused_unsafe)]
        unsafe impl #host_generics #jobs::host::Bind<AshlarHost> for #ident #arguments #if_bindable {
            unsafe fn bind(
                &mut self,
                host: &mut AshlarHost,
                claims: &mut #jobs::host::Claims,
            ) -> ::core::result::Result<(), <AshlarHost as #jobs::host::Host>::Error> {
                unsafe {
                    #(<#ticket_types as #jobs::host::Bind<AshlarHost>>::bind(&mut self.#tickets, host, claims)?;)*
                }
                ::core::result::Result::Ok(())
            }
        }
    })
}
