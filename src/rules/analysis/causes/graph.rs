//! Which changes feed which. Many readers of many changes meet in one junction, which keeps the graph linear.

use crate::plan::ChangeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(usize);

/// The first nodes are the plan's changes, in order; the rest are junctions.
pub struct Graph {
    change_count: usize,
    junctions: Vec<Junction>,
}

struct Junction {
    inputs: Vec<NodeId>,
    /// The change behind the first input, which stands for all of them in a chain.
    first: ChangeId,
}

impl From<ChangeId> for NodeId {
    fn from(change: ChangeId) -> Self {
        Self(change.0)
    }
}

impl Graph {
    pub fn new(change_count: usize) -> Self {
        Self { change_count, junctions: Vec::new() }
    }

    /// A node that is fed by all of `inputs`, the likeliest cause first.
    pub fn join(&mut self, inputs: impl IntoIterator<Item = NodeId>) -> Option<NodeId> {
        let mut inputs: Vec<_> = inputs.into_iter().collect();
        inputs.dedup();
        let first = *inputs.first()?;
        if inputs.len() == 1 {
            return Some(first);
        }
        self.junctions.push(Junction { first: self.first(first), inputs });
        Some(NodeId(self.change_count + self.junctions.len() - 1))
    }

    fn junction(&self, node: NodeId) -> Option<&Junction> {
        self.junctions.get(node.0.checked_sub(self.change_count)?)
    }

    pub fn first(&self, node: NodeId) -> ChangeId {
        self.junction(node).map_or(ChangeId(node.0), |junction| junction.first)
    }

    /// Up to `limit` of the changes behind `node`.
    pub fn some_changes(&self, node: NodeId, limit: usize) -> Vec<ChangeId> {
        let (mut waiting, mut found) = (vec![node], Vec::new());
        for _ in 0..limit * 16 {
            let Some(next) = waiting.pop().filter(|_| found.len() < limit) else { break };
            match self.junction(next) {
                Some(junction) => waiting.extend(junction.inputs.iter().take(limit).rev()),
                None if found.contains(&ChangeId(next.0)) => {}
                None => found.push(ChangeId(next.0)),
            }
        }
        found
    }

    /// For each change that follows from one of `starts`, the nearest such start. `feeds` says what feeds each change.
    pub fn spread(&self, feeds: &[(NodeId, ChangeId)], starts: &[ChangeId]) -> Vec<Option<ChangeId>> {
        let mut readers = vec![Vec::new(); self.change_count + self.junctions.len()];
        for (position, junction) in self.junctions.iter().enumerate() {
            for input in &junction.inputs {
                readers[input.0].push(self.change_count + position);
            }
        }
        for (input, change) in feeds {
            readers[input.0].push(change.0);
        }
        let mut reached = vec![None; readers.len()];
        for start in starts {
            reached[start.0] = Some(*start);
        }
        let mut waiting: std::collections::VecDeque<_> = starts.iter().map(|start| start.0).collect();
        while let Some(node) = waiting.pop_front() {
            for &reader in &readers[node] {
                if reached[reader].is_none() {
                    reached[reader] = reached[node];
                    waiting.push_back(reader);
                }
            }
        }
        reached.truncate(self.change_count);
        reached
    }
}
