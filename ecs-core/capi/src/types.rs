//! Component types: describing them, finding them, and taking their values from C.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};

use ashlar_ecs::FieldType;
use ashlar_ecs::reflect::{ComponentType, TypeDescription, Values};

use crate::arguments::{Growing, Out, Text, check_flags, given, list, read_struct, read_structs};
use crate::status::{AshlarStatus, Failure, Result, call};
use crate::world::{AshlarWorld, Target, in_world};

/// A component type. It serves in every world, and lasts as long as the process.
pub struct AshlarType(pub ComponentType);

/// What a field holds.
pub type AshlarFieldKind = u32;
/// One byte, 0 or 1.
pub const ASHLAR_BOOL: AshlarFieldKind = 1;
/// An unsigned integer.
pub const ASHLAR_UNSIGNED: AshlarFieldKind = 2;
/// A signed integer.
pub const ASHLAR_SIGNED: AshlarFieldKind = 3;
/// A `float` or a `double`.
pub const ASHLAR_FLOAT: AshlarFieldKind = 4;
/// An `AshlarEntity`, which cloning and command buffers remap.
pub const ASHLAR_ENTITY: AshlarFieldKind = 5;
/// Bytes that are hashed and saved as they are.
pub const ASHLAR_BYTES: AshlarFieldKind = 6;

/// One member of a component's struct. `ASHLAR_FIELD` and `ASHLAR_ARRAY_FIELD` fill it in.
#[repr(C)]
pub struct AshlarField {
    pub struct_size: usize,
    /// Saves go by it. It has no dot.
    pub name: Text,
    pub kind: AshlarFieldKind,
    pub offset: usize,
    /// The bytes of the member, or of one of its elements.
    pub size: usize,
    /// The length of an array, or 0.
    pub array_length: usize,
}

/// For `AshlarTypeDesc`: an entity has a list of it.
pub const ASHLAR_BUFFER: u32 = 1;
/// For `AshlarTypeDesc`: each entity has a bit that switches it off.
pub const ASHLAR_ENABLEABLE: u32 = 2;
/// For `AshlarTypeDesc`: it stays when its entity is destroyed, until it is removed.
pub const ASHLAR_CLEANUP: u32 = 4;
/// For `AshlarTypeDesc`: its values are not hashed or saved, and a local system may write them.
pub const ASHLAR_LOCAL_TYPE: u32 = 8;

/// A component type. With no size and no fields it is a tag.
#[repr(C)]
pub struct AshlarTypeDesc {
    pub struct_size: usize,
    /// Its stable name, such as "game::Health".
    pub name: Text,
    pub size: usize,
    /// 0 counts as 1.
    pub align: usize,
    /// Every member. A gap that alignment does not explain is refused, and so is the padding of a
    /// struct within this one unless a member fills it. Padding is stored as zeroes.
    pub fields: *const AshlarField,
    pub field_count: usize,
    pub flags: u32,
    /// For a buffer: how many elements are kept in the chunk.
    pub internal_capacity: usize,
}

// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarField {}
// SAFETY: it begins with its size, and its pointers may be null.
unsafe impl Growing for AshlarTypeDesc {}

impl AshlarField {
    fn field_type(&self) -> Result<FieldType> {
        let &Self { size, array_length: len, .. } = self;
        let element = match (self.kind, size) {
            (ASHLAR_BOOL, 1) => FieldType::Bool,
            (ASHLAR_UNSIGNED, _) => FieldType::Unsigned { size },
            (ASHLAR_SIGNED, _) => FieldType::Signed { size },
            (ASHLAR_FLOAT, _) => FieldType::Float { size },
            (ASHLAR_ENTITY, 8) => FieldType::Entity,
            (ASHLAR_BYTES, _) => FieldType::Pod { size },
            (kind, _) => {
                let name = self.name.get("name")?;
                return Err(Failure::invalid(format_args!(
                    "the field `{name}` cannot have the kind {kind} and {size} bytes"
                )));
            }
        };
        Ok(match len {
            0 => element,
            _ => FieldType::Array { element: Box::new(element), len, stride: size },
        })
    }
}

impl AshlarTypeDesc {
    fn description(&self) -> Result<TypeDescription> {
        check_flags(
            self.flags,
            ASHLAR_BUFFER | ASHLAR_ENABLEABLE | ASHLAR_CLEANUP | ASHLAR_LOCAL_TYPE,
        )?;
        let mut all =
            TypeDescription::new(self.name.get("name")?).layout(self.size, self.align.max(1));
        // SAFETY: C promises that `fields` is null or points to `field_count` structs.
        for field in unsafe { read_structs(self.fields, self.field_count, "fields")? } {
            all = all.field_at(field.name.get("name")?, field.offset, field.field_type()?);
        }
        let has = |flag| self.flags & flag != 0;
        all = if has(ASHLAR_BUFFER) { all.buffer(self.internal_capacity) } else { all };
        all = if has(ASHLAR_ENABLEABLE) { all.enableable() } else { all };
        all = if has(ASHLAR_LOCAL_TYPE) { all.local() } else { all };
        Ok(if has(ASHLAR_CLEANUP) { all.cleanup() } else { all })
    }
}

