//! Reads the JSON syntax of `.tf.json` and `.tfvars.json` files.

use serde_json::value::RawValue;

use super::block::{Argument, Arguments, Block, Document, Lines, SyntaxError, dynamic_bodies};
use super::expr::Expr;
use super::hcl;
use crate::value::{Entries, Kind, Value};

const COMMENT: &str = "//";
const MALFORMED: &str = "this is not a valid configuration in JSON";

/// Reads a file of blocks.
pub fn parse(text: &str) -> Result<Document, SyntaxError> {
    let (reader, top) = Reader::new(text)?;
    let mut blocks = Vec::new();
    for (kind, content) in reader.entries(top)? {
        let label_count = match kind.as_str() {
            "resource" | "data" | "ephemeral" => 2,
            "module" | "output" | "variable" | "provider" => 1,
            "locals" | "terraform" | "moved" | "removed" | "import" => 0,
            _ => continue,
        };
        let mut found = vec![(Vec::new(), content)];
        for _ in 0..label_count {
            for (labels, outer) in std::mem::take(&mut found) {
                let inside = reader.entries(outer)?.into_iter();
                found.extend(inside.map(|(label, inner)| ([labels.clone(), vec![label]].concat(), inner)));
            }
        }
        for (labels, bodies) in found {
            for body in reader.one_or_many(bodies)? {
                let arguments = reader.arguments(body, |name, value| argument(&kind, name, value))?;
                let (kind, labels) = (kind.clone(), labels.clone());
                blocks.push(Block { kind, labels, line: reader.line(body), arguments: with_dynamic_blocks(arguments) });
            }
        }
    }
    Ok(Document { blocks, values: Arguments::new() })
}

/// Reads a file of variable values.
pub fn parse_values(text: &str) -> Result<Document, SyntaxError> {
    let (reader, top) = Reader::new(text)?;
    Ok(Document { blocks: Vec::new(), values: reader.arguments(top, |_, value| Some(value.into()))? })
}

struct Reader<'t> {
    text: &'t str,
    lines: Lines,
}

impl<'t> Reader<'t> {
    fn new(text: &'t str) -> Result<(Self, &'t RawValue), SyntaxError> {
        let top = serde_json::from_str(text)
            .map_err(|error| SyntaxError { line: error.line(), reason: "this is not valid JSON" })?;
        Ok((Self { text, lines: Lines::new(text) }, top))
    }

    /// A raw value is a slice of the text, so its address gives its position.
    fn line(&self, raw: &RawValue) -> usize {
        self.lines.at(raw.get().as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }

    fn malformed(&self, raw: &RawValue) -> SyntaxError {
        SyntaxError { line: self.line(raw), reason: MALFORMED }
    }

    fn one_or_many(&self, raw: &'t RawValue) -> Result<Vec<&'t RawValue>, SyntaxError> {
        if raw.get().starts_with('[') {
            serde_json::from_str(raw.get()).map_err(|_| self.malformed(raw))
        } else {
            Ok(vec![raw])
        }
    }

    /// The entries of an object, or of each object in a list.
    fn entries(&self, raw: &'t RawValue) -> Result<Vec<(String, &'t RawValue)>, SyntaxError> {
        let mut all = Vec::new();
        for object in self.one_or_many(raw)? {
            let found: Entries<'t, &RawValue> =
                serde_json::from_str(object.get()).map_err(|_| self.malformed(object))?;
            all.extend(found.iter().filter(|(key, _)| *key != COMMENT).map(|(key, value)| (key.to_owned(), *value)));
        }
        Ok(all)
    }

    fn arguments(
        &self,
        body: &'t RawValue,
        read: impl Fn(&str, &Value<'_>) -> Option<Expr>,
    ) -> Result<Arguments, SyntaxError> {
        let argument = |(name, raw): (String, &RawValue)| {
            let expr = Value::open(raw).ok().and_then(|value| read(&name, &value));
            let expr = expr.ok_or_else(|| self.malformed(raw))?;
            Ok((name, Argument { line: self.line(raw), expr, blocks: Vec::new() }))
        };
        self.entries(body)?.into_iter().map(argument).collect()
    }
}

/// Most strings are templates, but some arguments are literal and some hold bare expressions.
fn argument(block: &str, name: &str, value: &Value<'_>) -> Option<Expr> {
    match (block, name) {
        ("variable", "type") | ("resource", "lifecycle") | ("moved" | "removed" | "import", "from" | "to") => {
            lower(value, |text| hcl::parse_expression(text).or_else(|| hcl::parse_template(text)))
        }
        ("variable" | "terraform", _) | ("output", "description") => Some(value.into()),
        _ => lower(value, hcl::parse_template),
    }
}

fn lower(value: &Value<'_>, string: fn(&str) -> Option<Expr>) -> Option<Expr> {
    match value.kind() {
        Kind::String(text) => string(text),
        Kind::List(items) => items.iter().map(|item| lower(item, string)).collect::<Option<_>>().map(Expr::List),
        Kind::Map(_) => {
            let mut entries = Vec::new();
            for (key, member) in value.entries().filter(|(key, _)| *key != COMMENT) {
                let member = lower(member, string)?;
                if key == "dynamic" && is_dynamic(&member) {
                    entries.extend(expand(&member).map(|(name, bodies)| (Expr::string(name), bodies)));
                } else {
                    entries.push((hcl::parse_template(key)?, member));
                }
            }
            Some(Expr::Object(entries))
        }
        _ => Some(value.into()),
    }
}

fn is_dynamic(blocks: &Expr) -> bool {
    blocks.entries().any(|(_, block)| block.bodies().iter().any(|body| body.entry("for_each").is_some()))
}

fn expand(blocks: &Expr) -> impl Iterator<Item = (&str, Expr)> {
    let all = |name, block: &Expr| block.bodies().iter().map(|body| dynamic_bodies(name, body)).collect();
    blocks.entries().map(move |(name, block)| (name, Expr::call("concat", all(name, block))))
}

fn with_dynamic_blocks(mut arguments: Arguments) -> Arguments {
    if arguments.get("dynamic").is_some_and(|found| is_dynamic(&found.expr))
        && let Some(Argument { line, expr: blocks, .. }) = arguments.remove("dynamic")
    {
        for (name, generated) in expand(&blocks) {
            let written = arguments.remove(name).map(|found| Expr::List(found.expr.bodies().to_vec()));
            let expr = Expr::call("concat", written.into_iter().chain([generated]).collect());
            arguments.insert(name.to_owned(), Argument { line, expr, blocks: Vec::new() });
        }
    }
    arguments
}
