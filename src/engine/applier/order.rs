//! The steps of an apply and their order.
//!
//! Writes follow the configuration's graph. Deletes go against the dependencies: early ones before the writes that
//! they bear on, and late ones (`create_before_destroy`) after. Edges join blocks, so that they stay few.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::actions;
use crate::engine::graph::{Dag, Graph, NodeId};
use crate::engine::plan::{Invocation, Plan};
use crate::engine::provider::{Providers, RootedPath};
use crate::lang::Edition;
use crate::lang::error::{Result, error, fail};
use crate::plan::{Action, ReplaceOrder};
use crate::value::listed;

#[derive(Debug, Clone, Copy)]
pub enum Step<'a> {
    /// Evaluates a node of the block graph; for a resource, finds its instances.
    Enter(NodeId),
    /// Gives a resource its value, after its writes.
    Publish(NodeId),
    /// The create, update or read of the change at this position in the plan.
    Write(NodeId, usize),
    Delete(NodeId, usize),
    Invoke(NodeId, &'a Invocation),
    /// Only joins edges.
    Join,
}

type Edges = Vec<(NodeId, NodeId)>;

/// The joins before and after some of a block's deletes.
#[derive(Clone, Copy)]
struct Phase {
    start: NodeId,
    end: NodeId,
}

/// A block's early deletes end before its late ones start.
#[derive(Clone, Copy)]
struct Phases {
    early: Phase,
    late: Phase,
}

/// The write of an object that has a path.
struct PathWrite {
    place: RootedPath,
    step: NodeId,
    is_directory: bool,
}

/// The delete of an object that has a path.
struct PathDelete {
    place: RootedPath,
    step: NodeId,
    is_late: bool,
}

/// The steps of one change.
struct Steps {
    block: NodeId,
    write: Option<NodeId>,
    delete: Option<NodeId>,
    deletes_late: bool,
}

struct Builder<'a> {
    graph: &'a Graph<'a>,
    plan: &'a Plan,
    dag: Dag<Step<'a>>,
    /// For each node of the block graph, the step after which it has a value.
    exits: Vec<NodeId>,
    /// In the order of the plan's changes.
    changes: Vec<Steps>,
    /// An action that precedes a replace should also precede its delete, so that its failure costs nothing.
    actions_before_deletes: Edges,
}

pub fn order_steps<'a>(graph: &'a Graph<'a>, plan: &'a Plan, providers: &Providers) -> Result<Dag<Step<'a>>> {
    let mut builder = Builder {
        graph,
        plan,
        dag: Dag::default(),
        exits: Vec::new(),
        changes: Vec::new(),
        actions_before_deletes: Edges::new(),
    };
    builder.add_blocks();
    builder.add_changes()?;
    if builder.changes.iter().any(|steps| steps.delete.is_some()) {
        builder.order_deletes();
    }
    builder.dag.order_where_possible(&builder.actions_before_deletes);
    builder.order_paths(providers);
    if graph.config.edition() == Edition::Terraform
        && let Err(cycle) = builder.dag.sorted()
    {
        let changes = cycle.into_iter().filter_map(|step| match builder.dag.node(step) {
            Step::Write(_, position) | Step::Delete(_, position) => Some(plan.changes[*position].slot.to_string()),
            _ => None,
        });
        fail!("these changes wait for one another: {}; apply some first, with -target", listed(changes));
    }
    Ok(builder.dag)
}

