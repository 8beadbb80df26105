//! Reads the JSON syntax of `.tf.json`, `.tfvars.json` and `.hcl.json` files.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::block::{Argument, Arguments, Block, Document, Mistake, SourceFile, Span, SyntaxError, dynamic_bodies};
use crate::lang::syntax::Parser;
use crate::lang::{Expr, Value};

const COMMENT: &str = "//";
const DYNAMIC: &str = "dynamic";
const MALFORMED: &str = "this is not a valid configuration in JSON";

/// Reads a file of blocks.
pub fn parse(file: &Arc<SourceFile>) -> Result<Document, SyntaxError> {
    let (mut reader, top) = Reader::new(file)?;
    let mut document = Document::default();
    for (kind, content) in reader.entries(top)? {
        match label_count("", &kind) {
            Some(count) => document.blocks.extend(reader.blocks(&kind, count, content)?),
            None if kind == "inputs" => {
                drop(document.values.insert(kind, reader.argument(content, Strings::Templates)?))
            }
            None => reader.note(content, format!("there is no block type `{kind}`")),
        }
    }
    Ok(Document { mistakes: reader.mistakes, ..document })
}

/// Reads a file of variable values.
pub fn parse_values(file: &Arc<SourceFile>) -> Result<Document, SyntaxError> {
    let (reader, top) = Reader::new(file)?;
    let value = |(name, raw)| Ok((name, reader.argument(raw, Strings::Literal)?));
    let values = reader.entries(top)?.into_iter().map(value).collect::<Result<_, _>>()?;
    Ok(Document { values, ..Document::default() })
}

/// `Some` for the blocks of the language itself. `outer` is empty at the top of a file.
fn label_count(outer: &str, kind: &str) -> Option<usize> {
    match (outer, kind) {
        ("", "resource" | "data" | "ephemeral" | "action") | ("check", "data") => Some(2),
        ("", "module" | "output" | "variable" | "provider" | "check")
        | ("resource" | "removed", "provisioner")
        | ("terraform", "backend" | "provider_meta") => Some(1),
        ("", "locals" | "terraform" | "moved" | "removed" | "import" | "include")
        | ("resource" | "data" | "ephemeral" | "removed", "lifecycle")
        | ("lifecycle", "precondition" | "postcondition" | "action_trigger")
        | ("action", "config")
        | ("output", "precondition")
        | ("variable", "validation")
        | ("check", "assert")
        | ("terraform", "required_providers") => Some(0),
        _ => None,
    }
}

/// What the strings in an argument are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strings {
    Templates,
    Literal,
    /// Expressions without `${ }`.
    Bare,
}

impl Strings {
    fn of(block: &str, name: &str) -> Self {
        match (block, name) {
            ("variable", "type") | ("resource", "lifecycle") | ("moved" | "removed" | "import", "from" | "to") => {
                Self::Bare
            }
            ("terraform", "source") => Self::Templates,
            ("variable", "validation") => Self::Templates,
            ("variable" | "terraform" | "required_providers" | "backend", _) | ("output", "description") => {
                Self::Literal
            }
            _ => Self::Templates,
        }
    }
}

struct Reader<'f> {
    file: &'f Arc<SourceFile>,
    mistakes: Vec<Mistake>,
}

impl<'f> Reader<'f> {
    fn new(file: &'f Arc<SourceFile>) -> Result<(Self, &'f RawValue), SyntaxError> {
        let top = serde_json::from_str(&file.text)
            .map_err(|error| SyntaxError { line: error.line(), reason: "this is not valid JSON" })?;
        Ok((Self { file, mistakes: Vec::new() }, top))
    }

    /// A raw value is a slice of the text, so its address gives its position.
    fn span(&self, raw: &RawValue) -> Span {
        let start = raw.get().as_ptr().addr().saturating_sub(self.file.text.as_ptr().addr());
        Span { file: Arc::clone(self.file), bytes: start..start + raw.get().len() }
    }

    fn malformed(&self, raw: &RawValue) -> SyntaxError {
        SyntaxError { line: self.span(raw).line(), reason: MALFORMED }
    }

    fn note(&mut self, raw: &RawValue, reason: String) {
        self.mistakes.push(Mistake { span: self.span(raw), reason });
    }

    /// Labels are written as the keys of objects around the body.
    fn blocks(&mut self, kind: &str, label_count: usize, content: &'f RawValue) -> Result<Vec<Block>, SyntaxError> {
        let mut found = vec![(Vec::new(), content)];
        for _ in 0..label_count {
            for (labels, outer) in std::mem::take(&mut found) {
                let inside = self.entries(outer)?.into_iter();
                found.extend(inside.map(|(label, inner)| ([labels.clone(), vec![label]].concat(), inner)));
            }
        }
        let mut blocks = Vec::new();
        for (labels, bodies) in found {
            for body in self.one_or_many(bodies)? {
                let (span, arguments) = (self.span(body), self.body(kind, body)?);
                blocks.push(Block { kind: kind.to_owned(), labels: labels.clone(), span, arguments });
            }
        }
        Ok(blocks)
    }