/// One handle for each type, so that handles can be compared and need no destroying.
fn handle_of(component: ComponentType) -> &'static AshlarType {
    static ALL: Mutex<Vec<&'static AshlarType>> = Mutex::new(Vec::new());
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    all.iter().copied().find(|known| known.0 == component).unwrap_or_else(|| {
        let new = Box::leak(Box::new(AshlarType(component)));
        all.push(new);
        new
    })
}

pub fn component(handle: Option<&AshlarType>) -> Result<&ComponentType> {
    given(handle, "type").map(|handle| &handle.0)
}

/// # Safety
/// As for [`list`].
pub unsafe fn components<'a>(
    first: *const Option<&'a AshlarType>,
    count: usize,
    name: &str,
) -> Result<Vec<&'a ComponentType>> {
    // SAFETY: the caller promises that `first` is null or points to `count` handles.
    unsafe { list(first, count, name)? }.iter().map(|&handle| component(handle)).collect()
}

/// Copies and checks one value, or a buffer's elements.
///
/// # Safety
/// `first` is null, or leads to `size` bytes.
pub unsafe fn values(of: &ComponentType, first: *const c_void, size: usize) -> Result<Values<'_>> {
    let count = if of.is_buffer() { size / of.size() } else { 1 };
    check_size(of, size, count)?;
    let first = NonNull::new(first.cast_mut().cast()).or((size == 0).then(NonNull::dangling));
    // SAFETY: the caller promises `size` bytes at `first`, and `check_size` found that to be
    // `count` values.
    Ok(unsafe { of.values_at(given(first, "value")?, count)? })
}

pub fn check_size(of: &ComponentType, size: usize, count: usize) -> Result {
    if size == of.size() * count {
        return Ok(());
    }
    let (name, own) = (of.name(), of.size());
    Err(Failure::invalid(format_args!("`size` is {size}, but one `{name}` has {own} bytes")))
}

/// Makes a type known to the world. An equal description gives the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_type_register(
    world: Option<&AshlarWorld>,
    desc: *const AshlarTypeDesc,
    out: Out<*const AshlarType>,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: C promises that `desc` is null or points to a zeroed and filled description.
        let description = unsafe { read_struct(desc, "desc")? }.description()?;
        let out = out.required("out")?;
        out.write(handle_of(match target {
            Target::Loading(loader) => loader.register_described(&description)?,
            other => other.manager_mut()?.register_described(&description)?,
        }));
        Ok(())
    })
}

/// Finds a type that the world knows, whether C or Rust declared it.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_type_find(
    world: Option<&AshlarWorld>,
    name: Text,
    out: Out<*const AshlarType>,
) -> AshlarStatus {
    in_world(world, |target| {
        let found = ComponentType::resolve(target.manager(), name.get("name")?)?;
        out.required("out").map(|out| out.write(handle_of(found)))
    })
}

/// Gives the size and the alignment of one value or element. Each may be null.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_type_layout(
    r#type: Option<&AshlarType>,
    size: Out<usize>,
    align: Out<usize>,
) -> AshlarStatus {
    call(|| {
        let of = component(r#type)?;
        size.write(of.size());
        align.write(of.align());
        Ok(())
    })
}

/// Gives the offset of a field, such as "level" or "range.min", if it has this kind and size. An enum
/// counts as unsigned. Rust chooses its own order of fields, so always ask. In a column or a view of
/// a type that Rust declared, read only the fields: Rust leaves the bytes between them undefined.
/// A field whose layout only Rust knows, such as an `Option`, has no offset, and C cannot write its type.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_type_field_offset(
    r#type: Option<&AshlarType>,
    path: Text,
    kind: AshlarFieldKind,
    size: usize,
    out: Out<usize>,
) -> AshlarStatus {
    call(|| {
        let (of, name) = (component(r#type)?, path.get("path")?);
        let (offset, found) = of.find_field(name)?;
        let field = AshlarField { struct_size: 0, name: path, kind, offset, size, array_length: 0 };
        let (wanted, owner) = (field.field_type()?, of.name());
        let is_its_integer = matches!(*found, FieldType::Enum { size, .. } if wanted == FieldType::Unsigned { size });
        if wanted != *found && !is_its_integer {
            return Err(Failure::invalid(format_args!(
                "`{name}` of `{owner}` is `{found}`, and not `{wanted}`"
            )));
        }
        out.required("out").map(|out| out.write(offset))
    })
}
