//! Compiles Rego for regorus, and evaluates it as conftest would.

mod builtins;
mod chains;
mod checks;
mod data;
mod edits;
mod errors;
mod json;
mod metadata;
mod negation;
mod outline;
mod patterns;
mod sprintf;
mod syntax;
mod templates;
mod translate;
mod variables;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use regorus::utils::limits::ExecutionTimerConfig;
use regorus::{Engine, LimitError, Value};

use super::sources::Sources;
use super::{Check, Files, Raised, TestResult};
use crate::policy::condition::with_deep_stack;
use crate::policy::error::Mistake;
use checks::Query;
use errors::RegoLine;
use outline::Outline;
use syntax::Parsed;
use translate::Notes;

/// How many steps of evaluation pass between two looks at the clock.
const STEPS_PER_LOOK: NonZeroU32 = NonZeroU32::new(256).unwrap();

#[derive(Debug)]
pub struct Program {
    /// It has the modules and the data. Each evaluation works on a copy.
    engine: Engine,
    queries: Vec<Query>,
    notes: Notes,
}

impl Program {
    pub fn compile(sources: &mut Sources<'_>) -> Result<Self, Vec<Mistake>> {
        let modules = errors::all(sources.modules.iter().map(|(file, text)| Parsed::new(file, text)))?;
        let outline = Outline::of(&modules);
        let mut notes = Notes::default();
        let mut engine = syntax::new_engine();
        for module in &modules {
            let text = translate::module(module, &outline, &mut notes);
            engine.set_rego_v0(module.is_v0);
            if let Err(error) = engine.add_policy(module.file.name(), text) {
                notes.mistakes.push(errors::in_policy(&error.to_string(), &module.place(1)));
            }
        }
        engine.set_rego_v0(false);
        for (place, text) in outline.joining_modules() {
            if let Err(error) = engine.add_policy(place.file.clone(), text) {
                notes.mistakes.push(errors::in_policy(&error.to_string(), place));
            }
        }
        let queries = checks::find(&modules, sources.entries, &mut notes.mistakes);
        let start = RegoLine { file: sources.entries[0].path.to_string_lossy().into_owned(), line: None };
        if queries.is_empty() && notes.tests.is_empty() && notes.mistakes.is_empty() {
            notes.mistakes.push(start.mistake("no `deny`, `violation` or `warn` rule is evaluated, so all would pass"));
        }
        if !notes.mistakes.is_empty() {
            return Err(notes.mistakes);
        }

        let data = data::load(sources, &notes.data)?;
        let prepared = builtins::add_to(&mut engine)
            .and_then(|()| engine.add_data(data).map_err(|error| error.to_string()))
            // The first query has regorus analyse the modules, which finds unsafe variables.
            .and_then(|()| engine.eval_query("true".into(), false).map_err(|error| error.to_string()));
        prepared.map_err(|error| vec![errors::in_policy(&error, &start)])?;
        Ok(Self { engine, queries, notes })
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.queries.iter().map(|query| &query.check)
    }

    pub fn evaluate(&self, plan_name: &str, json: &str, budget: Duration) -> Result<Vec<Raised<'_>>, String> {
        let mut engine = self.engine.clone();
        let input = json::members(json, |name| self.notes.input.includes(name));
        engine.set_input(input.map_err(|error| format!("the plan cannot be given to Rego: {error}"))?);
        if self.notes.data.includes(data::OF_CONFTEST) {
            engine.add_data(data::about_file(plan_name)).map_err(|error| error.to_string())?;
        }
        // One query for all, so that a rule which several checks share is evaluated once.
        let parts: Vec<_> = self.queries.iter().map(|query| query.text.as_str()).collect();
        let failed = |mistake: Mistake| format!("the Rego policy failed at {mistake}");
        let answers = self.ask(engine, format!("[{}]", parts.join(", ")), budget).map_err(failed)?;
        let mut raised = Vec::new();
        for (position, query) in self.queries.iter().enumerate() {
            raised.extend(query.results(&answers[position]).map_err(failed)?);
        }
        Ok(raised)
    }

    pub fn run_tests(&self, files: &dyn Files, budget: Duration) -> Vec<TestResult> {
        let read = |name: &String| (name.clone(), data::read_fixture(Path::new(name), files));
        let fixtures: BTreeMap<_, _> = self.notes.fixtures.iter().map(read).collect();
        let mut engine = self.engine.clone();
        let is_ready = builtins::add_fixtures(&mut engine, fixtures);
        let run = |test: &translate::Test| {
            is_ready.clone().map_err(|error| test.place.mistake(error))?;
            let values = self.ask(engine.clone(), syntax::if_defined(&test.reference), budget)?;
            Ok(holds(&values[0]))
        };
        let tests = self.notes.tests.iter();
        tests
            .map(|test| TestResult { name: test.name.clone(), origin: test.place.to_string(), passed: run(test) })
            .collect()
    }

    /// The value of an expression that is always defined.
    fn ask(&self, mut engine: Engine, expression: String, budget: Duration) -> Result<Value, Mistake> {
        let entered = Arc::new(AtomicUsize::new(0));
        let place = || self.notes.entrances.get(entered.load(Ordering::Relaxed)).cloned().unwrap_or_default();
        builtins::add_entrance(&mut engine, Arc::clone(&entered)).map_err(|error| place().mistake(error))?;
        engine.set_execution_timer_config(ExecutionTimerConfig { limit: budget, check_interval: STEPS_PER_LOOK });
        match with_deep_stack(move || engine.eval_query(expression, false)) {
            Ok(Ok(answer)) => {
                let value = answer.result.first().and_then(|result| result.expressions.first());
                value.map(|found| found.value.clone()).ok_or_else(|| place().mistake("the Rego engine gave no answer"))
            }
            Ok(Err(error)) if matches!(error.downcast_ref(), Some(LimitError::TimeLimitExceeded { .. })) => {
                Err(place().mistake(format!(
                    "the time limit of {} s ran out in this rule; make it cheaper, or raise `timeout_seconds` under \
                     [[rego]]",
                    budget.as_secs()
                )))
            }
            Ok(Err(error)) => Err(errors::without_values(&error.to_string(), &place())),
            Err(_) => Err(place().mistake("the Rego engine gave up on this rule")),
        }
    }
}

/// A test with cases gives an object, all of whose members must hold.
fn holds(result: &Value) -> bool {
    match result {
        Value::Object(cases) => !cases.is_empty() && cases.values().all(holds),
        _ => *result == Value::Bool(true),
    }
}
