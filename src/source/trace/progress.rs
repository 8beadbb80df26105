//! Each named value is evaluated once, and a long chain of them is worked off a list rather than the call stack.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::scope::SiteScope;
use super::symbols::Named;
use super::{Site, Tracer};
use crate::address::ModuleStep;
use crate::lang::{Expr, Memo, Value};
use crate::source::term::Term;

/// Levels of named values and of expressions, one inside another.
const DEEPEST: usize = 32;

#[derive(Default)]
pub struct Progress {
    known: HashMap<Named, Value>,
    /// Begun and not finished: meeting one of these again is a cycle.
    open: HashSet<Named>,
    /// Met too deep in the call stack; whatever was computed meanwhile is computed again after them.
    postponed: Vec<Named>,
    depth: usize,
    memos: HashMap<Vec<ModuleStep>, Arc<Memo>>,
}

impl Tracer<'_> {
    pub(super) fn evaluate(&self, site: Site<'_>, expr: &Expr) -> Value {
        if let Some(constant) = expr.as_literal() {
            return constant.clone();
        }
        // An outline's expressions are made anew each time, so nothing of them could be used again.
        let is_shared = site.key.is_some() && self.has_sources(site.module);
        let memo =
            is_shared.then(|| Arc::clone(self.progress.borrow_mut().memos.entry(site.module.to_vec()).or_default()));
        let value = self.deeper(expr.depth(), || expr.evaluate_leniently(&SiteScope::new(self, site, memo)));
        let mut progress = self.progress.borrow_mut();
        if is_shared && !progress.postponed.is_empty() {
            progress.memos.remove(site.module);
        }
        value
    }

    fn deeper(&self, levels: usize, compute: impl FnOnce() -> Value) -> Value {
        self.progress.borrow_mut().depth += levels;
        let value = compute();
        self.progress.borrow_mut().depth -= levels;
        value
    }

    /// Runs `compute` until nothing that it needs is postponed.
    pub(super) fn settle(&self, compute: impl Fn() -> Value) -> Value {
        loop {
            let value = compute();
            let mut waiting = self.take_postponed();
            if waiting.is_empty() {
                return value;
            }
            while let Some(named) = waiting.pop() {
                if self.progress.borrow().known.contains_key(&named) {
                    continue;
                }
                self.work_out(&named);
                let needed = self.take_postponed();
                if !needed.is_empty() {
                    // It stays open, so that a cycle through it is still seen.
                    self.progress.borrow_mut().open.insert(named.clone());
                    waiting.push(named);
                    waiting.extend(needed);
                }
            }
        }
    }

    /// The deepest was postponed first, and comes last so that it is taken first.
    fn take_postponed(&self) -> Vec<Named> {
        self.progress.borrow_mut().postponed.drain(..).rev().collect()
    }

    pub(super) fn need(&self, named: Named) -> Value {
        let mut progress = self.progress.borrow_mut();
        if let Some(value) = progress.known.get(&named) {
            return value.clone();
        }
        if progress.open.contains(&named) {
            return self.add(Term::Hidden(0));
        }
        if progress.depth > DEEPEST || !progress.postponed.is_empty() {
            progress.postponed.push(named);
            return self.add(Term::Hidden(0));
        }
        drop(progress);
        self.work_out(&named)
    }

    fn work_out(&self, named: &Named) -> Value {
        self.progress.borrow_mut().open.insert(named.clone());
        let mut value = self.deeper(1, || self.define(named));
        // Locals that double each other must not fill the memory.
        if value.is_large() && matches!(named, Named::Local(..) | Named::Variable(..) | Named::Output(..)) {
            let digest = self.add(Term::Digest(value.digest()));
            let parts = [digest].into_iter().chain(Some(value).filter(Value::has_unknown));
            value = self.add(Term::Call("large".to_owned(), parts.collect()));
        }
        let mut progress = self.progress.borrow_mut();
        progress.open.remove(named);
        if progress.postponed.is_empty() {
            progress.known.insert(named.clone(), value.clone());
        }
        value
    }
}
