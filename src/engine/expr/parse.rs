//! From JSON values and HCL text to [`Expr`], with every name resolved to a symbol or a loop variable.

use hcl_edit::expr::{self as hcl, Expression, ObjectKey, TraversalOperator};
use hcl_edit::template::{Directive, Element, Strip};

use super::{Access, Expr, Loop, NoScope, Symbol, functions};
use crate::address::Mode;
use crate::engine::error::{At, Error, Result, error, fail};
use crate::engine::limits;
use crate::engine::value::{Attribute, Data, Entries, Number, PathStep, Type, Value};

/// Reads a JSON value in which every string, keys included, is a template.
pub fn from_json(json: &Value) -> Result<Expr> {
    let is_literal = |part: &Expr| matches!(part, Expr::Literal(_));
    let (expr, constant) = match &json.data {
        Data::String(text) => return parse_template(text, Vec::new()),
        Data::List(items) => {
            let parts: Vec<Expr> = items.iter().map(from_json).collect::<Result<_>>()?;
            let constant = parts.iter().all(is_literal);
            (Expr::List(parts), constant)
        }
        Data::Map(entries) => {
            let pair = |(key, value): (&String, &Value)| Ok((parse_template(key, Vec::new())?, from_json(value)?));
            let pairs: Vec<(Expr, Expr)> = entries.iter().map(pair).collect::<Result<_>>()?;
            let constant = pairs.iter().all(|(key, value)| is_literal(key) && is_literal(value));
            (Expr::Object(pairs), constant)
        }
        _ => return Ok(Expr::Literal(json.clone())),
    };
    if constant { expr.evaluate(&NoScope).map(Expr::Literal) } else { Ok(expr) }
}

/// `bound` are the names that the template may use as plain variables.
pub(super) fn parse_template(text: &str, bound: Vec<String>) -> Result<Expr> {
    if !text.contains("${") && !text.contains("%{") {
        return Ok(Expr::Literal(text.into()));
    }
    let template = hcl_edit::parser::parse_template(short_enough(text)?)
        .map_err(|cause| error!("{}; write $${{ or %%{{ for a literal ${{ or %{{", syntax_error(&cause)))?;
    Lowering { bound }.string(template.iter())
}

/// Reads an expression that is written without `${ }`.
pub fn parse_expression(text: &str) -> Result<Expr> {
    Lowering::default().lower(&parse_hcl(text)?)
}

/// Reads a `.tfvars` file.
pub fn parse_assignments(text: &str) -> Result<Entries> {
    let body = hcl_edit::parser::parse_body(text).map_err(|cause| syntax_error(&cause))?;
    if body.blocks().next().is_some() {
        fail!("a variables file holds only NAME = VALUE lines, no blocks");
    }
    let assignment = |attribute: &hcl_edit::structure::Attribute| {
        let name = attribute.key.as_str();
        let value = Lowering::default().lower(&attribute.value).and_then(|expr| expr.evaluate(&NoScope));
        Ok((name.to_owned(), value.at(name)?))
    };
    body.attributes().map(assignment).collect()
}

/// Reads a type constraint such as `map(list(string))`.
pub fn parse_type(text: &str) -> Result<Type> {
    lower_type(&parse_hcl(text)?)
}