    fn one_or_many(&self, raw: &'f RawValue) -> Result<Vec<&'f RawValue>, SyntaxError> {
        if raw.get().starts_with('[') {
            serde_json::from_str(raw.get()).map_err(|_| self.malformed(raw))
        } else {
            Ok(vec![raw])
        }
    }

    /// The entries of an object, or of each object in a list.
    fn entries(&self, raw: &'f RawValue) -> Result<Vec<(String, &'f RawValue)>, SyntaxError> {
        let mut all = Vec::new();
        for object in self.one_or_many(raw)? {
            all.extend(written_entries(object).ok_or_else(|| self.malformed(object))?);
        }
        Ok(all)
    }

    fn argument(&self, raw: &RawValue, strings: Strings) -> Result<Argument, SyntaxError> {
        let expr = Value::from_json(raw).ok().and_then(|value| lower(&mut Parser::default(), &value, strings));
        Ok(Argument { span: self.span(raw), expr: expr.ok_or_else(|| self.malformed(raw))?, blocks: Vec::new() })
    }

    fn body(&mut self, kind: &str, body: &'f RawValue) -> Result<Arguments, SyntaxError> {
        let (mut arguments, mut generated) = (Arguments::new(), Vec::new());
        for (name, raw) in self.entries(body)? {
            if name == DYNAMIC
                && let Ok(blocks) = Value::from_json(raw)
                && is_dynamic(&blocks)
            {
                generated.push((raw, blocks));
                continue;
            }
            let mut argument = self.argument(raw, Strings::of(kind, &name))?;
            if let Some(count) = label_count(kind, &name) {
                argument.blocks = self.blocks(&name, count, raw).unwrap_or_default();
            }
            if arguments.contains_key(&name) || repeats_a_key(raw) {
                self.note(raw, format!("`{name}` or a key in it is written twice; write repeated blocks as a list"));
            }
            arguments.insert(name, argument);
        }
        for (raw, blocks) in generated {
            for (name, bodies) in expand(&mut Parser::default(), &blocks).ok_or_else(|| self.malformed(raw))? {
                let written = arguments.remove(name).map(|found| Expr::List(found.expr.bodies().to_vec()));
                let expr = Expr::call("concat", written.into_iter().chain([bodies]).collect());
                arguments.insert(name.to_owned(), Argument { span: self.span(raw), expr, blocks: Vec::new() });
            }
        }
        Ok(arguments)
    }
}

/// The entries of an object in their order, with repeated keys and without comments.
fn written_entries(object: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    struct InOrder;

    impl<'de> Visitor<'de> for InOrder {
        type Value = Vec<(String, &'de RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| input.next_entry().transpose()).collect()
        }
    }

    let mut entries = serde_json::Deserializer::from_str(object.get()).deserialize_map(InOrder).ok()?;
    entries.retain(|(key, _)| key != COMMENT);
    Some(entries)
}

/// The value has been read as an argument already, which bounds its depth.
fn repeats_a_key(raw: &RawValue) -> bool {
    if raw.get().starts_with('[') {
        return serde_json::from_str::<Vec<&RawValue>>(raw.get()).unwrap_or_default().into_iter().any(repeats_a_key);
    }
    if !raw.get().starts_with('{') {
        return false;
    }
    let entries = written_entries(raw).unwrap_or_default();
    let keys: HashSet<&str> = entries.iter().map(|(key, _)| key.as_str()).collect();
    keys.len() < entries.len() || entries.iter().any(|(_, member)| repeats_a_key(member))
}

fn lower(parser: &mut Parser, value: &Value, strings: Strings) -> Option<Expr> {
    if let Some(items) = value.items() {
        return items.iter().map(|item| lower(parser, item, strings)).collect::<Option<_>>().map(Expr::List);
    }
    let Some(entries) = value.entries() else {
        return match (value.as_str(), strings) {
            (Some(text), Strings::Templates) => parser.template_text(text).ok(),
            (Some(text), Strings::Bare) => parser.expression(text).or_else(|_| parser.template_text(text)).ok(),
            _ => Some(Expr::Literal(value.clone())),
        };
    };
    let mut pairs = Vec::new();
    for (key, member) in entries {
        match key.as_str() {
            _ if strings == Strings::Literal => pairs.push((Expr::text(key), lower(parser, member, strings)?)),
            COMMENT => {}
            DYNAMIC if is_dynamic(member) => {
                pairs.extend(expand(parser, member)?.into_iter().map(|(name, bodies)| (Expr::text(name), bodies)));
            }
            _ => pairs.push((parser.template_text(key).ok()?, lower(parser, member, strings)?)),
        }
    }
    Some(Expr::Object(pairs))
}

/// A nested block is one object, or a list of them.
fn bodies(block: &Value) -> &[Value] {
    block.items().unwrap_or(std::slice::from_ref(block))
}

fn is_dynamic(blocks: &Value) -> bool {
    blocks.entries().is_some() && blocks.members().flat_map(bodies).any(|body| !body.get("for_each").is_null())
}

/// For each name under `dynamic`, the list of bodies that it stands for.
fn expand<'v>(parser: &mut Parser, blocks: &'v Value) -> Option<Vec<(&'v str, Expr)>> {
    let mut expanded = Vec::new();
    for (name, block) in blocks.entries()? {
        let mut lists = Vec::new();
        for body in bodies(block) {
            let iterator = body.get("iterator").as_str().unwrap_or(name);
            let for_each = lower(parser, body.get("for_each"), Strings::Templates)?;
            parser.bound.push(iterator.to_owned());
            let written = bodies(body.get("content")).first();
            let content = written.and_then(|content| lower(parser, content, Strings::Templates));
            parser.bound.pop();
            lists.push(dynamic_bodies(iterator, Some(for_each), content));
        }
        expanded.push((name.as_str(), Expr::call("concat", lists)));
    }
    Some(expanded)
}
