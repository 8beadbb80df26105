//! The steps of an apply and their order.
//!
//! Writes follow the configuration's graph. Deletes go against the dependencies: early ones before the writes that
//! they bear on, and late ones (`create_before_destroy`) after. Edges join blocks, so that they stay few.

use std::collections::{BTreeSet, HashMap};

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

/// The joins before and after one block's early and late deletes.
#[derive(Clone, Copy)]
struct Gates {
    early: (NodeId, NodeId),
    late: (NodeId, NodeId),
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
        let gates: HashMap<NodeId, Gates> = blocks.map(|id| (id, add_gates(&mut self.dag))).collect();
        let (mut recorded, mut crossing) = (BTreeSet::new(), Edges::new());
        for (slot, object) in &self.plan.prior.objects {
            let block = self.graph.node_of(&slot.address);
            recorded.extend(object.dependencies.iter().filter_map(|address| block.zip(self.graph.node_of(address))));
        }
        for (change, steps) in self.plan.changes.iter().zip(&self.changes) {
            let own = gates[&steps.block];
            if let Some(write) = steps.write {
                self.dag.order(own.early.0, write);
                self.dag.order(write, own.late.1);
            }
            if let Some(delete) = steps.delete {
                let (opened, closed) = if steps.deletes_late { own.late } else { own.early };
                self.dag.order(opened, delete);
                self.dag.order(delete, closed);
            }
            let dependencies =
                self.plan.prior.objects.get(&change.slot).into_iter().flat_map(|it| it.dependencies.iter());
            for dependency in dependencies.filter_map(|address| self.graph.node_of(address)) {
                if let Some(write) = steps.write {
                    self.dag.order(gates[&dependency].early.1, write);
                }
                if let Some(delete) = steps.delete.filter(|_| steps.deletes_late) {
                    self.dag.order(self.exits[dependency], delete);
                    crossing.push((delete, gates[&dependency].early.0));
                }
            }
        }
        let configured = (0..self.exits.len()).filter(|id| gates.contains_key(id));
        let configured =
            configured.flat_map(|id| self.graph.nearest_resources(id).iter().map(move |it| (id, *it))).collect();
        for pairs in [recorded, configured] {
            let reversed = pairs.iter().flat_map(|(dependant, dependency)| {
                let (first, then) = (gates[dependant], gates[dependency]);
                [(first.early.1, then.early.0), (first.late.1, then.late.0)]
            });
            self.dag.order_where_possible(&reversed.collect::<Edges>());
        }
        self.dag.order_where_possible(&crossing);
    }

    /// A directory is made before what is in it and deleted after, and a path is given up before it is taken again.
    fn order_paths(&mut self, providers: &Providers) {
        let (mut writes, mut deletes, mut unplaced) = (Vec::new(), Vec::new(), Vec::new());
        for (change, steps) in self.plan.changes.iter().zip(&self.changes) {
            let address = &change.slot.address;
            let Some(schema) = providers.built_in_schema(address).filter(|schema| schema.built_in.occupies.is_some())
            else {
                continue;
            };
            match (steps.write, providers.place_of(address, &change.planned)) {
                (Some(write), Some(place)) => writes.push((place, (write, schema.built_in.is_container))),
                (write, _) => unplaced.extend(write),
            }
            let old = providers.place_of(address, self.plan.before(change));
            deletes.extend(old.zip(steps.delete.map(|delete| (delete, steps.deletes_late))));
        }
        let written: HashMap<&RootedPath, NodeId> = writes.iter().map(|(place, (write, _))| (place, *write)).collect();
        let deleted: HashMap<&RootedPath, (NodeId, bool)> =
            deletes.iter().map(|(place, delete)| (place, *delete)).collect();
        let (mut edges, mut guesses) = (Edges::new(), Edges::new());
        for (place, (write, _)) in &writes {
            for parent in place.parents() {
                edges.extend(written.get(&parent).map(|outer| (*outer, *write)));
                edges.extend(deleted.get(&parent).filter(|(_, late)| !late).map(|(outer, _)| (*outer, *write)));
            }
        }
        for (place, (delete, late)) in &deletes {
            edges.extend(written.get(place).map(|write| if *late { (*write, *delete) } else { (*delete, *write) }));
            for parent in place.parents() {
                edges.extend(deleted.get(&parent).map(|(outer, _)| (*delete, *outer)));
                edges.extend(written.get(&parent).filter(|_| !late).map(|outer| (*delete, *outer)));
            }
        }
        if !unplaced.is_empty() {
            // A path that is not known yet may be inside any directory.
            let directories_made = self.dag.add(Step::Join);
            guesses.extend(
                writes
                    .iter()
                    .filter(|(_, (_, is_directory))| *is_directory)
                    .map(|(_, (it, _))| (*it, directories_made)),
            );
            guesses.extend(unplaced.iter().map(|write| (directories_made, *write)));
        }
        self.dag.order_where_possible(&edges);
        self.dag.order_where_possible(&guesses);
    }
}

fn add_gates(dag: &mut Dag<Step<'_>>) -> Gates {
    let joins = [(); 4].map(|()| dag.add(Step::Join));
    joins.windows(2).for_each(|pair| dag.order(pair[0], pair[1]));
    Gates { early: (joins[0], joins[1]), late: (joins[2], joins[3]) }
}
