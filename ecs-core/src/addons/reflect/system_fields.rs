//! Resolved types, fields and tickets as [fields of a system](crate::state_fields).

use super::field::TypedField;
use crate::raw::{ComponentType, ReadTicket, WriteTicket};
use crate::systems::{SystemField, constant_fields, digest};

constant_fields! {
    [] ComponentType: ComponentType::hash,
    [T] TypedField<T>: |field: &Self| digest((field.component().hash(), field.offset.get())),
    [Key] ReadTicket<Key>: |ticket: &Self| ticket.component().hash(),
    [Key] WriteTicket<Key>: |ticket: &Self| ticket.component().hash(),
}
