//! `unknown-security-attribute`: something that the other access rules would judge is unknown until apply.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::exposure::firewall::{denies, inbound};
use super::exposure::identities::{Identities, gives_identity};
use super::exposure::known::is_in_document;
use super::exposure::origins::{Written, origins, written};
use super::exposure::statements::{Statement, each_policy};
use super::exposure::{blocks, catalogued, is_written, joined, leaves, path, predecessor, root, vocabulary};
use super::public_access::policies::audience;
use super::{Context, Rule, Violation, iam_wildcard};
use crate::plan::{Action, Change};
use crate::policy::catalogue::exposure::{
    ADMIN, FIREWALLS, Firewall, GUARDS, Governs, POLICIES, PUBLIC, PolicyAttribute, Setting, Vocabulary, WATCHED,
};
use crate::value::{AttrPath, Value, code, listed};

pub static RULE: Rule = Rule {
    summary: "leaves a security attribute that the configuration sets unknown until apply",
    detail: "A policy, an inbound address range, a principal or an access switch that is not in the plan cannot be \
             checked, by the gate or by a reviewer; the finding says what it waits on. A policy that a data source \
             writes during the apply is judged by that source's arguments, and is a finding here only if a part that \
             decides is unknown: an effect, a principal, an action or a range. An attribute that the provider merely \
             computes is no finding. Nor is a reference to a security group or an encryption key, an outbound or \
             denying rule, or a principal or role that names an identity made in the same plan, which cannot turn out \
             to be everyone.",
    remedy: "Apply what it waits on first and plan again, or build the value from names that are known at plan time.",
    check: Some(check),
};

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

fn check<'a>(cx: &Context<'_, 'a>) -> Vec<Violation> {
    let changes = || cx.plan.changed().filter(|change| is_written(change));
    let mut found: BTreeMap<_, Vec<Unknown>> = BTreeMap::new();
    let identities = LazyCell::new(|| Identities::new(cx));
    let mut note = |change: &Change<'a>, unknowns: Vec<Unknown>| {
        for unknown in unknowns.into_iter().filter(|unknown| is_from_configuration(cx, change, unknown)) {
            if unknown.holds != Holds::Name || !names_identity(cx, &identities, change, &unknown.dotted) {
                found.entry(change.id).or_default().push(unknown);
            }
        }
    };
    for (change, firewall) in catalogued(changes(), &FIREWALLS) {
        note(change, in_firewall(change, cx.best_known(change), firewall));
    }
    for (change, policy) in catalogued(changes(), &POLICIES) {
        if !policy.unless.any_holds(cx.best_known(change)) {
            note(change, in_policy(change, cx.best_known(change), policy));
        }
    }
    let mut public = catalogued(changes(), &PUBLIC);
    // What leaves another barrier standing at its worst is not worth a review when it is merely unknown.
    public.retain(|(_, setting)| setting.at_most.is_none());
    for (change, setting) in public.into_iter().chain(catalogued(changes(), &ADMIN)) {
        note(change, in_setting(cx.best_known(change), setting));
    }
    for (change, guard) in catalogued(changes(), &GUARDS) {
        // A switch that was not on is no finding whichever way it turns out.
        let was_on = |dotted: &&String| match predecessor(cx, change) {
            Some(old) => leaves(old.before(), dotted).any(|value| guard.on.fit(value)),
            None => guard.on_by_default,
        };
        // Where any value turns the switch on, an unknown one does too.
        let is_decided = |dotted: &&String| leaves(change.after(), dotted).any(|value| guard.on.fit(value));
        for dotted in guard.paths.iter().filter(was_on).filter(|dotted| !is_decided(dotted)) {
            note(change, at(cx.best_known(change), None, dotted, Holds::Switch, guard.computed));
        }
    }
    for (change, watched) in catalogued(changes(), &WATCHED) {
        if watched.when.all_hold(cx.best_known(change)) {
            note(change, at(cx.best_known(change), None, &watched.path, Holds::Name, false));
        }
    }
    found.into_iter().filter_map(|(id, unknowns)| violation(cx, cx.plan.change(id).unwrapped(), unknowns)).collect()
}

