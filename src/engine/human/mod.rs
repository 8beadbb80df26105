//! Plans, states and outputs for people, in Terraform's layout. No secret and no control character gets through.

mod diff;
mod lists;
mod secrets;

use std::collections::HashSet;

use diff::{Holder, Label, Lines};

use super::plan::{Change, DeferredChange, Drift, Goal, Invocation, Plan, Tally};
use super::provider::DeferralReason;
use super::state::{Object, Slot, State};
use crate::address::{Address, Mode, quote};
use crate::lang::Edition;
use crate::lang::value::{Mark, PathStep, Value};
use crate::plan::{Action, Reason, ReplaceOrder};
use crate::value::{AttrPath, Redactor};

pub fn plan_text(plan: &Plan) -> String {
    let drift = drift_to_show(plan);
    let shows_values = plan.has_changes() || plan.defers() || !drift.is_empty();
    let mut lines = Lines::new(shows_values.then(|| secrets::of_plan(plan)).flatten());
    if !drift.is_empty() {
        lines.plain("Objects have changed outside of plangate:\n");
        drift.iter().for_each(|drift| lines.drift(plan, drift));
    }
    if !plan.deferrals.changes.is_empty() {
        lines.plain("These are deferred to a later plan:\n");
        for DeferredChange { reason, change, .. } in &plan.deferrals.changes {
            lines.remark(&format!("{}, because {}", change.slot, why_deferred(*reason)));
        }
        lines.plain("");
    }
    if plan.changes.iter().any(Change::does_something) {
        let opening = if plan.errors.is_empty() { "will perform" } else { "met an error after planning" };
        lines.plain(format!("plangate {opening} the following actions:\n"));
        plan.changes.iter().filter(|change| change.does_something()).for_each(|change| lines.planned(plan, change));
        let count = plan.invocations.len();
        let actions = if count > 0 { format!(" Actions: {count} to invoke.") } else { String::new() };
        lines.plain(summary(plan.tally()) + &actions);
    }
    let mut outputs = plan.outputs.iter().filter(|(_, change)| change.action != Action::NoOp).peekable();
    if outputs.peek().is_some() {
        lines.plain(if lines.text.is_empty() || lines.text.ends_with("\n\n") {
            "Changes to Outputs:"
        } else {
            "\nChanges to Outputs:"
        });
    }
    for (name, change) in outputs {
        let sides = [plan.output_before(name), &change.after].map(|side| lines.shown(AttrPath::attribute(name), side));
        let [before, after] = sides.each_ref().map(|side| Some(side).filter(|side| !side.is_null()));
        lines.change(1, Label { before: &format!("{name} = "), remark: "" }, before, after);
    }
    match plan.goal {
        _ if !plan.errors.is_empty() => {}
        Goal::RefreshOnly if plan.has_changes() => {
            lines.plain("This plan only refreshes: applying it updates the state and no object.")
        }
        _ if plan.has_changes() => {}
        _ if plan.defers() => lines.plain("Nothing can be changed yet. The plan is not complete."),
        Goal::Normal => lines.plain("No changes. Your infrastructure matches the configuration."),
        Goal::Destroy => lines.plain("No changes. No objects need to be destroyed."),
        Goal::RefreshOnly => lines.plain("No changes. Your infrastructure still matches the state."),
    }
    lines.text
}

/// Real providers fill in details all the time, so of theirs only what bears on the plan is shown, as in Terraform.
fn drift_to_show(plan: &Plan) -> Vec<&Drift> {
    if plan.config.edition() == Edition::MainJson || plan.goal == Goal::RefreshOnly {
        return plan.drift.iter().collect();
    }
    let changed = plan.changes.iter().filter(|change| change.does_something()).map(|change| &change.slot.address);
    let read = plan.relevant.iter().map(|(address, _)| address);
    let bearing: HashSet<Address> = changed.chain(read).map(Address::block).collect();
    plan.drift.iter().filter(|drift| bearing.contains(&drift.address.block())).collect()
}

