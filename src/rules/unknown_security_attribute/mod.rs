//! `unknown-security-attribute`: something that the other access rules would judge is unknown until apply.

mod statements;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::exposure::firewall::{denies, inbound};
use super::exposure::identities::{Identities, gives_identity};
use super::exposure::known::is_in_document;
use super::exposure::origins::{Written, awaited, origins, written};
use super::exposure::{blocks, catalogued, is_written, joined, leaves, path, predecessor, root, vocabulary};
use super::{Context, Rule, Violation};
use crate::plan::{Action, Change};
use crate::policy::catalogue::exposure::{
    ADMIN, FIREWALLS, Firewall, GUARDS, Guard, POLICIES, PRIVILEGES, PUBLIC, PolicyAttribute, Setting, WATCHED,
};
use crate::value::{AttrPath, Value, code, listed};
use statements::is_undecided;

pub static RULE: Rule = Rule {
    summary: "leaves a security attribute that the configuration sets unknown until apply",
    detail: "A policy, an inbound address range, a principal or an access switch that is not in the plan cannot be \
             checked, by the gate or by a reviewer; the finding says what it waits on. A policy that a data source \
             writes during the apply is judged by that source's arguments, and any value in a saved plan by the \
             sources inside it. Such a value is a finding here only if a part that decides is unknown, such as an \
             effect, a principal, an action or a range. An attribute that the provider merely computes is no \
             finding. Nor is a reference to a security group or an encryption key, an outbound or denying rule, or a \
             principal or role that names an identity made in the same plan, which cannot turn out to be everyone.",
    remedy: "Apply what it waits on first and plan again, or build the value from names that are known at plan time.",
    question: "What will {} allow once its values are known?",
    check: Some(check),
};

const SAVED_PLAN_ADVICE: &str = "The saved plan may settle this, so check it instead of its JSON if you can.";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Policy,
    Addresses,
    /// A principal, a role or a scope.
    Name,
    Switch,
}

/// An attribute that is unknown in the planned object.
struct Unknown {
    dotted: String,
    holds: Holds,
    /// The provider would leave it unknown even if nobody set it.
    computed: bool,
}

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let identities = LazyCell::new(|| Identities::new(cx));
    let mut by_change: BTreeMap<_, Vec<Unknown>> = BTreeMap::new();
    for (change, unknown) in unknown_attributes(cx) {
        let is_identity = || unknown.holds == Holds::Name && names_identity(cx, &identities, change, &unknown.dotted);
        let may_be_anything =
            is_left_open(cx, change, &unknown.dotted) || is_from_configuration(cx, change, &unknown) && !is_identity();
        if may_be_anything {
            by_change.entry(change.id).or_default().push(unknown);
        }
    }
    by_change.into_iter().filter_map(|(id, unknowns)| violation(cx, cx.plan.change(id).unwrapped(), unknowns)).collect()
}

/// Every unknown attribute that one of the access rules would judge.
fn unknown_attributes<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<(&'r Change<'a>, Unknown)> {
    let changes = || cx.plan.changed().filter(|change| is_written(change));
    let mut found = Vec::new();
    let mut note = |change, unknowns: Vec<Unknown>| found.extend(unknowns.into_iter().map(|unknown| (change, unknown)));
    for (change, firewall) in catalogued(changes(), &FIREWALLS) {
        note(change, in_firewall(change, cx.best_known(change), firewall));
    }
    for (change, policy) in catalogued(changes(), &POLICIES) {
        if !policy.unless.any_holds(cx.best_known(change)) {
            note(change, in_policy(cx, change, policy));
        }
    }
    let mut public = catalogued(changes(), &PUBLIC);
    // What leaves another barrier standing at its worst is not worth a review when it is merely unknown.
    public.retain(|(_, setting)| setting.at_most.is_none());
    for (change, setting) in public.into_iter().chain(catalogued(changes(), &ADMIN)) {
        note(change, in_setting(cx.best_known(change), setting));
    }
    // Most of these are inside blocks and documents, of which only the sources tell which part is unknown.
    for (change, setting) in catalogued(changes(), &PRIVILEGES) {
        let dotted = joined(setting.within.as_deref(), &setting.path);
        if cx.known().gaps(change).any(|gap| gap == dotted) {
            note(change, in_setting(cx.best_known(change), setting));
        }
    }
    for (change, guard) in catalogued(changes(), &GUARDS) {
        for dotted in guard.paths.iter().filter(|dotted| may_turn_off(cx, change, guard, dotted)) {
            note(change, at(cx.best_known(change), None, dotted, Holds::Switch, guard.computed));
        }
    }
    for (change, watched) in catalogued(changes(), &WATCHED) {
        if watched.when.all_hold(cx.best_known(change)) {
            note(change, at(cx.best_known(change), None, &watched.path, Holds::Name, false));
        }
    }
    found
}

