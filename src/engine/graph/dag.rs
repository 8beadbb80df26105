//! A graph of things that must happen in order, and the bookkeeping for walking it. It knows nothing of resources.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

pub type NodeId = usize;

/// An edge leads from what comes first to what waits for it.
pub struct Dag<N>(DiGraph<N, ()>);

impl<N> Default for Dag<N> {
    fn default() -> Self {
        Self(DiGraph::new())
    }
}

impl<N> Dag<N> {
    pub fn add(&mut self, node: N) -> NodeId {
        self.0.add_node(node).index()
    }

    pub fn len(&self) -> usize {
        self.0.node_count()
    }

    pub fn node(&self, id: NodeId) -> &N {
        &self.0[NodeIndex::new(id)]
    }

    pub fn order(&mut self, first: NodeId, then: NodeId) {
        self.0.add_edge(NodeIndex::new(first), NodeIndex::new(then), ());
    }

    /// Adds those of `wishes` that lie on no cycle.
    pub fn order_where_possible(&mut self, wishes: &[(NodeId, NodeId)]) {
        let settled = self.0.edge_count();
        wishes.iter().for_each(|&(first, then)| self.order(first, then));
        if wishes.is_empty() || toposort(&self.0, None).is_ok() {
            return;
        }
        let mut component = vec![0; self.len()];
        for (number, members) in kosaraju_scc(&self.0).iter().enumerate() {
            members.iter().for_each(|member| component[member.index()] = number);
        }
        let kept: Vec<_> =
            self.0.raw_edges()[..settled].iter().map(|it| (it.source().index(), it.target().index())).collect();
        self.0.clear_edges();
        for &(first, then) in kept.iter().chain(wishes.iter().filter(|(a, b)| component[*a] != component[*b])) {
            self.order(first, then);
        }
    }

    pub fn before(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.0.neighbors_directed(NodeIndex::new(id), Incoming).map(NodeIndex::index)
    }

    pub fn after(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.0.neighbors_directed(NodeIndex::new(id), Outgoing).map(NodeIndex::index)
    }

    /// Every node after those that it waits for, or else a cycle in which each node waits for the next.
    pub fn sorted(&self) -> Result<Vec<NodeId>, Vec<NodeId>> {
        let (mut schedule, mut sorted) = (Schedule::new(self), Vec::with_capacity(self.len()));
        while let Some(id) = schedule.take() {
            schedule.complete(id);
            sorted.push(id);
        }
        // What was never ready waits for another such node, so following them must come round.
        let stuck = |id: &NodeId| schedule.waiting[*id] > 0;
        let (mut path, mut positions, mut next) = (Vec::new(), HashMap::new(), (0..self.len()).find(stuck));
        while let Some(id) = next {
            if let Some(start) = positions.insert(id, path.len()) {
                return Err(path.split_off(start));
            }
            path.push(id);
            next = self.before(id).find(stuck);
        }
        Ok(sorted)
    }
}

/// Everything one or more steps of `next` away from `start`.
pub fn reachable<I: IntoIterator<Item = NodeId>>(start: &[NodeId], next: impl Fn(NodeId) -> I) -> HashSet<NodeId> {
    let (mut found, mut pending) = (HashSet::new(), start.to_vec());
    while let Some(id) = pending.pop() {
        pending.extend(next(id).into_iter().filter(|other| found.insert(*other)));
    }
    found
}

/// Hands out the nodes that are ready. One that is never completed holds back all that depends on it.
pub struct Schedule<'a, N> {
    dag: &'a Dag<N>,
    waiting: Vec<usize>,
    ready: BinaryHeap<Reverse<NodeId>>,
}

impl<'a, N> Schedule<'a, N> {
    pub fn new(dag: &'a Dag<N>) -> Self {
        let waiting: Vec<usize> = (0..dag.len()).map(|id| dag.before(id).count()).collect();
        Self { ready: (0..dag.len()).filter(|id| waiting[*id] == 0).map(Reverse).collect(), dag, waiting }
    }

    /// The lowest ready node, so that a walk is repeatable.
    pub fn take(&mut self) -> Option<NodeId> {
        self.ready.pop().map(|Reverse(id)| id)
    }

    pub fn put_back(&mut self, id: NodeId) {
        self.ready.push(Reverse(id));
    }

    pub fn complete(&mut self, id: NodeId) {
        for next in self.dag.after(id) {
            self.waiting[next] -= 1;
            if self.waiting[next] == 0 {
                self.ready.push(Reverse(next));
            }
        }
    }
}