fn summary(Tally { imported, added, changed, destroyed, forgotten }: Tally) -> String {
    let imports = if imported > 0 { format!("{imported} to import, ") } else { String::new() };
    let forgets = if forgotten > 0 { format!(", {forgotten} to forget") } else { String::new() };
    format!("Plan: {imports}{added} to add, {changed} to change, {destroyed} to destroy{forgets}.")
}

pub fn objects_text<'a>(objects: impl Iterator<Item = (&'a Slot, &'a Object)>) -> String {
    let objects: Vec<_> = objects.map(|(slot, it)| (slot, secrets::with_declared_marks(&slot.address, it))).collect();
    let mut lines = Lines::new(secrets::of_objects(objects.iter().map(|(_, object)| object)));
    for (slot, object) in objects {
        if !lines.text.is_empty() {
            lines.plain("");
        }
        lines.signed(0, "", &format!("# {slot}:{}", if object.tainted { " (tainted)" } else { "" }));
        lines.signed(0, "", &opening(&slot.address));
        lines.attributes(1, &lines.shown(AttrPath::default(), &object.attrs));
        lines.plain("}");
    }
    lines.text
}

pub fn outputs_text(state: &State) -> String {
    let mut lines = Lines::new(secrets::of_objects(state.objects.values().filter(|_| !state.outputs.is_empty())));
    for (name, output) in &state.outputs {
        let value = lines.shown(AttrPath::attribute(name), &output.value);
        lines.whole(0, "", Label { before: &format!("{name} = "), remark: "" }, &value, "");
    }
    lines.text
}

/// For `output NAME`: asking for one output by name is how a user says that they want to see it.
pub fn revealed_text(value: &Value) -> String {
    let mut lines = Lines::default();
    lines.whole(0, "", Label { before: "", remark: "" }, &value.unmarked(), "");
    lines.text
}

fn opening(address: &Address) -> String {
    let keyword = if address.mode == Mode::Data { "data" } else { "resource" };
    format!("{keyword} \"{}\" \"{}\" {{", address.type_name, address.name)
}

impl Lines {
    fn new(redactor: Option<Redactor>) -> Self {
        Self { text: String::new(), redactor }
    }

    fn shown(&self, mut path: AttrPath, value: &Value) -> Value {
        self.redactor.as_ref().map_or_else(|| value.clone(), |it| secrets::with_copies_marked(it, &mut path, value))
    }

    fn remark(&mut self, text: &str) {
        let redacted = self.redactor.as_ref().map(|redactor| redactor.text(text).to_string());
        self.signed(1, "#", redacted.as_deref().unwrap_or(text));
    }

    fn attributes(&mut self, depth: usize, attrs: &Value) {
        let shown = || attrs.entries().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let width = shown().map(|(name, _)| name.len().min(60)).max().unwrap_or(0);
        for (name, value) in shown() {
            self.whole(depth, "", Label { before: &format!("{name:width$} = "), remark: "" }, value, "");
        }
    }

    fn resource(&mut self, sign: &str, address: &Address, sides: [&Value; 2], forced_by: &[Vec<PathStep>]) {
        self.signed(1, sign, &opening(address));
        let [before, after] = sides.map(|side| self.shown(AttrPath::default(), side));
        self.entries(2, &before, &after, Holder::Resource(forced_by));
        self.plain("    }\n");
    }

    fn drift(&mut self, plan: &Plan, drift: &Drift) {
        let address = &drift.address;
        let (sign, what) = match drift.action {
            Action::Delete => ("-", "has been deleted"),
            Action::NoOp => ("", "has a new address"),
            _ => ("~", "has changed"),
        };
        self.remark(&format!("{address} {what}"));
        drift.moved_from.iter().for_each(|old| self.remark(&format!("(moved from {})", old)));
        // What the plan is about to make sensitive is hidden here too.
        let key = |change: &Change| (change.slot.address.module.0.len(), change.slot.clone());
        let planned = plan.changes.binary_search_by_key(&(address.module.0.len(), address.clone().into()), key);
        let planned = planned.ok().map(|at| plan.after(&plan.changes[at]));
        let [stored, found] = [&drift.stored, plan.found(drift)].map(|side| match (side.entries(), planned) {
            (Some(entries), Some(planned)) if planned.deep_mark() != Mark::Plain => {
                let hide = |name: &str| planned.get(name).deep_mark().min(Mark::Derived);
                side.with(entries.iter().map(|(name, value)| (name.as_str(), value.clone().marked(hide(name)))))
            }
            _ => side.clone(),
        });
        self.resource(sign, address, [&stored, &found], &[]);
    }

