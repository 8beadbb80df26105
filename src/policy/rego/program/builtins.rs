//! The functions that Rego may call: regorus's, less those that look outside, and more that policies for conftest use.
//!
//! As in OPA, a function that cannot take its arguments is undefined.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ipnet::IpNet;
use regorus::unstable::BUILTINS;
use regorus::{Engine, Value};
use sha2::Digest;

use super::checks::members;
use super::{json, patterns, sprintf};

/// Takes the number of the rule whose evaluation begins.
pub const ENTRANCE: &str = "plangate.entrance";
/// Takes the values of an expression in a template string, and gives its text.
pub const INTERPOLATE: &str = "plangate.interpolate";
/// Takes a document, and gives an array of what `walk` finds in it.
pub const WALK: &str = "plangate.walk";
/// Takes the path of a file that a test reads.
pub const FIXTURE: &str = "plangate.fixture";

/// One call cannot be interrupted, so the time limit would not stop it from using up the memory.
const LONGEST_RANGE: u64 = 10_000_000;

const OUTSIDE: [&str; 4] = ["http.send", "net.lookup_ip_addr", "opa.runtime", "parse_config_file"];
const RANDOM: [&str; 2] = ["rand.intn", "uuid.rfc4122"];

type Function = fn(&[Value]) -> Option<Value>;
type FallibleFunction = fn(&[Value]) -> io::Result<Option<Value>>;

/// Each with the number of its parameters. They take the place of any that regorus has under the same name.
const ADDED: &[(&str, u8, Function)] = &[
    (WALK, 1, |given| Some(walk(&given[0]))),
    ("all", 1, |given| flags(&given[0]).map(|mut flags| flags.all(|flag| flag).into())),
    ("any", 1, |given| flags(&given[0]).map(|mut flags| flags.any(|flag| flag).into())),
    ("array.flatten", 1, |given| flatten(&given[0])),
    ("cast_array", 1, |given| Some(collection(&given[0])?.collect::<Vec<_>>().into())),
    ("cast_set", 1, |given| Some(collection(&given[0])?.collect::<BTreeSet<_>>().into())),
    ("crypto.md5", 1, |given| hash::<md5::Md5>(&given[0])),
    ("crypto.sha1", 1, |given| hash::<sha1::Sha1>(&given[0])),
    ("crypto.sha256", 1, |given| hash::<sha2::Sha256>(&given[0])),
    ("json.marshal", 1, |given| marshal(&given[0])),
    ("net.cidr_intersects", 2, |given| cidr_intersects(&given[0], &given[1])),
    ("net.cidr_contains_matches", 2, |given| cidr_contains_matches(&given[0], &given[1])),
    ("regex.find_all_string_submatch_n", 3, patterns::find_groups),
    ("regex.find_n", 3, patterns::find),
    ("regex.is_valid", 1, patterns::is_valid),
    ("regex.match", 2, patterns::is_match),
    ("regex.replace", 3, patterns::replace),
    ("regex.split", 2, patterns::split),
    ("set_diff", 2, difference),
    ("sprintf", 2, |given| Some(sprintf::format(text(&given[0])?, given[1].as_array().ok()?.as_slice()).into())),
    ("to_number", 1, |given| to_number(&given[0])),
    ("trace", 1, |_| Some(true.into())),
    // The operators, by their names.
    ("plus", 2, |given| Some(given[0].as_number().ok()?.add(given[1].as_number().ok()?).ok()?.into())),
    ("minus", 2, minus),
    ("mul", 2, |given| Some(given[0].as_number().ok()?.mul(given[1].as_number().ok()?).ok()?.into())),
    ("div", 2, |given| Some(given[0].as_number().ok()?.clone().divide(given[1].as_number().ok()?).ok()?.into())),
    ("rem", 2, |given| Some(given[0].as_i64().ok()?.checked_rem(given[1].as_i64().ok()?)?.into())),
    ("and", 2, |given| Some(given[0].as_set().ok()?.intersection(given[1].as_set().ok()?).into())),
    ("or", 2, |given| Some(given[0].as_set().ok()?.union(given[1].as_set().ok()?).into())),
    ("equal", 2, |given| Some((given[0] == given[1]).into())),
    ("neq", 2, |given| Some((given[0] != given[1]).into())),
    ("lt", 2, |given| Some((given[0] < given[1]).into())),
    ("lte", 2, |given| Some((given[0] <= given[1]).into())),
    ("gt", 2, |given| Some((given[0] > given[1]).into())),
    ("gte", 2, |given| Some((given[0] >= given[1]).into())),
];

/// The same, for those that can fail the run.
const FALLIBLE: [(&str, u8, FallibleFunction); 5] = [
    (INTERPOLATE, 1, |given| interpolate(&given[0])),
    ("net.cidr_expand", 1, |given| cidr_expand(&given[0])),
    ("numbers.range", 2, |given| range(&given[0], &given[1], &1.into())),
    ("numbers.range_step", 3, |given| range(&given[0], &given[1], &given[2])),
    ("parse_config", 2, |given| parse_config(&given[0], &given[1])),
];

