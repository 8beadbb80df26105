//! The resources and their dependencies as DOT or Mermaid. An arrow points at what is depended on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Graph, Node, NodeId};
use crate::engine::state::State;

#[derive(Debug, Clone, Copy)]
pub enum Notation {
    Dot,
    Mermaid,
}

impl Graph<'_> {
    /// Names need no escaping: without keys they hold no quotes.
    pub fn draw(&self, notation: Notation, state: &State) -> String {
        let is_orphan = |id: NodeId| matches!(self.dag.node(id), Node::Orphan(_));
        let blocks: BTreeMap<String, NodeId> = self.blocks.values().map(|id| (self.name(*id), *id)).collect();
        let mut edges: BTreeSet<(NodeId, NodeId)> =
            blocks.values().flat_map(|id| self.nearest_resources(*id).iter().map(|it| (*id, *it))).collect();
        for (slot, object) in &state.objects {
            let orphan = self.node_of(&slot.address).filter(|id| is_orphan(*id));
            edges.extend(object.dependencies.iter().filter_map(|address| orphan.zip(self.node_of(address))));
        }
        let node = |(name, id): (&String, &NodeId)| match (notation, is_orphan(*id)) {
            (Notation::Dot, false) => format!("  \"{name}\";\n"),
            (Notation::Dot, true) => format!("  \"{name}\" [label = \"{name} (destroy)\", style = dashed];\n"),
            (Notation::Mermaid, false) => format!("  n{id}[\"{name}\"]\n"),
            (Notation::Mermaid, true) => format!("  n{id}[\"{name} (destroy)\"]\n"),
        };
        let edge = |(from, to): (NodeId, NodeId)| match notation {
            Notation::Dot => format!("  \"{}\" -> \"{}\";\n", self.name(from), self.name(to)),
            Notation::Mermaid => format!("  n{from} --> n{to}\n"),
        };
        let body: String = blocks.iter().map(node).chain(edges.into_iter().map(edge)).collect();
        match notation {
            Notation::Dot => format!("digraph G {{\n  rankdir = \"RL\";\n  node [shape = rect];\n{body}}}\n"),
            Notation::Mermaid => format!("flowchart RL\n{body}"),
        }
    }
}
