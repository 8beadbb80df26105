//! Evaluation. What depends on an unknown value is unknown, and what is computed from a marked one is marked.
//!
//! Collections keep their shape, so an unknown value stays in the one member that it was put in.

mod access;
mod calls;
mod loops;
mod operators;
mod scope;

use std::sync::Arc;

pub use scope::{Constants, Memo, Operation, RunFacts, Scope};

use super::error::{At, Result, error};
use super::syntax::{Access, Expr, Reference, Symbol};
use super::value::{Data, Entries, Mark, Type, Value, check_size};
use super::{Edition, limits};

impl Expr {
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value> {
        let own_memo = Memo::default();
        let memo = scope.memo().unwrap_or(&own_memo);
        let (bound, edition) = (Vec::new(), scope.edition());
        Evaluation { scope, edition, memo, bound, outermost_read: usize::MAX, turns: 0, templates: 0 }.value(self)
    }

    /// For sources that may not be whole. The smallest member of a written list or object that fails is unknown.
    pub fn evaluate_leniently(&self, scope: &dyn Scope) -> Value {
        self.evaluate(scope).unwrap_or_else(|_| match self {
            Self::List(items) => Value::tuple(items.iter().map(|item| item.evaluate_leniently(scope)).collect()),
            Self::Object(pairs) if pairs.iter().all(|(key, _)| key.as_str().is_some()) => {
                let entries = self.entries().map(|(key, value)| (key.to_owned(), value.evaluate_leniently(scope)));
                Value::object(entries.collect())
            }
            _ => {
                let references = self.references().into_iter();
                let operands: Vec<Value> =
                    references.filter_map(|reference| as_far_as_it_goes(reference, scope)).collect();
                let derived = scope.derive(Operation::Failed(self.digest()), &operands);
                derived.unwrap_or_else(Value::unknown).marked(Mark::within(&operands))
            }
        })
    }
}

/// The value of the longest start of the reference that has one.
fn as_far_as_it_goes(reference: Reference<'_>, scope: &dyn Scope) -> Option<Value> {
    (0..=reference.accesses.len()).rev().find_map(|length| reference.shortened(length).evaluate(scope).ok())
}

struct Evaluation<'a> {
    scope: &'a dyn Scope,
    edition: Edition,
    memo: &'a Memo,
    bound: Vec<(String, Value)>,
    /// The outermost of the changing things that were read: [`INSTANCE`], or a position in `bound` counted from one.
    outermost_read: usize,
    turns: u64,
    /// How many templates are being rendered.
    templates: usize,
}

/// Stands for `count`, `each`, `self` and whatever else differs from one instance to the next.
const INSTANCE: usize = 0;

