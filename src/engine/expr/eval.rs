//! Evaluation. What depends on an unknown value is unknown, and what is computed from a marked one is marked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Access, Expr, Loop, Reference, Symbol, functions, operators, parse};
use crate::engine::error::{At, Result, error, fail, suggestion};
use crate::engine::limits;
use crate::engine::value::{Data, Entries, Mark, Value, check_size, unify};

/// What an expression can see.
pub trait Scope {
    /// The value of the reference's symbol. Of a module, only the output that the reference reads need be there.
    fn lookup(&self, reference: Reference<'_>) -> Result<Value>;

    /// `None` when there is no such file.
    fn read_file(&self, path: &str) -> Result<Option<Arc<str>>>;
}

/// The scope of constants.
pub struct NoScope;

impl Scope for NoScope {
    fn lookup(&self, reference: Reference<'_>) -> Result<Value> {
        fail!("{} cannot be used here", reference.symbol)
    }

    fn read_file(&self, _: &str) -> Result<Option<Arc<str>>> {
        fail!("files cannot be read here")
    }
}

impl Expr {
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value> {
        Evaluation { scope, bound: Vec::new(), turns: 0 }.value(self)
    }
}

struct Evaluation<'a> {
    scope: &'a dyn Scope,
    bound: Vec<(String, Value)>,
    turns: u64,
}

