//! Generated values, one to a resource, so that a single run of the binary tries them all.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::receipt::Desk;

const CASES: usize = 300;

/// JSON that keeps the order of its keys and the digits of its numbers.
#[derive(Debug, Clone)]
enum Json {
    Integer(u128),
    Text(String),
    Flag(bool),
    List(Vec<Json>),
    Map(Vec<(String, Json)>),
}

fn json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        (0..3_u128).prop_map(Json::Integer),
        (10_u128.pow(22)..10_u128.pow(23) - 1).prop_map(Json::Integer),
        "[ab1é\"]{0,3}".prop_map(Json::Text),
        any::<bool>().prop_map(Json::Flag),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        let map = btree_map("[ab.]{1,2}", inner.clone(), 1..4).prop_map(|entries| Json::Map(Vec::from_iter(entries)));
        prop_oneof![vec(inner, 1..5).prop_map(Json::List), map]
    })
}

impl Json {
    fn text(&self) -> String {
        let entry = |(key, value): &(String, Self)| format!("{key:?}:{}", value.text());
        match self {
            Self::Integer(number) => number.to_string(),
            Self::Text(text) => Value::from(text.as_str()).to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::List(items) => format!("[{}]", items.iter().map(Self::text).collect::<Vec<_>>().join(",")),
            Self::Map(entries) => format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(",")),
        }
    }

    fn shuffle(&mut self, pick: &mut impl FnMut(usize) -> usize) {
        match self {
            Self::List(items) => {
                (1..items.len()).for_each(|at| items.swap(at, pick(at + 1)));
                items.iter_mut().for_each(|item| item.shuffle(pick));
            }
            Self::Map(entries) => {
                (1..entries.len()).for_each(|at| entries.swap(at, pick(at + 1)));
                entries.iter_mut().for_each(|(_, value)| value.shuffle(pick));
            }
            _ => {}
        }
    }

    /// One smallest change, somewhere inside.
    fn alter(&mut self, pick: &mut impl FnMut(usize) -> usize) {
        match (&mut *self, pick(6)) {
            (Self::Integer(number), 0) => *self = Self::Text(number.to_string()),
            (Self::Integer(number), _) => *number += 1,
            (Self::Text(text), _) => text.push(' '),
            (Self::Flag(flag), _) => *flag = !*flag,
            (Self::List(items), 0) => drop(items.pop()),
            (Self::List(items), 1) => items.push(items[0].clone()),
            (Self::List(items), _) => {
                let at = pick(items.len());
                items[at].alter(pick);
            }
            (Self::Map(entries), 0) => drop(entries.pop()),
            (Self::Map(entries), 1) => entries[0].0.push('x'),
            (Self::Map(entries), _) => {
                let at = pick(entries.len());
                entries[at].1.alter(pick);
            }
        }
    }
}

/// Creates, updates and sensitive values in turn.
fn plan_text(values: &[Json], reversed: bool) -> String {
    let entry = |(case, value): (usize, &Json)| {
        let (action, before) = if case % 2 == 0 { ("create", "null") } else { ("update", r#"{"v":"earlier"}"#) };
        let (value, sensitive) = (value.text(), case % 7 == 0);
        format!(
            r#"{{"address":"acme_thing.a[{case}]","change":{{"actions":["{action}"],"before":{before},"after":{{"v":{value}}},"after_sensitive":{{"v":{sensitive}}}}}}}"#
        )
    };
    let mut entries: Vec<_> = values.iter().enumerate().map(entry).collect();
    if reversed {
        entries.reverse();
    }
    format!(r#"{{"format_version":"1.2","resource_changes":[{}]}}"#, entries.join(","))
}

/// Each case's fingerprint before and after `edit`, and what `verify --replanned` says.
fn edited(edit: impl Fn(&mut Json, &mut dyn FnMut(usize) -> usize)) -> (Vec<(Value, Value)>, crate::receipt::Run) {
    let mut runner = TestRunner::deterministic();
    let reviewed = vec(json(), CASES).new_tree(&mut runner).unwrap().current();
    let mut fresh = reviewed.clone();
    let mut pick = |count: usize| (0..count).new_tree(&mut runner).unwrap().current();
    fresh.iter_mut().for_each(|value| edit(value, &mut pick));

    let desk = Desk::with_key();
    let fingerprints = |name: &str, text: String| {
        desk.folder.write(name, text);
        desk.run(&format!("check {name} --receipt receipt.json")).exits(0);
        let changes = desk.receipt()["plans"][0]["changes"].take();
        changes.as_array().unwrap().iter().map(|change| change["fingerprint"].clone()).collect::<Vec<_>>()
    };
    let after = fingerprints("fresh.json", plan_text(&fresh, true));
    let before = fingerprints("reviewed.json", plan_text(&reviewed, false));
    assert_eq!((before.len(), after.len()), (CASES, CASES));
    (before.into_iter().zip(after).collect(), desk.run("verify fresh.json --receipt receipt.json --replanned"))
}

#[test]
fn reordering_never_changes_a_fingerprint() {
    let (fingerprints, run) = edited(|value, mut pick| value.shuffle(&mut pick));
    for (case, (before, after)) in fingerprints.iter().enumerate() {
        assert_eq!(before, after, "case {case}");
    }
    run.exits(0).says("another order");
}

#[test]
fn any_change_to_a_planned_value_does() {
    let (fingerprints, run) = edited(|value, mut pick| {
        value.shuffle(&mut pick);
        value.alter(&mut pick);
    });
    let run = run.exits(3);
    let refused = run.stdout.split("Accepted").next().unwrap();
    for (case, (before, after)) in fingerprints.iter().enumerate() {
        assert_ne!(before, after, "case {case}");
        assert!(refused.contains(&format!("acme_thing.a[{case}] ")), "case {case}");
    }
}