impl Builder<'_> {
    /// Each `Enter` step gets the number of its node.
    fn add_blocks(&mut self) {
        self.exits = (0..self.graph.dag.len()).map(|id| self.dag.add(Step::Enter(id))).collect();
        for id in (0..self.exits.len()).filter(|id| self.graph.resource(*id).is_some()) {
            self.exits[id] = self.dag.add(Step::Publish(id));
            self.dag.order(id, self.exits[id]);
        }
        for id in 0..self.exits.len() {
            self.graph.dag.before(id).for_each(|source| self.dag.order(self.exits[source], id));
        }
    }

    fn add_changes(&mut self) -> Result<()> {
        for (position, change) in self.plan.changes.iter().enumerate() {
            let block =
                self.graph.node_of(&change.slot.address).ok_or_else(|| error!("{} has no block", change.slot))?;
            let writes = change.action != Action::NoOp && !change.action.vacates();
            let delete = change.action.destroys().then(|| self.dag.add(Step::Delete(block, position)));
            let write = writes.then(|| self.dag.add(Step::Write(block, position)));
            let was_late = || self.plan.prior.objects.get(&change.slot).is_some_and(|it| it.create_before_destroy);
            let deletes_late = change.action == Action::Replace(ReplaceOrder::CreateThenDelete)
                || (change.action == Action::Delete && (change.slot.deposed.is_some() || was_late()));
            if let Some(write) = write {
                self.dag.order(block, write);
                self.dag.order(write, self.exits[block]);
                let invocations = self.plan.invocations_of(change);
                let before = actions::add_steps(&mut self.dag, self.graph, (block, write), invocations)?;
                self.actions_before_deletes.extend(before.zip(delete));
            }
            if let Some(delete) = delete {
                self.graph.provider_blocks_of(block).for_each(|provider| self.dag.order(provider, delete));
            }
            match write.zip(delete) {
                Some((write, delete)) if deletes_late => self.dag.order(write, delete),
                Some((write, delete)) => self.dag.order(delete, write),
                None => {}
            }
            self.changes.push(Steps { block, write, delete, deletes_late });
        }
        Ok(())
    }

    /// The state's dependencies come first; the configuration's and the rest count where they do not contradict them.
    fn order_deletes(&mut self) {
        let blocks = (0..self.exits.len()).filter(|id| self.graph.address(*id).is_some());
        let phases: HashMap<NodeId, Phases> = blocks.map(|id| (id, add_phases(&mut self.dag))).collect();
        let replaced_early = self.blocks_replaced_early();
        let (mut late_before_early, mut writes_before_late) = (Edges::new(), Edges::new());
        for (change, steps) in self.plan.changes.iter().zip(&self.changes) {
            let own = phases[&steps.block];
            if let Some(write) = steps.write {
                self.dag.order(own.early.start, write);
                self.dag.order(write, own.late.end);
            }
            if let Some(delete) = steps.delete {
                let phase = if steps.deletes_late { own.late } else { own.early };
                self.dag.order(phase.start, delete);
                self.dag.order(delete, phase.end);
            }
            let Some(object) = self.plan.prior.objects.get(&change.slot) else { continue };
            let graph = self.graph;
            let dependencies = || object.dependencies.iter().filter_map(|address| graph.node_of(address));
            // Waiting for the writes would let an object outlive one that it rests on.
            let should_not_wait = steps.deletes_late && dependencies().any(|block| replaced_early.contains(&block));
            for dependency in dependencies() {
                if let Some(write) = steps.write {
                    self.dag.order(phases[&dependency].early.end, write);
                }
                if let Some(delete) = steps.delete.filter(|_| steps.deletes_late) {
                    if should_not_wait {
                        writes_before_late.push((self.exits[dependency], delete));
                    } else {
                        self.dag.order(self.exits[dependency], delete);
                    }
                    late_before_early.push((delete, phases[&dependency].early.start));
                }
            }
        }
        for dependencies in [self.recorded_dependencies(), self.configured_dependencies(&phases)] {
            let mut dependants_first = Edges::new();
            for (dependant, dependency) in &dependencies {
                let (first, then) = (phases[dependant], phases[dependency]);
                dependants_first.push((first.early.end, then.early.start));
                dependants_first.push((first.late.end, then.late.start));
            }
            self.dag.order_where_possible(&dependants_first);
        }
        self.dag.order_where_possible(&late_before_early);
        self.dag.order_where_possible(&writes_before_late);
    }

    /// The blocks of `.tf` files in which an object is deleted before its successor is made.
    fn blocks_replaced_early(&self) -> HashSet<NodeId> {
        if self.graph.config.edition() == Edition::MainJson {
            return HashSet::new();
        }
        let replaces = self.changes.iter().filter(|steps| steps.write.is_some() && steps.delete.is_some());
        replaces.filter(|steps| !steps.deletes_late).map(|steps| steps.block).collect()
    }

    /// Each block paired with each that the state says it depends on.
    fn recorded_dependencies(&self) -> BTreeSet<(NodeId, NodeId)> {
        let mut pairs = BTreeSet::new();
        for (slot, object) in &self.plan.prior.objects {
            let Some(block) = self.graph.node_of(&slot.address) else { continue };
            let dependencies = object.dependencies.iter().filter_map(|address| self.graph.node_of(address));
            pairs.extend(dependencies.map(|dependency| (block, dependency)));
        }
        pairs
    }

    /// Each block paired with the nearest that the configuration says it depends on.
    fn configured_dependencies(&self, phases: &HashMap<NodeId, Phases>) -> BTreeSet<(NodeId, NodeId)> {
        let mut pairs = BTreeSet::new();
        for &block in phases.keys() {
            pairs.extend(self.graph.nearest_resources(block).iter().map(|&dependency| (block, dependency)));
        }
        pairs
    }

    fn order_paths(&mut self, providers: &Providers) {
        let (mut writes, mut deletes, mut unplaced) = (Vec::new(), Vec::new(), Vec::new());
        for (change, steps) in self.plan.changes.iter().zip(&self.changes) {
            let address = &change.slot.address;
            let Some(schema) = providers.built_in_schema(address).filter(|schema| schema.built_in.occupies.is_some())
            else {
                continue;
            };
            if let Some(step) = steps.write {
                match providers.place_of(address, &change.planned) {
                    Some(place) => writes.push(PathWrite { place, step, is_directory: schema.built_in.is_container }),
                    None => unplaced.push(step),
                }
            }
            if let Some(step) = steps.delete
                && let Some(place) = providers.place_of(address, self.plan.before(change))
            {
                deletes.push(PathDelete { place, step, is_late: steps.deletes_late });
            }
        }
        let mut guesses = Edges::new();
        if !unplaced.is_empty() {
            // A path that is not known yet may be inside any directory.
            let directories_made = self.dag.add(Step::Join);
            let directories = writes.iter().filter(|write| write.is_directory);
            guesses.extend(directories.map(|directory| (directory.step, directories_made)));
            guesses.extend(unplaced.iter().map(|write| (directories_made, *write)));
        }
        self.dag.order_where_possible(&edges_between_paths(&writes, &deletes));
        self.dag.order_where_possible(&guesses);
    }
}

