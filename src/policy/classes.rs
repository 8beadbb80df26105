//! A policy's corrections to the catalogue's classes.

use super::catalogue::Class;
use super::file::{Classify, DeclaredClass, Stateful};
use crate::address::NameGlob;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Correction {
    types: NameGlob,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Declared(DeclaredClass),
    /// From `stateful.remove`, which leaves a disruptive type as it is.
    HoldsNoData,
}

impl Correction {
    /// The corrections of one policy file, in the order in which they count.
    pub fn all_in(classify: Vec<Classify>, stateful: Stateful) -> Vec<Self> {
        let mut corrections = Vec::new();
        let mut add =
            |globs: Vec<NameGlob>, kind| corrections.extend(globs.into_iter().map(|types| Self { types, kind }));
        for entry in classify {
            add(entry.types, Kind::Declared(entry.class));
        }
        add(stateful.add, Kind::Declared(DeclaredClass::Stateful));
        add(stateful.remove, Kind::HoldsNoData);
        corrections
    }

    pub fn covers(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.types.matches(name))
    }
}

/// The class of a type that goes by these names after the corrections, given the one that the catalogue lists.
pub fn corrected(corrections: &[Correction], names: &[&str], listed: Option<Class>) -> Option<Class> {
    let mut class = listed;
    for correction in corrections.iter().filter(|correction| correction.covers(names)) {
        // A broad glob, written to settle unknown types, must not switch off the guard on data.
        let is_guarded = class.is_some_and(Class::holds_data) && correction.types.exact().is_none();
        class = match correction.kind {
            Kind::Declared(DeclaredClass::Stateful) if listed.is_some_and(Class::holds_data) => listed,
            Kind::Declared(DeclaredClass::Stateful) => Some(Class::Stateful("what it holds")),
            Kind::Declared(_) if is_guarded => class,
            Kind::Declared(DeclaredClass::Harmless) => Some(Class::Harmless),
            Kind::Declared(DeclaredClass::Disruptive) | Kind::HoldsNoData
                if matches!(listed, Some(Class::Disruptive(_))) =>
            {
                listed
            }
            Kind::Declared(DeclaredClass::Disruptive) => Some(Class::Disruptive("interrupts what depends on it")),
            Kind::HoldsNoData => Some(Class::Harmless),
        };
    }
    class
}
