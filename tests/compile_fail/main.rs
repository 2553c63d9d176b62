//! Programs that the compiler must refuse.
