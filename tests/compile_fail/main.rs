//! Programs that the compiler must refuse. Each is named after its rule or hazard.
//!
//! After a change to the API or the compiler, `TRYBUILD=overwrite` renews the pinned messages.
//! Check that each program is still refused for the reason that it gives.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("compile_fail/cases/*.rs");
}
