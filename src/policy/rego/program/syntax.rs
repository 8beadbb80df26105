//! Parses a module in either Rego syntax, and names the parts of regorus's syntax tree.

use std::num::{NonZeroU32, NonZeroUsize};

use regorus::unstable::{Expr, ExprRef, Lexer, Module, Ref, Rule, RuleHead, Token, TokenKind};
use regorus::{Engine, PolicyLengthConfig, Source};

use super::errors::{self, RegoLine};
use super::{chains, templates};
use crate::policy::error::Mistake;
use crate::policy::rego::sources::SourceFile;

/// The size of a file is limited where it is read.
const NO_LIMITS: PolicyLengthConfig =
    PolicyLengthConfig { max_col: NonZeroU32::MAX, max_file_bytes: NonZeroUsize::MAX, max_lines: NonZeroUsize::MAX };

/// The steps of a reference, as far as they are written out: `data`, `lib`, `tags`.
pub type Path = Vec<String>;

pub fn new_engine() -> Engine {
    let mut engine = Engine::new();
    engine.set_policy_length_config(NO_LIMITS);
    // As in conftest, a built-in that cannot take its arguments is undefined.
    engine.set_strict_builtin_errors(false);
    engine
}

pub struct Parsed<'s> {
    pub file: &'s SourceFile,
    /// Without templates and chains of bodies.
    pub text: String,
    pub tokens: Vec<Token>,
    pub tree: Ref<Module>,
    /// Whether it needs the syntax from before OPA 1.0.
    pub is_v0: bool,
    /// It starts with `data`.
    pub package: Path,
}

impl<'s> Parsed<'s> {
    pub fn new(file: &'s SourceFile, written: &str) -> Result<Self, Mistake> {
        let whole = RegoLine { file: file.name(), line: None };
        let lex = |text: &str| tokens(file, text).map_err(|error| errors::in_policy(&error, &whole));
        let mut text = templates::expand(written);
        let mut tokens = lex(&text)?;
        if let Some(split) = chains::split(&text, &tokens) {
            tokens = lex(&split)?;
            text = split;
        }
        let has_word = |word| tokens.iter().any(|token| token.0 == TokenKind::Ident && token.1.text() == word);
        let may_be_v0 = !has_word("if") || has_word("future");
        let (tree, is_v0) = match parse(file, &text, false) {
            Ok(tree) => (tree, false),
            Err(as_v1) if may_be_v0 => {
                // The syntax that gets further is the one that was meant.
                let line = |error: &str| errors::take_apart(error, &whole).0.line;
                let further = |as_v0: String| if line(&as_v0) >= line(&as_v1) { as_v0 } else { as_v1 };
                (parse(file, &text, true).map_err(|as_v0| errors::in_policy(&further(as_v0), &whole))?, true)
            }
            Err(as_v1) => return Err(errors::in_policy(&as_v1, &whole)),
        };
        let package = [vec!["data".to_owned()], Reference::of(&tree.package.refr).path].concat();
        Ok(Self { file, text, tokens, tree, is_v0, package })
    }

    pub fn place(&self, line: u32) -> RegoLine {
        RegoLine { file: self.file.name(), line: Some(line as usize) }
    }

    /// The package as conftest names it.
    pub fn namespace(&self) -> String {
        spelled(self.package.get(1..).unwrap_or_default())
    }

    pub fn path_to(&self, steps: &[String]) -> Path {
        [&self.package, steps].concat()
    }
}

fn tokens(file: &SourceFile, text: &str) -> Result<Vec<Token>, String> {
    let source =
        Source::from_contents_with_limits(file.name(), text.into(), NO_LIMITS.max_file_bytes, NO_LIMITS.max_lines);
    let source = source.map_err(|error| error.to_string())?;
    let mut lexer = Lexer::new(&source);
    lexer.set_max_col(NO_LIMITS.max_col);
    let mut tokens = Vec::new();
    loop {
        match lexer.next_token().map_err(|error| error.to_string())? {
            Token(TokenKind::Eof, _) => return Ok(tokens),
            token => tokens.push(token),
        }
    }
}

