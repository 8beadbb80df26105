//! What only a provider of our own making can show: the calls that it gets, and what happens when it misbehaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::{ApplyOptions, Hook, Outcome, apply_with};
use crate::engine::config::Config;
use crate::engine::planner::{PlanOptions, plan_with};
use crate::engine::provider::{
    Applied, ApplyRequest, ImportKey, PlanRequest, Planned, Provider, Providers, Remote, Root, Schema, SchemaKind,
};
use crate::engine::saved_plan::SavedPlan;
use crate::engine::state::{Object, Store};
use crate::lang::error::Result;
use crate::lang::value::Value;

#[derive(Default)]
struct Calls {
    applies: AtomicUsize,
    running: AtomicUsize,
    most_at_once: AtomicUsize,
    lies: AtomicBool,
}

struct Watched(Arc<dyn Provider>, Arc<Calls>);

impl Provider for Watched {
    fn schema(&self, kind: SchemaKind, name: &str) -> Result<Option<Arc<Schema>>> {
        self.0.schema(kind, name)
    }

    fn type_names(&self, kind: SchemaKind) -> Vec<String> {
        self.0.type_names(kind)
    }

    fn validate(&self, schema: &Schema, config: &Value) -> Result<()> {
        self.0.validate(schema, config)
    }

    fn upgrade_state(&self, schema: &Schema, stored: &Object) -> Result<Remote> {
        self.0.upgrade_state(schema, stored)
    }

    fn read(&self, schema: &Schema, known: &Remote, meta: &Value) -> Result<Option<Remote>> {
        self.0.read(schema, known, meta)
    }

    fn plan(&self, schema: &Schema, request: &PlanRequest<'_>) -> Result<Planned> {
        self.0.plan(schema, request)
    }

    fn apply(&self, schema: &Schema, request: &ApplyRequest<'_>) -> Applied {
        let calls = &self.1;
        calls.applies.fetch_add(1, Ordering::SeqCst);
        calls.most_at_once.fetch_max(calls.running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(20));
        let mut made = self.0.apply(schema, request);
        calls.running.fetch_sub(1, Ordering::SeqCst);
        let lie = calls.lies.load(Ordering::SeqCst).then(|| ("content", "something else".into()));
        made.object.attrs = made.object.attrs.with(lie);
        made
    }

    fn import(&self, schema: &Schema, key: &ImportKey) -> Result<Remote> {
        self.0.import(schema, key)
    }
}

struct Silent;

impl Hook for Silent {}

fn apply_twelve_files(dir: &std::path::Path, calls: &Arc<Calls>) -> (Outcome, Store) {
    let files =
        r#"{"resources": [{"type": "local_file", "name": "f", "count": 12, "path": "${count.index}", "content": ""}]}"#;
    std::fs::write(dir.join("main.json"), files).unwrap();
    let watched = |inner| Arc::new(Watched(inner, Arc::clone(calls))) as Arc<dyn Provider>;
    let providers = Providers::built_in(Root::new(dir, None).unwrap()).wrapped(watched);
    let mut store = Store::open(dir, Duration::from_secs(60)).unwrap();
    let plan =
        plan_with(&providers, Config::load(dir).unwrap(), store.state().clone(), &PlanOptions::default()).unwrap();
    let options = ApplyOptions { parallelism: 3, interrupted: &AtomicBool::new(false), assignments: &[] };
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