fn may_turn_off<'r, 'a>(cx: &Context<'r, 'a>, change: &'r Change<'a>, guard: &Guard, dotted: &str) -> bool {
    // Where any value turns the switch on, an unknown one does too.
    let is_on = |object| leaves(object, dotted).any(|value| guard.on.fit(value));
    let was_on = predecessor(cx, change).map_or(guard.on_by_default, |old| is_on(old.before()));
    was_on && !is_on(change.after())
}

/// The unknown at a path of `block`, if there is one.
fn at(block: &Value<'_>, within: Option<&str>, dotted: &str, holds: Holds, computed: bool) -> Vec<Unknown> {
    let is_unknown = leaves(block, dotted).any(Value::is_unknown);
    if is_unknown { vec![Unknown { dotted: joined(within, dotted), holds, computed }] } else { Vec::new() }
}

fn in_policy<'a>(cx: &Context<'_, 'a>, change: &Change<'a>, policy: &PolicyAttribute) -> Vec<Unknown> {
    let object = cx.best_known(change);
    let whole = at(object, None, &policy.path, Holds::Policy, policy.computed);
    let Some(words) = vocabulary(change).filter(|_| whole.is_empty()) else { return whole };
    let has_unknown = leaves(object, &policy.path).any(Value::has_unknown);
    let before = predecessor(cx, change).map(Change::before);
    let has_gap = has_unknown && is_undecided(before, object, policy, words);
    let unknown = Unknown { dotted: policy.path.clone(), holds: Holds::Policy, computed: false };
    if has_gap { vec![unknown] } else { Vec::new() }
}

fn in_firewall(change: &Change<'_>, object: &Value<'_>, firewall: &Firewall) -> Vec<Unknown> {
    let within = firewall.within.as_deref();
    let mut unknowns = Vec::new();
    for rule in inbound(firewall, object).into_iter().filter(|rule| !denies(firewall, rule)) {
        if let Some(dotted) = within.filter(|_| rule.is_unknown()) {
            // Providers compute these lists only for a new object; later, only a dynamic block makes one unknown.
            let computed = change.action != Action::Update;
            unknowns.push(Unknown { dotted: dotted.to_owned(), holds: Holds::Addresses, computed });
            continue;
        }
        for dotted in firewall.sources.iter().chain(firewall.source_range.iter().flatten()) {
            unknowns.extend(at(rule, within, dotted, Holds::Addresses, firewall.computed));
        }
    }
    unknowns.sort_by(|one, other| one.dotted.cmp(&other.dotted));
    unknowns.dedup_by(|next, kept| next.dotted == kept.dotted);
    unknowns
}

fn in_setting(object: &Value<'_>, setting: &Setting) -> Vec<Unknown> {
    let within = setting.within.as_deref();
    if let Some(dotted) = within.filter(|dotted| is_in_document(dotted)) {
        let decides = leaves(object, &joined(within, &setting.path)).any(Value::is_unknown);
        let unknown = Unknown { dotted: root(dotted).to_owned(), holds: Holds::Policy, computed: setting.computed };
        return if decides { vec![unknown] } else { Vec::new() };
    }
    let holds = if setting.is.are_flags() { Holds::Switch } else { Holds::Name };
    let applies =
        |block: &&Value<'_>| block.is_unknown() || setting.when.all_hold(block) && !setting.unless.any_holds(block);
    let found = blocks(object, within).into_iter().filter(applies);
    found.flat_map(|block| at(block, within, &setting.path, holds, setting.computed)).take(1).collect()
}

