//! Reads the statements of a JSON policy.

use super::conditions::{Condition, is_particular};
use super::grants::Rights;
use super::{leaves, path};
use crate::policy::catalogue::exposure::Vocabulary;
use crate::policy::catalogue::wildcard_matches;
use crate::rules::Context;
use crate::value::{Value, listed};

pub struct Statement<'v> {
    /// A statement whose effect is unknown neither allows nor denies.
    pub allows: bool,
    pub denies: bool,
    /// Each with its kind, such as `AWS` or `Federated`.
    pub principals: Vec<(&'v str, &'v Value<'v>)>,
    pub has_not_principal: bool,
    pub actions: Selection<'v>,
    pub resources: Selection<'v>,
    pub conditions: Vec<Condition<'v>>,
}

/// Some patterns, or everything but them.
pub struct Selection<'v> {
    pub patterns: &'v [Value<'v>],
    pub is_inverted: bool,
}

impl<'v> Selection<'v> {
    fn new(named: &'v Value<'v>, excepted: &'v Value<'v>) -> Self {
        let is_inverted = named.is_empty() && !excepted.is_empty();
        Self { patterns: if is_inverted { excepted } else { named }.one_or_many(), is_inverted }
    }

    pub fn texts(&self) -> impl Iterator<Item = &'v str> + use<'v> {
        self.patterns.iter().filter_map(Value::as_str)
    }

    /// An inverted or absent selection counts as everything.
    fn as_patterns(&self) -> Vec<Option<String>> {
        if self.is_inverted || self.patterns.is_empty() {
            return vec![Some("*".into())];
        }
        self.patterns.iter().map(|pattern| pattern.as_str().map(str::to_owned)).collect()
    }

    /// The patterns, redacted and set as code.
    pub fn shown(&self, cx: &Context<'_, '_>, attribute: &str) -> String {
        listed(self.patterns.iter().map(|pattern| cx.show(&path(attribute), pattern)))
    }
}

impl<'v> Statement<'v> {
    pub fn rights(&self) -> Rights {
        Rights { actions: self.actions.as_patterns(), resources: self.resources.as_patterns() }
    }

    /// The principals of these kinds whose names are known.
    pub fn principals_of<'s>(&'s self, kinds: &'s [&str]) -> impl Iterator<Item = &'v Value<'v>> + 's {
        let of_kind = self.principals.iter().filter(|(kind, name)| kinds.contains(kind) && name.as_str().is_some());
        of_kind.map(|(_, name)| *name)
    }

    pub fn has_federated_principal(&self) -> bool {
        self.principals.iter().any(|(kind, _)| *kind == "Federated")
    }

    /// Whether one of the patterns under `Action` or `NotAction` matches this action.
    pub fn names_action(&self, action: &str) -> bool {
        self.actions.texts().any(|pattern| wildcard_matches(pattern, action))
    }

    pub fn has_undecided_condition(&self) -> bool {
        self.conditions.iter().any(Condition::is_undecided)
    }

    /// Whether a principal stands for all accounts.
    pub fn names_everyone(&self) -> bool {
        let callers = self.principals.iter().filter(|(kind, _)| *kind != "Service");
        let mut names = callers.filter_map(|(_, name)| name.as_str());
        names.any(|name| name == "*" || name.starts_with("arn:") && !is_particular(name))
    }

    /// Whether it is about every resource, or all but some.
    pub fn is_on_everything(&self, words: &Vocabulary) -> bool {
        self.resources.texts().any(is_everything) != self.resources.is_inverted
            && !self.conditions.iter().any(|condition| condition.narrows_resources(words))
    }

    fn from_json(statement: &'v Value<'v>) -> Self {
        // The services accept some of these names in any case.
        let field = |name: &str| {
            let found = statement.entries().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map_or_else(|| statement.get(name), |(_, value)| value)
        };
        let tests = field("Condition").entries();
        let has_effect = |wanted| field("Effect").as_str().is_some_and(|effect| effect.eq_ignore_ascii_case(wanted));
        let mut conditions: Vec<_> = tests.flat_map(|(operator, keys)| conditions_under(operator, keys)).collect();
        if field("Condition").is_unknown() {
            conditions.push(Condition::new("", "", field("Condition")));
        }
        Self {
            allows: has_effect("allow"),
            denies: has_effect("deny"),
            principals: principals_in(field("Principal")),
            has_not_principal: !field("NotPrincipal").is_empty(),
            actions: Selection::new(field("Action"), field("NotAction")),
            resources: Selection::new(field("Resource"), field("NotResource")),
            conditions,
        }
    }
}

/// Each principal with its kind. One that is written without a kind gets `*`.
fn principals_in<'v>(principal: &'v Value<'v>) -> Vec<(&'v str, &'v Value<'v>)> {
    let mut principals = Vec::new();
    let without_kind = principal.entries().next().is_none().then_some(("*", principal));
    for (kind, names) in principal.entries().chain(without_kind) {
        principals.extend(names.one_or_many().iter().map(|name| (kind, name)));
    }
    principals
}

fn conditions_under<'v>(operator: &str, keys: &'v Value<'v>) -> Vec<Condition<'v>> {
    if keys.is_unknown() {
        return vec![Condition::new(operator, "", keys)];
    }
    keys.entries().map(|(key, values)| Condition::new(operator, key, values)).collect()
}

/// Whether a pattern of actions or resources matches them all.
pub fn is_everything(pattern: &str) -> bool {
    let rest = pattern.strip_prefix("arn:").map_or(pattern, |arn| arn.strip_prefix("aws:").unwrap_or(arn));
    rest.contains('*') && rest.chars().all(|c| matches!(c, '*' | ':' | '/'))
}

/// Calls `judge` with the statements of each policy at a path of `object`. Any part of a statement may be unknown.
pub fn each_policy(object: &Value<'_>, dotted: &str, mut judge: impl FnMut(&[Statement<'_>])) {
    for value in leaves(object, dotted) {
        let json = value.embedded_json();
        let statements = statements_of(json.as_ref().unwrap_or(value));
        judge(&statements.into_iter().map(Statement::from_json).collect::<Vec<_>>());
    }
}

/// The statements of a policy. One that is unknown as a whole has one unknown statement.
pub fn statements_of<'v, 'a>(policy: &'v Value<'a>) -> Vec<&'v Value<'a>> {
    if policy.is_unknown() {
        return vec![policy];
    }
    let lists = policy.entries().filter(|(key, _)| key.eq_ignore_ascii_case("Statement"));
    lists.flat_map(|(_, list)| list.one_or_many()).collect()
}