impl Evaluation<'_> {
    fn value(&mut self, expr: &Expr) -> Result<Value> {
        let is_splat = |access: &Access| matches!(access, Access::Splat | Access::NameSplat(_));
        let address = match expr {
            Expr::Call(call) => Arc::as_ptr(call).addr(),
            Expr::Conditional(parts) => Arc::as_ptr(parts).addr(),
            Expr::For(for_loop) => Arc::as_ptr(for_loop).addr(),
            Expr::Traverse(traversal) if traversal.accesses.iter().any(is_splat) => Arc::as_ptr(traversal).addr(),
            _ => return self.compute(expr),
        };
        if let Some(value) = self.memo.get(address) {
            return Ok(value);
        }
        let read_before = std::mem::replace(&mut self.outermost_read, usize::MAX);
        let outcome = self.compute(expr);
        let may_come_again = self.templates == 0 && (self.scope.memo().is_some() || !self.bound.is_empty());
        if let Ok(value) = &outcome
            && may_come_again
            && self.outermost_read > self.bound.len()
        {
            self.memo.keep(address, expr, value);
        }
        self.note_read(read_before);
        outcome
    }

    fn note_read(&mut self, level: usize) {
        self.outermost_read = self.outermost_read.min(level);
    }

    fn compute(&mut self, expr: &Expr) -> Result<Value> {
        let value = match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Symbol(symbol) => self.reference(symbol, &[]),
            Expr::Bound(name) => self.bound_value(name),
            Expr::List(items) => self.values(items).map(Value::tuple),
            Expr::Object(pairs) => self.object(pairs),
            Expr::Template(parts) => self.values(parts).and_then(|parts| self.join(&parts)),
            Expr::Joined(list) => self.joined(list),
            Expr::Traverse(traversal) => match &traversal.base {
                Expr::Symbol(symbol) => self.reference(symbol, &traversal.accesses),
                base => self.value(base).and_then(|base| self.traverse(base, &traversal.accesses)),
            },
            Expr::Unary(operator, operand) => self.unary(*operator, operand),
            Expr::Binary(operator, operands) => self.binary(*operator, operands),
            Expr::Conditional(parts) => self.conditional(parts),
            Expr::Call(call) => self.call(call),
            Expr::For(for_loop) => self.repeat(for_loop),
        };
        self.edition.fit(value?.within_limits()?)
    }

    fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Value>> {
        let (mut values, mut bytes) = (Vec::with_capacity(exprs.len()), 0);
        for expr in exprs {
            let value = self.value(expr)?;
            bytes += value.bytes();
            check_size(bytes)?;
            values.push(value);
        }
        Ok(values)
    }

    /// The result of an operation that is known only after apply.
    fn unknown(&self, kind: Type, operation: Operation<'_>, operands: &[Value]) -> Value {
        let mut value = self.scope.derive(operation, operands).unwrap_or_else(Value::unknown);
        if let Data::Unknown(unknown) = &mut value.data
            && kind != Type::Any
        {
            unknown.kind = kind;
        }
        value
    }

    fn bound_value(&mut self, name: &str) -> Result<Value> {
        let innermost = self.bound.iter().rposition(|(bound, _)| bound == name);
        let position = innermost.ok_or_else(|| error!("`{name}` has no value here"))?;
        self.note_read(position + 1);
        Ok(self.bound[position].1.clone())
    }

    fn reference(&mut self, symbol: &Symbol, accesses: &[Access]) -> Result<Value> {
        if matches!(symbol, Symbol::CountIndex | Symbol::EachKey | Symbol::EachValue | Symbol::SelfObject) {
            self.note_read(INSTANCE);
        }
        let base = self.scope.lookup(Reference { symbol, accesses })?;
        self.traverse(base, accesses).at(symbol)
    }

    fn object(&mut self, pairs: &[(Expr, Expr)]) -> Result<Value> {
        let (mut parts, mut bytes) = (Vec::with_capacity(pairs.len()), 0);
        for (key, value) in pairs {
            let (key, value) = (self.value(key)?, self.value(value)?);
            bytes += key.bytes() + value.bytes();
            check_size(bytes)?;
            parts.push([key, value]);
        }
        let mark = Mark::within(parts.iter().map(|[key, _]| key));
        if parts.iter().any(|[key, _]| key.is_unknown()) {
            return Ok(self.unknown(Type::Any, Operation::Object, parts.as_flattened()).marked(mark));
        }
        let mut entries = Entries::new();
        for [key, value] in parts {
            entries.insert(key.to_text().at("a key")?.into_owned(), value);
        }
        Ok(Value::object(entries).marked(mark))
    }

    fn joined(&mut self, list: &Expr) -> Result<Value> {
        let list = self.value(list)?;
        let text = match list.items() {
            Some(items) => self.join(items)?,
            None => self.unknown(Type::String, Operation::Joined, std::slice::from_ref(&list)),
        };
        Ok(text.marked(list.mark))
    }

    fn join(&self, parts: &[Value]) -> Result<Value> {
        let mut text = String::new();
        for part in parts.iter().filter(|part| !part.is_unknown()) {
            text.push_str(&part.to_text().at("in a template")?);
        }
        let is_known = !parts.iter().any(Value::is_unknown);
        let joined = if is_known { text.into() } else { self.unknown(Type::String, Operation::Template, parts) };
        Ok(joined.marked(Mark::within(parts)))
    }

    /// An error in the branch not taken is no error, so a condition can guard it.
    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Result<Value> {
        let condition = self.value(condition)?;
        if condition.is_unknown() {
            let operands = [condition, self.value(then).unwrap_or_default(), self.value(otherwise).unwrap_or_default()];
            let kind = self.edition.common_type(&operands[1..]).unwrap_or_default();
            return Ok(self.unknown(kind, Operation::Conditional, &operands).marked(Mark::within(&operands)));
        }
        let holds = condition.to_bool().at("the condition")?;
        let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
        let results = [self.value(taken)?, self.value(other).unwrap_or_default()];
        let common = self.edition.common_type(&results).at("the results of a conditional")?;
        let [taken, other] = results;
        let is_kept = taken.type_of() == common || (taken.is_unknown() && taken.type_of() == Type::Any);
        let converted = if is_kept { taken } else { self.edition.convert(&taken, &common)? };
        Ok(converted.marked(condition.mark).marked(other.mark))
    }

    fn turn(&mut self) -> Result<()> {
        self.turns += 1;
        if self.turns > limits::LOOP_TURNS {
            return Err(error!("an expression loops more than the limit of {} times", limits::LOOP_TURNS));
        }
        Ok(())
    }
}
