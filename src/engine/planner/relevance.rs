//! The JSON plan's `relevant_attributes`: what the changing resources and outputs are computed from.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Planner;
use crate::address::{Address, Key};
use crate::engine::config::ROOT;
use crate::engine::graph::{Node, NodeId, reachable};
use crate::engine::plan::{Goal, OutputChange};
use crate::lang::syntax::constant_path;
use crate::lang::value::PathStep;
use crate::plan::Action;

impl Planner<'_> {
    pub(super) fn relevant_attributes(
        &self,
        outputs: &BTreeMap<String, OutputChange>,
    ) -> Vec<(Address, Vec<PathStep>)> {
        let graph = self.graph;
        let changes = |id: &NodeId| match graph.dag.node(*id) {
            Node::Resource(..) => self.changing.contains(id),
            Node::Output(ROOT, at) => {
                outputs.get(&graph.config.root().outputs[*at].name).is_some_and(|it| it.action != Action::NoOp)
            }
            _ => false,
        };
        let changing: Vec<NodeId> =
            (0..graph.dag.len()).filter(changes).filter(|_| self.options.goal != Goal::Destroy).collect();
        let mut read: HashMap<(NodeId, Option<Key>), BTreeSet<Vec<PathStep>>> = HashMap::new();
        for id in reachable(&changing, |id| graph.dag.before(id)).into_iter().chain(changing) {
            for (module, expr) in graph.exprs(id) {
                for reference in expr.references() {
                    let source = graph.resolve(module, reference).ok().flatten();
                    let Some((source, resource)) = source.and_then(|id| Some((id, graph.resource(id)?))) else {
                        continue;
                    };
                    let mut path = constant_path(reference.accesses);
                    let key = (resource.repetition.is_repeated() && !path.is_empty()).then(|| path.remove(0).into());
                    read.entry((source, key)).or_default().insert(path);
                }
            }
        }
        if read.is_empty() {
            return Vec::new();
        }
        let mut relevant = BTreeSet::new();
        for address in self.changes.keys().chain(self.prior.objects.keys()).map(|slot| &slot.address) {
            let Some(id) = graph.node_of(address) else { continue };
            let paths = [None, address.key.clone()].into_iter().filter_map(|key| read.get(&(id, key))).flatten();
            relevant.extend(paths.map(|path| (address, path)));
        }
        relevant.into_iter().map(|(address, path)| (address.clone(), path.clone())).collect()
    }
}
