//! How C lays out the fields of a table. Described types are placed, checked and counted by it.

use crate::raw::{FieldInfo, FieldType, NominalLayout};

pub(super) const MOST_DEPTH: usize = 16;

/// The room that a field takes. It saturates, so it serves for a table that is not yet checked.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Where its last byte ends.
    pub(super) end: usize,
    /// The alignment that C gives it on this target.
    pub(super) align: usize,
    /// The most that C could give it on any target. Opaque bytes may hold anything of their size.
    most_align: usize,
}

impl Extent {
    const EMPTY: Self = Self { end: 0, align: 1, most_align: 1 };

    pub(super) fn of(field_type: &FieldType, depth: usize) -> Self {
        let (end, align, most_align) = match *field_type {
            _ if depth > MOST_DEPTH => return Self::EMPTY,
            FieldType::Bool => (1, 1, 1),
            FieldType::Unsigned { size }
            | FieldType::Signed { size }
            | FieldType::Float { size }
            | FieldType::Enum { size, .. } => match size {
                8 => (size, align_of::<u64>(), 8),
                16.. => (size, align_of::<u128>(), 16),
                _ => (size, size.max(1), size.max(1)),
            },
            FieldType::Entity | FieldType::Archetype => (8, 4, 4),
            FieldType::Pod { size } => (size, 1, aligned_at(16, size.max(1))),
            FieldType::Array { ref element, len, stride } => {
                return Self { end: len.saturating_mul(stride), ..Self::of(element, depth + 1) };
            }
            FieldType::Struct(ref fields) => return Self::of_fields(fields, depth + 1),
            // C has no such field, and a description with one is refused.
            _ => return Self::EMPTY,
        };
        Self { end, align, most_align }
    }

    pub(super) fn of_fields(fields: &[FieldInfo], depth: usize) -> Self {
        fields.iter().fold(Self::EMPTY, |all, field| {
            let own = Self::of(&field.field_type, depth);
            Self {
                end: all.end.max(field.offset.saturating_add(own.end)),
                align: all.align.max(own.align),
                most_align: all.most_align.max(own.most_align),
            }
        })
    }

    /// With the padding at its end, as `sizeof` gives it.
    pub(super) fn size(self) -> usize {
        self.end.checked_next_multiple_of(self.align).unwrap_or(usize::MAX)
    }

    /// Whether it is laid out alike on every target. They differ only in what has 8 bytes or more.
    fn is_portable(self) -> bool {
        self.most_align <= 4
    }
}

/// Where C would put a field after these.
pub(super) fn next_offset(fields: &[FieldInfo], next: &FieldType) -> usize {
    let end =
        |field: &FieldInfo| field.offset.saturating_add(Extent::of(&field.field_type, 0).size());
    let end = fields.iter().map(end).max().unwrap_or(0);
    end.checked_next_multiple_of(Extent::of(next, 0).align).unwrap_or(end)
}

/// The alignment of an address so far from one that has `align`.
pub(super) fn aligned_at(align: usize, distance: usize) -> usize {
    1 << (align | distance).trailing_zeros()
}

/// What a described type counts as: a C struct of its fields on x86-64. It has passed its checks,
/// and has this size and alignment here.
pub(super) fn nominal_size(fields: &[FieldInfo], size: usize, align: usize) -> usize {
    // With an alignment below 4 it is packed, or is only bytes.
    if align < 4 || Extent::of_fields(fields, 0).is_portable() {
        return size;
    }
    let member = |field: &FieldInfo| match field.field_type {
        // Only their offset shows how opaque bytes are aligned.
        FieldType::Pod { size } => {
            NominalLayout { size, align: aligned_at(4, field.offset | size) }
        }
        ref other => nominal_layout(other),
    };
    let members = Vec::from_iter(by_offset(fields).map(member));
    // What is aligned to 8 here may be aligned to 4 elsewhere.
    NominalLayout::c_struct(&members).aligned(if align == 8 { 4 } else { align }).size
}

