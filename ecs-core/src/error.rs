//! What the engine refuses, and what it reports.

use std::fmt;
use std::panic::Location;

use ashlar_jobs::JobError;

use crate::id::Entity;
use crate::type_names::without_paths;

/// A result with the engine's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a user's code has failed.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Declares [`Error`] from groups of variants, each with the arguments of `write!` for its message.
/// A derive for this would cost every embedder the build of a second procedural macro.
macro_rules! errors {
    ($(#[cfg $cfg:tt] {$(
        $(#[doc = $doc:literal])+
        $(unit $unit:ident)?
        $(struct $name:ident { $($(#[doc = $about:literal])* $field:ident: $type:ty),+ $(,)? })?
        : $message:literal $(, $argument:expr)*;
    )+})+) => {
        /// A refusal, after which nothing has changed, or the report of a failed system, job or
        /// command.
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each message explains its fields")]
        pub enum Error {
            $($(
                $(#[doc = $doc])+
                #[cfg $cfg]
                $($unit)?
                $(#[non_exhaustive] $name { $($(#[doc = $about])* $field: $type),+ })?,
            )+)+
            /// Several things failed, in this order.
            Several(Vec<Error>),
            /// The scheduler refused something, or a job panicked.
            Job(JobError),
        }

        impl fmt::Display for Error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $($(
                        #[cfg $cfg]
                        $(Self::$unit)? $(Self::$name { $($field),+ })? => {
                            write!(f, $message $(, $argument)*)
                        }
                    )+)+
                    Self::Several(errors) => {
                        f.write_str(&Vec::from_iter(errors.iter().map(Self::to_string)).join("\n"))
                    }
                    Self::Job(error) => fmt::Display::fmt(error, f),
                }
            }
        }
    };
}

errors! {
    #[cfg(true)] {
        /// The entity is null or was destroyed.
        struct DeadEntity { entity: Entity }: "{entity} does not exist; check `exists` first";

        /// A placeholder was used outside its command buffer (ECB-3).
        unit Placeholder:
            "a placeholder is not an entity; use it only in commands of the buffer that made it";

        /// The entity lacks the component (CMP-5).
        struct MissingComponent { entity: Entity, component: String }:
            "{entity} has no `{component}`; add it first, or check `has_component`";

        /// A tag's value was read or set (CMP-6).
        struct TagHasNoValue { component: String }:
            "`{component}` is a tag and has no value; use `has_component` or `add_component`";

        /// The type has no enable bit (ENB-3).
        struct NotEnableable { component: String }:
            "`{component}` is not enableable; mark it `#[component(enableable)]`";

        /// One entity was asked for twice, mutably.
        struct RepeatedEntity { entity: Entity }:
            "{entity} is asked for twice; entities borrowed mutably together must differ";

        /// A bundle, archetype or query names a type twice (CMP-1, QRY-2).
        struct RepeatedType { component: String }:
            "`{component}` is named twice; name each type once";

        /// Two views that are borrowed together could reach one value, and one writes it (H1).
        struct BorrowedTwice { component: String }:
            "{}", borrowed_twice(component);

        /// Two parameters of a function system cannot be lent together (G9).
        struct ConflictingParams { first: String, second: String, cause: Box<Error> }:
            "its parameters `{first}` and `{second}` conflict: {cause}";

        /// A function system takes two `CommandWriter`s, which would give the same ids (G9).
        unit SeveralWriters:
            "a function can take only one `CommandWriter`, also counting those inside tuples and structs; pass that one on as `&mut CommandWriter`";

        /// A query was asked for an entity that it does not match.
        struct NotMatched { entity: Entity, query: &'static str }:
            "{entity} does not match `{}`: it lacks a type, is filtered out, or is a prefab or disabled; check `contains` first", without_paths(query);

        /// A filter was named in a call that reaches one entity by its id.
        unit FilterForOne:
            "`get` takes no filter; use `Has<T>`, or borrow a `Query` and ask that";

        /// A chunk job's ticket has query data that has no column.
        unit NotAColumn:
            "filters and `Others` have no columns; filter the job's query, and reach other entities with a lookup";

        /// [`Others`](crate::Others) was asked for the entity that is being visited.
        struct OwnRow { entity: Entity, component: String }:
            "{entity} is the one being visited, so `Others` cannot lend its `{component}`; use the loop's own";

        /// A parallel job would read values that its other batches write.
        struct OthersInParallel { component: String }:
            "a parallel job cannot write `{component}` and read it through `Others`; use `schedule`, or write another type";

        /// Two types in one world have the same stable name.
        struct NameTaken { name: String }:
            "two types are both named `{name}`; give one of them another `name`";

        /// The names of two types in one world collide: in their [hash](crate::mods::name_hash)
        /// (M9), or in the hash that orders an archetype's types.
        struct HashTaken { name: String, other: String }:
            "the names `{name}` and `{other}` have the same hash; give one type another `name`";

        /// A type that was found by name is used as another kind of type.
        struct WrongKind { component: String, problem: &'static str }: "`{component}` {problem}";

        /// The type's layout cannot be stored (H5).
        struct UnsupportedType { component: String, reason: String }:
            "`{component}` cannot be stored: {reason}";

        /// Not even one entity fits in a chunk (CHK-4).
        struct ArchetypeTooLarge { components: String }:
            "one entity of {components} does not fit in a chunk; move large data to a buffer";

        /// A type that has no zero value was to be added without a value (G1).
        struct NoZeroValue { component: String }:
            "`{component}` has no zero value, since it is managed or holds something that cannot be zero; give it a value, as with `add_component`";

        /// A managed component that is marked `no_clone` would have to be cloned.
        struct NotClone { component: String }:
            "`{component}` cannot be cloned; make it `Clone`, or take it off the original";

        /// An entity's linked group does not begin with the entity (ENT-8).
        struct RootNotFirst { root: Entity }:
            "the `LinkedEntityGroup` of {root} must have {root} as its first element";

        /// A linked group lists an entity that does not exist (ENT-8, ENT-13).
        struct DeadLink { root: Entity, member: Entity }:
            "the `LinkedEntityGroup` of {root} lists {member}, which does not exist; remove it from the group";

        /// Destroying by query would leave part of a linked group alive (ENT-12).
        struct UnmatchedLink { root: Entity, member: Entity }:
            "{root} links {member}, which the query misses; widen the query, or destroy by id";

        /// A destroyed entity that only has cleanup components left was to be cloned (CLN-2).
        struct Residue { entity: Entity }:
            "{entity} was destroyed and only its cleanup components are left; it cannot be cloned";

        /// `CleanupEntity` was to be added or removed by hand.
        unit ResidueTag:
            "`CleanupEntity` cannot be added, removed or replicated; an entity gets it by being destroyed, and keeps it until its cleanup components are removed";

        /// Setting an archetype would drop a cleanup component (CMP-7).
        struct DropsCleanup { entity: Entity, component: String }:
            "the new archetype of {entity} lacks the cleanup component `{component}`; remove that first";

        /// A query that moves whole chunks has an enableable type (WLD-3).
        struct PartialChunks { component: String }:
            "only whole chunks move between worlds, so the query cannot use the enableable `{component}`";

        /// The number of values is not that of the query's matches (QRY-11).
        struct WrongLength { component: String, given: usize, matches: usize }:
            "{given} values of `{component}` were given for {matches} matching entities";

        /// A buffer cannot be seen as another type (BUF-6).
        struct Reinterpretation { element: String, other: &'static str }:
            "`{element}` cannot be reinterpreted as `{other}`, which has another size or needs more alignment";

        /// `check_invariants` found a fault in the engine.
        struct BrokenInvariant { invariant: &'static str }:
            "the world is corrupt, which is a bug in Ashlar; it should hold that {invariant}";

        /// The world has run out of ids.
        struct Full { what: &'static str }: "the world cannot hold more {what}";

        /// The handle is another world's, or was never set (WLD-1).
        struct WrongWorld { what: &'static str }:
            "the {what} does not belong to this world; it is another world's, or still the default";

        /// A loop or job wants a type that its query does not promise.
        struct NotRequired { component: String }:
            "the query does not require `{component}`; add it to `all` in each description, or ask for an `Option`";

        /// A singleton's query has no match, or several (QRY-13).
        struct NotSingleton { query: String, count: usize }:
            "a singleton needs exactly one match, but the query for {query} has {count}{}",
            if *count == 0 { "; check that an entity has every one of its types, and is no prefab" } else { "" };

        /// A singleton's type, or its query, is enableable (QRY-14).
        struct EnableableSingleton { component: String }:
            "`{component}` is enableable, so it cannot identify a singleton";

        /// The type of a new singleton is already in use (QRY-14).
        struct SingletonExists { component: String }:
            "an entity already has `{component}`; set that singleton instead";

        /// An index or range lies outside a buffer (BUF-5).
        struct OutOfRange { element: String, index: usize, len: usize }:
            "index {index} is outside a buffer of {len} `{element}`";

        /// A buffer's capacity was set below its length (BUF-4).
        struct CapacityBelowLength { element: String, capacity: usize, len: usize }:
            "a buffer of {len} `{element}` cannot have capacity {capacity}; shorten it first";

        /// A command failed, which ended its buffer's playback (ECB-14).
        struct Command {
            command: &'static str,
            /// The stable names of the types that the command names, with commas between them.
            components: Option<Box<str>>,
            recorded_at: &'static Location<'static>,
            not_played: usize,
            cause: Box<Error>,
        }:
            "`{command}`{}, recorded at {recorded_at}, failed, and {not_played} later {} not played: {}",
            components.as_ref().map(|names| format!(" of `{names}`")).unwrap_or_default(),
            if *not_played == 1 { "command was" } else { "commands were" },
            why_command_failed(command, cause);

        /// A command names a placeholder that this playback has not created (ECB-3, ECB-4).
        unit UnresolvedPlaceholder:
            "the placeholder belongs to another buffer, or the command that creates it plays later";

        /// The command buffer was used after its playback (ECB-12).
        unit AlreadyPlayed: "the command buffer has been played back; create a new one";

        /// The command buffer's commands were thrown away.
        unit Discarded:
            "the command buffer was discarded, because a job that records into it did not succeed";

        /// The world has no such resource.
        struct MissingResource { resource: String }:
            "the world has no resource `{resource}`; call `{}` first",
            if resource.starts_with("ashlar::GameState<") { "add_game_state" } else { "insert_resource" };

        /// A system is for entering or leaving a state of a type that the world lacks (G10).
        struct MissingGameState { state: String }:
            "the world has no game state of type `{state}`; call `add_game_state` first";

        /// The world has no such system.
        struct MissingSystem { system: String }:
            "the world has no system `{system}`; call `get_or_create_system` first";

        /// A system was reached from inside one of its own calls.
        struct SystemBusy { system: String }:
            "system `{system}` is in one of its own calls, and cannot be used until that call returns";

        /// The host lent no context of this type.
        struct MissingContext { context: &'static str }:
            "this update has no context of type `{context}`; lend one with `update_with`";

        /// A system's update interval is not a power of two.
        struct BadInterval { system: String, interval: u32 }:
            "system `{system}` has update interval {interval}; use a power of two";

        /// A system's update offset is not below its interval.
        struct BadOffset { system: String, offset: u32, interval: u32 }:
            "system `{system}` has update offset {offset}; use one below its interval, {interval}";

        /// The order that a group's members ask for cannot be met (SYS-7).
        struct OrderCycle { group: String, systems: Vec<String> }:
            "the order of group `{group}` has a cycle; each of these systems must update before the next: {}", systems.join(", ");

        /// A `before` or an `after` names a system of another group, and the groups' order contradicts it (G10).
        struct OrderAcrossGroups { system: Box<str>, side: &'static str, other: Box<str>, other_group: Box<str> }:
            "system `{system}` cannot update {side} `{other}`, which is in another group, `{other_group}`; put both in one group with `in_group`, or leave out the `{side}`";

        /// A time or a step is negative, too large or not a number.
        struct BadTime { what: &'static str, value: f64 }:
            "{what} cannot be {value}; use a number from 0 to 10^11";

        /// A managed component is neither state nor local, and has no codec (WLD-8, F2).
        struct NoCodec { component: String }:
            "the managed component `{component}` cannot be hashed or saved; derive or implement `State` for it and its fields, call `register_codec`, or mark it `#[component(local)]`";

        /// A local system would change the world's state (F4).
        struct NotLocal { action: String }:
            "a local system cannot {action}, which would change the world's state; declare that local too, or leave it to another system";

        /// A container holds itself, or containers are nested too deep (F3).
        struct NestedContainers { most: usize }:
            "a container holds itself, or containers are nested more than {most} deep; flatten them";

        /// A system would never run (F20).
        struct Ungrouped { system: String }:
            "system `{system}` is in no group, so it would never run; call `add_to_group`, or make it with `create_manual_system`";

        /// A system cannot join a group (F20).
        struct BadMember { system: String, group: String, problem: &'static str }:
            "system `{system}` cannot join `{group}`: {problem}";

        /// A version filter was set on a query that no system built (F20).
        unit FilterOutsideSystem:
            "a version filter compares with a system's last update; use `Changed` inside a system, and build a query that gets such a filter in `on_create`";

        /// A value cannot be saved, or does not fit the program's type any more.
        struct Conversion { name: String, cause: Cause }: "`{name}` cannot be converted: {cause}";

        /// A link would make an entity its own ancestor in a hierarchy (G16).
        struct RelationCycle { relation: String, source: Entity, target: Entity }:
            "a `{relation}` from {source} to {target} would make {source} its own ancestor; take {target} out from under it first";

        /// A relation's links were to be borrowed for writing (G16).
        struct LinkBorrowed { relation: String }:
            "the relation `{relation}` cannot be borrowed for writing, since its targets would not hear of a change; use `set_component` or `relate`, directly or recorded, or edit its data through `RelatedMut`";

        /// A relation's lists of sources were to be borrowed for writing (G16).
        struct SourcesBorrowed { component: String }:
            "`{component}` is kept by the engine and cannot be borrowed for writing; change the sources' links instead";

        /// An edit of a link's data changed its target (G16).
        struct TargetEdited { relation: String, source: Entity }:
            "the target of a `{relation}` of {source} cannot be edited in place; use `set_component` or `relate`, directly or recorded";

        /// An observer returned an error or panicked. The change that it ran for stays made (G15).
        struct Observer { observer: String, entity: Entity, cause: Cause }:
            "the observer {observer} failed for {entity}: {cause}";

        /// Observers kept causing each other. Their changes stay made, and the rest did not run (G15).
        struct ObserverLoop { observers: Vec<String>, entity: Entity }:
            "these observers cause each other without end, and were stopped at {entity}: {}; have one of them check whether its change is needed, or leave the work to a system", observers.join(", ");

        /// An observer was to be registered while observers run (G15).
        struct ObserverInObserver { observer: String }:
            "the observer {observer} cannot be registered by an observer; register it when the world is set up";

        /// An observer was to be registered by a system, after its `on_create` (G15).
        struct ObserverInUpdate { observer: String }:
            "the observer {observer} cannot be registered in a system's update, since a load could not bring it back; register it when the world is set up or in `on_create`, and have it check whether it applies";

        /// An observer was to read events or changes, and has no place in their queue (G13).
        unit ReaderInObserver:
            "an observer cannot read events, additions or removals; read them in a system, to which the observer can write an event";

        /// A system that is not local was to keep the removed values of a local type (G14).
        struct LocalValuesAsState { component: String }:
            "the values of `{component}` are local, so only a local system can list those that were removed; use `Removed`, or make the system local";

        /// A system returned an error or panicked.
        struct System { system: String, cause: Cause }: "system `{system}` failed: {cause}";
    }

    #[cfg(feature = "state-hash")] {
        /// A system has fields, and does not say which of them are state (F1).
        struct UndeclaredFields { system: String }:
            "system `{system}` does not declare its fields; list them in its `impl System` with `state_fields!(a, b; local: c)`, or return true from `is_local`. A closure keeps its state in `Own` parameters, and declares what it captures with `local_captures`";

        /// A local system wrote a container or a filter that later turned out to be state (F4).
        struct LocalWrite { holder: String }:
            "`{holder}` is state, and a local system has written a container or a query's filter in it; declare it local too, or give it a copy";

        /// State refers to what is not state (F4).
        struct ForeignHandle { holder: String }:
            "`{holder}` is state, but holds a query or a handle of a local system or of another world; declare that field local";

        /// A system's field that has a resolved type or a ticket was set after `on_create` (F1).
        struct ChangedConstant { system: String, field: &'static str }:
            "system `{system}` has set `{field}` since its `on_create`, and a ticket or a resolved type is not rolled back; set it in `on_create`, or name it after `; local:`";
    }

    #[cfg(feature = "snapshot")] {
        /// The ring has no snapshot of this frame.
        struct NoSnapshot { frame: u64 }:
            "there is no snapshot of frame {frame}; see `frames`, or keep a longer ring";

        /// A snapshot has a system that was destroyed afterwards, perhaps by restoring an earlier one.
        struct SystemGone { system: String }:
            "system `{system}` was destroyed after the snapshot, by `destroy_system`, a load, or a restore to before its creation, and cannot be brought back";

        /// A value with a codec, or with `State` that is written by hand, is not as it was in the
        /// snapshot. All else is restored (F3).
        struct SharedWrite { name: String }:
            "`{name}` was not restored, since it shares data with its clone or was written through `&self`; derive `State` for it, and keep shared data in a `NativeBox`";

        /// A mod was loaded or unloaded after the snapshot (F5).
        struct ModsDiffer { name: String, what: &'static str }:
            "the mod `{name}` was {what} after the snapshot; undo that first, or take a new snapshot";
    }

    #[cfg(feature = "save")] {
        /// A saved system reads additions or removals, and the world's has not said so yet (G14).
        struct ReaderNotDeclared { component: String }:
            "a saved system lists the entities that gained or lost `{component}`, and this world has no such list; declare its `Added`, `Removed` or `RemovedValues` with `borrows` as you add the system, or borrow it in `on_create`";

        /// The world that was saved had a mod that this one lacks (F6).
        struct SavedWithMod { name: String }:
            "the save was made with the mod `{name}`; load that mod first, or go on without it with `LoadOptions::discard`";

        /// A save has a field that the program's type lacks (F7).
        struct UnknownField { name: String, cause: String }:
            "loading `{name}` would lose data: {cause}; say what became of it with `LoadOptions::rename_field` or `discard_field`";

        /// The save has a later format than this version of Ashlar reads.
        struct NewerSave { format: u32, newest_known: u32 }:
            "the save has format {format}, and this program reads up to format {newest_known}; use a newer version of the program";

        /// The save asks for more memory than is allowed.
        struct MemoryLimit { limit: u64 }:
            "the save needs more than {limit} bytes of memory; if you trust it, raise `LoadOptions::memory_limit`";

        /// A save's file cannot be read or written.
        struct File { action: &'static str, path: std::path::PathBuf, cause: std::io::Error }:
            "cannot {action} {}: {cause}", path.display();
    }

    #[cfg(feature = "scene")] {
        /// A scene cannot be read, loaded or written (G17).
        struct Scene {
            /// Such as `entities[alpha].Health.now`. It is empty where the parser itself has failed.
            place: String,
            /// With the line and the column, if they are known.
            problem: String,
        }: "in the scene{}: {problem}", if place.is_empty() { String::new() } else { format!(", at `{place}`") };
    }

    #[cfg(feature = "replication")] {
        /// The bytes are not a whole delta for this client.
        struct BadDelta { reason: &'static str }: "this is not a usable delta: {reason}";

        /// A delta was asked for after a capture that failed.
        unit UnfinishedCapture:
            "the last capture failed, so there is no complete tick to send; call `capture` again";
    }

    #[cfg(any(feature = "state-hash", feature = "replication"))] {
        /// The bytes are not a whole save.
        struct BadSave { reason: &'static str }: "this is not a usable save: {reason}";

        /// A save or a delta names a component, a resource or a system that the world does not know (WLD-8).
        struct Unknown { what: &'static str, name: String }:
            "the world does not know the {what} `{name}`; register or create it first or, in a load, rename or discard it with `LoadOptions`";
    }

    #[cfg(feature = "reflect")] {
        /// A field is asked of a component that is not its own.
        struct ForeignField { field: String, component: String }:
            "`{field}` is not a field of `{component}`";
    }

    #[cfg(feature = "mods")] {
        /// The running system has no query for a cursor to walk.
        struct NoQuery { system: String }:
            "system `{system}` built no query when it was created; use `cursor_over`";

        /// The world has no such mod.
        struct MissingMod { name: String }: "no mod named `{name}` is loaded";
    }
}

/// Resources and events are borrowed under the names of their stand-in types.
fn borrowed_twice(name: &str) -> String {
    let (name, remedy) = if let Some(resource) = name.strip_prefix("the resource ") {
        (resource, "take only one `ResMut`, which can also read")
    } else if let Some(event) = name.strip_prefix("the queue of events ") {
        (event, "take only one writer, and make it an `EventReaderWriter` if it must also read")
    } else {
        (
            name,
            "borrow it once, since what writes can also read, or keep two queries apart with `With<T>` in one and `Without<T>` in the other",
        )
    };
    format!("`{name}` is borrowed twice, and written; {remedy}")
}

/// Asking `exists` does not help a recorded command, since its target may go before it plays.
fn why_command_failed(command: &str, cause: &Error) -> String {
    let has_try_form =
        !["destroy", "remove", "unrelate"].iter().any(|own| command.starts_with(own));
    match cause {
        Error::DeadEntity { entity } if has_try_form => format!(
            "{entity} does not exist; if it may have gone by the command's turn, record `try_{command}`, or `try_each` for several entities"
        ),
        _ => cause.to_string(),
    }
}

impl std::error::Error for Error {}

impl From<JobError> for Error {
    fn from(error: JobError) -> Self {
        Self::Job(error)
    }
}

/// Shows the message, since `unwrap` and a failing `main` print errors this way.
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

    #[cfg(any(feature = "state-hash", feature = "replication"))]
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