fn parse_hcl(text: &str) -> Result<Expression> {
    hcl_edit::parser::parse_expr(short_enough(text)?.trim()).map_err(|cause| syntax_error(&cause))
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
fn syntax_error(cause: &hcl_edit::parser::Error) -> Error {
    error!("{} at line {} column {}", cause.message(), cause.location().line(), cause.location().column())
}

fn lower_type(written: &Expression) -> Result<Type> {
    let (name, arguments) = match written {
        Expression::Variable(name) => (name.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => ("", Vec::new()),
    };
    let member = || arguments.first().map_or(Ok(Type::Any), |member| lower_type(member)).map(Box::new);
    Ok(match (name, arguments.as_slice()) {
        ("any", []) => Type::Any,
        ("string", []) => Type::String,
        ("number", []) => Type::Number,
        ("bool", []) => Type::Bool,
        ("list", [] | [_]) => Type::List(member()?),
        ("set", [_]) => Type::Set(member()?),
        ("map", [] | [_]) => Type::Map(member()?),
        ("tuple", [Expression::Array(members)]) => Type::Tuple(members.iter().map(lower_type).collect::<Result<_>>()?),
        ("object", [Expression::Object(attributes)]) => Type::Object(
            attributes.iter().map(|(key, value)| lower_attribute(key, value.expr())).collect::<Result<_>>()?,
        ),
        _ => fail!("a type is string, number, bool, any, list(T), set(T), map(T), tuple([T]) or object({{NAME = T}})"),
    })
}

fn lower_attribute(key: &ObjectKey, written: &Expression) -> Result<(String, Attribute)> {
    let name = key.as_ident().ok_or_else(|| error!("an object type's attributes are bare names"))?.as_str().to_owned();
    let optional = written.as_func_call().filter(|call| call.name.name.as_str() == "optional");
    let Some((call, kind)) = optional.and_then(|call| Some((call, call.args.get(0)?))) else {
        return Ok((name, Attribute { kind: lower_type(written)?, default: None }));
    };
    let default = call.args.get(1).map(|value| Lowering::default().lower(value)?.evaluate(&NoScope)).transpose()?;
    Ok((name, Attribute { kind: lower_type(kind)?, default: Some(default.unwrap_or_default()) }))
}

#[derive(Default)]
struct Lowering {
    bound: Vec<String>,
}

impl Lowering {
    fn lower(&mut self, written: &Expression) -> Result<Expr> {
        Ok(match written {
            Expression::Null(_) => Expr::Literal(Value::default()),
            Expression::Bool(flag) => Expr::Literal((**flag).into()),
            Expression::Number(number) => {
                let fraction = || Number::from_float(number.as_f64().unwrap_or(f64::NAN));
                Expr::Literal(number.as_i64().map_or_else(fraction, |whole| Ok(Number::Whole(whole)))?.into())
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
            Expression::Variable(name) => self.named(name.as_str(), Vec::new())?,
            Expression::Traversal(traversal) => self.traversal(traversal)?,
            Expression::UnaryOp(unary) => Expr::Unary(*unary.operator, Box::new(self.lower(&unary.expr)?)),
            Expression::BinaryOp(binary) => {
                Expr::Binary(*binary.operator, Box::new([self.lower(&binary.lhs_expr)?, self.lower(&binary.rhs_expr)?]))
            }
            Expression::Conditional(it) => {
                let parts = [self.lower(&it.cond_expr)?, self.lower(&it.true_expr)?, self.lower(&it.false_expr)?];
                Expr::Conditional(Box::new(parts))
            }
            Expression::FuncCall(call) => {
                if call.name.is_namespaced() {
                    fail!("provider functions are not available");
                }
                let (name, spread_last) = (call.name.name.as_str().to_owned(), call.args.expand_final());
                functions::check_call(&name, (!spread_last).then(|| call.args.len()))?;
                Expr::Call { name, arguments: self.all(call.args.iter())?, spread_last }
            }
            Expression::ForExpr(it) => {
                let names = (it.intro.key_var.as_ref().map(|name| name.as_str()), it.intro.value_var.as_str());
                self.looped(names, &it.intro.collection_expr, it.grouping, |inside| {
                    let key = it.key_expr.as_ref().map(|key| inside.lower(key)).transpose()?;
                    let filter = it.cond.as_ref().map(|filter| inside.lower(&filter.expr)).transpose()?;
                    Ok((key, inside.lower(&it.value_expr)?, filter))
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
        body: impl FnOnce(&mut Self) -> Result<(Option<Expr>, Expr, Option<Expr>)>,
    ) -> Result<Expr> {
        let collection = self.lower(collection)?;
        let (key_name, value_name, outer) = (key_name.map(str::to_owned), value_name.to_owned(), self.bound.len());
        self.bound.extend(key_name.iter().chain([&value_name]).cloned());
        let (key, value, filter) = body(self)?;
        self.bound.truncate(outer);
        Ok(Expr::For(Box::new(Loop { key_name, value_name, collection, key, value, filter, grouped })))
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
        match &traversal.expr {
            Expression::Variable(name) => self.named(name.as_str(), accesses),
            base => Ok(Expr::Traverse(Box::new(self.lower(base)?), accesses)),
        }
    }

    /// Takes from the front of `accesses` as many names as the symbol that starts with `first` has.
    fn named(&self, first: &str, mut accesses: Vec<Access>) -> Result<Expr> {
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
            ("count" | "each" | "path" | "terraform", Some(name)) => match (first, name.as_str()) {
                ("count", "index") => symbol(Symbol::CountIndex, 1),
                ("each", "key") => symbol(Symbol::EachKey, 1),
                ("each", "value") => symbol(Symbol::EachValue, 1),
                ("path", "module") => symbol(Symbol::ModuleFolder, 1),
                ("path", "root") => (Expr::Literal(".".into()), 1),
                ("terraform", "workspace") => (Expr::Literal("default".into()), 1),
                _ => fail!("there is no {first}.{name}"),
            },
            ("module", Some(call)) => symbol(Symbol::Module(call), 1),
            ("data", Some(kind)) => {
                let name = name_at(1).ok_or_else(|| error!("a data source is written data.TYPE.NAME"))?;
                symbol(Symbol::Resource(Mode::Data, kind, name), 2)
            }
            (kind, Some(name)) => symbol(Symbol::Resource(Mode::Managed, kind.to_owned(), name), 1),
            (_, None) => fail!("`{first}` alone refers to nothing; write var.{first}, or $${{ for a literal ${{"),
        };
        accesses.drain(..names);
        Ok(if accesses.is_empty() { base } else { Expr::Traverse(Box::new(base), accesses) })
    }

    /// A string that is one interpolation and nothing else keeps that value's type.
    fn string<'a>(&mut self, elements: impl Iterator<Item = &'a Element>) -> Result<Expr> {
        let elements: Vec<&Element> = elements.collect();
        match elements.as_slice() {
            [Element::Interpolation(only)] => self.lower(&only.expr),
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
                    let trim_end = elements.peek().map_or(closer, |next| markers(next).0).strip_start();
                    Expr::Literal(if trim_end { text.trim_end() } else { text }.into())
                }
                Element::Interpolation(interpolation) => self.lower(&interpolation.expr)?,
                Element::Directive(directive) => self.directive(directive)?,
            });
            trim_start = markers(element).1.strip_end();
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
                Ok(Expr::Conditional(Box::new([self.lower(&opening.cond_expr)?, then, otherwise])))
            }
            Directive::For(it) => {
                let opening = &it.for_expr;
                let names = (opening.key_var.as_ref().map(|name| name.as_str()), opening.value_var.as_str());
                let items = self.looped(names, &opening.collection_expr, false, |inside| {
                    Ok((None, inside.template(opening.template.iter(), opening.strip, it.endfor_expr.strip)?, None))
                })?;
                Ok(Expr::Joined(Box::new(items)))
            }
        }
    }
}

/// The `~` markers of an element's first and last braces.
fn markers(element: &Element) -> (Strip, Strip) {
    match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(interpolation) => (interpolation.strip, interpolation.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(it) => (it.if_expr.strip, it.endif_expr.strip),
            Directive::For(it) => (it.for_expr.strip, it.endfor_expr.strip),
        },
    }
}
