//! What must hold for any plan that is given to the library. Seeded, so a failure repeats.

use plangate::{Format, PlanFile, Policy, Report, Review, Verdict};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::samples::{text_of, with};
use crate::support::{UNKNOWN, entry, plan};

fn config() -> Config {
    Config { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn review(bytes: impl Into<Vec<u8>>) -> Report {
    static POLICY: std::sync::LazyLock<Policy> = std::sync::LazyLock::new(Policy::default);
    Review::new(&POLICY).details(true).run(&[PlanFile::from_bytes("plan", bytes.into())])
}

fn every_format(report: &Report) -> String {
    <Format as clap::ValueEnum>::value_variants().iter().map(|format| report.render(*format)).collect()
}

fn entries() -> impl Strategy<Value = Vec<Value>> {
    let types = vec!["aws_s3_bucket", "aws_instance", "aws_db_instance", "aws_security_group_rule", "a_b"];
    let actions = vec![&["no-op"][..], &["create"], &["update"], &["delete"], &["delete", "create"], &["forget"]];
    let one = (select(types), select(actions), 0..3u8, 0..3u8);
    let build = |(position, (type_name, actions, old, new)): (usize, (&str, &[&str], u8, u8))| {
        let object = |n: u8| {
            json!({"name": format!("n{n}"), "deletion_protection": n == 0, "type": "ingress", "protocol": "tcp",
                   "from_port": 22, "to_port": 22, "cidr_blocks": [if n == 2 { "0.0.0.0/0" } else { "10.0.0.0/8" }]})
        };
        let (before, after) = match actions {
            ["no-op"] => (object(old), object(old)),
            ["create"] => (Value::Null, with(object(new), json!({"id": UNKNOWN}))),
            ["delete" | "forget"] => (object(old), Value::Null),
            _ => (object(old), object(new)),
        };
        entry(&format!("{type_name}.r{}[{}]", position % 2, position / 2), actions, before, after)
    };
    prop::collection::vec(one, 0..14).prop_map(move |all| all.into_iter().enumerate().map(build).collect())
}

/// Every string in a JSON tree, as a pointer.
fn strings(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::String(_) => found.push(pointer),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| strings(item, format!("{pointer}/{at}"), found))
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, item)| strings(item, format!("{pointer}/{key}"), found))
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_truncated_plan_is_an_error_alone_or_after_a_whole_one(cut: Index, pretty: bool) {
        let whole = text_of("tests/plans/failed-check.json").trim().to_owned();
        let text = if pretty { format!("{:#}", whole.parse::<Value>().unwrap()) } else { whole.clone() };
        let head = &text.as_bytes()[..1 + cut.index(text.len() - 1)];
        prop_assert_eq!(review(head).verdict, Verdict::Error);
        prop_assert_eq!(review([whole.as_bytes(), b"\n", head].concat()).verdict, Verdict::Error);
        prop_assert_eq!(review(&text.as_bytes()[head.len()..]).verdict, Verdict::Error);
    }

    #[test]
    fn a_plan_whose_json_is_damaged_never_passes(at: Index, length in 0..40usize, junk in prop::collection::vec(any::<u8>(), 0..3)) {
        let mut bytes = text_of("tests/plans/deposed-object.json").into_bytes();
        let start = at.index(bytes.len());
        bytes.splice(start..bytes.len().min(start + length), junk);
        let report = review(bytes.clone());
        prop_assert!(!every_format(&report).is_empty());
        if serde_json::from_slice::<Value>(&bytes).is_err() {
            prop_assert!(report.verdict >= Verdict::Block);
        }
    }

    #[test]
    fn a_planted_secret_appears_nowhere(
        secret in "[A-Z][0-9][a-zA-Z0-9]{8}[ -~]{0,8}", places: [Index; 6], around in "[a-z/ ]{0,3}", as_key: bool,
        file in select(vec!["deposed-object", "failed-check", "tf012-rename", "secret-copied-to-tags-all", "output-only"]),
    ) {
        let mut plan = crate::support::samples::real_plan(file);
        let mut pointers = Vec::new();
        for part in ["resource_changes", "resource_drift", "output_changes", "checks"] {
            strings(&plan[part], format!("/{part}"), &mut pointers);
        }
        let copy = format!("{around}{secret}{around}");
        for place in places {
            if let Some(value) = plan.pointer_mut(&pointers[place.index(pointers.len())]) {
                *value = if as_key { json!({&copy: "x"}) } else { json!(copy) };
            }
        }
        plan["variables"]["planted"] = json!({"value": secret});
        plan["configuration"]["root_module"]["variables"]["planted"] = json!({"sensitive": true});
        let output = every_format(&review(plan.to_string()));
        prop_assert!(!output.contains(&secret[..10]), "{output}");
    }

    #[test]
    fn adding_a_destroy_never_improves_the_verdict(mut entries in entries(), type_name in select(vec!["aws_s3_bucket", "aws_instance", "a_b"]), name in 0..3u8) {
        let before = review(plan(&entries).to_string()).verdict;
        entries.push(entry(&format!("{type_name}.added"), &["delete"], json!({"name": format!("n{name}")}), Value::Null));
        prop_assert!(review(plan(&entries).to_string()).verdict >= before);
    }

    #[test]
    fn the_order_of_entries_never_changes_the_report((entries, shuffled) in entries().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle()))) {
        prop_assert_eq!(every_format(&review(plan(&entries).to_string())), every_format(&review(plan(&shuffled).to_string())));
    }
}
