//! From HCL text to [`Expr`], with every name resolved to a symbol or a bound variable.
//!
//! Any name and any function is accepted; [`Expr::check`] refuses those that nothing could give a value to. The HCL
//! parser refuses nesting beyond 64 levels, which bounds the recursion here and in the evaluator.

use std::sync::Arc;

use hcl_edit::expr::{self as hcl, Expression, ObjectKey, TraversalOperator};
use hcl_edit::template::{Directive, Element, Strip};

use super::{Access, Binding, Call, Expr, Loop, Symbol, Traversal};
use crate::address::Mode;
use crate::lang::error::{Error, Result, error, fail};
use crate::lang::limits;
use crate::lang::value::{Entries, Number, PathStep, Value};

/// Reads a reference as a plan records it. Most are plain names, which need no parser.
pub fn parse_reference(text: &str) -> Option<Expr> {
    if text.contains('[') {
        return Parser::default().expression(text).ok();
    }
    let (first, rest) = text.split_once('.')?;
    Some(Parser::default().named(first, rest.split('.').map(|name| Access::Name(name.to_owned())).collect()))
}

fn short_enough(text: &str) -> Result<&str> {
    if text.len() > limits::TEMPLATE_BYTES {
        fail!(
            "an expression is longer than the limit of {} MiB; read long text with file()",
            limits::TEMPLATE_BYTES >> 20
        );
    }
    Ok(text)
}

/// The parser's own message would quote the line, which may hold a secret.
pub fn syntax_error(cause: &hcl_edit::parser::Error) -> Error {
    error!("{} at line {} column {}", cause.message(), cause.location().line(), cause.location().column())
}

#[derive(Default)]
pub struct Parser {
    /// The names that stand for plain variables here, innermost last.
    pub bound: Vec<String>,
}

impl Parser {
    /// Reads an expression that is written without `${ }`.
    pub fn expression(&mut self, text: &str) -> Result<Expr> {
        let text = short_enough(text)?.trim();
        let written = hcl_edit::parser::parse_expr(text).map_err(|cause| syntax_error(&cause))?;
        self.lower(&written)
    }

    /// Reads a template file or a string of the JSON syntax, where `${ }` interpolates.
    pub fn template_text(&mut self, text: &str) -> Result<Expr> {
        if !text.contains("${") && !text.contains("%{") {
            return Ok(Expr::text(text));
        }
        let template = hcl_edit::parser::parse_template(short_enough(text)?)
            .map_err(|cause| error!("{}; write $${{ or %%{{ for a literal ${{ or %{{", syntax_error(&cause)))?;
        self.string(template.iter())
    }

    /// Reads a value of the JSON syntax, in which every string, keys included, is a template.
    pub fn json(&mut self, json: &Value) -> Result<Expr> {
        if let Some(items) = json.items() {
            let parts: Vec<Expr> = items.iter().map(|item| self.json(item)).collect::<Result<_>>()?;
            let constants: Option<Vec<Value>> = parts.iter().map(|part| part.as_literal().cloned()).collect();
            return Ok(constants.map_or(Expr::List(parts), |items| Expr::Literal(Value::tuple(items))));
        }
        if let Some(entries) = json.entries() {
            let pair = |(key, value): (&String, &Value)| Ok((self.template_text(key)?, self.json(value)?));
            let pairs: Vec<(Expr, Expr)> = entries.iter().map(pair).collect::<Result<_>>()?;
            let constant = |(key, value): &(Expr, Expr)| Some((key.as_str()?.to_owned(), value.as_literal()?.clone()));
            let constants: Option<Entries> = pairs.iter().map(constant).collect();
            return Ok(constants.map_or(Expr::Object(pairs), |entries| Expr::Literal(Value::object(entries))));
        }
        json.as_str().map_or_else(|| Ok(Expr::Literal(json.clone())), |text| self.template_text(text))
    }

