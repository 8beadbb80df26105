//! Holds a provider to the configuration when it plans, and to its plan when it applies.

use super::{Block, Member, Nesting, Role};
use crate::lang::Value;
use crate::lang::value::NULL;

/// The first attribute that is planned as neither what is written, nor its prior form, nor the provider's to choose.
pub fn invention(block: &Block, prior: &Value, config: &Value, planned: &Value) -> Option<String> {
    block.members().find_map(|(name, member)| {
        let (old, written, new) = (prior.get(name), config.get(name), planned.get(name));
        if matches!(member, Member::Attribute(attribute) if attribute.write_only) {
            return (!new.is_null()).then(|| name.clone());
        }
        let is_left_to_provider = member.role() == Role::Computed || (member.role().is_computed() && written.is_null());
        let keeps_prior_form = !written.is_null() && !old.is_null() && new.same(old);
        if is_left_to_provider || keeps_prior_form || new.order(written).is_eq() {
            return None;
        }
        let Some(nested) = member.nested() else { return Some(name.clone()) };
        // The members of a set cannot be paired once the provider has filled them in.
        if nested.nesting == Nesting::Set {
            let has_its_members = written.has_unknown() || written.members().count() == new.members().count();
            return (!has_its_members).then(|| name.clone());
        }
        let Some(pairs) = nested.pairs(written, new) else { return Some(name.clone()) };
        let inner = pairs.into_iter().enumerate().find_map(|(position, (written_member, new_member))| {
            let key = written.entries().and_then(|entries| entries.keys().nth(position));
            let old_member = match (nested.nesting, key) {
                (Nesting::List, _) => old.items().and_then(|items| items.get(position)).unwrap_or(&NULL),
                (Nesting::Map, Some(key)) => old.get(key),
                _ => old,
            };
            invention(&nested.block, old_member, written_member, new_member)
        });
        inner.map(|inner| format!("{name}.{inner}"))
    })
}

/// The first attribute of `outcome` that is not what `planned` promised.
pub fn contradiction(block: &Block, planned: &Value, outcome: &Value) -> Option<String> {
    block.members().find_map(|(name, member)| {
        let (promised, found) = (planned.get(name), outcome.get(name));
        if promised.allows(found) {
            return None;
        }
        let Member::Blocks(nested) = member else { return Some(name.clone()) };
        // Blocks that were partly unknown may have turned out equal to one another.
        if nested.nesting == Nesting::Set {
            return (!promised.has_unknown()).then(|| name.clone());
        }
        let Some(pairs) = nested.pairs(promised, found) else { return Some(name.clone()) };
        let inner = pairs.into_iter().find_map(|(promised, found)| contradiction(&nested.block, promised, found));
        inner.map(|inner| format!("{name}.{inner}"))
    })
}
