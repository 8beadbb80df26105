//! Many patterns, indexed by the literal start of each name so that thousands of them cost no more than a few.

use std::collections::HashMap;

use super::{Address, Key, NameGlob, Pattern};

#[derive(Debug, Clone, Default)]
pub struct PatternSet {
    patterns: Vec<Pattern>,
    /// A trie; the first node is its root.
    nodes: Vec<Node>,
}

#[derive(Debug, Clone, Default)]
struct Node {
    by_name: HashMap<String, usize>,
    /// For globs, by the text before the first wildcard.
    by_start: HashMap<String, usize>,
    by_key: HashMap<Key, usize>,
    /// Where the patterns with `**` here go on.
    any_depth: Option<usize>,
    /// The patterns that end here.
    candidates: Vec<usize>,
}

/// Follows an edge from the node `at`, which `edge` makes lead to a fresh node if it is new.
fn follow(nodes: &mut Vec<Node>, at: usize, edge: impl FnOnce(&mut Node, usize) -> usize) -> usize {
    let fresh = nodes.len();
    let next = edge(&mut nodes[at], fresh);
    nodes.resize_with(fresh.max(next + 1), Node::default);
    next
}

fn add_step(nodes: &mut Vec<Node>, at: usize, name: &NameGlob, key: Option<&Key>) -> usize {
    let at = follow(nodes, at, |node, fresh| {
        let edges = if name.exact().is_some() { &mut node.by_name } else { &mut node.by_start };
        *edges.entry(name.literal_start().to_owned()).or_insert(fresh)
    });
    let Some(key) = key else { return at };
    follow(nodes, at, |node, fresh| *node.by_key.entry(key.clone()).or_insert(fresh))
}

impl PatternSet {
    pub fn new(patterns: Vec<Pattern>) -> Self {
        let mut nodes = vec![Node::default()];
        for (position, pattern) in patterns.iter().enumerate() {
            let mut at = 0;
            for module in &pattern.modules {
                at = add_step(&mut nodes, at, &module.name, module.key.as_ref());
            }
            if let Some(resource) = &pattern.resource {
                if pattern.any_depth {
                    at = follow(&mut nodes, at, |node, fresh| *node.any_depth.get_or_insert(fresh));
                }
                at = add_step(&mut nodes, at, &resource.type_name, None);
                at = add_step(&mut nodes, at, &resource.instance.name, resource.instance.key.as_ref());
            }
            nodes[at].candidates.push(position);
        }
        Self { patterns, nodes }
    }

    pub fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn covers(&self, address: &Address) -> bool {
        !self.covering(address).is_empty()
    }

    /// The positions of the patterns that cover `address`, in ascending order.
    pub fn covering(&self, address: &Address) -> Vec<usize> {
        let Some(root) = self.nodes.first().filter(|_| !self.is_empty()) else { return Vec::new() };
        let mut found = root.candidates.clone();
        let (mut reached, mut waiting) = (vec![root], Vec::from_iter(root.any_depth));
        for step in &address.module.0 {
            reached = self.step(&reached, &step.name, step.key.as_ref());
            found.extend(reached.iter().flat_map(|node| &node.candidates));
            waiting.extend(reached.iter().filter_map(|node| node.any_depth));
        }
        reached.extend(waiting.into_iter().map(|at| &self.nodes[at]));
        reached = self.step(&reached, &address.type_name, None);
        reached = self.step(&reached, &address.name, address.key.as_ref());
        found.extend(reached.iter().flat_map(|node| &node.candidates));
        found.retain(|&position| self.patterns[position].covers(address));
        found.sort_unstable();
        found
    }

    fn step(&self, from: &[&Node], name: &str, key: Option<&Key>) -> Vec<&Node> {
        let mut reached = Vec::new();
        for node in from {
            let longest = if node.by_start.is_empty() { 0 } else { name.len() + 1 };
            let globs = (0..longest).filter_map(|end| node.by_start.get(name.get(..end)?));
            for next in globs.chain(node.by_name.get(name)).map(|&at| &self.nodes[at]) {
                reached.push(next);
                reached.extend(key.and_then(|key| next.by_key.get(key)).map(|&at| &self.nodes[at]));
            }
        }
        reached
    }
}
