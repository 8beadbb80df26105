//! Entry points for the targets under `.ci/fuzz`, one for each thing that plangate parses itself.
//!
//! Compiled only by `cargo fuzz`, so none of it is public otherwise.
#![allow(missing_docs)]

use clap::ValueEnum;

use crate::address::{Address, Pattern, PatternSet};
use crate::{Format, PlanFile, Policy, Report, Review};

fn render_all(report: &Report) {
    for format in Format::value_variants() {
        let text = report.render(*format);
        assert!(!text.contains('\u{1b}') && !text.contains("##["), "{format:?} is not inert");
    }
}

pub fn plan(bytes: &[u8]) {
    static POLICY: std::sync::LazyLock<Policy> = std::sync::LazyLock::new(Policy::default);
    render_all(&Review::new(&POLICY).details(true).run(&[PlanFile::from_bytes("plan", bytes.to_vec())]));
}

pub fn address(text: &str) {
    let (address, pattern) = text.split_once('\n').unwrap_or((text, text));
    let Ok(address) = address.parse::<Address>() else { return };
    assert_eq!(address.to_string().parse().as_ref(), Ok(&address));
    if let Ok(pattern) = pattern.parse::<Pattern>() {
        assert_eq!(pattern.covers(&address), PatternSet::new(vec![pattern]).covers(&address));
    }
}

pub fn policy(text: &str) {
    let plan = r#"{"resource_changes": [{"address": "module.m.aws_instance.web[0]", "change": {"actions": ["delete", "create"],
        "before": {"instance_type": "a", "tags": {"b": 1}}, "after": {"instance_type": "b"}, "after_unknown": {"tags": true}}}]}"#;
    match Policy::from_text(text) {
        Ok(policy) => drop(Review::new(&policy).run(&[PlanFile::from_bytes("plan", plan.into())])),
        Err(error) => drop(error.to_string()),
    }
}

pub fn configuration(text: &str) {
    drop(crate::engine::parse_configuration(text));
}

pub fn receipt(text: &str) {
    drop(crate::receipt::Receipt::parse(text));
}

pub fn report(text: &str) {
    if let Ok(report) = serde_json::from_str(text) {
        render_all(&report);
    }
    if let Ok(report) = serde_json::from_str(text) {
        let merged = crate::drift::merge(vec![report]);
        for format in Format::value_variants() {
            drop(crate::render::drift::render(&merged, *format, Default::default()));
        }
    }
}