/// Whether the sources give a value that may be anything at this path, around it or inside it.
fn is_left_open(cx: &Context<'_, '_>, change: &Change<'_>, dotted: &str) -> bool {
    cx.known().gaps(change).any(|gap| is_at_or_below(dotted, gap) || is_at_or_below(gap, dotted))
}

fn is_at_or_below(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_from_configuration<'a>(cx: &Context<'_, 'a>, change: &Change<'a>, unknown: &Unknown) -> bool {
    // A block that is unknown as a whole is most often one that the provider fills in.
    let is_whole_block = unknown.dotted.contains('.') && cx.best_known(change).get(root(&unknown.dotted)).is_unknown();
    let may_be_computed = unknown.computed || is_whole_block || change.computes_all_unset();
    !may_be_computed || is_set(cx, change, &unknown.dotted)
}

fn names_identity(
    cx: &Context<'_, '_>,
    identities: &Identities<'_, '_, '_>,
    change: &Change<'_>,
    dotted: &str,
) -> bool {
    // The plan does not record what a dynamic block refers to, so any origin would be a guess.
    if dotted.contains('.')
        && change.wrapping_attribute(dotted).is_none()
        && written(cx, change, dotted) == Written::Unseen
    {
        return false;
    }
    let origins = origins(cx, change, dotted);
    if origins.is_empty() {
        return identities.are_named_at(change, dotted);
    }
    origins.iter().all(|origin| gives_identity(change, origin.address.mode, origin.type_name()))
}

/// Whether the configuration is what makes a computed attribute unknown.
fn is_set(cx: &Context<'_, '_>, change: &Change<'_>, dotted: &str) -> bool {
    let Written::Expression(references) = written(cx, change, dotted) else { return false };
    // A module often passes on a variable that is null. Locals cannot be followed, so they are not trusted.
    references.iter().any(|name| name.starts_with("local.")) || !origins(cx, change, dotted).is_empty()
}

fn violation(cx: &Context<'_, '_>, change: &Change<'_>, mut unknowns: Vec<Unknown>) -> Option<Violation> {
    unknowns.sort_by(|one, other| (one.holds, &one.dotted).cmp(&(other.holds, &other.dotted)));
    unknowns.dedup_by(|next, kept| next.dotted == kept.dotted);
    let first = unknowns.first()?;
    let question = match first.holds {
        Holds::Policy => "what it allows",
        Holds::Addresses => "which addresses it lets in",
        Holds::Name => "who gets what access",
        Holds::Switch => "whether it is public",
    };
    let names = listed(unknowns.iter().map(|unknown| cx.name(&path(&unknown.dotted))));
    let verb = if unknowns.len() == 1 { "is" } else { "are" };
    let mut message = format!("{names} {verb} unknown until apply, so the plan does not show {question}.");
    let mut awaited: Vec<_> = unknowns.iter().flat_map(|unknown| awaited(cx, change, &unknown.dotted)).collect();
    awaited.sort_by_key(|origin| origin.id);
    awaited.dedup_by_key(|origin| origin.id);
    if !awaited.is_empty() {
        message += &format!(" It waits on {}.", listed(awaited.iter().map(|origin| code(&origin.address))));
    }
    let violation = Violation::on(change, message).at(AttrPath::attribute(root(&first.dotted)));
    let sources_may_tell = cx.plan.saved.is_none() && first.holds != Holds::Switch;
    Some(if sources_may_tell { violation.fix(format!("{SAVED_PLAN_ADVICE} {}", RULE.remedy)) } else { violation })
}