impl Evaluation<'_> {
    fn value(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Symbol(symbol) => self.reference(symbol, &[])?,
            Expr::Bound(name) => {
                let innermost = self.bound.iter().rfind(|(bound, _)| bound == name);
                innermost.ok_or_else(|| error!("`{name}` has no value here"))?.1.clone()
            }
            Expr::List(items) => Value::list(self.values(items)?),
            Expr::Object(pairs) => self.object(pairs)?,
            Expr::Template(parts) => join(&self.values(parts)?)?,
            Expr::Joined(list) => {
                let list = self.value(list)?;
                list.items().map_or_else(|| Ok(Value::unknown()), join)?.marked(list.mark)
            }
            Expr::Traverse(base, accesses) => match &**base {
                Expr::Symbol(symbol) => self.reference(symbol, accesses)?,
                base => self.value(base).and_then(|base| self.traverse(base, accesses))?,
            },
            Expr::Unary(operator, operand) => operators::unary(*operator, &self.value(operand)?)?,
            Expr::Binary(operator, operands) => {
                let left = self.value(&operands[0])?;
                operators::binary(*operator, &left, || self.value(&operands[1]))?
            }
            Expr::Conditional(parts) => self.conditional(parts)?,
            Expr::Call { name, arguments, spread_last } => self.call(name, arguments, *spread_last)?,
            Expr::For(it) => self.repeat(it)?,
        }
        .within_limits()
    }

    fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Value>> {
        let mut bytes = 0;
        let counted = |expr| {
            let value = self.value(expr)?;
            bytes += value.bytes();
            check_size(bytes).map(|()| value)
        };
        exprs.iter().map(counted).collect()
    }

    fn reference(&mut self, symbol: &Symbol, accesses: &[Access]) -> Result<Value> {
        let base = self.scope.lookup(Reference { symbol, accesses })?;
        self.traverse(base, accesses).at(symbol)
    }

    fn object(&mut self, pairs: &[(Expr, Expr)]) -> Result<Value> {
        let (mut entries, mut mark, mut known, mut bytes) = (Entries::new(), Mark::Plain, true, 0);
        for (key, value) in pairs {
            let (key, value) = (self.value(key)?, self.value(value)?);
            bytes += key.bytes() + value.bytes();
            check_size(bytes)?;
            mark = mark.max(key.mark);
            known &= !key.is_unknown();
            if known {
                entries.insert(key.to_text().at("a key")?.into_owned(), value);
            }
        }
        Ok(if known { Value::map(entries) } else { Value::unknown() }.marked(mark))
    }

    fn traverse(&mut self, mut value: Value, mut accesses: &[Access]) -> Result<Value> {
        while let Some((access, rest)) = accesses.split_first() {
            (value, accesses) = match access {
                Access::Name(name) => (member(&value, &name.as_str().into())?, rest),
                Access::Member(key) => (member(&value, &self.value(key)?)?, rest),
                Access::NameSplat(names) => (self.splat(&value, names)?, rest),
                Access::Splat => return self.splat(&value, rest),
            };
        }
        Ok(value)
    }

    fn splat(&mut self, value: &Value, accesses: &[Access]) -> Result<Value> {
        let items = match value.data {
            Data::Unknown => return Ok(value.clone()),
            Data::Null => &[],
            _ => value.items().unwrap_or(std::slice::from_ref(value)),
        };
        let each = items.iter().map(|item| self.traverse(item.clone().marked(value.mark), accesses));
        Ok(Value::list(each.collect::<Result<_>>()?).marked(value.mark))
    }

    /// An error in the branch not taken is no error, so a condition can guard it.
    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Result<Value> {
        let condition = self.value(condition)?;
        if condition.is_unknown() {
            let marks = [then, otherwise].map(|branch| self.value(branch).map_or(Mark::Plain, |it| it.deep_mark()));
            return Ok(condition.marked(marks[0]).marked(marks[1]));
        }
        let (taken, other) =
            if condition.to_bool().at("the condition")? { (then, otherwise) } else { (otherwise, then) };
        let (taken, other) = (self.value(taken)?, self.value(other).unwrap_or_default());
        let common = unify([&taken, &other].into_iter()).at("the results of a conditional")?;
        Ok(common.convert(&taken)?.marked(condition.mark).marked(other.mark))
    }

    fn call(&mut self, name: &str, arguments: &[Expr], spread_last: bool) -> Result<Value> {
        if matches!(name, "try" | "can") {
            let first = arguments.iter().find_map(|argument| self.value(argument).ok());
            self.turn()?;
            return match (name, first) {
                (_, Some(value)) if value.has_unknown() => Ok(Value::unknown().marked(value.deep_mark())),
                ("can", outcome) => Ok(outcome.is_some().into()),
                (_, outcome) => outcome.ok_or_else(|| error!("try(): every argument failed")),
            };
        }
        let mut values = self.values(arguments)?;
        if let Some(last) = values.pop_if(|_| spread_last) {
            if last.is_unknown() {
                return Ok(last);
            }
            values.extend(last.to_items()?.iter().map(|item| item.clone().marked(last.mark)));
            functions::check_call(name, Some(values.len()))?;
        }
        match (name, values.as_slice()) {
            ("templatefile", [path, variables]) => self.template_file(path, variables),
            _ => functions::call(name, &values, self.scope),
        }
        .at(format_args!("{name}()"))
    }

    fn template_file(&mut self, path: &Value, variables: &Value) -> Result<Value> {
        if path.is_unknown() || variables.is_unknown() {
            return Ok(Value::unknown().marked(path.mark).marked(variables.deep_mark()));
        }
        let bound: Vec<(String, Value)> = variables.to_entries()?.clone().into_iter().collect();
        let names = bound.iter().map(|(name, _)| name.clone()).collect();
        let template = parse::parse_template(&functions::existing_file(path, self.scope)?, names).at(path)?;
        let bound = bound.into_iter().map(|(name, value)| (name, value.marked(variables.mark))).collect();
        let mut inside = Evaluation { scope: &NoScope, bound, turns: self.turns };
        let text = inside.value(&template).at(path);
        self.turns = inside.turns;
        Ok(text?.marked(path.mark))
    }

    fn turn(&mut self) -> Result<()> {
        self.turns += 1;
        if self.turns > limits::LOOP_TURNS {
            fail!("an expression loops more than the limit of {} times", limits::LOOP_TURNS);
        }
        Ok(())
    }

    fn repeat(&mut self, it: &Loop) -> Result<Value> {
        let collection = self.value(&it.collection)?;
        let pairs: Vec<(Value, &Value)> = match &collection.data {
            Data::Unknown => return Ok(collection),
            Data::List(items) => items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
            Data::Set(items) => items.iter().map(|item| (item.clone(), item)).collect(),
            Data::Map(entries) => entries.iter().map(|(key, entry)| (key.as_str().into(), entry)).collect(),
            _ => fail!("`for` needs a list, a set or a map, not {}", collection.kind()),
        };
        let mut results = Results { mark: collection.mark, ..Results::default() };
        let outer = self.bound.len();
        for (key, value) in pairs {
            self.turn()?;
            self.bound.extend(it.key_name.clone().map(|name| (name, key.marked(collection.mark))));
            self.bound.push((it.value_name.clone(), value.clone().marked(collection.mark)));
            let outcome = self.one_turn(it, &mut results);
            self.bound.truncate(outer);
            outcome?;
        }
        let Results { items, groups, mark, undecided, .. } = results;
        let entry = |(key, mut group): (String, Vec<Value>)| {
            (key, if it.grouped { Value::list(group) } else { group.pop().unwrap_or_default() })
        };
        Ok(match it.key {
            _ if undecided => Value::unknown(),
            Some(_) => Value::map(groups.into_iter().map(entry).collect()),
            None => Value::list(items),
        }
        .marked(mark))
    }

    fn one_turn(&mut self, it: &Loop, results: &mut Results) -> Result<()> {
        if let Some(filter) = &it.filter {
            let keep = self.value(filter)?;
            if !results.decided_by(&keep) || !keep.to_bool().at("the `if` of a `for`")? {
                return Ok(());
            }
        }
        let value = self.value(&it.value)?;
        let key = it.key.as_ref().map(|key| self.value(key)).transpose()?;
        results.bytes += value.bytes() + key.as_ref().map_or(4, Value::bytes);
        check_size(results.bytes)?;
        match key {
            None => results.items.push(value),
            Some(key) if results.decided_by(&key) => {
                let group = results.groups.entry(key.to_text().at("the key of a `for`")?.into_owned()).or_default();
                if !group.is_empty() && !it.grouped {
                    fail!("`for` makes the key {key} twice; put ... after the value to group them");
                }
                group.push(value);
            }
            Some(_) => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct Results {
    items: Vec<Value>,
    groups: BTreeMap<String, Vec<Value>>,
    mark: Mark,
    undecided: bool,
    bytes: u64,
}

impl Results {
    /// Notes that `value` decides the result's shape, and says whether it is known.
    fn decided_by(&mut self, value: &Value) -> bool {
        self.mark = self.mark.max(value.mark);
        self.undecided |= value.is_unknown();
        !value.is_unknown()
    }
}

fn join(parts: &[Value]) -> Result<Value> {
    let mut text = String::new();
    for part in parts.iter().filter(|part| !part.is_unknown()) {
        text.push_str(&part.to_text().at("in a template")?);
    }
    let joined = if parts.iter().any(Value::is_unknown) { Value::unknown() } else { text.into() };
    Ok(joined.marked(parts.iter().map(|part| part.mark).max().unwrap_or_default()))
}

fn member(collection: &Value, key: &Value) -> Result<Value> {
    let found = match &collection.data {
        _ if collection.is_unknown() || key.is_unknown() => Value::unknown(),
        Data::List(items) => {
            let index =
                key.to_index().map_err(|_| error!("this is a list, so it needs an index such as [0] before {key}"))?;
            items.get(index).ok_or_else(|| error!("the list has no index {key}"))?.clone()
        }
        Data::Map(entries) => {
            let name = key.to_text()?;
            let Some(entry) = entries.get(name.as_ref()) else {
                let shown = entries.keys().take(100).filter(|_| collection.mark.max(key.mark) == Mark::Plain);
                fail!("there is no attribute or key {key}{}", suggestion(&name, shown.map(String::as_str)));
            };
            entry.clone()
        }
        Data::Set(_) => fail!("a set has no index; convert it with tolist()"),
        _ => fail!("{} has no attribute or index {key}", collection.kind()),
    };
    Ok(found.marked(collection.mark).marked(key.mark))
}