/// Passes a value on if it is of this kind, and is otherwise undefined.
#[derive(Clone, Copy)]
pub enum Guard {
    Collection,
    Number,
    NumberOrSet,
    Set,
}

impl Guard {
    const ALL: [Self; 4] = [Self::Collection, Self::Number, Self::NumberOrSet, Self::Set];

    pub fn function(self) -> &'static str {
        match self {
            Self::Collection => "plangate.collection",
            Self::Number => "plangate.number",
            Self::NumberOrSet => "plangate.number_or_set",
            Self::Set => "plangate.set",
        }
    }

    fn admits(self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::Collection, Value::Array(_) | Value::Set(_) | Value::Object(_))
                | (Self::Number | Self::NumberOrSet, Value::Number(_))
                | (Self::Set | Self::NumberOrSet, Value::Set(_))
        )
    }
}

/// OPA has renamed a few.
pub fn current_name(name: &str) -> &str {
    match name {
        "re_match" => "regex.match",
        "net.cidr_overlap" => "net.cidr_contains",
        _ => name,
    }
}

/// `None` for a function that cannot be called.
pub fn arity(name: &str) -> Option<usize> {
    let added = ADDED.iter().map(|(name, arity, _)| (*name, *arity));
    let mut own = added.chain(FALLIBLE.iter().map(|(name, arity, _)| (*name, *arity)));
    let of_regorus = || BUILTINS.get(name).map(|(_, arity)| *arity);
    let arity = own.find(|(known, _)| *known == name).map(|(_, arity)| arity).or_else(of_regorus)?;
    (!OUTSIDE.contains(&name) && !RANDOM.contains(&name)).then_some(arity.into())
}

pub fn why_missing(name: &str) -> String {
    if OUTSIDE.contains(&name) {
        format!("`{name}` is refused: a policy cannot reach the network, the environment or the disk; use a data file")
    } else if RANDOM.contains(&name) {
        format!("`{name}` is refused: the same plan must always get the same verdict")
    } else {
        format!(
            "`{name}` is neither a function of this policy nor a built-in that plangate has; define it, or load its file"
        )
    }
}

pub fn add_to(engine: &mut Engine) -> Result<(), String> {
    for &(name, arity, function) in ADDED {
        add(engine, name, arity, move |given| Ok(function(given)))?;
    }
    for (name, arity, function) in FALLIBLE {
        add(engine, name, arity, function)?;
    }
    for guard in Guard::ALL {
        add(engine, guard.function(), 1, move |given| Ok(guard.admits(&given[0]).then(|| given[0].clone())))?;
    }
    Ok(())
}

pub fn add_entrance(engine: &mut Engine, entered: Arc<AtomicUsize>) -> Result<(), String> {
    add(engine, ENTRANCE, 1, move |given| {
        entered.store(given[0].as_u32().unwrap_or_default() as usize, Ordering::Relaxed);
        Ok(Some(true.into()))
    })
}

pub fn add_fixtures(engine: &mut Engine, fixtures: BTreeMap<String, Result<Value, String>>) -> Result<(), String> {
    add(engine, FIXTURE, 1, move |given| {
        text(&given[0]).and_then(|path| fixtures.get(path)).cloned().transpose().map_err(io::Error::other)
    })
}

/// regorus checks the number of arguments before it calls `function`.
fn add(
    engine: &mut Engine,
    name: &str,
    arity: u8,
    function: impl Fn(&[Value]) -> io::Result<Option<Value>> + Clone + Send + Sync + 'static,
) -> Result<(), String> {
    let extension = move |given: Vec<Value>| Ok(function(&given)?.unwrap_or(Value::Undefined));
    engine.add_extension(name.to_owned(), arity, Box::new(extension)).map_err(|error| error.to_string())
}

pub fn text(value: &Value) -> Option<&str> {
    value.as_string().ok().map(|text| &**text)
}

fn collection(value: &Value) -> Option<impl Iterator<Item = Value>> {
    matches!(value, Value::Array(_) | Value::Set(_)).then(|| members(value).into_iter().cloned())
}

fn flags(value: &Value) -> Option<impl Iterator<Item = bool>> {
    Some(collection(value)?.map(|member| member == Value::Bool(true)))
}

/// Each part of the document with the path to it, the whole included.
fn walk(document: &Value) -> Value {
    let (mut found, mut waiting) = (Vec::new(), vec![(Vec::<Value>::new(), document)]);
    while let Some((path, part)) = waiting.pop() {
        let inside = keyed_members(part).into_iter().flatten().rev();
        waiting.extend(inside.map(|(key, member)| ([path.as_slice(), &[key]].concat(), member)));
        found.push(Value::from(vec![Value::from(path), part.clone()]));
    }
    found.into()
}

/// `None` unless it is a collection.
fn keyed_members(value: &Value) -> Option<Vec<(Value, &Value)>> {
    match value {
        Value::Array(items) => Some(items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect()),
        Value::Object(members) => Some(members.iter().map(|(key, member)| (key.clone(), member)).collect()),
        Value::Set(members) => Some(members.iter().map(|member| (member.clone(), member)).collect()),
        _ => None,
    }
}