fn nominal_layout(field_type: &FieldType) -> NominalLayout {
    let extent = Extent::of(field_type, 0);
    match field_type {
        FieldType::Array { element, len, .. } if !extent.is_portable() => {
            nominal_layout(element).array(*len)
        }
        // The table may be that of a Rust struct, whose order in memory follows the target. Only
        // one with C's layout has gaps, and the gaps that all targets share are under 4 bytes.
        FieldType::Struct(fields) if !extent.is_portable() => {
            let members = fields.iter().map(|field| nominal_layout(&field.field_type));
            let members = Vec::from_iter(members);
            let ordered = Vec::from_iter(by_offset(fields));
            let has_gap = ordered.array_windows().any(|[first, second]| {
                let end = first.offset + Extent::of(&first.field_type, 0).size();
                end % 4 != second.offset % 4
            });
            match has_gap {
                true => NominalLayout::c_struct(&members),
                false => NominalLayout::rust_struct(&members),
            }
        }
        FieldType::Pod { size } => NominalLayout { size: *size, align: 1 },
        _ => NominalLayout { size: extent.end, align: extent.most_align }.aligned(1),
    }
}

fn by_offset(fields: &[FieldInfo]) -> impl Iterator<Item = &FieldInfo> {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|field| (field.offset, Extent::of(&field.field_type, 0).end));
    fields.into_iter()
}

/// Refuses a gap that alignment does not explain. A member that was left out of the table may lie
/// there, and would be lost by a save. The table has passed its other checks.
pub(super) fn check_gaps(fields: &[FieldInfo], size: usize, align: usize) -> Result<(), String> {
    let all = Extent::of_fields(fields, 0);
    // More alignment than any field needs comes from an `alignas`, which may be on any member.
    let gaps = Gaps { raised_align: if align > all.most_align { align } else { 1 } };
    gaps.check_fields(fields, align)?;
    if all.end.next_multiple_of(align) < size {
        return Err(unexplained(all.end, size, "at its end"));
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Gaps {
    raised_align: usize,
}

impl Gaps {
    /// No field is aligned to more than `limit`, which is small in a packed struct.
    fn check_fields(self, fields: &[FieldInfo], limit: usize) -> Result<(), String> {
        let (mut end, mut tail_align) = (0, 1);
        for FieldInfo { name, offset, field_type } in by_offset(fields) {
            let own = Extent::of(field_type, 0);
            if !self.is_padding(end, *offset, own.most_align.min(limit).max(tail_align)) {
                return Err(unexplained(end, *offset, &format!("before `{name}`")));
            }
            self.check_inside(field_type).map_err(|gap| format!("field `{name}`: {gap}"))?;
            end = offset + own.end;
            // A struct's table does not show the padding at its end.
            tail_align = if let FieldType::Struct(_) = field_type { own.most_align } else { 1 };
        }
        Ok(())
    }

    fn check_inside(self, field_type: &FieldType) -> Result<(), String> {
        match *field_type {
            FieldType::Struct(ref fields) => self.check_fields(fields, usize::MAX),
            FieldType::Array { ref element, stride, .. } => {
                let Extent { end, most_align, .. } = Extent::of(element, 0);
                if !self.is_padding(end, stride, most_align) {
                    return Err(unexplained(end, stride, "of each element"));
                }
                self.check_inside(element)
            }
            _ => Ok(()),
        }
    }

    /// Any alignment up to the most counts, so that offsets from one target pass on all.
    fn is_padding(self, end: usize, next: usize, most_align: usize) -> bool {
        let aligns = (0..=most_align.ilog2()).map(|power| 1 << power);
        aligns.chain([self.raised_align]).any(|align| end.next_multiple_of(align) == next)
    }
}

fn unexplained(start: usize, end: usize, whereabouts: &str) -> String {
    format!(
        "bytes {start}..{end} {whereabouts} are in no field, and alignment does not explain them; \
         list every member, and give any other gap a member of its own"
    )
}
