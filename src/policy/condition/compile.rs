//! Parses a condition, checks its names, and routes what touches the plan through [`super::operators`].

use cel::IdedExpr;
use cel::common::ast::operators as op;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue};

use super::{Reads, operators};
use crate::policy::custom::ACTIONS;
use crate::policy::suggestion;

const DEEPEST: u16 = 64;
const VARIABLES: [&str; 6] = ["before", "after", "action", "address", "type", "changed"];
/// The variable in which `cel`'s macros gather their result.
const ACCUMULATOR: &str = "@result";

/// Each way to call a function; a call must have the shape of one of them.
const USAGES: [&str; 25] = [
    "size(x)",
    "x.size()",
    "int(x)",
    "uint(x)",
    "double(x)",
    "string(x)",
    "fromJson(text)",
    "text.contains(part)",
    "text.startsWith(part)",
    "text.endsWith(part)",
    "text.matches(regex)",
    "matches(text, regex)",
    "text.lowerAscii()",
    "text.upperAscii()",
    "text.trim()",
    "text.split(separator)",
    "text.indexOf(part)",
    "text.substring(start)",
    "text.substring(start, end)",
    "has(x.name)",
    "list.exists(x, test)",
    "list.exists_one(x, test)",
    "list.all(x, test)",
    "list.filter(x, test)",
    "list.map(x, value)",
];

pub fn compile(text: &str) -> Result<(IdedExpr, Reads), Vec<String>> {
    let parser = operators::environment().map_err(|error| vec![error])?.parser().max_recursion_depth(DEEPEST);
    // Later syntax errors mostly follow from the first.
    let parsed = parser.parse(text).map_err(|found| Vec::from_iter(found.errors.first().map(syntax_error)))?;
    let mut compiler = Compiler::default();
    let expression = compiler.expression(parsed);
    compiler.mistakes.dedup();
    if compiler.mistakes.is_empty() { Ok((expression, compiler.reads)) } else { Err(compiler.mistakes) }
}

fn syntax_error(error: &cel::ParseError) -> String {
    if error.to_string().to_lowercase().contains("recursion") {
        return too_deep();
    }
    let said = error.msg.trim_start_matches("Syntax error: ").split(" expecting {").next().unwrap_or_default();
    let said = said.replace("mismatched input", "unexpected").replace("'<EOF>'", "end");
    match error.pos {
        (1, column) => format!("{said}, at column {column}"),
        (line, column) => format!("{said}, at column {column} of its line {line}"),
    }
}

fn too_deep() -> String {
    format!("it is nested deeper than the limit of {DEEPEST} levels")
}

#[derive(Default)]
struct Compiler {
    reads: Reads,
    mistakes: Vec<String>,
    loop_variables: Vec<String>,
    depth: u16,
}