    fn planned(&mut self, plan: &Plan, change: &Change) {
        let slot = &change.slot;
        let (sign, what) = match (change.action, change.reason) {
            (Action::NoOp, _) if change.importing.is_some() => ("", "will be imported"),
            (Action::NoOp | Action::Unknown, _) => ("", ""),
            (Action::Create, _) => ("+", "will be created"),
            (Action::Read, _) => ("<=", "will be read during apply"),
            (Action::Update, _) => ("~", "will be updated in-place"),
            (Action::Delete, _) => ("-", "will be destroyed"),
            (Action::Forget, _) => (".", "will no longer be managed, but will not be destroyed"),
            (Action::Replace(ReplaceOrder::DeleteThenCreate), reason) => ("-/+", why_replaced(reason)),
            (Action::Replace(_), reason) => ("+/-", why_replaced(reason)),
        };
        match &change.moved_from {
            Some(old) if change.action == Action::NoOp => self.remark(&format!("{} has moved to {slot}", old)),
            old => {
                self.remark(&format!("{slot} {what}"));
                old.iter().for_each(|old| self.remark(&format!("(moved from {})", old)));
            }
        }
        if let Some(cause) = change.reason.and_then(cause).filter(|_| change.action != Action::Forget) {
            self.remark(&format!("({cause})"));
        }
        change
            .importing
            .iter()
            .filter_map(|key| key.id())
            .for_each(|id| self.remark(&format!("(imported from {})", quote(id))));
        let after = if change.action == Action::Forget { plan.before(change) } else { plan.after(change) };
        self.resource(sign, &slot.address, [plan.before(change), after], &change.forced_by);
        for is_before in [true, false] {
            let invocations = plan.invocations_of(change).iter().filter(|it| it.event.is_before() == is_before);
            invocations.for_each(|invocation| self.invocation(invocation));
        }
    }

    fn invocation(&mut self, Invocation { action, arguments, resource, event, .. }: &Invocation) {
        let when = if event.is_before() { "before" } else { "after" };
        self.remark(&format!("{action} will be invoked {when} the change to {resource}"));
        self.signed(1, "", &format!("action \"{}\" \"{}\" {{", action.0.type_name, action.0.name));
        self.attributes(2, &self.shown(AttrPath::default(), arguments));
        self.plain("    }\n");
    }
}

fn why_deferred(reason: DeferralReason) -> &'static str {
    match reason {
        DeferralReason::Unknown => "its provider asks for that",
        DeferralReason::ResourceConfigUnknown => "its provider needs arguments that are not yet known",
        DeferralReason::ProviderConfigUnknown => "the configuration of its provider is not yet known",
        DeferralReason::AbsentPrereq => "something that it needs does not exist yet",
        DeferralReason::InstanceCountUnknown => "a count or a for_each is not yet known",
        DeferralReason::DeferredPrereq => "it waits for another deferred change",
    }
}

fn why_replaced(reason: Option<Reason>) -> &'static str {
    match reason {
        Some(Reason::Tainted) => "is tainted, so must be replaced",
        Some(Reason::Requested) => "will be replaced, as requested",
        Some(Reason::Triggered) => "will be replaced due to changes in replace_triggered_by",
        _ => "must be replaced",
    }
}

fn cause(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::BlockRemoved => "because it is not in the configuration",
        Reason::ModuleRemoved => "because its module instance is not in the configuration",
        Reason::IndexGone => "because its index is out of range for count",
        Reason::KeyGone => "because its key is not in the for_each map",
        Reason::WrongRepetition => "because its key does not fit the block's use of count or for_each",
        Reason::NoMoveTarget => "because it was moved to an address that is not in the configuration",
        Reason::ArgumentsUnknown => "its arguments refer to values not yet known",
        Reason::DependencyPending => "it depends on a resource or a module with changes pending",
        Reason::InsideCheck => "it is read again to verify a check block",
        _ => return None,
    })
}
