//! From the arguments and nested blocks that are written to a value of the schema's type.

use std::sync::Arc;

use crate::config::Arguments;
use crate::engine::config::{Body, Location};
use crate::engine::provider::{Attribute, Block, Member, Nested, Nesting, Role};
use crate::lang::error::{At, Result, fail};
use crate::lang::value::Attribute as TypeAttribute;
use crate::lang::{Edition, Entries, Scope, Type, Value};

/// An object with every member of `block`.
pub fn decode(body: &Body, block: &Block, scope: &dyn Scope) -> Result<Value> {
    let mut given = Entries::new();
    for (name, expr) in &body.arguments {
        let line = || Location(body.written.get(name).map(|argument| argument.span.clone()));
        let value = expr.evaluate(scope).at_with(|| line().beside(name))?;
        given.insert(name.clone(), value);
    }
    let decoder = Decoder(scope.edition());
    decoder.object(block, &given, &[&body.written])?.within_limits()
}

/// The bodies of the blocks called `name` in any of `outer`. That of a `dynamic` block is its `content`.
pub fn nested_bodies<'w>(outer: &[&'w Arguments], name: &str) -> Vec<&'w Arguments> {
    let blocks = outer.iter().filter_map(|arguments| arguments.get(name)).flat_map(|argument| &argument.blocks);
    let body = |block: &'w crate::config::Block| match block.kind.as_str() {
        "dynamic" => Some(&block.arguments.get("content")?.blocks.first()?.arguments),
        _ => Some(&block.arguments),
    };
    blocks.filter_map(body).collect()
}

/// The type that the members of `block` are written in, in which only the required ones must be there.
pub fn constraint(block: &Block) -> Type {
    let attributes = block.attributes.iter().map(|(name, attribute)| {
        let default = (attribute.role != Role::Required).then(Value::default);
        (name.clone(), TypeAttribute { kind: attribute_constraint(attribute), default })
    });
    Type::Object(Arc::new(attributes.collect()))
}

fn attribute_constraint(attribute: &Attribute) -> Type {
    match &attribute.nested {
        Some(nested) => nested.nesting.around(constraint(&nested.block)),
        None => attribute.kind.clone(),
    }
}

/// A list or a set of objects may be written as blocks, which may leave attributes out.
fn constraint_of_blocks(kind: &Type) -> Type {
    match kind {
        Type::List(member) => Type::list(constraint_of_blocks(member)),
        Type::Set(member) => Type::set(constraint_of_blocks(member)),
        Type::Object(attributes) => {
            let optional = attributes.iter().map(|(name, attribute)| {
                let kind = constraint_of_blocks(&attribute.kind);
                (name.clone(), TypeAttribute { kind, default: Some(Value::default()) })
            });
            Type::Object(Arc::new(optional.collect()))
        }
        other => other.clone(),
    }
}

struct Decoder(Edition);

impl Decoder {
    /// `written` holds the bodies that `given` may have come from.
    fn object(&self, block: &Block, given: &Entries, written: &[&Arguments]) -> Result<Value> {
        for name in given.keys() {
            block.member("the block", name)?;
        }
        let mut entries = Entries::new();
        for (name, member) in block.members() {
            let value = match (given.get(name), member) {
                (None, _) if self.0 == Edition::MainJson => Value::default(),
                (None, _) => member.empty(),
                (Some(value), Member::Attribute(attribute)) => {
                    self.attribute(attribute, value, !nested_bodies(written, name).is_empty()).at(name)?
                }
                (Some(value), Member::Blocks(nested)) => {
                    self.blocks(nested, value, &nested_bodies(written, name)).at(name)?
                }
            };
            if member.role() == Role::Required && value.is_null() {
                fail!("`{name}` is required and must not be null");
            }
            if let Member::Blocks(nested) = member {
                check_count(nested, &value).at(name)?;
            }
            entries.insert(name.clone(), value);
        }
        Ok(Value::object(entries))
    }

    fn attribute(&self, attribute: &Attribute, value: &Value, is_written_as_blocks: bool) -> Result<Value> {
        if !is_written_as_blocks {
            return self.0.convert(value, &attribute_constraint(attribute));
        }
        // An empty list would mean "remove them all", which writing no block does not.
        if value.items().is_some_and(<[Value]>::is_empty) {
            return Ok(Member::Attribute(attribute).empty());
        }
        self.0.convert(value, &constraint_of_blocks(&attribute.kind))
    }

    fn blocks(&self, nested: &Nested, value: &Value, written: &[&Arguments]) -> Result<Value> {
        if value.is_unknown() {
            return Ok(Value::unknown_of(Member::Blocks(nested).kind()).marked(value.mark));
        }
        // In JSON, one block may stand without a list around it.
        let bodies = if value.is_null() { &[] } else { value.items().unwrap_or(std::slice::from_ref(value)) };
        if nested.nesting == Nesting::Map && !bodies.is_empty() {
            fail!("blocks with labels are not supported by the built-in engine");
        }
        if matches!(nested.nesting, Nesting::Single | Nesting::Group) && bodies.len() > 1 {
            fail!("only one such block is allowed");
        }
        let object = |body: &Value| Ok(self.object(&nested.block, body.to_entries()?, written)?.marked(body.mark));
        let gathered = nested.gather(bodies.iter().map(object).collect::<Result<_>>()?);
        Ok(if bodies.is_empty() { gathered } else { gathered.marked(value.mark) })
    }
}

fn check_count(nested: &Nested, blocks: &Value) -> Result<()> {
    if blocks.is_unknown() || blocks.has_unknown_length() {
        return Ok(());
    }
    let count = nested.objects(blocks).len();
    if count < nested.min_items {
        fail!("at least {} of these blocks must be written", nested.min_items);
    }
    if nested.max_items > 0 && count > nested.max_items {
        fail!("at most {} of these blocks may be written", nested.max_items);
    }
    Ok(())
}
