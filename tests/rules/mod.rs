//! The rules, each in the file or folder that has its name, and the helpers that their tests share.

mod analysis;
mod custom;
mod data_loss_in_place;
mod disruptive_destroy;
mod disruptive_update;
mod drift_reverted;
pub mod exposure;
mod failed_check;
mod forget;
mod iam_wildcard;
mod import_replaced;
mod index_shift;
mod irreversible_change;
mod mass_destroy;
mod mock_outputs;
mod out_of_scope;
mod overwrites_existing;
mod partial_plan;
mod plan_errored;
mod policy_changed;
mod privilege_granted;
mod protected_destroy;
mod protection_weakened;
mod public_access;
mod public_ingress;
mod rename_destroys;
mod required_tags;
#[cfg(unix)]
mod root_removed;
mod side_effect;
mod stale_waiver;
mod stateful;
mod unclassified_destroy;
mod unknown_action;
mod unknown_security_attribute;
mod unused_protect;
mod unused_target;

use std::collections::BTreeSet;

use crate::support::samples::with;
use crate::support::{Folder, plan, update};
use serde_json::{Value, json};

/// One rule, asked about small plans.
struct Rule(&'static str);

impl Rule {
    /// The rule's findings, each as "level address: message".
    #[track_caller]
    fn findings(&self, plan: &Value) -> Vec<String> {
        let run = Folder::new().check(plan, &[]);
        let report = run.json();
        assert_ne!(report["verdict"], "error", "{}", run.all());
        let own = report["plans"][0]["findings"].as_array().unwrap().iter().filter(|found| found["rule"] == self.0);
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        own.map(|f| format!("{} {}: {}", text(&f["level"]), text(&f["address"]), text(&f["message"]))).collect()
    }

    /// Asserts that there is one finding, a review, and that it holds `text`.
    #[track_caller]
    fn says(&self, entries: &[Value], text: &str) -> String {
        self.says_of(&plan(entries), text)
    }

    #[track_caller]
    fn says_of(&self, plan: &Value, text: &str) -> String {
        match self.findings(plan).as_slice() {
            [found] if found.starts_with("review") && found.contains(text) => found.clone(),
            other => panic!("expected one review with {text:?}, got {other:#?}"),
        }
    }

    #[track_caller]
    fn is_quiet(&self, entries: &[Value]) {
        self.is_quiet_on(&plan(entries));
    }

    #[track_caller]
    fn is_quiet_on(&self, plan: &Value) {
        assert_eq!(self.findings(plan), [""; 0]);
    }

    /// Each row is a type, a path, a safer value and a worse one. Only the way down is a finding.
    #[track_caller]
    fn ranks(&self, rows: Value) {
        let (mut entries, mut expected) = (Vec::new(), Vec::new());
        for (number, row) in rows.as_array().unwrap().iter().enumerate() {
            let [safer, worse] = [&row[2], &row[3]].map(|value| nested(row[1].as_str().unwrap(), value));
            let address = |way| format!("{}.{way}{number}", row[0].as_str().unwrap());
            entries.push(update(&address("down"), safer.clone(), worse.clone()));
            entries.push(update(&address("up"), worse, safer));
            expected.push(format!("review {}", address("down")));
        }
        let findings = self.findings(&plan(&entries));
        let mut found: Vec<_> = findings.iter().map(|found| found.split(':').next().unwrap()).collect();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
    }

    /// Each row is a type, a path, its old value, a new one that is a finding of this level, and a new one that is none.
    /// A row may end in other attributes, which stay as they are.
    #[track_caller]
    fn tells_apart(&self, level: &str, rows: Value) {
        let (mut entries, mut expected) = (Vec::new(), Vec::new());
        for (number, row) in rows.as_array().unwrap().iter().enumerate() {
            let object = |value| with(nested(row[1].as_str().unwrap(), value), row[5].clone());
            let address = |name| format!("{}.{name}{number}", row[0].as_str().unwrap());
            entries.push(update(&address("harmful"), object(&row[2]), object(&row[3])));
            entries.push(update(&address("routine"), object(&row[2]), object(&row[4])));
            expected.push(format!("{level} {}", address("harmful")));
        }
        let findings = self.findings(&plan(&entries));
        let found: BTreeSet<_> = findings.iter().map(|found| found.split(':').next().unwrap().to_owned()).collect();
        let expected = BTreeSet::from_iter(expected);
        let wrong: Vec<_> = found.symmetric_difference(&expected).collect();
        assert!(wrong.is_empty(), "missed or needless: {wrong:#?}");
    }
}

/// `a.b` and `1` give `{"a": [{"b": 1}]}`, as providers write blocks. The empty path is the value itself.
fn nested(path: &str, value: &Value) -> Value {
    match path.split_once('.') {
        Some((block, rest)) => json!({block: [nested(rest, value)]}),
        None if path.is_empty() => value.clone(),
        None => json!({path: value}),
    }
}

/// A plan whose configuration has these root blocks, each with its expressions.
fn configured(entries: &[Value], blocks: Value) -> Value {
    let block = |(address, expressions): (&String, &Value)| {
        let (type_name, name) = address.split_once('.').unwrap();
        json!({"address": address, "mode": "managed", "type": type_name, "name": name, "expressions": expressions})
    };
    let mut plan = plan(entries);
    plan["configuration"]["root_module"]["resources"] = blocks.as_object().unwrap().iter().map(block).collect();
    plan
}

fn imported(mut entry: Value) -> Value {
    entry["change"]["importing"] = json!({"id": "x"});
    entry
}

/// The open findings on a plan with these entries, and with the top-level keys of `more`.
fn findings_with(entries: &[Value], more: Value) -> Vec<String> {
    Folder::new().check(&with(plan(entries), more), &[]).findings()
}