    pub fn lower(&mut self, written: &Expression) -> Result<Expr> {
        Ok(match written {
            Expression::Null(_) => Expr::Literal(Value::default()),
            Expression::Bool(flag) => Expr::Literal((**flag).into()),
            Expression::Number(number) => {
                // The parsed value is rounded to 64 bits, and the digits as written are not.
                let digits = number.as_repr().map_or_else(|| number.to_string(), |text| text.replace([' ', '\t'], ""));
                let number = Number::parse(&digits).ok_or_else(|| error!("a number is too large or too small"))?;
                Expr::Literal(number.into())
            }
            Expression::String(text) => Expr::Literal(text.as_str().into()),
            Expression::Array(items) => Expr::List(self.all(items.iter())?),
            Expression::Object(object) => {
                let pair = |(key, value): (&ObjectKey, &hcl::ObjectValue)| {
                    let key = match key {
                        ObjectKey::Ident(name) => Expr::Literal(name.as_str().into()),
                        ObjectKey::Expression(key) => self.lower(key)?,
                    };
                    Ok((key, self.lower(value.expr())?))
                };
                Expr::Object(object.iter().map(pair).collect::<Result<_>>()?)
            }
            Expression::StringTemplate(template) => self.string(template.iter())?,
            Expression::HeredocTemplate(heredoc) => self.string(heredoc.template.iter())?,
            Expression::Parenthesis(group) => self.lower(group.inner())?,
            Expression::Variable(name) => self.named(name.as_str(), Vec::new()),
            Expression::Traversal(traversal) => self.traversal(traversal)?,
            Expression::UnaryOp(unary) => Expr::Unary(*unary.operator, Box::new(self.lower(&unary.expr)?)),
            Expression::BinaryOp(binary) => {
                Expr::Binary(*binary.operator, Box::new([self.lower(&binary.lhs_expr)?, self.lower(&binary.rhs_expr)?]))
            }
            Expression::Conditional(it) => {
                let parts = [self.lower(&it.cond_expr)?, self.lower(&it.true_expr)?, self.lower(&it.false_expr)?];
                Expr::Conditional(Arc::new(parts))
            }
            Expression::FuncCall(call) => {
                let path = call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str());
                let name = path.collect::<Vec<_>>().join("::");
                let name = name.strip_prefix("core::").unwrap_or(&name).to_owned();
                let arguments = self.all(call.args.iter())?;
                Expr::Call(Arc::new(Call { name, arguments, spread_last: call.args.expand_final() }))
            }
            Expression::ForExpr(it) => {
                let names = (it.intro.key_var.as_ref().map(|name| name.as_str()), it.intro.value_var.as_str());
                self.looped(names, &it.intro.collection_expr, it.grouping, |inside| {
                    let key = it.key_expr.as_ref().map(|key| inside.lower(key)).transpose()?;
                    let filter = it.cond.as_ref().map(|filter| inside.lower(&filter.expr)).transpose()?;
                    Ok(LoopBody { key, value: inside.lower(&it.value_expr)?, filter })
                })?
            }
        })
    }

    fn all<'a>(&mut self, written: impl Iterator<Item = &'a Expression>) -> Result<Vec<Expr>> {
        written.map(|part| self.lower(part)).collect()
    }

    /// `body` gives the loop's key, value and filter, with the loop's variables in scope.
    fn looped(
        &mut self,
        (key_name, value_name): (Option<&str>, &str),
        collection: &Expression,
        grouped: bool,
        body: impl FnOnce(&mut Self) -> Result<LoopBody>,
    ) -> Result<Expr> {
        let collection = self.lower(collection)?;
        let (key_name, value_name) = (key_name.map(str::to_owned), value_name.to_owned());
        let outer = self.bound.len();
        self.bound.extend(key_name.iter().chain([&value_name]).cloned());
        let LoopBody { key, value, filter } = body(self)?;
        self.bound.truncate(outer);
        let binding = Binding::Names { key: key_name, value: value_name };
        Ok(Expr::For(Arc::new(Loop { binding, collection, key, value, filter, grouped })))
    }

    fn traversal(&mut self, traversal: &hcl::Traversal) -> Result<Expr> {
        let mut accesses = Vec::new();
        let mut in_name_splat = false;
        for operator in &traversal.operators {
            let (access, is_name) = match &**operator {
                TraversalOperator::GetAttr(name) => (Access::Name(name.as_str().to_owned()), true),
                TraversalOperator::LegacyIndex(index) => {
                    (Access::Member(Expr::Literal((**index as usize).into())), true)
                }
                TraversalOperator::Index(key) => (Access::Member(self.lower(key)?), false),
                TraversalOperator::FullSplat(_) => (Access::Splat, false),
                TraversalOperator::AttrSplat(_) => (Access::NameSplat(Vec::new()), false),
            };
            in_name_splat = matches!(access, Access::NameSplat(_)) || (in_name_splat && is_name);
            match accesses.last_mut() {
                Some(Access::NameSplat(names)) if in_name_splat && is_name => names.push(access),
                _ => accesses.push(access),
            }
        }
        if accesses.len() > usize::from(limits::NESTING) {
            fail!("a reference has more than the limit of {} steps", limits::NESTING);
        }
        // In `a.*.id[count.index]` the list is an expression of its own, so that it is built only once.
        let splat = accesses.iter().position(|access| matches!(access, Access::Splat | Access::NameSplat(_)));
        let list_end = splat.filter(|at| matches!(accesses[*at], Access::NameSplat(_))).map(|at| at + 1);
        let after_list = accesses.split_off(list_end.unwrap_or(accesses.len()));
        let start = match &traversal.expr {
            Expression::Variable(name) => self.named(name.as_str(), accesses),
            base => traversed(self.lower(base)?, accesses),
        };
        Ok(traversed(start, after_list))
    }

    /// Takes from the front of `accesses` as many names as the symbol that starts with `first` has.
    fn named(&self, first: &str, mut accesses: Vec<Access>) -> Expr {
        let name_at = |at: usize| match accesses.get(at).and_then(Access::constant) {
            Some(PathStep::Name(name)) => Some(name),
            _ => None,
        };
        let symbol = |symbol, names| (Expr::Symbol(symbol), names);
        let (base, names) = match (first, name_at(0)) {
            _ if self.bound.iter().any(|name| name == first) => (Expr::Bound(first.to_owned()), 0),
            ("self", _) => symbol(Symbol::SelfObject, 0),
            ("var", Some(name)) => symbol(Symbol::Variable(name), 1),
            ("local", Some(name)) => symbol(Symbol::Local(name), 1),
            ("count" | "each" | "path" | "terraform" | "tofu", Some(name)) => match (first, name.as_str()) {
                ("count", "index") => symbol(Symbol::CountIndex, 1),
                ("each", "key") => symbol(Symbol::EachKey, 1),
                ("each", "value") => symbol(Symbol::EachValue, 1),
                ("path", "module") => symbol(Symbol::ModuleFolder, 1),
                ("path", "root") => symbol(Symbol::RootFolder, 1),
                ("terraform", "workspace") => symbol(Symbol::Workspace, 1),
                _ => symbol(Symbol::Other(format!("{first}.{name}")), 1),
            },
            ("module", Some(call)) => symbol(Symbol::Module(call), 1),
            ("data" | "ephemeral" | "resource", Some(kind)) => {
                let mode = match first {
                    "data" => Mode::Data,
                    "ephemeral" => Mode::Ephemeral,
                    _ => Mode::Managed,
                };
                match name_at(1) {
                    Some(name) => symbol(Symbol::Resource(mode, kind, name), 2),
                    None => symbol(Symbol::Other(first.to_owned()), 0),
                }
            }
            (kind, Some(name)) => symbol(Symbol::Resource(Mode::Managed, kind.to_owned(), name), 1),
            (_, None) => symbol(Symbol::Other(first.to_owned()), 0),
        };
        accesses.drain(..names);
        traversed(base, accesses)
    }

    /// A string that is one interpolation and nothing else keeps that value's type.
    fn string<'a>(&mut self, elements: impl Iterator<Item = &'a Element>) -> Result<Expr> {
        let elements: Vec<&Element> = elements.collect();
        match elements.as_slice() {
            [Element::Interpolation(only)] => self.lower(&only.expr),
            [] => Ok(Expr::text("")),
            [Element::Literal(text)] => Ok(Expr::Literal(text.as_str().into())),
            _ => self.template(elements.into_iter(), Strip::None, Strip::None),
        }
    }

    /// `opener` and `closer` are the `~` markers of the directives around the elements.
    fn template<'a>(
        &mut self,
        elements: impl Iterator<Item = &'a Element>,
        opener: Strip,
        closer: Strip,
    ) -> Result<Expr> {
        let mut elements = elements.peekable();
        let mut parts = Vec::new();
        let mut trim_start = opener.strip_end();
        while let Some(element) = elements.next() {
            parts.push(match element {
                Element::Literal(text) => {
                    let text = if trim_start { text.trim_start() } else { text.as_str() };
                    let trim_end = elements.peek().map_or(closer, |next| markers(next).first).strip_start();
                    Expr::Literal(if trim_end { text.trim_end() } else { text }.into())
                }
                Element::Interpolation(interpolation) => self.lower(&interpolation.expr)?,
                Element::Directive(directive) => self.directive(directive)?,
            });
            trim_start = markers(element).last.strip_end();
        }
        Ok(Expr::Template(parts))
    }

    fn directive(&mut self, directive: &Directive) -> Result<Expr> {
        match directive {
            Directive::If(it) => {
                let (opening, end) = (&it.if_expr, it.endif_expr.strip);
                let middle = it.else_expr.as_ref().map_or(end, |other| other.strip);
                let then = self.template(opening.template.iter(), opening.strip, middle)?;
                let otherwise =
                    self.template(it.else_expr.iter().flat_map(|other| other.template.iter()), middle, end)?;
                Ok(Expr::Conditional(Arc::new([self.lower(&opening.cond_expr)?, then, otherwise])))
            }
            Directive::For(it) => {
                let opening = &it.for_expr;
                let names = (opening.key_var.as_ref().map(|name| name.as_str()), opening.value_var.as_str());
                let items = self.looped(names, &opening.collection_expr, false, |inside| {
                    let value = inside.template(opening.template.iter(), opening.strip, it.endfor_expr.strip)?;
                    Ok(LoopBody { key: None, value, filter: None })
                })?;
                Ok(Expr::Joined(Box::new(items)))
            }
        }
    }
}

/// The parts of a loop that see its variables.
struct LoopBody {
    key: Option<Expr>,
    value: Expr,
    filter: Option<Expr>,
}

fn traversed(base: Expr, accesses: Vec<Access>) -> Expr {
    if accesses.is_empty() { base } else { Expr::Traverse(Arc::new(Traversal { base, accesses })) }
}

/// The `~` markers of an element's first and last braces.
struct Markers {
    first: Strip,
    last: Strip,
}

fn markers(element: &Element) -> Markers {
    match element {
        Element::Literal(_) => Markers { first: Strip::None, last: Strip::None },
        Element::Interpolation(interpolation) => Markers { first: interpolation.strip, last: interpolation.strip },
        Element::Directive(directive) => match &**directive {
            Directive::If(written) => Markers { first: written.if_expr.strip, last: written.endif_expr.strip },
            Directive::For(written) => Markers { first: written.for_expr.strip, last: written.endfor_expr.strip },
        },
    }
}
