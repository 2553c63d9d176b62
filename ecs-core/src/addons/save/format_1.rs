//! Reading the state of format 1 as that of format 2.
//!
//! Format 1 wrote a query where it was held. Format 2 lists queries once, and refers to them. All
//! else that format 2 has added loads as blank.

use crate::schema::value::Value;

const FIELDS_OF_A_QUERY: [&str; 6] =
    ["descriptions", "changed_filter", "order_filter", "shared_filter", "owner", "since"];

pub(super) fn upgrade_state(state: &mut Value) {
    let mut referents = Vec::new();
    let mut refer_to = |value: &mut Value| {
        let Value::Struct(fields) = value else { return };
        if fields.iter().map(|(name, _)| name).eq(FIELDS_OF_A_QUERY) {
            let query = std::mem::replace(value, Value::Reference(referents.len() as u32));
            referents
                .push(Value::Struct(vec![("query".into(), Value::Optional(Some(query.into())))]));
        }
    };
    for system in elements(state.field_mut("systems")) {
        if let Some(Value::Struct(fields)) = system.field_mut("fields") {
            fields.iter_mut().for_each(|(_, value)| refer_to(value));
        }
        for buffer in elements(system.field_mut("waiting")) {
            for command in elements(Some(buffer)) {
                if let Some(Value::Optional(Some(query))) = command.field_mut("query") {
                    refer_to(query);
                }
            }
        }
    }
    state.set_field("referents", Value::List(referents));
}

fn elements(list: Option<&mut Value>) -> &mut [Value] {
    if let Some(Value::List(elements)) = list { elements } else { &mut [] }
}