impl Compiler {
    fn expression(&mut self, written: IdedExpr) -> IdedExpr {
        if self.depth == DEEPEST {
            self.mistakes.push(too_deep());
            return IdedExpr::default();
        }
        self.depth += 1;
        let compiled = match written.expr {
            Expr::Ident(name) if name == ACCUMULATOR => node(Expr::Ident(name)),
            Expr::Ident(name) => {
                self.reads.any_attribute |= is_side(&name);
                self.variable(name)
            }
            Expr::Select(select) => {
                let function = if select.test { operators::HAS } else { operators::AT };
                self.access(function, *select.operand, literal(select.field))
            }
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => self.comprehension(*each),
            Expr::List(mut list) => {
                list.elements = list.elements.into_iter().map(|element| self.copied(element)).collect();
                node(Expr::List(list))
            }
            Expr::Map(mut map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        entry.key = self.copied(std::mem::take(&mut entry.key));
                        entry.value = self.copied(std::mem::take(&mut entry.value));
                    }
                }
                node(Expr::Map(map))
            }
            Expr::Literal(_) => written,
            Expr::Struct(_) | Expr::Unspecified => {
                self.mistakes.push("`Name{...}` has no meaning here".into());
                IdedExpr::default()
            }
        };
        self.depth -= 1;
        compiled
    }

    fn copied(&mut self, written: IdedExpr) -> IdedExpr {
        invoke(operators::COPIED, vec![self.expression(written)])
    }

    fn variable(&mut self, name: String) -> IdedExpr {
        if VARIABLES.contains(&name.as_str()) {
            self.reads.variables.insert(name.clone());
        } else if !self.loop_variables.contains(&name) {
            let valid = VARIABLES.into_iter().chain(self.loop_variables.iter().map(String::as_str));
            self.mistakes.push(format!("unknown variable `{name}`; {}", suggestion(&name, valid)));
        }
        invoke(operators::KNOWN, vec![node(Expr::Ident(name))])
    }

    /// `holder.key`, `holder[key]` or `has(holder.key)`. The labels let an error quote the policy, not the plan.
    fn access(&mut self, function: &str, holder: IdedExpr, key: IdedExpr) -> IdedExpr {
        let labels = [literal(label(&holder)), literal(label(&key))];
        let holder = match (&holder.expr, string(&key)) {
            (Expr::Ident(name), Some(attribute)) if is_side(name) => {
                self.reads.attributes.insert(attribute.to_owned());
                self.variable(name.clone())
            }
            _ => self.expression(holder),
        };
        invoke(function, [holder, self.expression(key)].into_iter().chain(labels).collect())
    }

    fn comprehension(&mut self, mut each: ComprehensionExpr) -> IdedExpr {
        each.iter_range = invoke(operators::MEMBERS, vec![self.expression(each.iter_range)]);
        self.loop_variables.push(each.iter_var.clone());
        each.loop_step = self.expression(each.loop_step);
        self.loop_variables.pop();
        settled(node(Expr::Comprehension(Box::new(each))))
    }

    fn call(&mut self, mut call: CallExpr) -> IdedExpr {
        self.check_call(&call);
        let name = call.func_name.clone();
        if let (op::INDEX, [holder, key]) = (name.as_str(), call.args.as_mut_slice()) {
            return self.access(operators::AT, std::mem::take(holder), std::mem::take(key));
        }
        // `cel` recognises the steps of its macros by their shape.
        let is_macro_step = call.args.iter().any(|argument| is_variable(argument, ACCUMULATOR));
        call.target = call.target.map(|target| Box::new(self.expression(*target)));
        call.args = call.args.into_iter().map(|argument| self.expression(argument)).collect();
        match (name.as_str(), operators::replacement(&name)) {
            _ if is_macro_step => node(Expr::Call(call)),
            (op::LOGICAL_AND | op::LOGICAL_OR, _) => settled(node(Expr::Call(call))),
            (_, Some(own)) => invoke(&own, call.target.map(|target| *target).into_iter().chain(call.args).collect()),
            (_, None) => node(Expr::Call(metered(call))),
        }
    }

    fn check_call(&mut self, call: &CallExpr) {
        let name = call.func_name.as_str();
        if let (op::EQUALS | op::NOT_EQUALS | op::IN, [left, right]) = (name, call.args.as_slice()) {
            self.check_actions(left, right);
            self.check_actions(right, left);
        }
        let is_function =
            name.starts_with(char::is_alphabetic) || name.starts_with('_') && name.contains(char::is_alphabetic);
        if !is_function {
            return;
        }
        let written = Shape { function: name, has_target: call.target.is_some(), arguments: call.args.len() };
        let usages: Vec<_> = USAGES.into_iter().filter(|usage| shape(usage).function == name).collect();
        if usages.is_empty() {
            let hint = suggestion(name, USAGES.map(|usage| shape(usage).function));
            self.mistakes.push(format!("unknown function `{name}`; {hint}"));
        } else if !usages.iter().any(|usage| shape(usage) == written) {
            self.mistakes.push(format!("`{name}` is written `{}`", usages.join("` or `")));
        } else if let Some(regex) = call.args.last().and_then(string).filter(|_| name == "matches")
            && let Err(error) = regex::Regex::new(regex)
        {
            let why = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            self.mistakes.push(format!("the regular expression `{regex}` is not valid: {why}"));
        }
    }

    /// `action == "destroy"` would be false for ever.
    fn check_actions(&mut self, subject: &IdedExpr, names: &IdedExpr) {
        let names = if let Expr::List(list) = &names.expr { &list.elements } else { std::slice::from_ref(names) };
        for name in names.iter().filter_map(string).filter(|_| is_variable(subject, "action")) {
            if !ACTIONS.contains(&name) {
                self.mistakes.push(format!("`action` is never \"{name}\"; {}", suggestion(name, ACTIONS)));
            }
            self.reads.actions.insert(name.to_owned());
        }
    }
}

/// Makes a function that `cel` runs itself pay for the text that it is given.
fn metered(mut call: CallExpr) -> CallExpr {
    let (meter, reads_target) = match call.func_name.as_str() {
        "startsWith" | "endsWith" => (operators::SEARCHED, false),
        "contains" => (operators::SEARCHED, true),
        name if name.starts_with(char::is_alphabetic) => (operators::SCANNED, true),
        _ => return call,
    };
    call.args = call.args.into_iter().map(|argument| invoke(meter, vec![argument])).collect();
    if reads_target {
        call.target = call.target.map(|target| Box::new(invoke(meter, vec![*target])));
    }
    call
}

/// How a function is called.
#[derive(PartialEq)]
struct Shape<'u> {
    function: &'u str,
    /// Whether it is called on a value, as in `text.trim()`.
    has_target: bool,
    arguments: usize,
}

fn shape(usage: &str) -> Shape<'_> {
    let (callee, arguments) = usage.trim_end_matches(')').split_once('(').unwrap_or_default();
    Shape {
        function: callee.rsplit('.').next().unwrap_or(callee),
        has_target: callee.contains('.'),
        arguments: arguments.split_terminator(',').count(),
    }
}

/// An access as the policy wrote it, with `…` for anything computed.
fn label(written: &IdedExpr) -> String {
    match &written.expr {
        Expr::Ident(name) => name.clone(),
        Expr::Literal(LiteralValue::String(text)) => text.inner().to_owned(),
        Expr::Literal(LiteralValue::Int(number)) => number.inner().to_string(),
        Expr::Select(select) => format!("{}.{}", label(&select.operand), select.field),
        Expr::Call(CallExpr { func_name, args, .. }) if func_name == op::INDEX => {
            format!("{}]", args.iter().map(label).collect::<Vec<_>>().join("["))
        }
        _ => "…".into(),
    }
}

/// Forgets the unknown values that `absorber` touched if it reaches an answer in spite of them.
fn settled(absorber: IdedExpr) -> IdedExpr {
    invoke(operators::SETTLED, vec![invoke(operators::MARK, Vec::new()), absorber])
}

fn is_side(name: &str) -> bool {
    matches!(name, "before" | "after")
}

fn is_variable(written: &IdedExpr, name: &str) -> bool {
    matches!(&written.expr, Expr::Ident(found) if found == name)
}

fn string(written: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &written.expr { Some(text.inner()) } else { None }
}

fn literal(text: String) -> IdedExpr {
    node(Expr::Literal(LiteralValue::String(text.into())))
}

fn invoke(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args }))
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}
