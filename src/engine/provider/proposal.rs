//! The proposal that a provider plans from: the arguments, with what the provider computed before.

use super::{Block, Member, Nested, Nesting, Role};
use crate::lang::value::{NULL, PathStep};
use crate::lang::{Data, Edition, Value};

/// With an unknown `prior`, what is left to compute is unknown.
pub fn propose(block: &Block, prior: &Value, config: &Value) -> Value {
    if prior.is_null() || config.entries().is_none() {
        return config.clone();
    }
    block.object(|name, member| {
        let old = if prior.is_unknown() { Value::unknown_of(member.kind()) } else { prior.get(name).clone() };
        let written = config.get(name);
        match member.nested() {
            _ if written.is_null() && member.role().is_computed() && !was_configured(member, &old) => old,
            Some(nested) => propose_nested(nested, &old, written),
            None => written.clone(),
        }
    })
}

/// Whether an optional nested attribute holds something that only a configuration can have put there.
fn was_configured(member: Member<'_>, old: &Value) -> bool {
    let nested = member.nested().filter(|_| member.role() == Role::OptionalComputed);
    nested.is_some_and(|nested| holds_an_argument(nested, old))
}

fn holds_an_argument(nested: &Nested, value: &Value) -> bool {
    nested.objects(value).into_iter().any(|object| {
        nested.block.members().any(|(name, member)| {
            let is_argument = !member.role().is_computed() && !object.get(name).is_null();
            is_argument || member.nested().is_some_and(|inner| holds_an_argument(inner, object.get(name)))
        })
    })
}

fn propose_nested(nested: &Nested, prior: &Value, config: &Value) -> Value {
    let partner = |step: PathStep| if prior.is_unknown() { prior } else { prior.child(&step).unwrap_or(&NULL) };
    let block = &nested.block;
    match (nested.nesting, &config.data) {
        (Nesting::Single | Nesting::Group, _) => propose(block, prior, config),
        (_, Data::Set(members)) => Edition::Terraform.set(members.member.clone(), propose_set(block, prior, members)),
        (_, Data::List(members) | Data::Tuple(members)) => {
            let numbered = members.iter().enumerate();
            let proposed = numbered.map(|(index, member)| propose(block, partner(PathStep::Index(index)), member));
            config.sequence_like(proposed.collect())
        }
        (_, Data::Map(members) | Data::Object(members)) => {
            let proposed = members.iter().map(|(key, member)| {
                let old = partner(PathStep::Name(key.clone()));
                (key.clone(), propose(block, old, member))
            });
            config.mapping_like(proposed.collect())
        }
        _ => config.clone(),
    }
}

/// The members of a set have no key, so each is paired with the first old one that it could have given.
fn propose_set(block: &Block, prior: &Value, members: &[Value]) -> Vec<Value> {
    let mut unpaired: std::collections::VecDeque<&Value> = prior.members().collect();
    let mut propose_member = |member: &Value| {
        let position = unpaired.iter().position(|old| could_have_given(block, member, old));
        propose(block, position.and_then(|position| unpaired.remove(position)).unwrap_or(&NULL), member)
    };
    members.iter().map(&mut propose_member).collect()
}

/// Whether `old` differs from `config` only in what is left to the provider.
fn could_have_given(block: &Block, config: &Value, old: &Value) -> bool {
    if config.entries().is_none() || old.entries().is_none() {
        return config.same(old);
    }
    block.members().all(|(name, member)| {
        let (written, stored) = (config.get(name), old.get(name));
        if written.same(stored) || (written.is_null() && member.role().is_computed()) {
            return true;
        }
        let Some(nested) = member.nested().filter(|nested| nested.nesting != Nesting::Set) else { return false };
        nested.pairs(written, stored).is_some_and(|pairs| {
            pairs.into_iter().all(|(written, stored)| could_have_given(&nested.block, written, stored))
        })
    })
}
