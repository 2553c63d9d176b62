//! Tests of whole worlds that must see what the public interface hides.

mod dirty_epochs;
