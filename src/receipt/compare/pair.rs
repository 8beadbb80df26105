//! Compares one reviewed change with the fresh one at the same address.

use std::collections::{BTreeSet, HashSet};

use super::values::{Comparison, Found};
use super::{Terms, about_change, label};
use crate::policy::attribute_pattern;
use crate::receipt::attr_value::AttrValue;
use crate::receipt::attributes::Describer;
use crate::receipt::changes::Planned;
use crate::receipt::difference::{Difference, Kind, Volatile};
use crate::receipt::format::ChangeRecord;
use crate::receipt::record::{context_attr, identity_attr, reference_attr};
use crate::receipt::{empty_blocks, overwrites};
use crate::rules::Context;
use crate::value::{AttrPath, Redactor, Text, Value};

pub struct Pair<'p> {
    record: &'p ChangeRecord,
    fresh: &'p Planned<'p>,
    describer: Describer<'p>,
    terms: &'p Terms<'p>,
}

impl<'p> Pair<'p> {
    pub fn new(
        record: &'p ChangeRecord,
        fresh: &'p Planned<'p>,
        cx: &'p Context<'_, '_>,
        terms: &'p Terms<'p>,
    ) -> Self {
        let describer = Describer {
            redactor: &cx.redactor,
            key: terms.key,
            address: &record.address,
            type_name: fresh.type_name,
            volatile: &cx.policy.volatile,
        };
        Self { record, fresh, describer, terms }
    }

    pub fn differences(&self, budget: &mut usize) -> Vec<Difference> {
        let Self { record, fresh, describer, terms } = self;
        let shown = if fresh.has_secret_address { &fresh.masked_address } else { &record.address };
        let address = label(shown, record.deposed.as_ref());
        if record.action != fresh.action {
            let kind = Kind::Action { reviewed: record.action.clone(), fresh: fresh.action.clone() };
            return vec![about_change(address, kind)];
        }
        let mut found = Vec::new();
        let mut add = |path, kind, volatile| found.push(Difference { address: address.clone(), path, kind, volatile });
        if terms.key.is_none() && *record.address != *fresh.address {
            add(Text::literal("(instance key)"), Kind::NotCompared, None);
        }
        for (path, kind) in self.in_context(budget) {
            let shown = Redactor::without_plan(format_args!("({})", describer.redactor.path(&path)));
            add(shown, self.unless_rebuilt(&path, kind), None);
        }
        for (path, kind) in self.in_values(budget) {
            let kind = self.unless_rebuilt(&path, kind);
            let volatile = if kind.can_be_volatile() { self.as_volatile(&path) } else { None };
            add(describer.redactor.path(&path), kind, volatile);
        }
        found
    }

    /// For what no policy can call volatile.
    fn strict(&self) -> Describer<'p> {
        Describer { volatile: &[], ..self.describer }
    }

    fn in_context(&self, budget: &mut usize) -> Found {
        let reviewed = &self.record.context;
        let fresh = &self.fresh.context;
        let names: BTreeSet<_> = reviewed.keys().map(String::as_str).chain(fresh.keys().copied()).collect();
        let nothing = Value::default();
        let mut found = Vec::new();
        for name in names {
            let attr = context_attr(name, fresh.get(name).unwrap_or(&nothing));
            found.extend(Comparison::run(self.strict(), false, budget, reviewed.get(name), &attr));
        }
        if self.terms.extended {
            let reviewed = self.record.identity.as_ref();
            let attr = identity_attr(&self.fresh.identity);
            found.extend(Comparison::run(self.describer, self.terms.same_policy, budget, reviewed, &attr));
        }
        found
    }

    fn in_values(&self, budget: &mut usize) -> Found {
        let nothing = Value::default();
        let object = self.fresh.values.clone().unwrap_or_else(|| AttrValue::new(AttrPath::default(), None, &nothing));
        let reviewed = self.record.attributes.as_ref();
        let mut found = Comparison::run(self.describer, self.terms.same_policy, budget, reviewed, &object);

        let refused = found.iter().filter(|(_, kind)| !kind.is_accepted());
        let refused: HashSet<_> = refused.filter_map(|(path, _)| path.root()).collect();
        let mut further = self.in_references(budget);
        if self.terms.extended {
            further.extend(self.beside_the_tree(&object, &found));
        }
        // One reason is enough for an attribute.
        further.retain(|(path, _)| !path.root().is_some_and(|name| refused.contains(name)));
        found.extend(further);
        found
    }

    fn in_references(&self, budget: &mut usize) -> Found {
        let mut found = Vec::new();
        for (name, references) in &self.fresh.references {
            let path = AttrPath::attribute(name);
            let excused = self.terms.same_policy && self.describer.is_volatile(&path) || self.record.is_volatile(name);
            let reviewed = self.record.references.get(*name);
            let differences = Comparison::run(self.strict(), false, budget, reviewed, &reference_attr(references));
            if !excused && differences.iter().any(|(_, kind)| !kind.is_accepted()) {
                found.push((path, Kind::References));
            }
        }
        found
    }

    /// The old values and the empty blocks. `in_tree` is what the planned values differ in.
    fn beside_the_tree(&self, object: &AttrValue<'_>, in_tree: &Found) -> Found {
        let describer = if self.terms.same_policy { self.describer } else { self.strict() };
        let mut found = overwrites::compare(&self.record.overwrites, &describer, object);

        let now_known = in_tree.iter().filter(|(_, kind)| *kind == Kind::NowKnown);
        let now_known: HashSet<Vec<_>> = now_known.map(|(path, _)| path.keys().collect()).collect();
        for path in empty_blocks::compare(&self.record.empty_blocks, &describer, object) {
            let names: Vec<_> = path.keys().collect();
            if !(1..=names.len()).any(|length| now_known.contains(&names[..length])) {
                found.push((path, Kind::EmptyBlock));
            }
        }
        // Another policy cannot say which parts the review left out.
        if !self.terms.same_policy {
            found.retain(|(path, _)| !path.root().is_some_and(|name| self.record.has_volatile_part(name)));
        }
        found
    }

    fn unless_rebuilt(&self, path: &AttrPath, kind: Kind) -> Kind {
        let is_known_to_vary = self.fresh.rebuild.is_some_and(|rebuild| rebuild.is_volatile(path));
        if is_known_to_vary && !kind.is_accepted() { Kind::Rebuilt } else { kind }
    }

    /// A key that holds a secret cannot be named, so the map around it is.
    fn as_volatile(&self, path: &AttrPath) -> Option<Volatile> {
        let redactor = self.describer.redactor;
        let attribute = attribute_pattern(path.keys().take_while(|key| !redactor.holds_secret(key)));
        let type_name = redactor.text(self.fresh.type_name);
        (!attribute.is_empty()).then(|| Volatile { type_name, attribute: redactor.text(attribute) })
    }
}
