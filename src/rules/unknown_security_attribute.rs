//! `unknown-security-attribute`: something that the other access rules would judge is unknown until apply.

use std::collections::BTreeMap;

use super::exposure::firewall::{denies, inbound};
use super::exposure::matching::is_listed;
use super::exposure::origins::{Written, origins, written};
use super::exposure::{blocks, catalogued, is_written, joined, leaves, path, predecessor, root, vocabulary};
use super::{Context, Rule, Violation};
use crate::address::Mode;
use crate::plan::{Action, Change};
use crate::policy::catalogue::exposure::{Firewall, Setting};
use crate::value::{AttrPath, Value, code, listed};

pub static RULE: Rule = Rule {
    summary: "leaves a security attribute that the configuration sets unknown until apply",
    detail: "A policy, an inbound address range, a principal or an access switch that is not in the plan cannot be \
             checked, by the gate or by a reviewer; the finding says what it waits on. An attribute that the provider \
             merely computes is no finding. Nor is a reference to a security group or an encryption key, an outbound \
             or denying rule, or a principal or role that names an identity made in the same plan, which cannot turn \
             out to be everyone.",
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

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let changes = || cx.plan.changed().filter(|change| is_written(change));
    let mut found: BTreeMap<_, Vec<Unknown>> = BTreeMap::new();
    let mut note = |change: &Change<'_>, unknowns: Vec<Unknown>| {
        for unknown in unknowns.into_iter().filter(|unknown| matters(cx, change, unknown)) {
            found.entry(change.id).or_default().push(unknown);
        }
    };
    for (change, firewall) in catalogued(changes(), |exposure| &exposure.firewalls) {
        note(change, in_firewall(change, firewall));
    }
    for (change, policy) in catalogued(changes(), |exposure| &exposure.policies) {
        if !policy.unless.any_holds(change.after()) {
            note(change, at(change.after(), None, &policy.path, Holds::Policy, policy.computed));
        }
    }
    let public = catalogued(changes(), |exposure| &exposure.public);
    for (change, setting) in public.into_iter().chain(catalogued(changes(), |exposure| &exposure.admin)) {
        note(change, in_setting(change, setting));
    }
    for (change, guard) in catalogued(changes(), |exposure| &exposure.guards) {
        // A switch that was not on is no finding whichever way it turns out.
        let was_on = |dotted: &&String| match predecessor(cx, change) {
            Some(old) => leaves(old.before(), dotted).any(|value| guard.on.fit(value)),
            None => guard.on_by_default,
        };
        for dotted in guard.paths.iter().filter(was_on) {
            note(change, at(change.after(), None, dotted, Holds::Switch, guard.computed));
        }
    }
    for (change, watched) in catalogued(changes(), |exposure| &exposure.watched) {
        if watched.when.all_hold(change.after()) {
            note(change, at(change.after(), None, &watched.path, Holds::Name, false));
        }
    }
    found.into_iter().filter_map(|(id, unknowns)| violation(cx, cx.plan.change(id), unknowns)).collect()
}

/// The unknown at a path of `block`, if there is one.
fn at(block: &Value<'_>, within: Option<&str>, dotted: &str, holds: Holds, computed: bool) -> Vec<Unknown> {
    let unknown = leaves(block, dotted).find(|value| value.is_unknown());
    unknown.map(|_| Unknown { dotted: joined(within, dotted), holds, computed }).into_iter().collect()
}

fn in_firewall(change: &Change<'_>, firewall: &Firewall) -> Vec<Unknown> {
    let within = firewall.within.as_deref();
    let mut unknowns = Vec::new();
    for rule in inbound(firewall, change.after()).into_iter().filter(|rule| !denies(firewall, rule)) {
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

fn in_setting(change: &Change<'_>, setting: &Setting) -> Vec<Unknown> {
    let within = setting.within.as_deref();
    if let Some(dotted) = within.filter(|_| setting.within_source.is_some()) {
        return at(change.after(), None, root(dotted), Holds::Policy, setting.computed);
    }
    let holds = if setting.is.are_flags() { Holds::Switch } else { Holds::Name };
    let applies =
        |block: &&Value<'_>| block.is_unknown() || setting.when.all_hold(block) && !setting.unless.any_holds(block);
    let found = blocks(change.after(), within).into_iter().filter(applies);
    found.flat_map(|block| at(block, within, &setting.path, holds, setting.computed)).take(1).collect()
}

fn matters(cx: &Context<'_, '_>, change: &Change<'_>, unknown: &Unknown) -> bool {
    // A block that is unknown as a whole is most often one that the provider fills in.
    let is_whole_block = unknown.dotted.contains('.') && change.after().get(root(&unknown.dotted)).is_unknown();
    if (unknown.computed || is_whole_block) && !is_set(cx, change, &unknown.dotted) {
        return false;
    }
    if unknown.holds != Holds::Name {
        return true;
    }
    let origins = origins(cx, change, &unknown.dotted);
    origins.is_empty() || !origins.iter().all(|origin| gives_one_identity(change, origin))
}

/// Whether the configuration is what makes a computed attribute unknown.
fn is_set(cx: &Context<'_, '_>, change: &Change<'_>, dotted: &str) -> bool {
    let Written::Expression(references) = written(cx, change, dotted) else { return false };
    // A module often passes on a variable that is null. Locals cannot be followed, so they are not trusted.
    references.iter().any(|name| name.starts_with("local.")) || !origins(cx, change, dotted).is_empty()
}

fn gives_one_identity(change: &Change<'_>, origin: &Change<'_>) -> bool {
    let provider = |change: &Change<'_>| change.type_name().split('_').next().map(str::to_owned);
    origin.address.mode == Mode::Managed && provider(origin) == provider(change)
        || vocabulary(change).is_some_and(|words| is_listed(&words.identity_sources, origin.type_name()))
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