/// A directory is made before what is in it and deleted after, and a path is given up before it is taken again.
fn edges_between_paths(writes: &[PathWrite], deletes: &[PathDelete]) -> Edges {
    let written: HashMap<&RootedPath, &PathWrite> = writes.iter().map(|write| (&write.place, write)).collect();
    let deleted: HashMap<&RootedPath, &PathDelete> = deletes.iter().map(|delete| (&delete.place, delete)).collect();
    let mut edges = Edges::new();
    for write in writes {
        for parent in write.place.parents() {
            if let Some(outer) = written.get(&parent) {
                edges.push((outer.step, write.step));
            }
            if let Some(outer) = deleted.get(&parent).filter(|outer| !outer.is_late) {
                edges.push((outer.step, write.step));
            }
        }
    }
    for delete in deletes {
        if let Some(write) = written.get(&delete.place) {
            edges.push(if delete.is_late { (write.step, delete.step) } else { (delete.step, write.step) });
        }
        for parent in delete.place.parents() {
            if let Some(outer) = deleted.get(&parent) {
                edges.push((delete.step, outer.step));
            }
            if let Some(outer) = written.get(&parent).filter(|_| !delete.is_late) {
                edges.push((delete.step, outer.step));
            }
        }
    }
    edges
}

fn add_phases(dag: &mut Dag<Step<'_>>) -> Phases {
    let early = Phase { start: dag.add(Step::Join), end: dag.add(Step::Join) };
    let late = Phase { start: dag.add(Step::Join), end: dag.add(Step::Join) };
    dag.order(early.start, early.end);
    dag.order(early.end, late.start);
    dag.order(late.start, late.end);
    Phases { early, late }
}