fn parse(file: &SourceFile, text: &str, as_v0: bool) -> Result<Ref<Module>, String> {
    let mut engine = new_engine();
    engine.set_rego_v0(as_v0);
    engine.add_policy(file.name(), text.to_owned()).map_err(|error| error.to_string())?;
    engine.get_modules().first().cloned().ok_or_else(|| "it holds no module".to_owned())
}

/// A term with the dots and brackets that follow it.
pub struct Reference<'e> {
    pub base: &'e Expr,
    /// Empty unless the base is a name.
    pub path: Path,
    /// What stands between brackets.
    pub indexes: Vec<&'e Expr>,
}

impl<'e> Reference<'e> {
    pub fn of(mut expr: &'e Expr) -> Self {
        // Both are gathered from the end.
        let (mut path, mut indexes) = (Path::new(), Vec::new());
        loop {
            match expr {
                Expr::RefDot { refr, field, .. } => {
                    path.push(field.0.text().to_owned());
                    expr = refr;
                }
                Expr::RefBrack { refr, index, .. } => {
                    match literal_text(index) {
                        Some(key) => path.push(key.to_owned()),
                        None => path.clear(),
                    }
                    indexes.push(index.as_ref());
                    expr = refr;
                }
                Expr::Var { span, .. } => break path.push(span.text().to_owned()),
                _ => break path.clear(),
            }
        }
        path.reverse();
        indexes.reverse();
        Self { base: expr, path, indexes }
    }
}

pub fn literal_text(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::String { value, .. } | Expr::RawString { value, .. } => value.as_string().ok().map(|text| &**text),
        _ => None,
    }
}

/// The terms directly inside a collection, a call or an operation.
pub fn operands(expr: &Expr) -> Vec<&Expr> {
    let terms: Vec<&ExprRef> = match expr {
        Expr::Array { items, .. } | Expr::Set { items, .. } | Expr::Call { params: items, .. } => {
            items.iter().collect()
        }
        Expr::Object { fields, .. } => fields.iter().flat_map(|(_, key, value)| [key, value]).collect(),
        Expr::UnaryExpr { expr, .. } => vec![expr],
        Expr::BinExpr { lhs, rhs, .. }
        | Expr::BoolExpr { lhs, rhs, .. }
        | Expr::ArithExpr { lhs, rhs, .. }
        | Expr::AssignExpr { lhs, rhs, .. } => vec![lhs, rhs],
        Expr::Membership { key, value, collection, .. } => key.iter().chain([value, collection]).collect(),
        _ => Vec::new(),
    };
    terms.into_iter().map(AsRef::as_ref).collect()
}

/// What a rule defines.
pub fn head_of(rule: &Rule) -> Reference<'_> {
    match rule {
        Rule::Default { refr, .. }
        | Rule::Spec {
            head: RuleHead::Compr { refr, .. } | RuleHead::Set { refr, .. } | RuleHead::Func { refr, .. },
            ..
        } => Reference::of(refr),
    }
}

/// `None` unless the rule is a function.
pub fn parameters(rule: &Rule) -> Option<&[ExprRef]> {
    match rule {
        Rule::Spec { head: RuleHead::Func { args, .. }, .. } => Some(args),
        Rule::Default { args, .. } if !args.is_empty() => Some(args),
        _ => None,
    }
}

/// A path as Rego.
pub fn spelled(path: &[String]) -> String {
    let mut text = String::new();
    for step in path {
        let is_name = step.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && step.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            text.extend(["[", &quoted(step), "]"]);
        } else if text.is_empty() {
            text.push_str(step);
        } else {
            text.extend([".", step]);
        }
    }
    text
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// An array with the values of a reference, which is empty where that is undefined.
pub fn if_defined(reference: &str) -> String {
    format!("[value | value := {reference}]")
}
