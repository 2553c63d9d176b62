//! The ports against the results of the game's own logic.
