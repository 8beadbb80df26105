//! The functions whose result can be told from arguments with pending parts. Any other gives an unknown value.

use std::collections::BTreeMap;

use super::sketch::{ANY_WORD, ANYTHING, LONGEST_TEXT, Sketch};
use crate::lang::{self, Constants, Edition, Expr};
use crate::rules::exposure::known::{NAME_END, NAME_START};

const LONGEST_NAME: usize = 512;
const MOST_PLACEHOLDERS: usize = 256;

pub fn call(name: &str, arguments: Vec<Sketch>) -> Option<Sketch> {
    let first = || arguments.first().cloned();
    Some(match (name, arguments.as_slice()) {
        ("terraform.workspace", []) => Sketch::Text(ANY_WORD.into()),
        // JSON is YAML too.
        ("jsonencode" | "yamlencode", [value]) => Sketch::Encoded(value.clone().into()),
        ("jsondecode", [text]) if !text.may_be_extended() => text.document()?,
        ("chomp" | "trimspace", [text @ Sketch::Encoded(_)]) => text.clone(),
        ("chomp" | "trimspace" | "lower" | "upper" | "indent", _) => on_texts(name, &arguments)?,
        ("format", [template, values @ ..]) => format(template, values)?,
        ("formatlist", [template, values @ ..]) => format_list(template, values)?,
        ("join", [separator, Sketch::List(members)]) => join(&separator.text()?, members)?,
        ("split", [Sketch::Text(comma), Sketch::Text(text)]) if comma == "," && !text.contains(ANYTHING) => {
            Sketch::List(text.split(',').map(|part| Sketch::Text(part.to_owned())).collect())
        }
        ("replace", [text, Sketch::Text(word), Sketch::Text(name)]) if is_placeholder(word) && is_plain_name(name) => {
            with_name(text, word, name)?
        }
        ("replace" | "trimprefix", [text, ..]) => without_start(name, &text.text()?, &arguments)?,
        // A part of one network is no wider than the network.
        ("cidrsubnet" | "cidrhost", [Sketch::Text(network), ..]) if is_one_name(network) => first()?,
        ("concat" | "setunion", _) => Sketch::List(arguments.into_iter().flat_map(Sketch::into_members).collect()),
        ("distinct" | "sort" | "reverse", [_]) => Sketch::List(first()?.into_members()),
        ("compact", [_]) => Sketch::List(first()?.into_members().into_iter().filter_map(unless_blank).collect()),
        ("flatten", [_]) => Sketch::List(flattened(first()?.into_members())),
        ("merge", _) => merge(arguments)?,
        ("values", [Sketch::Map(entries)]) => Sketch::List(entries.values().cloned().collect()),
        ("lookup", [Sketch::Map(entries), Sketch::Text(key), default @ ..]) if is_known(key) => {
            entries.get(key).or(default.first())?.clone()
        }
        ("try" | "coalesce" | "coalescelist", _) => arguments.into_iter().reduce(Sketch::or)?,
        _ => return None,
    })
}

pub fn is_known(text: &str) -> bool {
    !text.contains(ANYTHING) && !text.contains(NAME_START)
}

/// Whether a text is one stand-in and nothing else.
pub fn is_one_name(text: &str) -> bool {
    let label = text.strip_prefix(NAME_START).and_then(|rest| rest.strip_suffix(NAME_END));
    label.is_some_and(is_known)
}

pub fn join(separator: &str, parts: &[Sketch]) -> Option<Sketch> {
    let texts: Vec<String> = parts.iter().map(Sketch::text).collect::<Option<_>>()?;
    let length: usize = texts.iter().map(|text| text.len() + separator.len()).sum();
    (length <= LONGEST_TEXT).then(|| Sketch::Text(texts.join(separator)))
}

/// Runs the function itself, with the marks as a part of the text.
fn on_texts(name: &str, arguments: &[Sketch]) -> Option<Sketch> {
    let literal = |argument: &Sketch| Some(Expr::Literal(lang::Value::from(argument.text()?)));
    let call = Expr::call(name, arguments.iter().map(literal).collect::<Option<_>>()?);
    let result = call.evaluate(&Constants(Edition::Terraform)).ok()?;
    result.as_str().filter(|text| text.len() <= LONGEST_TEXT).map(|text| Sketch::Text(text.to_owned()))
}

