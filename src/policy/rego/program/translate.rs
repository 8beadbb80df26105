//! Rewrites a module so that regorus gives it the meaning that OPA does, and notes what it calls and reads.
//!
//! Lines are neither added nor removed, so an error in the new text names the right place.

use std::collections::{BTreeSet, HashMap};

use regorus::unstable::{
    ArithOp, AssignOp, Expr, Literal, LiteralStmt, Query, Rule, RuleAssign, RuleBody, RuleHead, Span,
};

use super::builtins::{self, Guard};
use super::edits::Edits;
use super::errors::RegoLine;
use super::outline::{Outline, Wanted};
use super::syntax::{self, Parsed, Path, Reference, operands, quoted, spelled};
use super::variables::{Variables, names_in};
use super::{checks, metadata, negation};
use crate::config::normalize;
use crate::policy::error::Mistake;

/// What the modules turned out to hold.
#[derive(Debug, Default)]
pub struct Notes {
    pub input: Wanted,
    /// Only what no rule defines.
    pub data: Wanted,
    pub tests: Vec<Test>,
    /// The files that tests read.
    pub fixtures: BTreeSet<String>,
    /// The checks, exceptions and tests, by the number that each reports as its evaluation begins.
    pub entrances: Vec<RegoLine>,
    pub mistakes: Vec<Mistake>,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    pub reference: String,
    pub place: RegoLine,
}

pub fn module(module: &Parsed<'_>, outline: &Outline, notes: &mut Notes) -> String {
    let mut translator = Translator {
        module,
        outline,
        notes,
        edits: Edits::new(module),
        imports: HashMap::new(),
        variables: Variables::default(),
        rule_line: 0,
        temporaries: 0,
    };
    translator.read_imports();
    for rule in &module.tree.policy {
        translator.rule(rule);
    }
    translator.edits.finish()
}

struct Translator<'t> {
    module: &'t Parsed<'t>,
    outline: &'t Outline,
    notes: &'t mut Notes,
    edits: Edits<'t>,
    /// By the name that each brings in.
    imports: HashMap<String, Path>,
    variables: Variables<'t>,
    rule_line: u32,
    temporaries: usize,
}

impl<'t> Translator<'t> {
    /// regorus shares an import with the whole package, and evaluates every rule of a package that is imported. So
    /// imports are taken out, and their paths are written where they are used.
    fn read_imports(&mut self) {
        for import in &self.module.tree.imports {
            let path = Reference::of(&import.refr).path;
            let (Some("data" | "input"), Some(last)) = (path.first().map(String::as_str), path.last()) else {
                continue;
            };
            let name = import.r#as.as_ref().map_or(last.as_str(), Span::text).to_owned();
            self.imports.insert(name, path);
            self.edits.substitute(&import.span, "");
        }
    }

    fn rule(&mut self, rule: &'t Rule) {
        let Rule::Spec { span, head, bodies } = rule else { return };
        self.rule_line = span.line;
        self.variables = Variables::default();
        let parameters = syntax::parameters(rule).unwrap_or_default();
        parameters.iter().for_each(|parameter| self.declare(parameter));

        let defined = syntax::head_of(rule);
        let mut results = defined.indexes.clone();
        match head {
            RuleHead::Set { key, .. } => results.extend(key.as_deref()),
            RuleHead::Compr { assign, .. } | RuleHead::Func { assign, .. } => results.extend(assigned(assign)),
        }
        if bodies.is_empty() {
            results.drain(..).for_each(|result| self.term(result));
        }
        let is_test = parameters.is_empty() && defined.path.first().is_some_and(|name| name.starts_with("test_"));
        let is_entrance = is_test || defined.path.first().is_some_and(|name| checks::is_queried(name));
        for body in bodies {
            results.extend(assigned(&body.assign));
            self.query(&body.query, &std::mem::take(&mut results));
            self.finish_body(body, is_entrance);
        }
        if is_test {
            self.note_test(&defined);
        }
        if let Some(name) = self.outline.name_in_file(self.module, &defined.path) {
            self.edits.substitute(defined.base.span(), &name);
        }
        for name in self.variables.never_bound() {
            let message = format!("`{}` is not a rule or an import, and nothing gives it a value", name.text());
            self.notes.mistakes.push(self.module.place(name.line).mistake(message));
        }
    }

