//! Classifies a plan's entries for the report, each with its reason in plain words.

use super::details::details;
use super::fingerprint;
use super::report::{ActionKind, ChangeReport, Drifted, Explained, Move, OutputReport, Summary};
use crate::plan::{Action, Change, Deferred, OutputChange, ReplaceOrder};
use crate::rules::Context;
use crate::rules::analysis::outside_changes::OutsideChange;
use crate::rules::analysis::renames::Suggestion;
use crate::value::{AttrPath, Kind, Value, code, listed};

const TAG_ATTRIBUTES: [&str; 6] =
    ["tags", "tags_all", "labels", "effective_labels", "terraform_labels", "freeform_tags"];

pub fn summary(changes: &[ChangeReport]) -> Summary {
    let mut summary = Summary::default();
    for change in changes {
        match change.action {
            ActionKind::Create => summary.create += 1,
            ActionKind::Update => summary.update += 1,
            ActionKind::Replace => summary.replace += 1,
            ActionKind::Delete => summary.delete += 1,
            ActionKind::Forget => summary.forget += 1,
            ActionKind::Read => summary.read += 1,
            ActionKind::NoOp | ActionKind::Unknown => {}
        }
        summary.moved += usize::from(change.previous_address.is_some());
        summary.import += usize::from(change.import);
    }
    summary
}

pub fn change(cx: &Context<'_, '_>, change: &Change<'_>, with_details: bool) -> ChangeReport {
    let redactor = &cx.redactor;
    let address_of = |id| redactor.text(&cx.plan.change(id).address);
    let cause = cx.causes.of(change);
    let updated: Vec<_> = match change.action {
        Action::Update => change.changed_attributes().map(|(name, ..)| name).collect(),
        _ => Vec::new(),
    };
    let is_plain = change.previous_address.is_none() && !change.is_import();
    let has_diff = with_details && !change.after().is_null() && change.action != Action::NoOp;
    ChangeReport {
        address: redactor.text(&change.address),
        action: ActionKind::of(change.action),
        order: if let Action::Replace(order) = change.action { Some(order) } else { None },
        previous_address: change.previous_address.as_ref().map(|previous| redactor.text(previous)),
        deposed: change.deposed.as_ref().map(|key| redactor.text(key)),
        import: change.is_import(),
        fingerprint: fingerprint::of_change(change, redactor),
        reason: reason(cx, change, &updated).map(|reason| redactor.text(reason)),
        forced_by: change.forced_by.iter().map(|path| redactor.path(path)).collect(),
        tags_only: is_plain && !updated.is_empty() && updated.iter().all(|name| TAG_ATTRIBUTES.contains(name)),
        root_cause: cause.map(|cause| address_of(cause.root)),
        caused_by: cause.and_then(|cause| cause.parent).map(address_of),
        chain: cx.causes.chain(change, redactor).map(|chain| redactor.text(chain)),
        scope: cx.scope.of(change),
        details: if has_diff {
            details(change.before(), change.after(), &change.forced_by, redactor)
        } else {
            Vec::new()
        },
        evidence: Vec::new(),
        location: None,
    }
}

fn reason(cx: &Context<'_, '_>, change: &Change<'_>, updated: &[&str]) -> Option<String> {
    let own = match change.action {
        Action::Update if updated.is_empty() => Some("only sensitivity or formatting changes".into()),
        Action::Update => {
            Some(format!("changes {}", listed(updated.iter().map(|name| cx.name(&AttrPath::attribute(name))))))
        }
        Action::Create if cx.outside.of(&change.address).is_some() => Some("it was deleted outside the engine".into()),
        _ => cx.reason(change),
    };
    let order = match change.action {
        Action::Replace(ReplaceOrder::CreateThenDelete) => Some("the new object is created first"),
        Action::Replace(_) if change.action.forgets() => Some("the old object is kept, unmanaged"),
        _ => None,
    };
    let moved = change.previous_address.as_ref().map(|previous| format!("moved from {}", code(previous)));
    let imported = change.is_import().then(|| "imported".to_owned());
    let clauses: Vec<_> = [imported, moved, own, order.map(str::to_owned)].into_iter().flatten().collect();
    (!clauses.is_empty()).then(|| clauses.join("; "))
}

pub fn moves(cx: &Context<'_, '_>) -> Vec<Move> {
    let address_of = |id| cx.redactor.text(&cx.plan.change(id).address);
    let pairs = cx.renames.pairs.iter().zip(&cx.renames.suggestions);
    (pairs.filter(|(_, suggestion)| matches!(suggestion, Suggestion::Move { .. })))
        .map(|(pair, _)| Move { from: address_of(pair.deleted), to: address_of(pair.created) })
        .collect()
}

pub fn output(cx: &Context<'_, '_>, output: &OutputChange<'_>, with_details: bool) -> OutputReport {
    // Under its name, so that an output called `password` is hidden like an attribute of that name.
    let named =
        |value: &Value<'_>| Value::from(Kind::Map(vec![(output.name.to_string().into(), value.clone().into_owned())]));
    let diff = || details(&named(&output.before), &named(&output.after), &[], &cx.redactor);
    OutputReport {
        name: cx.redactor.text(&output.name),
        action: ActionKind::of(output.action),
        details: if with_details { diff() } else { Vec::new() },
    }
}

pub fn deferred(cx: &Context<'_, '_>, deferred: &Deferred<'_>) -> Explained {
    let why = match deferred.reason.as_ref() {
        "instance_count_unknown" => "its count or for_each is unknown",
        "resource_config_unknown" => "its arguments are unknown",
        "provider_config_unknown" => "its provider's configuration is unknown",
        "absent_prereq" => "something it needs does not exist yet",
        "deferred_prereq" => "something it depends on is deferred",
        _ => "the engine gave no reason",
    };
    let reason = cx.redactor.text(format_args!("{} later: {why}", deferred.change.action.name()));
    Explained { address: cx.redactor.text(&deferred.change.address), reason }
}

pub fn invocations(cx: &Context<'_, '_>, deferred: bool) -> impl Iterator<Item = Explained> {
    let invocations = cx.plan.invocations.iter().filter(move |invocation| invocation.deferred == deferred);
    invocations
        .map(|found| Explained { address: cx.redactor.text(&found.address), reason: cx.redactor.text(found.cause()) })
}

pub fn drifted(cx: &Context<'_, '_>, outside: &OutsideChange<'_, '_>) -> Drifted {
    let mut attributes: Vec<_> = outside.edits.iter().map(|edit| cx.redactor.path(&edit.difference.path)).collect();
    attributes.dedup();
    Drifted {
        address: cx.redactor.text(&outside.drifted.address),
        deleted: outside.is_deleted(),
        attributes,
        reverted: outside.is_reverted(),
    }
}
