//! Function calls, and the functions that evaluate expressions themselves.

use super::{Evaluation, INSTANCE, Operation};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::syntax::{Call, Parser};
use crate::lang::{Expr, Mark, Type, Value, functions, limits};

impl Evaluation<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Result<Value> {
        let name = call.name.as_str();
        match (name, call.arguments.as_slice()) {
            ("try", _) | ("can", [_]) => return self.attempt(call),
            ("convert", [value, kind]) => {
                let value = self.value(value)?;
                return kind.to_type(self.edition).and_then(|kind| self.edition.convert(&value, &kind)).at("convert()");
            }
            ("uuid" | "bcrypt", _) => self.note_read(INSTANCE),
            _ => {}
        }
        let mut values = self.values(&call.arguments)?;
        if call.spread_last && values.last().is_some_and(Value::is_unknown) {
            return Ok(self.unknown(Type::Any, Operation::SpreadCall(name), &values).marked(Mark::within(&values)));
        }
        if let Some(last) = values.pop_if(|_| call.spread_last) {
            values.extend(last.to_items()?.iter().map(|item| item.clone().marked(last.mark)));
        }
        let result = match self.scope.call(name, &values) {
            Some(answer) => answer,
            None => {
                functions::check_call(name, Some(values.len()))?;
                self.built_in(name, &values)
            }
        };
        result.at(format_args!("{name}()"))
    }

    fn built_in(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        let result = match (name, values) {
            ("templatefile" | "templatestring", [_, _]) if values.iter().any(Value::is_unknown) => {
                Value::unknown().marked(Mark::within(values))
            }
            ("templatefile", [path, variables]) => {
                let text = functions::text_file(path, self.scope)?;
                self.render(&text, variables).at(path)?.marked(path.mark)
            }
            ("templatestring", [text, variables]) => self.render(&text.to_text()?, variables)?.marked(text.mark),
            _ => functions::call(name, values, self.scope)?,
        };
        // A function that only hands on one of its unknown arguments has handed on its hole too.
        if result.is_unknown() && result.hole().is_none() {
            return Ok(self.unknown(result.type_of(), Operation::Call(name), values).marked(result.mark));
        }
        Ok(result)
    }

    /// `try` and `can`. What is partly unknown may still fail, so it decides nothing.
    fn attempt(&mut self, call: &Call) -> Result<Value> {
        let mut untried = call.arguments.iter();
        let first = untried.find_map(|argument| self.value(argument).ok());
        self.turn()?;
        match (call.name.as_str(), first) {
            (name, Some(value)) if value.has_unknown() => {
                let kind = if name == "can" { Type::Bool } else { Type::Any };
                let mark = value.deep_mark();
                let later = untried.filter_map(|argument| self.value(argument).ok());
                let operands: Vec<Value> = [value].into_iter().chain(later).collect();
                let result = self.unknown(kind, Operation::Call(name), &operands);
                Ok(if result.is_unknown() { result.marked(mark) } else { result })
            }
            ("can", outcome) => Ok(outcome.is_some().into()),
            (_, outcome) => outcome.ok_or_else(|| error!("try(): every argument failed")),
        }
    }

    /// A template sees the variables that it is given, and no other name.
    fn render(&mut self, text: &str, variables: &Value) -> Result<Value> {
        if self.templates == limits::TEMPLATE_DEPTH {
            fail!("templates render one another more than the limit of {} deep", limits::TEMPLATE_DEPTH);
        }
        let entries = variables.to_entries()?;
        let template: Expr = Parser { bound: entries.keys().cloned().collect() }.template_text(text)?.check()?;
        if let Some(reference) = template.references().first() {
            fail!("{} cannot be used here", reference.symbol);
        }
        self.turn()?;
        let outer = self.bound.len();
        self.bound.extend(entries.iter().map(|(name, value)| (name.clone(), value.clone().marked(variables.mark))));
        self.templates += 1;
        let rendered = self.value(&template);
        self.templates -= 1;
        self.bound.truncate(outer);
        rendered
    }
}