/// By one level.
fn flatten(array: &Value) -> Option<Value> {
    let items = array.as_array().ok()?.iter();
    let flat = items.flat_map(|item| item.as_array().map_or(std::slice::from_ref(item), |inner| inner.as_slice()));
    Some(flat.cloned().collect::<Vec<_>>().into())
}

fn difference(given: &[Value]) -> Option<Value> {
    Some(given[0].as_set().ok()?.difference(given[1].as_set().ok()?).into())
}

fn minus(given: &[Value]) -> Option<Value> {
    difference(given).or_else(|| Some(given[0].as_number().ok()?.sub(given[1].as_number().ok()?).ok()?.into()))
}

/// Unlike JSON, it takes leading zeros, as in an account's number.
fn to_number(value: &Value) -> Option<Value> {
    match value {
        Value::Null => Some(0.into()),
        Value::Bool(flag) => Some(u32::from(*flag).into()),
        Value::Number(_) => Some(value.clone()),
        Value::String(digits) => match digits.parse::<i128>() {
            Ok(integer) => Some(integer.into()),
            Err(_) => digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from),
        },
        _ => None,
    }
}

/// Go escapes what HTML would read as markup.
fn marshal(value: &Value) -> Option<Value> {
    let json = serde_json::to_string(value).ok()?;
    Some(json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026").into())
}

fn interpolate(values: &Value) -> io::Result<Option<Value>> {
    match members(values).as_slice() {
        [] => Ok(Some("<undefined>".into())),
        [only] => Ok(Some(text(only).map_or_else(|| sprintf::as_rego(only), str::to_owned).into())),
        _ => Err(io::Error::other("an expression in a template string has several values")),
    }
}

fn hash<H: Digest>(value: &Value) -> Option<Value> {
    Some(hex::encode(H::digest(text(value)?)).into())
}

fn range(from: &Value, to: &Value, step: &Value) -> io::Result<Option<Value>> {
    let (Ok(from), Ok(to), Ok(step @ 1..)) = (from.as_i64(), to.as_i64(), step.as_u64()) else { return Ok(None) };
    let steps = from.abs_diff(to) / step;
    if steps >= LONGEST_RANGE {
        return Err(io::Error::other("the range is longer than the limit of ten million numbers"));
    }
    let stride = if from <= to { i128::from(step) } else { -i128::from(step) };
    let numbers = (0..=steps).map(|count| Value::from(i128::from(from) + i128::from(count) * stride));
    Ok(Some(numbers.collect::<Vec<_>>().into()))
}

fn network(value: &Value) -> Option<IpNet> {
    text(value)?.parse().ok()
}

fn cidr_expand(cidr: &Value) -> io::Result<Option<Value>> {
    const MOST_HOST_BITS: u8 = 20;
    let Some(network) = network(cidr) else { return Ok(None) };
    if network.max_prefix_len() - network.prefix_len() > MOST_HOST_BITS {
        return Err(io::Error::other("the network is larger than the limit of a million addresses"));
    }
    let hosts = network.trunc().subnets(network.max_prefix_len()).map_err(io::Error::other)?;
    Ok(Some(hosts.map(|host| Value::from(host.addr().to_string())).collect::<BTreeSet<_>>().into()))
}

fn cidr_intersects(one: &Value, other: &Value) -> Option<Value> {
    let (one, other) = (network(one)?, network(other)?);
    Some((one.contains(&other) || other.contains(&one)).into())
}

fn cidr_contains_matches(outer: &Value, inner: &Value) -> Option<Value> {
    let inner = keyed_networks(inner)?;
    let mut matches = BTreeSet::new();
    for (outer_key, outer) in keyed_networks(outer)? {
        let contained = inner.iter().filter(|(_, inner)| outer.contains(inner));
        matches.extend(contained.map(|(inner_key, _)| Value::from(vec![outer_key.clone(), inner_key.clone()])));
    }
    Some(matches.into())
}

/// A member is a network or an address, or an array that starts with one.
fn keyed_networks(value: &Value) -> Option<Vec<(Value, IpNet)>> {
    let keyed = keyed_members(value).unwrap_or_else(|| vec![(value.clone(), value)]);
    let parse = |member: &Value| {
        let first = member.as_array().map_or(Some(member), |items| items.first())?;
        network(first).or_else(|| text(first)?.parse::<IpAddr>().ok().map(IpNet::from))
    };
    keyed.into_iter().map(|(key, member)| Some((key, parse(member)?))).collect()
}

fn parse_config(parser: &Value, config: &Value) -> io::Result<Option<Value>> {
    match text(parser) {
        Some("json") => Ok(text(config).and_then(|config| json::value(config).ok())),
        Some("yaml") => Ok(text(config).and_then(|config| Value::from_yaml_str(config).ok())),
        _ => Err(io::Error::other("parse_config reads only json and yaml here")),
    }
}
