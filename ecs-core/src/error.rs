//! What the engine refuses, and what it reports.

use std::panic::Location;
use std::path::PathBuf;
use std::{fmt, io};

use ashlar_jobs::JobError;

use crate::id::Entity;

/// A result with the engine's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a user's code has failed.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A refusal, after which nothing has changed, or the report of a failed system, job or command.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    /// The entity is null or was destroyed.
    #[error("{entity} does not exist; check `exists` first")]
    #[non_exhaustive]
    DeadEntity { entity: Entity },

    /// A placeholder was used outside its command buffer (ECB-3).
    #[error("a placeholder is not an entity; use it only in commands of the buffer that made it")]
    Placeholder,

    /// The entity lacks the component (CMP-5).
    #[error("{entity} has no `{component}`; add it first, or check `has_component`")]
    #[non_exhaustive]
    MissingComponent { entity: Entity, component: String },

    /// A tag's value was read or set (CMP-6).
    #[error("`{component}` is a tag and has no value; use `has_component` or `add_component`")]
    #[non_exhaustive]
    TagHasNoValue { component: String },

    /// The type has no enable bit (ENB-3).
    #[error("`{component}` is not enableable; mark it `#[component(enableable)]`")]
    #[non_exhaustive]
    NotEnableable { component: String },

    /// One entity was asked for twice, mutably.
    #[error("{entity} is asked for twice; entities borrowed mutably together must differ")]
    #[non_exhaustive]
    RepeatedEntity { entity: Entity },

    /// A bundle, archetype or query names a type twice (CMP-1, QRY-2).
    #[error("`{component}` is named twice; name each type once")]
    #[non_exhaustive]
    RepeatedType { component: String },

    /// Two types in one world have the same stable name.
    #[error("two types are both named `{name}`; give one of them another `name`")]
    #[non_exhaustive]
    NameTaken { name: String },

    /// The names of two types in one world have the same [hash](crate::mods::name_hash) (M9), or
    /// the same one of those that order an archetype's types.
    #[error("the names `{name}` and `{other}` have the same hash; give one type another `name`")]
    #[non_exhaustive]
    HashTaken { name: String, other: String },

    /// A type that was found by name is used as another kind of type.
    #[error("`{component}` {problem}")]
    #[non_exhaustive]
    WrongKind { component: String, problem: &'static str },

    /// A field is asked of a component that is not its own.
    #[error("`{field}` is no field of `{component}`")]
    #[non_exhaustive]
    ForeignField { field: String, component: String },

    /// The running system has no query for a cursor to walk.
    #[error("system `{system}` built no query when it was created; use `cursor_over`")]
    #[non_exhaustive]
    NoQuery { system: String },

    /// The world has no such mod.
    #[error("no mod named `{name}` is loaded")]
    #[non_exhaustive]
    MissingMod { name: String },

    /// The type's layout cannot be stored (H5).
    #[error("`{component}` cannot be stored: {reason}")]
    #[non_exhaustive]
    UnsupportedType { component: String, reason: String },

    /// Not even one entity fits in a chunk (CHK-4).
    #[error("one entity of {components} does not fit in a chunk; move large data to a buffer")]
    #[non_exhaustive]
    ArchetypeTooLarge { components: String },

    /// A managed component was to be added without a value.
    #[error("`{component}` is managed and has no zero value; add it with `add_component`")]
    #[non_exhaustive]
    NoZeroValue { component: String },

    /// A managed component that is marked `no_clone` would have to be cloned.
    #[error("`{component}` cannot be cloned; make it `Clone`, or take it off the original")]
    #[non_exhaustive]
    NotClone { component: String },

    /// An entity's linked group does not begin with the entity (ENT-8).
    #[error("the `LinkedEntityGroup` of {root} must have {root} as its first element")]
    #[non_exhaustive]
    RootNotFirst { root: Entity },

    /// A linked group lists an entity that does not exist (ENT-8, ENT-13).
    #[error(
        "the `LinkedEntityGroup` of {root} lists {member}, which does not exist; remove it from the group"
    )]
    #[non_exhaustive]
    DeadLink { root: Entity, member: Entity },

    /// Destroying by query would leave part of a linked group alive (ENT-12).
    #[error("{root} links {member}, which the query misses; widen the query, or destroy by id")]
    #[non_exhaustive]
    UnmatchedLink { root: Entity, member: Entity },

    /// A residue was to be cloned (CLN-2).
    #[error("{entity} was destroyed and only its cleanup components are left; it cannot be cloned")]
    #[non_exhaustive]
    Residue { entity: Entity },

    /// `CleanupEntity` was to be added or removed by hand.
    #[error(
        "an entity gets `CleanupEntity` only by being destroyed, and keeps it until its cleanup components are removed"
    )]
    ResidueTag,

    /// Setting an archetype would drop a cleanup component (CMP-7).
    #[error(
        "the new archetype of {entity} lacks the cleanup component `{component}`; remove that first"
    )]
    #[non_exhaustive]
    DropsCleanup { entity: Entity, component: String },

    /// A query that moves whole chunks has an enableable type (WLD-3).
    #[error(
        "only whole chunks move between worlds, so the query cannot go by the bits of `{component}`"
    )]
    #[non_exhaustive]
    PartialChunks { component: String },

    /// The number of values is not that of the query's matches (QRY-11).
    #[error("{given} values of `{component}` were given for {matches} matching entities")]
    #[non_exhaustive]
    WrongLength { component: String, given: usize, matches: usize },

    /// A buffer cannot be seen as another type (BUF-6).
    #[error(
        "`{element}` cannot be seen as `{other}`, which has another size or needs more alignment"
    )]
    #[non_exhaustive]
    Reinterpretation { element: String, other: &'static str },

    /// `check_invariants` found a fault in the engine.
    #[error("the world is corrupt, which is a bug in Ashlar; it should hold that {invariant}")]
    #[non_exhaustive]
    BrokenInvariant { invariant: &'static str },

    /// The world has run out of ids.
    #[error("the world cannot hold more {what}")]
    #[non_exhaustive]
    Full { what: &'static str },

    /// The handle is another world's, or was never set (WLD-1).
    #[error(
        "the {what} does not belong to this world; it is another world's, or still the default"
    )]
    #[non_exhaustive]
    WrongWorld { what: &'static str },

    /// A loop or job wants a type that its query does not promise.
    #[error(
        "the query does not require `{component}`; add it to `all` in each description, or ask for an `Option`"
    )]
    #[non_exhaustive]
    NotRequired { component: String },

    /// A singleton's query has no match, or several (QRY-13).
    #[error("a singleton needs exactly one match, but the query for {query} has {count}")]
    #[non_exhaustive]
    NotSingleton { query: String, count: usize },

    /// A singleton's type, or its query, is enableable (QRY-14).
    #[error("`{component}` is enableable, so it cannot identify a singleton")]
    #[non_exhaustive]
    EnableableSingleton { component: String },

    /// The type of a new singleton is already in use (QRY-14).
    #[error("an entity already has `{component}`; set that singleton instead")]
    #[non_exhaustive]
    SingletonExists { component: String },

    /// An index or range lies outside a buffer (BUF-5).
    #[error("index {index} is outside a buffer of {len} `{element}`")]
    #[non_exhaustive]
    OutOfRange { element: String, index: usize, len: usize },

    /// A buffer's capacity was set below its length (BUF-4).
    #[error("a buffer of {len} `{element}` cannot have capacity {capacity}; shorten it first")]
    #[non_exhaustive]
    CapacityBelowLength { element: String, capacity: usize, len: usize },

    /// A command failed, which ended its buffer's playback (ECB-14).
    #[error(
        "`{command}`{}, recorded at {recorded_at}, failed, and {not_played} later {} not played: {cause}",
        .components.as_ref().map(|names| format!(" of `{names}`")).unwrap_or_default(),
        if *.not_played == 1 { "command was" } else { "commands were" }
    )]
    #[non_exhaustive]
    Command {
        command: &'static str,
        /// The stable names of the types that the command names, with commas between them.
        components: Option<Box<str>>,
        recorded_at: &'static Location<'static>,
        not_played: usize,
        cause: Box<Error>,
    },

    /// A command names a placeholder that this playback has not created (ECB-3, ECB-4).
    #[error("the placeholder is another buffer's, or the command that creates it plays later")]
    UnresolvedPlaceholder,

    /// The command buffer was used after its playback (ECB-12).
    #[error("the command buffer has been played back; create a new one")]
    AlreadyPlayed,

    /// The command buffer's commands were thrown away.
    #[error("the command buffer was discarded, because a job that records into it did not succeed")]
    Discarded,

    /// The world has no such resource.
    #[error("the world has no resource `{resource}`; call `insert_resource` first")]
    #[non_exhaustive]
    MissingResource { resource: String },

    /// The world has no such system.
    #[error("the world has no system `{system}`; call `get_or_create_system` first")]
    #[non_exhaustive]
    MissingSystem { system: String },

    /// A system was reached from inside one of its own calls.
    #[error(
        "system `{system}` is in one of its own calls, and cannot be reached until that returns"
    )]
    #[non_exhaustive]
    SystemBusy { system: String },

    /// The host lent no context of this type.
    #[error("this update has no context of type `{context}`; lend one with `update_with`")]
    #[non_exhaustive]
    MissingContext { context: &'static str },

    /// A system's update interval is not a power of two.
    #[error("system `{system}` has update interval {interval}; use a power of two")]
    #[non_exhaustive]
    BadInterval { system: String, interval: u32 },

    /// A system's update offset is not below its interval.
    #[error("system `{system}` has update offset {offset}; use one below its interval, {interval}")]
    #[non_exhaustive]
    BadOffset { system: String, offset: u32, interval: u32 },

    /// The order that a group's members ask for cannot be met (SYS-7).
    #[error("in group `{group}` these systems must each update before the next, in a circle: {}", .systems.join(", "))]
    #[non_exhaustive]
    OrderCycle { group: String, systems: Vec<String> },

    /// A time or a step is negative, too large or not a number.
    #[error("{what} cannot be {value}; use a number from 0 to 10^11")]
    #[non_exhaustive]
    BadTime { what: &'static str, value: f64 },

    /// The ring has no snapshot of this frame.
    #[error("there is no snapshot of frame {frame}; see `frames`, or keep a longer ring")]
    #[non_exhaustive]
    NoSnapshot { frame: u64 },

    /// A snapshot has a system that was destroyed afterwards, perhaps by restoring an earlier one.
    #[error(
        "system `{system}` was destroyed after the snapshot, by `destroy_system`, a load, or a restore to before its creation, and cannot be brought back"
    )]
    #[non_exhaustive]
    SystemGone { system: String },

    /// A managed component is neither state nor local, and has no codec (WLD-8, F2).
    #[error(
        "the managed component `{component}` is not made of state; derive or implement `State` for it and its parts, call `register_codec`, or mark it `#[component(local)]`"
    )]
    #[non_exhaustive]
    NoCodec { component: String },

    /// A system has fields, and does not say which of them are state (F1).
    #[error(
        "system `{system}` does not declare its fields; list them in its `impl System` with `state_fields!(a, b; local: c)`, or have `is_local` give true"
    )]
    #[non_exhaustive]
    UndeclaredFields { system: String },

    /// A local system would change the world's state (F4).
    #[error(
        "a local system cannot {action}, which would change the world's state; declare that local too, or leave it to another system"
    )]
    #[non_exhaustive]
    NotLocal { action: String },

    /// A local system wrote a container or a filter before the world had found that it is state (F4).
    #[error(
        "`{holder}` is state, and a local system has written a container or a query's filter in it; declare it local too, or give it a copy"
    )]
    #[non_exhaustive]
    LocalWrite { holder: String },

    /// State refers to what is not state (F4).
    #[error(
        "`{holder}` is state, and has a query or a handle of a local system or of another world; declare the field that has it local"
    )]
    #[non_exhaustive]
    ForeignHandle { holder: String },

    /// A system's field that has a resolved type or a ticket was set after `on_create` (F1).
    #[error(
        "system `{system}` has set `{field}` since its `on_create`, and a ticket or a resolved type is not rolled back; set it in `on_create`, or name it after `; local:`"
    )]
    #[non_exhaustive]
    ChangedConstant { system: String, field: &'static str },

    /// A container holds itself, or containers are nested too deep (F3).
    #[error("a container holds itself, or more than {most} lie within one another; flatten them")]
    #[non_exhaustive]
    NestedContainers { most: usize },

    /// A value with a codec, or with `State` that is written by hand, is not as it was in the
    /// snapshot. All else is restored (F3).
    #[error(
        "`{name}` was not restored, since it shares data with its clone or was written through `&self`; derive `State` for it, and keep shared data in a `NativeBox`"
    )]
    #[non_exhaustive]
    SharedWrite { name: String },

    /// A mod was loaded or unloaded after the snapshot (F5).
    #[error(
        "the mod `{name}` was {what} after the snapshot; undo that first, or take a new snapshot"
    )]
    #[non_exhaustive]
    ModsDiffer { name: String, what: &'static str },

    /// The world that was saved had a mod that this one lacks (F6).
    #[error(
        "the save was made with the mod `{name}`; load that first, or go on without it by `LoadOptions::discard`"
    )]
    #[non_exhaustive]
    SavedWithMod { name: String },

    /// A save has a field that the program's type lacks (F7).
    #[error(
        "loading `{name}` would lose data: {cause}; say what became of it with `LoadOptions::rename_field` or `discard_field`"
    )]
    #[non_exhaustive]
    UnknownField { name: String, cause: String },

    /// A system would never run (F20).
    #[error(
        "system `{system}` is in no group, so it would never run; call `add_to_group`, or make it with `create_manual_system`"
    )]
    #[non_exhaustive]
    Ungrouped { system: String },

    /// A system cannot join a group (F20).
    #[error("system `{system}` cannot join `{group}`: {problem}")]
    #[non_exhaustive]
    BadMember { system: String, group: String, problem: &'static str },

    /// A version filter was set on a query that no system built (F20).
    #[error(
        "a version filter compares with the last update of the system that built the query, and none built this one; build it in `on_create`"
    )]
    FilterOutsideSystem,

    /// The bytes are not a whole save.
    #[error("this is not a usable save: {reason}")]
    #[non_exhaustive]
    BadSave { reason: &'static str },

    /// The save has a later format than this version of Ashlar reads.
    #[error(
        "the save has format {format}, and this program reads up to format {newest_known}; use a newer one"
    )]
    #[non_exhaustive]
    NewerSave { format: u32, newest_known: u32 },

    /// The save asks for more memory than is allowed.
    #[error(
        "the save needs more than {limit} bytes of memory; if it is to be trusted, raise `memory_limit`"
    )]
    #[non_exhaustive]
    MemoryLimit { limit: u64 },

    /// A save or a delta names a component, a resource or a system that the world does not know (WLD-8).
    #[error(
        "the world does not know the {what} `{name}`; register or create it first, or have the load rename or discard it"
    )]
    #[non_exhaustive]
    Unknown { what: &'static str, name: String },

    /// A value cannot be saved, or does not fit the program's type any more.
    #[error("`{name}` cannot be converted: {cause}")]
    #[non_exhaustive]
    Conversion { name: String, cause: Box<dyn std::error::Error + Send + Sync> },

    /// A save's file cannot be read or written.
    #[error("cannot {action} {}: {cause}", .path.display())]
    #[non_exhaustive]
    File { action: &'static str, path: PathBuf, cause: io::Error },

    /// The bytes are not a whole delta for this client.
    #[error("this is not a usable delta: {reason}")]
    #[non_exhaustive]
    BadDelta { reason: &'static str },

    /// A delta was asked for after a capture that failed.
    #[error("the last capture failed, so there is no whole tick to send; capture again")]
    UnfinishedCapture,

    /// A system returned an error or panicked.
    #[error("system `{system}` failed: {cause}")]
    #[non_exhaustive]
    System { system: String, cause: Box<dyn std::error::Error + Send + Sync> },

    /// Several things failed, in this order.
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),

    /// The scheduler refused something, or a job panicked.
    #[error(transparent)]
    Job(#[from] JobError),
}

/// The message, since that is what `unwrap` and a `main` that fails should show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// Why `entity`, which does not exist, cannot be used.
    #[cold]
    pub(crate) fn not_alive(entity: Entity) -> Self {
        if entity.is_placeholder() { Self::Placeholder } else { Self::DeadEntity { entity } }
    }

    pub(crate) fn conversion(name: &str, cause: impl Into<Cause>) -> Self {
        Self::Conversion { name: name.to_owned(), cause: cause.into() }
    }

    pub(crate) fn unknown(what: &'static str, name: &str) -> Self {
        Self::Unknown { what, name: name.to_owned() }
    }

    /// No error, the only one, or [`Error::Several`].
    pub(crate) fn gather(mut errors: Vec<Self>) -> Result<()> {
        if errors.len() > 1 {
            return Err(Self::Several(errors));
        }
        errors.pop().map_or(Ok(()), Err)
    }
}
