//! What Ashlar promises beyond the rules of DOTS.
