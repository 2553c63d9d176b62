//! The types that the game and its mods share: positions, attributes and inventories.
//!
//! A mod needs nothing else of this crate. It finds systems and components by name.

mod attributes;
mod experience;
mod inventory;
mod position;

pub use attributes::{Attribute, AttributeRegistry, AttributeSet};
pub use experience::{Experience, Level, subscribe_to_experience};
pub use inventory::{Chest, InSlot, Item, Safe, Slot, SlotId, slot_root};
pub use position::{CurrentTransform, FIXED_PER_METRE, fixed, metres, transform_position};
