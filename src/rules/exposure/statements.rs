//! Reads the statements of a JSON policy, or of the data source that will write one during the apply.

use super::conditions::Condition;
use super::grants::Rights;
use super::origins::pending_document;
use super::{leaves, path};
use crate::plan::Change;
use crate::rules::Context;
use crate::value::{Value, listed};

pub struct Statement<'v> {
    pub allows: bool,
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

    fn from_json(statement: &'v Value<'v>) -> Self {
        // The services accept some of these names in any case.
        let field = |name: &str| {
            let found = statement.entries().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map_or_else(|| statement.get(name), |(_, value)| value)
        };
        let principal = field("Principal");
        let kinds = principal.entries().chain(principal.entries().next().is_none().then_some(("*", principal)));
        let tests = field("Condition").entries();
        Self {
            allows: field("Effect").as_str().is_some_and(|effect| effect.eq_ignore_ascii_case("allow")),
            principals: kinds.flat_map(|(kind, names)| names.one_or_many().iter().map(move |n| (kind, n))).collect(),
            has_not_principal: !field("NotPrincipal").is_empty(),
            actions: Selection::new(field("Action"), field("NotAction")),
            resources: Selection::new(field("Resource"), field("NotResource")),
            conditions: tests
                .flat_map(|(operator, keys)| keys.entries().map(|(key, values)| Condition::new(operator, key, values)))
                .collect(),
        }
    }

    fn from_block(block: &'v Value<'v>) -> Option<Self> {
        let text = |holder: &'v Value<'v>, name| holder.get(name).as_str().unwrap_or_default();
        let named = |principal| leaves(principal, "identifiers").map(move |name| (text(principal, "type"), name));
        let condition = |test| Condition::new(text(test, "test"), text(test, "variable"), Value::get(test, "values"));
        let statement = Self {
            allows: !text(block, "effect").eq_ignore_ascii_case("deny"),
            principals: leaves(block, "principals").flat_map(named).collect(),
            has_not_principal: !block.get("not_principals").items().is_empty(),
            actions: Selection::new(block.get("actions"), block.get("not_actions")),
            resources: Selection::new(block.get("resources"), block.get("not_resources")),
            conditions: leaves(block, "condition").map(condition).collect(),
        };
        let is_undecided = block.get("effect").is_unknown() || statement.conditions.iter().any(Condition::is_undecided);
        (!is_undecided).then_some(statement)
    }
}

/// Calls `judge` with the statements of each policy at a path of `object`, which is one side of `change`.
pub fn each_policy(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    object: &Value<'_>,
    dotted: &str,
    mut judge: impl FnMut(&[Statement<'_>]),
) {
    for value in leaves(object, dotted) {
        if let Some(policy) = value.embedded_json() {
            let lists = policy.entries().filter(|(key, _)| key.eq_ignore_ascii_case("Statement"));
            judge(&lists.flat_map(|(_, list)| list.one_or_many()).map(Statement::from_json).collect::<Vec<_>>());
        } else if value.is_unknown()
            && let Some(document) = pending_document(cx, change, dotted)
        {
            judge(&leaves(document, "statement").filter_map(Statement::from_block).collect::<Vec<_>>());
        }
    }
}
