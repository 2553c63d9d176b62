//! The items that several implementations of `QueryData` have in common.

/// For data that uses one type's table.
macro_rules! one_table {
    ($component:ty, $access:ident, $part:ident, optional: $optional:literal) => {
        type Tables = TableView<'static>;

        fn terms(terms: &mut Vec<Term>) {
            let (access, part) = (Access::$access, Part::$part);
            terms.push(Term {
                key: TypeKey::of::<$component>(),
                access,
                part,
                optional: $optional,
            });
        }

        #[inline]
        fn tables(next: &mut impl FnMut() -> TableView<'static>) -> Self::Tables {
            next()
        }

        #[inline]
        fn fits(table: &Self::Tables, chunk: &ArchetypeChunk<'_>) -> bool {
            $optional || table.column(chunk.id).is_some()
        }
    };
}

/// For data whose window is the address of its column.
macro_rules! one_column {
    ($component:ty, $access:ident) => {
        one_table!($component, $access, Values, optional: false);
        type Window = NonNull<u8>;

        #[inline(always)]
        fn window(table: &Self::Tables, chunk: &ArchetypeChunk<'_>, now: Stamp) -> NonNull<u8> {
            let column = table.column(chunk.id).expect("the query requires the type");
            if Access::$access == Access::Write {
                column.set_stamp(now);
            }
            column.address
        }
    };
}

/// For data that uses no table.
macro_rules! no_table {
    () => {
        type Tables = ();

        fn terms(_: &mut Vec<Term>) {}

        fn tables(_: &mut impl FnMut() -> TableView<'static>) {}

        fn fits(_: &(), _: &ArchetypeChunk<'_>) -> bool {
            true
        }
    };
}
