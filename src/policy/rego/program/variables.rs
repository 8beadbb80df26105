//! The variables of one rule.

use std::collections::HashSet;

use regorus::unstable::{Expr, Span};

use super::syntax::operands;

#[derive(Default)]
pub struct Variables<'t> {
    /// Those that are declared around the current term.
    declared: Vec<&'t str>,
    /// Those that have been given a value by the time of the current term.
    bound: Vec<&'t str>,
    /// The same, anywhere in the rule.
    ever_bound: HashSet<&'t str>,
    /// Each use of a name that is not declared, and is no rule or import.
    undeclared: Vec<&'t Span>,
}

/// The state of things outside a body.
pub struct Outer {
    declared: usize,
    bound: usize,
}

impl<'t> Variables<'t> {
    pub fn enter_body(&self) -> Outer {
        Outer { declared: self.declared.len(), bound: self.bound.len() }
    }

    pub fn leave_body(&mut self, outer: Outer) {
        self.declared.truncate(outer.declared);
        self.bound.truncate(outer.bound);
    }

    pub fn declare(&mut self, name: &'t str) {
        self.declared.push(name);
    }

    pub fn is_declared(&self, term: &Expr) -> bool {
        matches!(term, Expr::Var { span, .. } if self.declared.contains(&span.text()))
    }

    pub fn is_bound(&self, name: &str) -> bool {
        name != "_" && self.bound.contains(&name)
    }

    pub fn bind(&mut self, pattern: &'t Expr) {
        for name in names_in(pattern) {
            self.bound.push(name.text());
            self.ever_bound.insert(name.text());
        }
    }

    pub fn note_undeclared(&mut self, name: &'t Span) {
        self.undeclared.push(name);
    }

    /// The uses of names that nothing gives a value, which are mostly misspelt. regorus lets some of them through.
    pub fn never_bound(&self) -> impl Iterator<Item = &'t Span> {
        self.undeclared.iter().copied().filter(|name| name.text() != "_" && !self.ever_bound.contains(name.text()))
    }
}

/// The names that would get a value if the term were matched against one.
pub fn names_in(pattern: &Expr) -> Vec<&Span> {
    match pattern {
        Expr::Var { span, .. } => vec![span],
        Expr::Array { .. } | Expr::Object { .. } => operands(pattern).into_iter().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}
