//! What makes a change the same change: all that the apply does, and nothing that a refresh may move.

use std::collections::{BTreeSet, HashMap};

use super::Subject;
use super::recorder::Recorder;
use crate::plan::{Action, Change, ChangeId, ReplaceOrder};
use crate::rules::Context;
use crate::rules::analysis::identity::{IDS, identity};
use crate::value::{AttrPath, Value};

/// Parts of the names of the settings that decide what a destroy leaves behind.
const DESTROY_SETTINGS: [&str; 7] =
    ["destroy", "delet", "final_snapshot", "final_backup", "recovery_window", "retain", "purge"];

pub fn of_change<'a>(cx: &Context<'_, 'a>, change: &Change<'a>) -> Subject {
    let mut recorder = Recorder::new(cx);
    record(&mut recorder, cx, change);
    recorder.finish()
}

/// The changes that a finding about the whole plan follows.
pub fn listed(cx: &Context<'_, '_>) -> impl Iterator<Item = ChangeId> {
    cx.plan.changes.iter().filter(|change| change.does_something()).map(|change| change.id)
}

/// `subjects` must hold those of all the [`listed`] changes.
pub fn of_plan(cx: &Context<'_, '_>, subjects: &HashMap<ChangeId, Subject>) -> Subject {
    let mut recorder = Recorder::new(cx);
    for subject in listed(cx).filter_map(|id| subjects.get(&id)) {
        recorder.include(subject);
    }
    for deferred in &cx.plan.deferred {
        recorder.word("deferred");
        record(&mut recorder, cx, &deferred.change);
    }
    for invocation in &cx.plan.invocations {
        recorder.word(if invocation.deferred { "deferred invoke" } else { "invoke" });
        recorder.text(&invocation.address);
        recorder.text(&invocation.cause());
        recorder.value(&mut AttrPath::default(), &invocation.arguments);
    }
    recorder.finish()
}

fn record<'a>(recorder: &mut Recorder<'_>, cx: &Context<'_, 'a>, change: &Change<'a>) {
    recorder.word("change");
    for address in change.addresses() {
        recorder.text(&address.to_string());
    }
    recorder.word(change.deposed.as_deref().unwrap_or_default());
    recorder.word(action_words(change.action));
    recorder.word(if change.is_import() { "import" } else { "" });
    old_object(recorder, cx, change);
    if !change.after().is_null() {
        new_values(recorder, cx, change);
    }
    configuration(recorder, cx, change);
}

fn action_words(action: Action) -> &'static str {
    match action {
        Action::Replace(ReplaceOrder::CreateThenDelete) => "create, then delete",
        Action::Replace(ReplaceOrder::CreateThenForget) => "create, then forget",
        Action::Replace(ReplaceOrder::ForgetThenCreate) => "forget, then create",
        other => other.name(),
    }
}

/// Which object it is, and what destroying it does. Its other attributes may move with any refresh.
fn old_object(recorder: &mut Recorder<'_>, cx: &Context<'_, '_>, change: &Change<'_>) {
    let identity = identity(change, cx.policy);
    let decides_what_is_left = |name: &str| {
        change.action.destroys()
            && DESTROY_SETTINGS.iter().any(|part| name.contains(part))
            && !cx.policy.is_noise(change.type_name(), &AttrPath::attribute(name))
    };
    for (name, value) in change.before().entries().filter(|(_, value)| !value.is_empty()) {
        let part = if IDS.contains(&name) || decides_what_is_left(name) { Some(value) } else { identity.entry(name) };
        if let Some(part) = part {
            recorder.word("old");
            recorder.word(name);
            recorder.value(&mut AttrPath::attribute(name), part);
        }
    }
}

fn new_values<'a>(recorder: &mut Recorder<'_>, cx: &Context<'_, 'a>, change: &Change<'a>) {
    let is_volatile = |path: &AttrPath| cx.policy.volatile.iter().any(|entry| entry.covers(change.type_name(), path));
    recorder.word("new");
    recorder.difference(change.before(), change.after(), &is_volatile);
    // A policy that is read during the apply is unknown here, though the rules judged what it will say.
    let known = cx.best_known(change);
    if !std::ptr::eq(known, change.after()) {
        recorder.word("known");
        recorder.difference(change.after(), known, &is_volatile);
    }
}

/// What the values do not show: where unknown and hidden ones come from, and what is run.
fn configuration(recorder: &mut Recorder<'_>, cx: &Context<'_, '_>, change: &Change<'_>) {
    let Some(block) = cx.plan.configuration.resource(&change.address) else { return };
    let is_opaque = |value: &Value<'_>| value.has_unknown() || value.has_sensitive();
    if is_opaque(change.after()) {
        let expressions = block.expressions.open();
        for (name, ..) in change.changed_attributes().filter(|(.., new)| is_opaque(new)) {
            recorder.word("references");
            recorder.word(name);
            for reference in references(expressions.get(name)) {
                recorder.text(reference);
            }
        }
    }
    if change.action.creates() || change.action.destroys() {
        recorder.word("provisioners");
        recorder.value(&mut AttrPath::attribute("provisioners"), &block.meta_arguments().provisioners.open());
    }
}

fn references<'v>(expression: &'v Value<'_>) -> BTreeSet<&'v str> {
    let mut found: BTreeSet<_> = expression.get("references").items().iter().filter_map(Value::as_str).collect();
    if expression.entry("constant_value").is_none() {
        found.extend(expression.children().flat_map(references));
    }
    found
}