    fn finish_body(&mut self, body: &RuleBody, is_entrance: bool) {
        let Some(first) = body.query.stmts.first() else { return };
        if is_entrance {
            let number = self.notes.entrances.len();
            self.notes.entrances.push(self.module.place(self.rule_line));
            self.edits.replace(&first.span, |old| format!("{}({number}); {old}", builtins::ENTRANCE));
        }
        // A body of one statement needs no braces, but it may have become several.
        if first.span.start == body.query.span.start {
            self.edits.replace(&first.span, |old| format!("{{ {old} }}"));
        }
    }

    /// Tests that share a name pass or fail on their own, so each gets a new one.
    fn note_test(&mut self, defined: &Reference<'_>) {
        let mut path = defined.path.clone();
        let name = format!("{}.{}", self.module.namespace(), spelled(&path));
        if self.notes.tests.iter().any(|test| test.name == name) {
            path[0] += &format!("__{}", self.notes.tests.len());
            self.edits.substitute(defined.base.span(), &path[0]);
        }
        let reference = spelled(&self.module.path_to(&path));
        self.notes.tests.push(Test { name, reference, place: self.module.place(self.rule_line) });
    }

    /// `results` are the terms that see the query's variables.
    fn query(&mut self, query: &'t Query, results: &[&'t Expr]) {
        let outer = self.variables.enter_body();
        query.stmts.iter().for_each(|statement| self.statement(statement));
        for result in results {
            self.term(result);
            if let Some(last) = query.stmts.last() {
                self.move_into_body(result, &last.span);
            }
        }
        self.variables.leave_body(outer);
    }

    /// One result that is undefined makes regorus forget the rule's others, and skip its `else`. As the last statement
    /// of the body, it only fails that case.
    fn move_into_body(&mut self, result: &Expr, last_statement: &Span) {
        if !negation::of_argument(result).into_iter().all(|part| self.variables.is_declared(part)) {
            let assignment = self.name_term(result);
            self.edits.replace(last_statement, |old| format!("{old}; {assignment}"));
        }
    }

    /// Puts a new variable in the term's place, and returns the statement that assigns it.
    fn name_term(&mut self, term: &Expr) -> String {
        self.temporaries += 1;
        let name = format!("plangate_{}", self.temporaries);
        let text = self.edits.replace(term.span(), |_| name.clone());
        format!("{name} := {}", as_value(term, &text))
    }

    fn statement(&mut self, statement: &'t LiteralStmt) {
        for modifier in &statement.with_mods {
            self.resolve(&Reference::of(&modifier.refr));
            self.term(&modifier.r#as);
        }
        match &statement.literal {
            Literal::SomeVars { vars, .. } => vars.iter().for_each(|name| self.declare_name(name)),
            Literal::SomeIn { key, value, collection, .. } => {
                self.term(collection);
                self.guard(collection, Guard::Collection);
                key.iter().chain([value]).for_each(|pattern| self.declare(pattern));
            }
            Literal::Expr { expr, .. } => {
                self.term(expr);
                self.assign_last_argument(expr);
            }
            Literal::NotExpr { expr, .. } => {
                match expr.as_ref() {
                    // It only compares here.
                    Expr::AssignExpr { .. } => operands(expr).into_iter().for_each(|side| self.term(side)),
                    _ => self.term(expr),
                }
                if statement.with_mods.is_empty() {
                    self.lift_out_of_negation(&statement.span, expr);
                }
            }
            Literal::Every { key, value, domain, query, .. } => {
                self.term(domain);
                let outer = self.variables.enter_body();
                key.iter().chain([value]).for_each(|name| self.declare_name(name));
                self.query(query, &[]);
                self.variables.leave_body(outer);
            }
        }
    }

    fn declare(&mut self, pattern: &'t Expr) {
        self.variables.bind(pattern);
        names_in(pattern).into_iter().for_each(|name| self.declare_name(name));
    }

    fn declare_name(&mut self, name: &'t Span) {
        self.variables.declare(name.text());
        self.rename_if_hiding(name);
    }

    /// regorus takes a variable for the rule of the same name in some places.
    fn rename_if_hiding(&mut self, variable: &Span) {
        if self.outline.defines(&self.module.path_to(&[variable.text().to_owned()])) {
            self.edits.substitute(variable, &format!("{}__local", variable.text()));
        }
    }

    fn lift_out_of_negation(&mut self, statement: &Span, negated: &Expr) {
        let mut assignments = String::new();
        for term in negation::evaluated_first(negated) {
            if !self.variables.is_declared(term) {
                assignments += &(self.name_term(term) + "; ");
            }
        }
        self.edits.replace(statement, |old| assignments + old);
    }

    /// Turns `f(a, result)` into `f(a) = result`, which regorus runs in the order in which it is written.
    fn assign_last_argument(&mut self, statement: &'t Expr) {
        let Expr::Call { span, fcn, params, .. } = statement else { return };
        let Some((result, arguments)) = params.split_last() else { return };
        let path = self.expanded(&Reference::of(fcn));
        let built_in = || builtins::arity(builtins::current_name(&spelled(&path)));
        if self.own_arity(&path).or_else(built_in) != Some(arguments.len()) {
            return;
        }
        self.variables.bind(result);
        let texts: Vec<_> = arguments.iter().map(|argument| self.edits.text_of(argument.span())).collect();
        let call = match texts.as_slice() {
            [document] if self.is_walk(&path) => walked(document),
            _ => format!("{}({})", self.edits.text_of(fcn.span()), texts.join(", ")),
        };
        let assignment = format!("{call} = {}", self.edits.text_of(result.span()));
        self.edits.substitute(span, &assignment);
    }

    fn unify(&mut self, left: &'t Expr, right: &'t Expr) {
        self.term(left);
        self.term(right);
        if names_in(right).iter().all(|name| self.variables.is_bound(name.text())) {
            self.edits.replace(right.span(), |old| as_value(right, old));
        }
        self.variables.bind(left);
        self.variables.bind(right);
    }

    fn term(&mut self, term: &'t Expr) {
        match term {
            Expr::Var { .. } | Expr::RefDot { .. } | Expr::RefBrack { .. } => self.reference(&Reference::of(term)),
            Expr::ArrayCompr { term, query, .. } | Expr::SetCompr { term, query, .. } => self.query(query, &[term]),
            Expr::ObjectCompr { key, value, query, .. } => self.query(query, &[key, value]),
            Expr::AssignExpr { op: AssignOp::ColEq, lhs, rhs, .. } => {
                self.term(rhs);
                self.edits.replace(rhs.span(), |old| as_value(rhs, old));
                self.declare(lhs);
            }
            Expr::AssignExpr { lhs, rhs, .. } => self.unify(lhs, rhs),
            _ => operands(term).into_iter().for_each(|operand| self.term(operand)),
        }
        let guard = match term {
            Expr::Call { span, fcn, .. } => return self.call(span, fcn, &operands(term)),
            Expr::ArithExpr { op: ArithOp::Sub, .. } => Guard::NumberOrSet,
            Expr::ArithExpr { .. } => Guard::Number,
            Expr::BinExpr { .. } => Guard::Set,
            _ => return,
        };
        for operand in operands(term) {
            // The result of an operation has been guarded already, and a long chain would nest too deeply.
            if !matches!(operand, Expr::Number { .. } | Expr::ArithExpr { .. } | Expr::BinExpr { .. }) {
                self.guard(operand, guard);
            }
        }
    }

    /// A term of the wrong kind, such as `null` for a list, is an error in regorus and undefined in OPA.
    fn guard(&mut self, term: &Expr, guard: Guard) {
        self.edits.replace(term.span(), |old| format!("{}({old})", guard.function()));
    }

    fn reference(&mut self, reference: &Reference<'t>) {
        for &index in &reference.indexes {
            self.term(index);
            self.variables.bind(index);
        }
        if reference.path.is_empty() {
            return self.term(reference.base);
        }
        if self.variables.is_declared(reference.base) {
            return self.rename_if_hiding(reference.base.span());
        }
        let path = self.resolve(reference);
        match path[0].as_str() {
            "input" => self.notes.input.add(path.get(1)),
            "data" if self.outline.defines(&path) => {}
            "data" => self.notes.data.add(path.get(1)),
            _ if self.outline.defines(&self.module.path_to(&path[..1])) => {}
            // One built-in can stand in for another after `with`.
            _ if builtins::arity(&spelled(&path)).is_some() => {}
            _ => self.variables.note_undeclared(reference.base.span()),
        }
    }

    /// The whole path, which is written out if it starts with an import.
    fn resolve(&mut self, reference: &Reference<'_>) -> Path {
        if let Some(imported) = self.import_of(reference).map(spelled) {
            self.edits.substitute(reference.base.span(), &imported);
        }
        self.expanded(reference)
    }

    fn expanded(&self, reference: &Reference<'_>) -> Path {
        self.import_of(reference).map_or_else(|| reference.path.clone(), |path| [path, &reference.path[1..]].concat())
    }

    fn import_of(&self, reference: &Reference<'_>) -> Option<&[String]> {
        let imported = self.imports.get(reference.path.first()?)?;
        let is_shadowed = self.variables.is_declared(reference.base);
        (!is_shadowed).then_some(imported.as_slice())
    }

    /// `None` unless the policy defines a function there.
    fn own_arity(&self, path: &[String]) -> Option<usize> {
        self.outline.arity(path).or_else(|| self.outline.arity(&self.module.path_to(path)))
    }

    fn is_walk(&self, function: &[String]) -> bool {
        function == ["walk"] && self.own_arity(function).is_none()
    }

    fn call(&mut self, call: &Span, function: &Expr, arguments: &[&Expr]) {
        let path = self.resolve(&Reference::of(function));
        let own_arity = self.own_arity(&path);
        let name = spelled(&path);
        let is_in_tests = self.module.file.inside.ends_with("_test.rego");
        let arity = match (name.as_str(), arguments) {
            _ if own_arity.is_some() => own_arity,
            // What it prints could be a secret.
            ("print", _) => return self.edits.substitute(call, "true"),
            ("walk", [document]) => {
                let steps = walked(&self.edits.text_of(document.span()));
                return self.edits.substitute(call, &steps);
            }
            ("rego.metadata.rule", []) => {
                let annotations = metadata::above(&self.module.text, self.rule_line);
                return self.edits.substitute(call, &format!("json.unmarshal({})", quoted(&annotations)));
            }
            ("parse_config_file", [file]) if is_in_tests => return self.read_fixture(call, file),
            _ => {
                let current = builtins::current_name(&name);
                self.edits.substitute(function.span(), current);
                builtins::arity(current)
            }
        };
        let message = match arity {
            // One more argument receives the result.
            Some(arity) if (arity..=arity + 1).contains(&arguments.len()) => return,
            Some(arity) => format!("`{name}` takes {}", crate::value::counted(arity, "argument")),
            // It fails the tests that call it, and need not stop the gate.
            None if is_in_tests => return,
            None => builtins::why_missing(&name),
        };
        self.notes.mistakes.push(self.module.place(call.line).mistake(message));
    }

    fn read_fixture(&mut self, call: &Span, file: &Expr) {
        let Some(file) = syntax::literal_text(file) else { return };
        let path = normalize(&self.module.file.path.with_file_name(file)).to_string_lossy().into_owned();
        self.edits.substitute(call, &format!("{}({})", builtins::FIXTURE, quoted(&path)));
        self.notes.fixtures.insert(path);
    }
}

/// regorus takes `a := b` to give `b` a value too, and may then run it after the statements that need `a`. So a value
/// that looks like a pattern is disguised.
fn as_value(term: &Expr, text: &str) -> String {
    if names_in(term).is_empty() { text.to_owned() } else { format!("[{text}][0]") }
}

/// regorus's own `walk` goes through its results only in one form of statement, and runs out of turn.
fn walked(document: &str) -> String {
    format!("{}({document})[_]", builtins::WALK)
}

fn assigned(assign: &Option<RuleAssign>) -> Option<&Expr> {
    assign.as_ref().map(|assign| assign.value.as_ref())
}
