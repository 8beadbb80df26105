//! Many patterns, indexed by their literal beginnings so that thousands of them cost no more than a few.

use std::collections::HashMap;

use super::{Address, Key, Pattern};

#[derive(Debug, Clone, Default)]
pub struct PatternSet {
    patterns: Vec<Pattern>,
    /// A trie; the first node is its root.
    nodes: Vec<Node>,
}

#[derive(Debug, Clone, Default)]
struct Node {
    by_name: HashMap<String, usize>,
    by_key: HashMap<Key, usize>,
    /// The patterns whose literal beginning ends here.
    candidates: Vec<usize>,
}

impl PatternSet {
    pub fn new(patterns: Vec<Pattern>) -> Self {
        let mut nodes = vec![Node::default()];
        for (position, pattern) in patterns.iter().enumerate() {
            let modules = pattern.modules.iter().map(|step| (&step.name, step.key.as_ref()));
            let resource = pattern.resource.iter().filter(|_| !pattern.any_depth).flat_map(|resource| {
                [(&resource.type_name, None), (&resource.instance.name, resource.instance.key.as_ref())]
            });
            let mut at = 0;
            for (name, key) in modules.chain(resource).map_while(|(glob, key)| Some((glob.exact()?, key))) {
                let fresh = nodes.len();
                at = *nodes[at].by_name.entry(name.to_owned()).or_insert(fresh);
                nodes.resize_with(fresh.max(at + 1), Node::default);
                if let Some(key) = key {
                    let fresh = nodes.len();
                    at = *nodes[at].by_key.entry(key.clone()).or_insert(fresh);
                    nodes.resize_with(fresh.max(at + 1), Node::default);
                }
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
        let modules = address.module.0.iter().map(|step| (&step.name, step.key.as_ref()));
        let mut found = root.candidates.clone();
        let mut reached = vec![root];
        for (name, key) in modules.chain([(&address.type_name, None), (&address.name, address.key.as_ref())]) {
            reached = reached
                .iter()
                .filter_map(|node| self.nodes.get(*node.by_name.get(name)?))
                .flat_map(|node| [Some(node), key.and_then(|key| self.nodes.get(*node.by_key.get(key)?))])
                .flatten()
                .collect();
            found.extend(reached.iter().flat_map(|node| &node.candidates));
        }
        found.retain(|&position| self.patterns[position].covers(address));
        found.sort_unstable();
        found
    }
}
