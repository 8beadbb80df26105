//! A custom rule's condition: CEL that can answer "undecided".
//!
//! The `cel` crate parses and evaluates, but has no unknown values. So [`compile`] routes each access to the plan
//! through a function in [`operators`] that fails on one; CEL's `&&`, `||`, `exists` and `all` absorb a failure where
//! the answer is certain without it.

mod compile;
mod number;
mod operators;
mod tally;
mod values;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use cel::common::types::{CelBool, CelString};
use cel::{ExecutionError, IdedExpr};

use crate::plan::Change;
use crate::value::AttrPath;

const LONGEST: usize = 4096;
/// Enough for the longest condition in a debug build. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 128 << 20;

#[derive(Debug, Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Condition {
    text: String,
    expression: Arc<IdedExpr>,
    reads: Reads,
}

/// What a condition looks at, so that nothing else has to be handed to it.
#[derive(Debug, Clone, Default)]
struct Reads {
    variables: BTreeSet<String>,
    /// The top-level attributes of `before` and `after` that it names.
    attributes: BTreeSet<String>,
    /// It also uses one of the two in another way, which may reach any attribute.
    any_attribute: bool,
    /// The names that it compares `action` with.
    actions: BTreeSet<String>,
}

pub enum Answer {
    Known(bool),
    /// It depends on these attributes, which are known only after apply.
    Undecided(Vec<AttrPath>),
}

impl Condition {
    /// # Errors
    /// Every mistake in the text.
    pub fn parse(text: &str) -> Result<Self, Vec<String>> {
        if text.len() > LONGEST {
            return Err(vec![format!("it is longer than the limit of {LONGEST} bytes; split the rule")]);
        }
        let (expression, reads) =
            with_deep_stack(|| compile::compile(text)).map_err(|error| vec![error.to_string()])??;
        Ok(Self { text: text.to_owned(), expression: Arc::new(expression), reads })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it compares `action` with this name.
    pub fn names_action(&self, name: &str) -> bool {
        self.reads.actions.contains(name)
    }

    /// Call this inside [`with_deep_stack`].
    ///
    /// # Errors
    /// Why it could not be evaluated, in words that hold no value from the plan.
    pub fn answer(&self, change: &Change<'_>) -> Result<Answer, String> {
        let mut context = cel::Context::with_env(operators::environment()?);
        let wanted = |name: &str| self.reads.any_attribute || self.reads.attributes.contains(name);
        for variable in &self.reads.variables {
            let value = match variable.as_str() {
                "before" => values::object(change.before(), &wanted),
                "after" => values::object(change.after(), &wanted),
                "changed" => values::changed_paths(change),
                "action" => Box::new(CelString::from(change.action.name())),
                "type" => Box::new(CelString::from(change.type_name())),
                _ => Box::new(CelString::from(change.address.to_string())),
            };
            context.add_variable_as_val(variable, value);
        }
        tally::start();
        let result = cel::Value::resolve_val(&self.expression, &context);
        match (result, tally::unknowns()) {
            (Ok(value), _) => match value.downcast_ref::<CelBool>() {
                Some(holds) => Ok(Answer::Known(*holds.inner())),
                None => Err(format!("it gives a value of type {}, not true or false", value.get_type().name())),
            },
            (Err(error), unknowns) if unknowns.is_empty() || tally::is_spent() => Err(in_words(&error)),
            // Any other failure may lie in a branch that the unknown value rules out.
            (Err(_), unknowns) => Ok(Answer::Undecided(unknowns)),
        }
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).map_err(|mistakes| mistakes.join("; "))
    }
}

/// Runs `work` on a stack that holds any condition within the limits: `cel` recurses with large frames.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        worker.join().map_err(|_| io::Error::other("the CEL library gave up on it"))
    })
}

/// Most of `cel`'s own messages quote the values involved, so only those that name types alone are passed on.
fn in_words(error: &ExecutionError) -> String {
    match error {
        ExecutionError::FunctionError { function, message } if function == operators::OWN_ERROR => message.clone(),
        ExecutionError::FunctionError { function, .. } => format!("`{function}` cannot take the value it was given"),
        ExecutionError::NoSuchOverload(overload) => operators::wrong_types(
            overload.function().trim_matches('_'),
            overload.argument_types().iter().map(String::as_str),
        ),
        ExecutionError::UnexpectedType { got, want } => format!("it has a value of type {got} where it needs {want}"),
        ExecutionError::Overflow(..) => "a number is out of range".into(),
        _ => "an operator cannot take the values it was given".into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::plan::read_plans;

    const PLAN: &str = r#"{"format_version":"1.2","planned_values":{},"resource_changes":[{"address":"a_b.c","change":{
        "actions":["update"],"before":{"s":"CANARY","n":1},"after_unknown":{"u":true,"l":[false,true]},
        "after":{"s":"CANARY","n":4242424242,"l":["CANARY",null],"m":{"CANARY":1.5},"z":null}}}]}"#;

    fn expression() -> impl Strategy<Value = String> {
        const LEAVES: &[&str] = &[
            "after.s", "after.n", "after.l", "after.m", "after.z", "after.u", "before", "changed", "0", "true", "'é'",
        ];
        const SHAPES: &[&str] = &[
            "(A == B)",
            "(A < B)",
            "(A + B)",
            "(A * B)",
            "(A % B)",
            "(A in B)",
            "(A || B)",
            "A[B]",
            "{A: B}",
            "[A, B]",
            "A.matches(B)",
            "A.substring(B)",
            "A.split(B)",
            "A.exists(x, B)",
            "A.map(x, x + B)",
            "int(A)",
            "uint(A)",
            "double(A)",
            "string(A)",
            "fromJson(A)",
            "(-A)",
            "(A ? B : B)",
            "size(A)",
        ];
        prop::sample::select(LEAVES).prop_map(str::to_owned).prop_recursive(3, 8, 2, |inner| {
            (prop::sample::select(SHAPES), inner.clone(), inner)
                .prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_condition_panics_or_shows_a_value(text in expression()) {
            let Ok(condition) = Condition::parse(&text) else { return Ok(()) };
            let plan = read_plans(PLAN).remove(0).unwrap();
            let said = with_deep_stack(|| condition.answer(&plan.changes[0]).err()).unwrap().unwrap_or_default();
            prop_assert!(!said.contains("CANARY") && !said.contains("4242"), "{said}");
        }
    }
}
