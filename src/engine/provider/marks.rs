//! What a schema says of a value's parts: which are sensitive, which are never stored, and which are never null.

use super::{Attribute, Block, Member, Nesting, Schema};
use crate::lang::value::{NULL, PathStep};
use crate::lang::{Data, Mark, Value};

/// `object` with each attribute changed, those in nested blocks too.
fn map_attributes(block: &Block, object: &Value, change: fn(&Attribute, Value) -> Value) -> Value {
    if object.entries().is_none() {
        return object.clone();
    }
    let changed = block.object(|name, member| {
        let value = object.get(name);
        let inside = match member.nested() {
            Some(nested) => nested.map_members(value, |inner| map_attributes(&nested.block, inner, change)),
            None => value.clone(),
        };
        if let Member::Attribute(attribute) = member { change(attribute, inside) } else { inside }
    });
    changed.marked(object.mark)
}

pub fn with_sensitive_marks(block: &Block, object: &Value) -> Value {
    if !block.has_sensitive {
        return object.clone();
    }
    map_attributes(
        block,
        object,
        |attribute, value| {
            if attribute.sensitive { value.marked(Mark::Sensitive) } else { value }
        },
    )
}

/// With a mark on all that no message may quote: what is sensitive, and what is write-only.
pub fn with_secret_marks(block: &Block, object: &Value) -> Value {
    if !block.has_write_only {
        return with_sensitive_marks(block, object);
    }
    map_attributes(block, object, |attribute, value| {
        if attribute.sensitive || attribute.write_only { value.marked(Mark::Sensitive) } else { value }
    })
}

pub fn without_write_only(block: &Block, object: &Value) -> Value {
    if !block.has_write_only {
        return object.clone();
    }
    map_attributes(
        block,
        object,
        |attribute, value| {
            if attribute.write_only { Member::Attribute(attribute).empty() } else { value }
        },
    )
}

/// What a configuration could have said of `object`.
pub fn without_computed(block: &Block, object: &Value) -> Value {
    map_attributes(block, object, |attribute, value| {
        if attribute.role.is_computed() { Member::Attribute(attribute).empty() } else { value }
    })
}

/// The old SDK may answer null for blocks of which there are none.
pub fn with_empty_blocks(block: &Block, object: &Value) -> Value {
    if block.blocks.is_empty() || object.entries().is_none() {
        return object.clone();
    }
    let blocks = block.blocks.iter().map(|(name, nested)| {
        let value = object.get(name);
        let filled = match nested.nesting {
            Nesting::List | Nesting::Set if value.is_null() => nested.gather(Vec::new()),
            _ => nested.map_members(value, |inner| with_empty_blocks(&nested.block, inner)),
        };
        (name.as_str(), filled)
    });
    object.with(blocks)
}

/// `given` without the parts that `result` does not have yet. As in Terraform, their marks do not spread outwards.
pub fn cut_to(result: &Value, given: &Value) -> Value {
    let cut = match &given.data {
        _ if given.deep_mark() == Mark::Plain => return given.clone(),
        _ if result.is_unknown() || result.is_null() => Value::default(),
        Data::List(items) | Data::Tuple(items) if result.items().is_some() => {
            let found = |index| result.child(&PathStep::Index(index)).unwrap_or(&NULL);
            Value::tuple(items.iter().enumerate().map(|(index, item)| cut_to(found(index), item)).collect())
        }
        Data::Map(entries) | Data::Object(entries) if result.entries().is_some() => {
            Value::object(entries.iter().map(|(key, entry)| (key.clone(), cut_to(result.get(key), entry))).collect())
        }
        _ => return given.clone(),
    };
    cut.marked(given.mark)
}

/// A `result` for a `main.json` with the marks of what was given, and a mark on each copy or digest of a secret.
pub fn with_derived_marks(schema: &Schema, result: &Value, given: &Value) -> Value {
    if result.deep_mark().max(given.deep_mark()) == Mark::Plain {
        return result.clone();
    }
    schema.block.object(|name, _| match schema.block.attributes.get(name).and_then(|it| it.derived_from) {
        Some(source) => result.get(name).marked_like(given.get(source), Mark::Derived),
        None => result.get(name).marked_like(given.get(name), Mark::Sensitive),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_tags(tags: Value) -> Value {
        Value::object([("tags".to_owned(), tags)].into())
    }

    #[test]
    fn a_mark_inside_what_the_result_does_not_have_yet_is_dropped() {
        let secret = Value::from("hunter2").marked(Mark::Sensitive);
        let given = with_tags(Value::object([("owner".to_owned(), secret)].into()));
        assert_eq!(cut_to(&given, &given).get("tags").get("owner").mark, Mark::Sensitive);
        assert_eq!(cut_to(&with_tags(Value::default()), &given).deep_mark(), Mark::Plain);
    }

    #[test]
    fn a_mark_on_the_whole_of_it_stays() {
        let given = with_tags(Value::from("hunter2").marked(Mark::Sensitive));
        assert_eq!(cut_to(&with_tags(Value::default()), &given).get("tags").mark, Mark::Sensitive);
    }
}