fn format(template: &Sketch, values: &[Sketch]) -> Option<Sketch> {
    let text = template.text().filter(|text| is_known(text))?;
    // A precision would cut a mark off, and `%#v` writes a number otherwise than its text.
    if text.replace("%%", "").split('%').skip(1).any(has_precision_or_hash) {
        return None;
    }
    on_texts("format", &[std::slice::from_ref(template), values].concat())
}

/// `verb` is the text after a `%`.
fn has_precision_or_hash(verb: &str) -> bool {
    let flags = verb.split(char::is_alphabetic).next().unwrap_or_default();
    flags.contains(['.', '#'])
}

/// Only one of the values may be a list, since the order of a list's members is not kept.
fn format_list(template: &Sketch, values: &[Sketch]) -> Option<Sketch> {
    let mut lists = values.iter().enumerate().filter(|(_, value)| matches!(value, Sketch::List(_) | Sketch::Unknown));
    let position = lists.next().map_or(0, |(position, _)| position);
    if lists.next().is_some() {
        return None;
    }
    let mut row = values.to_vec();
    let mut lines = Vec::new();
    let mut size = 0;
    for member in values.get(position)?.clone().into_members() {
        row[position] = member.without_maybe().clone();
        let line = format(template, &row)?;
        size += line.size();
        if size > LONGEST_TEXT / 16 {
            return None;
        }
        lines.push(if matches!(member, Sketch::Maybe(_)) { line.maybe() } else { line });
    }
    Some(Sketch::List(lines))
}

/// Modules let a policy say `_S3_BUCKET_ARN_` where the name of what they make belongs.
fn is_placeholder(word: &str) -> bool {
    word.contains('_') && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// Whether it leaves a name a name and a document a document, should one of them hold the placeholder unseen.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.len() <= LONGEST_NAME && !name.contains(ANYTHING) && !name.contains(['*', '?', '"', '\\'])
}

fn with_name(sketch: &Sketch, placeholder: &str, name: &str) -> Option<Sketch> {
    let inner = |part: &Sketch| with_name(part, placeholder, name);
    Some(match sketch {
        Sketch::Text(text) if text.matches(placeholder).count() > MOST_PLACEHOLDERS => return None,
        Sketch::Text(text) => Sketch::Text(text.replace(placeholder, name)),
        Sketch::Encoded(document) => Sketch::Encoded(inner(document)?.into()),
        Sketch::Maybe(member) => inner(member)?.maybe(),
        Sketch::List(members) => Sketch::List(members.iter().map(inner).collect::<Option<_>>()?),
        Sketch::Map(entries) => {
            let mut replaced = BTreeMap::new();
            for (key, entry) in entries {
                replaced.insert(key.replace(placeholder, name), inner(entry)?);
            }
            Sketch::Map(replaced)
        }
        Sketch::Unknown | Sketch::Plain(_) => sketch.clone(),
    })
}

/// Taking a known start off a name, as `https://` off an issuer, leaves a name.
fn without_start(function: &str, text: &str, arguments: &[Sketch]) -> Option<Sketch> {
    let mut other_texts = arguments.iter().skip(1).map(Sketch::text);
    if text.contains(ANYTHING) || !other_texts.all(|other| other.as_deref().is_some_and(is_known)) {
        return None;
    }
    let result = on_texts(function, arguments)?;
    let rest = result.text()?;
    let start = text.strip_suffix(&rest)?;
    let cuts_a_name = start.matches(NAME_START).count() != start.matches(NAME_END).count();
    (!start.is_empty() && !rest.is_empty() && !cuts_a_name).then_some(result)
}

fn unless_blank(member: Sketch) -> Option<Sketch> {
    match member.without_maybe().text() {
        Some(text) if text.contains(ANYTHING) && text.trim_matches(ANYTHING).is_empty() => Some(member.maybe()),
        Some(text) if !text.is_empty() => Some(member),
        _ => None,
    }
}

fn flattened(members: Vec<Sketch>) -> Vec<Sketch> {
    let of_member = |member| match member {
        Sketch::List(inner) => flattened(inner),
        Sketch::Maybe(inner) => flattened(vec![*inner]).into_iter().map(Sketch::maybe).collect(),
        Sketch::Unknown => vec![Sketch::Unknown.maybe()],
        other => vec![other],
    };
    members.into_iter().flat_map(of_member).collect()
}

fn merge(maps: Vec<Sketch>) -> Option<Sketch> {
    let mut merged = BTreeMap::new();
    for map in maps {
        match map {
            Sketch::Map(entries) => merged.extend(entries),
            Sketch::Plain(null) if null.is_null() => {}
            _ => return None,
        }
    }
    Some(Sketch::Map(merged))
}
