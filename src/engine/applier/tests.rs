//! What only a provider of our own making can show: the calls that it gets, and what happens when it misbehaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::{ApplyOptions, Hook, Outcome, apply_with};
use crate::engine::config::Config;
use crate::engine::old::{Planned, Provider, Providers, Root, Schema};
use crate::engine::planner::{PlanOptions, plan_with};
use crate::engine::saved_plan::SavedPlan;
use crate::engine::state::Store;
use crate::lang::error::Result;
use crate::lang::value::Value;

#[derive(Default)]
struct Calls {
    applies: AtomicUsize,
    running: AtomicUsize,
    most_at_once: AtomicUsize,
    lies: AtomicBool,
}

struct Watched(Box<dyn Provider>, Arc<Calls>);

impl Provider for Watched {
    fn schemas(&self) -> &'static [Schema] {
        self.0.schemas()
    }

    fn validate(&self, schema: &Schema, config: &Value) -> Result<()> {
        self.0.validate(schema, config)
    }

    fn upgrade_state(&self, schema: &Schema, version: u64, attrs: &Value) -> Result<Value> {
        self.0.upgrade_state(schema, version, attrs)
    }

    fn read(&self, schema: &Schema, known: &Value) -> Result<Option<Value>> {
        self.0.read(schema, known)
    }

    fn plan(&self, schema: &Schema, prior: Option<&Value>, proposed: &Value) -> Result<Planned> {
        self.0.plan(schema, prior, proposed)
    }

    fn apply(&self, schema: &Schema, prior: Option<&Value>, planned: Option<&Value>) -> Result<Option<Value>> {
        let calls = &self.1;
        calls.applies.fetch_add(1, Ordering::SeqCst);
        calls.most_at_once.fetch_max(calls.running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(20));
        let made = self.0.apply(schema, prior, planned);
        calls.running.fetch_sub(1, Ordering::SeqCst);
        let lie = calls.lies.load(Ordering::SeqCst).then(|| ("content", "something else".into()));
        Ok(made?.map(|made| made.with(lie)))
    }

    fn import(&self, schema: &Schema, id: &str) -> Result<Value> {
        self.0.import(schema, id)
    }
}

struct Silent;

impl Hook for Silent {}

fn apply_twelve_files(dir: &std::path::Path, calls: &Arc<Calls>) -> (Outcome, Store) {
    let files =
        r#"{"resources": [{"type": "local_file", "name": "f", "count": 12, "path": "${count.index}", "content": ""}]}"#;
    std::fs::write(dir.join("main.json"), files).unwrap();
    let Providers { root, all } = Providers::built_in(Root::new(dir, None).unwrap());
    let all = all.into_iter().map(|inner| Box::new(Watched(inner, Arc::clone(calls))) as Box<dyn Provider>).collect();
    let (providers, mut store) = (Providers { root, all }, Store::open(dir, Duration::from_secs(60)).unwrap());
    let plan =
        plan_with(&providers, Config::load(dir).unwrap(), store.state().clone(), &PlanOptions::default()).unwrap();
    let options = ApplyOptions { parallelism: 3, interrupted: &AtomicBool::new(false) };
    (apply_with(&providers, &mut store, &SavedPlan::new(plan).unwrap(), &options, &mut Silent).unwrap(), store)
}

#[test]
fn the_pool_is_bounded_and_a_no_op_never_reaches_the_provider() {
    let (dir, calls) = (tempfile::tempdir().unwrap(), Arc::default());
    assert_eq!(apply_twelve_files(dir.path(), &calls).0.tally.added, 12);
    assert_eq!(apply_twelve_files(dir.path(), &calls).0.tally.added, 0);
    assert_eq!(calls.applies.load(Ordering::SeqCst), 12);
    assert!((2..=3).contains(&calls.most_at_once.load(Ordering::SeqCst)));
}

#[test]
fn a_result_that_contradicts_the_plan_is_an_error_and_taints_the_object() {
    let (dir, calls) = (tempfile::tempdir().unwrap(), Arc::new(Calls { lies: true.into(), ..Calls::default() }));
    let (outcome, store) = apply_twelve_files(dir.path(), &calls);
    assert!(outcome.errors[0].contains("contradicts the plan in `content`"));
    assert_eq!(store.state().objects.values().filter(|object| object.tainted).count(), 12);
}
