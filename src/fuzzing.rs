//! Entry points for the targets under `.ci/fuzz`, one for each thing that plangate parses itself.
//!
//! Compiled only by `cargo fuzz`, so none of it is public otherwise.
#![allow(missing_docs)]

use std::io::{Cursor, Write};
use std::sync::{Arc, LazyLock};

use clap::ValueEnum;
use jiff::Timestamp;
use jiff::civil::Date;

use crate::address::{Address, Pattern, PatternSet};
use crate::config::LOCK_FILE;
use crate::drift::{self, Baseline, DriftReport};
use crate::formats::saved_plan::SavedPlan;
use crate::input::Opened;
use crate::plan::{Plan, read_plans};
use crate::receipt::{self, Candidate, FileHash, Key, PlanFacts, Receipt, Recorded, Threshold, Verifier};
use crate::review::{conclude, review_in};
use crate::rules::Context;
use crate::rules::analysis::scope::Intent;
use crate::{Format, PlanFile, Policy, Report, Review};

static POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
/// Format version 3, from an engine of version 1.9.0.
const PLAN_HEADER: &[u8] = b"\x08\x03\x72\x051.9.0";

fn assert_inert(text: &str, format: Format) {
    assert!(!text.contains('\u{1b}') && !text.contains("##["), "{format:?} is not inert");
}

fn render_all(report: &Report) {
    Format::value_variants().iter().for_each(|&format| assert_inert(&report.render(format), format));
}

fn render_all_drift(report: &DriftReport) {
    for &format in Format::value_variants() {
        assert_inert(&crate::render::drift::render(report, format, Default::default()).unwrap_or_default(), format);
    }
}

/// Takes each plan through `check`, `drift`, and a receipt that it must then match.
pub fn plan(bytes: &[u8]) {
    render_all(&Review::new(&POLICY).details(true).run(&[PlanFile::from_bytes("plan", bytes.to_vec())]));
    for plan in read_plans(str::from_utf8(bytes).unwrap_or_default()).iter().flatten() {
        let root = drift::examine("plan", plan, None, &POLICY, &drift::Baseline::default(), Date::ZERO);
        render_all_drift(&drift::conclude(vec![root], None, Vec::new(), &Baseline::default(), Date::ZERO));
        assert!(matches_its_receipt(plan) != Some(false), "a plan differs from itself");
    }
}

/// The zip of a saved plan. No engine is asked.
pub fn saved_plan(zip: &[u8]) {
    let opened = match SavedPlan::open(zip) {
        Ok(saved) => Opened::Saved(Box::new(saved)),
        Err(error) => return drop(error.to_string()),
    };
    for plan in opened.plans("plan").filter_map(|(_, plan)| plan.ok()) {
        assert!(matches_its_receipt(&plan) != Some(false), "a plan differs from itself");
    }
}

/// The members of a saved plan, which a zip's checksums would keep a fuzzer from reaching.
///
/// The first byte chooses the member that the rest is. The others are as small as they can be.
pub fn saved_members(bytes: &[u8]) {
    let Some((choice, content)) = bytes.split_first() else { return };
    let lock_file: &[u8] = if choice & 0x80 == 0 { b"# terraform init" } else { b"# tofu init" };
    let members: [(&str, &[u8]); 6] = [
        ("tfplan", PLAN_HEADER),
        ("tfstate", br#"{"version": 4}"#),
        (LOCK_FILE, lock_file),
        ("tfconfig/modules.json", br#"[{"Key": "", "Dir": "."}]"#),
        ("tfconfig/m-/main.tf", b""),
        ("tfconfig/m-/main.tf.json", b"{}"),
    ];
    let chosen = usize::from(choice & 0x7f) % members.len();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (position, (name, smallest)) in members.into_iter().enumerate() {
        zip.start_file(name, options).unwrap();
        // Protobuf messages merge when they are joined.
        if position != chosen || name == "tfplan" {
            zip.write_all(smallest).unwrap();
        }
        if position == chosen {
            zip.write_all(content).unwrap();
        }
    }
    saved_plan(&zip.finish().unwrap().into_inner());
}

/// One value in msgpack, as what a saved plan creates.
pub fn saved_value(msgpack: &[u8]) {
    let field = |number: u32, content: &[u8]| {
        let mut encoded = Vec::new();
        prost::encoding::bytes::encode(number, &content.to_vec(), &mut encoded);
        encoded
    };
    let create = [b"\x08\x01".to_vec(), field(2, &field(1, msgpack))].concat();
    let entry = [field(13, b"aws_mq_broker.a"), field(8, b"provider[\"aws\"]"), field(9, &create)].concat();
    saved_members(&[vec![0], field(3, &entry)].concat());
}

fn matches_its_receipt(plan: &Plan<'_>) -> Option<bool> {
    let targets = Arc::new(PatternSet::new(vec!["module.network".parse().ok()?]));
    let intent = Intent { targets, ..Intent::default() };
    let (cx, hash, key) = (Context::new(plan, &POLICY, &intent), FileHash::of(b""), Key::new(b"key"));
    let facts = PlanFacts { hash: &hash, state: None, names_root: false };
    let report = &conclude(vec![review_in(&cx, "plan", false)], &POLICY, &intent.targets, Date::ZERO);
    let (now, fail_on) = (Timestamp::UNIX_EPOCH, Threshold::Never);
    let review = receipt::Review { report, policy: &POLICY, fail_on, accepted: true, commit: None, now };
    let text = Receipt::new(review, vec![Recorded::new(&cx, &facts, key.as_ref())]).into_text(key.as_ref());
    let stored = Receipt::parse(&text.unwrap()).unwrap();
    let candidate = Candidate { name: "plan", name_is_given: false, is_saved: false, facts };
    let outcome =
        Verifier::new(&stored, key.as_ref(), None, None, now).unwrap().same_meaning(&candidate, &cx, false, Date::ZERO);
    Some(outcome.differences.iter().all(|difference| difference.kind.is_accepted()))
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

pub fn expression(text: &str) {
    drop(crate::engine::evaluate_constant(text));
}

pub fn receipt(text: &str) {
    drop(Receipt::parse(text));
}

pub fn report(text: &str) {
    if let Ok(report) = serde_json::from_str(text) {
        render_all(&report);
    }
    if let Ok(report) = serde_json::from_str(text) {
        render_all_drift(&drift::merge(vec![report]));
    }
}
