//! The impl blocks around the generated code, which a failed derive needs too.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, GenericParam, Generics, Type, WherePredicate, parse_quote};

pub struct Impls<'a> {
    input: &'a DeriveInput,
    generics: Generics,
    items: TokenStream,
}

impl<'a> Impls<'a> {
    pub fn new(
        input: &'a DeriveInput,
        bounds: Vec<WherePredicate>,
        constants: TokenStream,
    ) -> Self {
        let mut generics = input.generics.clone();
        if !generics.params.is_empty() {
            let predicates = &mut generics.make_where_clause().predicates;
            predicates.extend(bounds);
            predicates.push(parse_quote!(Self: __bigtable::Send + 'static));
        }
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let ident = &input.ident;
        let items = quote!(impl #impl_generics #ident #type_generics #where_clause { #constants });
        Self { input, generics, items }
    }

    pub fn group(&mut self, members: TokenStream, write: TokenStream, read: TokenStream) {
        let fields = field_methods(write, read);
        let items = quote!(const __MEMBERS: &'static [__bigtable::Member] = &#members; #fields);
        self.implement(quote!(BigtableColumns), items);
    }

    /// `keys` are the key's fields in the layout's order. With `None`, calls take any key.
    pub fn entity(
        &mut self,
        description: TokenStream,
        schema: TokenStream,
        write: TokenStream,
        read: TokenStream,
        keys: Option<&[&syn::Field]>,
    ) {
        let write_key = keys.unwrap_or_default().iter().enumerate().map(|(index, field)| {
            let (index, ident) = (syn::Index::from(index), &field.ident);
            quote!(__writer.part(&Self::__KEY.#index, &self.#ident);)
        });
        let fields = field_methods(write, read);
        let items = quote! {
            const __DESCRIPTION: &'static __bigtable::Description = &#description;
            fn __schema() -> &'static __bigtable::Schema { #schema }
            fn __write_key(&self, __writer: &mut __bigtable::KeyWriter<'_>) { #(#write_key)* }
            #fields
        };
        self.implement(quote!(BigtableEntity), items);
        match keys {
            Some(keys) => self.typed_key(&keys.iter().map(|field| &field.ty).collect::<Vec<_>>()),
            None => self.keyed_by(parse_quote!(__Key), TokenStream::new()),
        }
    }

    fn typed_key(&mut self, types: &[&Type]) {
        let key =
            parse_quote!(__Key: __bigtable::KeyArgs<(#(__bigtable::PartCodec<#types>,)*), __Use>);
        self.keyed_by(key, quote!(__bigtable::KeyArgs::write(__key, &Self::__KEY, __writer);));

        // One part is not a tuple.
        let parts = (0..types.len()).map(read_part);
        let (key, value) = match types {
            [only] => (only.to_token_stream(), quote!(#(#parts)*)),
            _ => (quote!((#(#types),*)), quote!((#(#parts),*))),
        };
        let read = quote! {
            #[inline]
            fn read_key(__reader: &mut __bigtable::RowReader<'_>) -> __bigtable::Option<#key> {
                let __key = #value;
                __bigtable::Some(__key)
            }
        };
        self.implement(quote!(HasKey<#key>), read);
    }

    fn keyed_by(&mut self, key: GenericParam, write: TokenStream) {
        let mut generics = self.generics.clone();
        generics.params.extend([parse_quote!(__Use), key]);
        let items = quote! {
            fn write_key(__key: &__Key, __writer: &mut __bigtable::KeyWriter<'_>) { #write }
        };
        self.implement_with(&generics, quote!(KeyedBy<__Key, __Use>), items);
    }

    /// Lets the entity do what only some can. Each is one of the runtime's `can` markers.
    pub fn allow(&mut self, capabilities: impl IntoIterator<Item = TokenStream>) {
        capabilities.into_iter().for_each(|capability| self.allow_if(capability, Vec::new()));
    }

    pub fn allow_if(&mut self, capability: TokenStream, bounds: Vec<WherePredicate>) {
        let mut generics = self.generics.clone();
        generics.make_where_clause().predicates.extend(bounds);
        let name = quote!(Allows<__bigtable::can::#capability>);
        self.implement_with(&generics, name, TokenStream::new());
    }

    pub fn revised(&mut self, revision: TokenStream) {
        let items = quote!(fn revision_mut(&mut self) -> &mut __bigtable::Revision { #revision });
        self.implement(quote!(HasRevision), items);
    }

    pub fn expiring(&mut self, time: &Type) {
        self.implement(quote!(HasExpiry), quote!(type Expiry = #time;));
    }

    pub fn add(&mut self, items: TokenStream) {
        self.items.extend(items);
    }

    pub fn finish(self, runtime: &TokenStream) -> TokenStream {
        let items = self.items;
        quote! {
            const _: () = {
                use #runtime::__private::{self as __bigtable, WithoutEquality as _};
                #items
            };
        }
    }

    fn implement(&mut self, name: TokenStream, items: TokenStream) {
        self.implement_with(&self.generics.clone(), name, items);
    }

    fn implement_with(&mut self, generics: &Generics, name: TokenStream, items: TokenStream) {
        let (ident, type_generics) = (&self.input.ident, self.input.generics.split_for_impl().1);
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        self.add(quote! {
            #[automatically_derived]
            impl #impl_generics __bigtable::#name for #ident #type_generics #where_clause { #items }
        });
    }
}

fn field_methods(write: TokenStream, read: TokenStream) -> TokenStream {
    quote! {
        fn __write_fields(&self, __writer: &mut __bigtable::FieldWriter<'_, '_>) { #write }
        fn __read(__reader: &mut __bigtable::RowReader<'_>) -> __bigtable::Option<Self> { #read }
    }
}

/// An expression for the key's part at `index`.
pub fn read_part(index: usize) -> TokenStream {
    let member = syn::Index::from(index);
    quote!(__reader.key(&Self::__KEY.#member, #index)?)
}
