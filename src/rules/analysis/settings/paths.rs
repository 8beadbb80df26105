//! Following the catalogue's paths into values.

use crate::value::{AttrPath, Step, Value};

pub type Found<'v, 'a> = (AttrPath, &'v Value<'a>);

/// The values under `start`, each with its exact path. A block that is missing gives a null, so there is always one.
pub fn reach<'v, 'a, 's>(start: Found<'v, 'a>, names: impl IntoIterator<Item = &'s str>) -> Vec<Found<'v, 'a>> {
    let enter = |(mut path, value): Found<'v, 'a>, name: &str| {
        path.0.push(Step::Key(name.to_owned()));
        (path, value.get(name))
    };
    names.into_iter().fold(vec![start], |reached, name| {
        let holders = reached.into_iter().flat_map(|found| match found.1.items() {
            [] => vec![found],
            _ => members(&found).collect(),
        });
        holders.map(|holder| enter(holder, name)).collect()
    })
}

pub fn members<'v, 'a>((path, list): &Found<'v, 'a>) -> impl Iterator<Item = Found<'v, 'a>> {
    let at = |index| AttrPath([&path.0[..], &[Step::Index(index)]].concat());
    list.items().iter().enumerate().map(move |(index, member)| (at(index), member))
}

/// Whatever is set at any of the paths, lists flattened and JSON inside strings opened. Unknowns are among them.
pub fn leaves(value: &Value<'_>, paths: &[String]) -> Vec<Value<'static>> {
    let mut found = Vec::new();
    for path in paths {
        collect(value, &AttrPath::names(path).collect::<Vec<_>>(), &mut found);
    }
    found
}

fn collect(value: &Value<'_>, names: &[&str], found: &mut Vec<Value<'static>>) {
    let opened = value.embedded_json();
    for member in opened.as_ref().map_or(value.one_or_many(), Value::one_or_many) {
        match names.split_first() {
            Some((name, rest)) => collect(member.get(name), rest, found),
            None if member.is_empty() => {}
            None => found.push(member.clone().into_owned()),
        }
    }
}
