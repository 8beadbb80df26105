//! Following the catalogue's paths into values.

use crate::value::{AttrPath, Step, Value};

/// A value, and its exact path in its object.
#[derive(Clone)]
pub struct Located<'v> {
    pub path: AttrPath,
    pub value: &'v Value<'v>,
}

impl<'v> Located<'v> {
    pub fn object(value: &'v Value<'v>) -> Self {
        Self { path: AttrPath::default(), value }
    }

    pub fn attribute(name: &str, value: &'v Value<'v>) -> Self {
        Self { path: AttrPath::attribute(name), value }
    }

    /// The values that these names lead to. A block that is missing gives a null, so there is always one.
    pub fn reach<'s>(self, names: impl IntoIterator<Item = &'s str>) -> Vec<Self> {
        let mut reached = vec![self];
        for name in names {
            let holders = reached.into_iter().flat_map(Self::members_or_itself);
            reached = holders.map(|holder| holder.entry(name)).collect();
        }
        reached
    }

    pub fn members(&self) -> impl Iterator<Item = Self> {
        let path_of = |index| AttrPath([&self.path.0[..], &[Step::Index(index)]].concat());
        self.value.items().iter().enumerate().map(move |(index, value)| Self { path: path_of(index), value })
    }

    fn members_or_itself(self) -> Vec<Self> {
        if self.value.items().is_empty() { vec![self] } else { self.members().collect() }
    }

    fn entry(mut self, name: &str) -> Self {
        self.path.0.push(Step::Key(name.to_owned()));
        Self { path: self.path, value: self.value.get(name) }
    }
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
