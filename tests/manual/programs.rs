//! Runs the manual's programs as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/mods.md")]
struct Mods;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/bundles.md")]
struct Bundles;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/observers.md")]
struct Observers;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/loops.md")]
struct Loops;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/systems.md")]
struct Systems;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/resources.md")]
struct Resources;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/relations.md")]
struct Relations;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/data.md")]
struct Data;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/events.md")]
struct Events;

#[cfg(doctest)]
#[doc = include_str!("../../docs/game/scenes.md")]
struct Scenes;