/// The unknown at a path of `block`, if there is one.
fn at(block: &Value<'_>, within: Option<&str>, dotted: &str, holds: Holds, computed: bool) -> Vec<Unknown> {
    let unknown = leaves(block, dotted).find(|value| value.is_unknown());
    unknown.map(|_| Unknown { dotted: joined(within, dotted), holds, computed }).into_iter().collect()
}

fn in_policy(change: &Change<'_>, object: &Value<'_>, policy: &PolicyAttribute) -> Vec<Unknown> {
    let whole = at(object, None, &policy.path, Holds::Policy, policy.computed);
    let Some(words) = vocabulary(change).filter(|_| whole.is_empty()) else { return whole };
    let mut has_gap = false;
    if leaves(object, &policy.path).any(Value::has_unknown) {
        each_policy(object, &policy.path, |statements| {
            has_gap |= statements.iter().any(|statement| is_undecided(statement, policy.governs, words));
        });
    }
    let unknown = Unknown { dotted: policy.path.clone(), holds: Holds::Policy, computed: false };
    has_gap.then_some(unknown).into_iter().collect()
}

/// Whether some value of a statement's unknown parts would make it a finding of another rule.
fn is_undecided(statement: &Statement<'_>, governs: Governs, words: &Vocabulary) -> bool {
    if !statement.allows {
        return !statement.denies;
    }
    let has_unknown_action = statement.actions.patterns.iter().any(Value::is_unknown);
    if governs == Governs::Identity {
        let has_unknown_resource = statement.resources.patterns.iter().any(Value::is_unknown);
        return has_unknown_action || has_unknown_resource && iam_wildcard::has_wide_actions(statement, words);
    }
    let conditions = || statement.conditions.iter();
    let is_open = statement.names_everyone() || statement.has_not_principal;
    if conditions().any(|condition| condition.admits_few(words) && !condition.has_unknown_range()) {
        return false;
    }
    // A service or a provider of tokens cannot turn out to be everyone.
    let is_unknown_caller =
        |(kind, name): &(&str, &Value<'_>)| name.is_unknown() && !["Service", "Federated"].contains(kind);
    let is_public = audience(statement, words).is_some();
    statement.principals.iter().any(is_unknown_caller)
        || is_open && conditions().any(|condition| condition.has_unknown_range())
        || is_public && (has_unknown_action || statement.has_undecided_condition())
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
    unknowns.sort_by(|a, b| a.dotted.cmp(&b.dotted));
    unknowns.dedup_by(|a, b| a.dotted == b.dotted);
    unknowns
}

fn in_setting(object: &Value<'_>, setting: &Setting) -> Vec<Unknown> {
    let within = setting.within.as_deref();
    if let Some(dotted) = within.filter(|dotted| is_in_document(dotted)) {
        let decides = leaves(object, &joined(within, &setting.path)).any(Value::is_unknown);
        let unknown = Unknown { dotted: root(dotted).to_owned(), holds: Holds::Policy, computed: setting.computed };
        return decides.then_some(unknown).into_iter().collect();
    }
    let holds = if setting.is.are_flags() { Holds::Switch } else { Holds::Name };
    let applies =
        |block: &&Value<'_>| block.is_unknown() || setting.when.all_hold(block) && !setting.unless.any_holds(block);
    let found = blocks(object, within).into_iter().filter(applies);
    found.flat_map(|block| at(block, within, &setting.path, holds, setting.computed)).take(1).collect()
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
    unknowns.sort_by(|a, b| (a.holds, &a.dotted).cmp(&(b.holds, &b.dotted)));
    unknowns.dedup_by(|a, b| a.dotted == b.dotted);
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
    let mut awaited: Vec<_> = unknowns.iter().flat_map(|unknown| origins(cx, change, &unknown.dotted)).collect();
    awaited.sort_by_key(|origin| origin.id);
    awaited.dedup_by_key(|origin| origin.id);
    if !awaited.is_empty() {
        message += &format!(" It waits on {}.", listed(awaited.iter().map(|origin| code(&origin.address))));
    }
    Some(Violation::on(change, message).at(AttrPath::attribute(root(&first.dotted))))
}
