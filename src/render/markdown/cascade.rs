//! A small Mermaid graph of the replacements that other changes set off.

use std::fmt::Write;

use super::layout::{Layout, Risk};
use super::shortened;
use crate::policy::Level;
use crate::render::subject::{Changed, Origin, Subject};
use crate::review::report::ActionKind;

const MAX_NODES: usize = 10;
const MAX_LABEL_CHARS: usize = 48;
const CLASSES: &str = "  classDef block fill:#ffebe9,stroke:#cf222e,stroke-width:2px,color:#1f2328
  classDef review fill:#fff8c5,stroke:#9a6700,color:#1f2328
  classDef other fill:#f6f8fa,stroke:#8c959f,color:#1f2328
";

struct Node<'a> {
    origin: Origin<'a>,
    address: &'a str,
    /// Absent for a cause that this plan does not change, such as drift.
    changed: Option<Changed<'a>>,
}

impl Node<'_> {
    fn is(&self, origin: Origin<'_>, address: &str) -> bool {
        self.origin.position == origin.position && self.address == address
    }
}

pub struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    not_drawn: usize,
}

impl<'a> Graph<'a> {
    pub fn of(subject: &Subject<'a>) -> Self {
        let mut nodes = Vec::new();
        let mut not_drawn = 0;
        for changed in &subject.changes {
            let is_set_off = changed.change.action == ActionKind::Replace && changed.change.caused_by.is_some();
            if is_set_off && !add_with_causes(&mut nodes, subject, changed) {
                not_drawn += 1;
            }
        }
        Self { nodes, not_drawn }
    }

    /// Whether it shows every replacement with the whole way to its cause.
    pub fn is_whole(&self) -> bool {
        self.nodes.len() < MAX_NODES
    }

    pub fn offer(self, layout: &mut Layout<'a>) {
        if self.nodes.len() > 1 {
            let section = layout.page.section("", "");
            layout.offer_guide(section, Risk::Note, move || mermaid(&self.nodes, self.not_drawn));
        }
    }
}

/// Adds a change and as much of the way back to its root cause as there is room for. False if it has none itself.
fn add_with_causes<'a>(nodes: &mut Vec<Node<'a>>, subject: &Subject<'a>, follower: &Changed<'a>) -> bool {
    let origin = follower.origin;
    let mut next = Some(&*follower.change.address);
    while let Some(address) = next {
        if nodes.len() == MAX_NODES || nodes.iter().any(|node| node.is(origin, address)) {
            break;
        }
        let changed = subject.change_at(origin, address);
        nodes.push(Node { origin, address, changed });
        next = changed.and_then(|changed| changed.change.caused_by.as_deref());
    }
    nodes.iter().any(|node| node.is(origin, &follower.change.address))
}

fn mermaid(nodes: &[Node<'_>], not_drawn: usize) -> String {
    let mut graph = String::from("```mermaid\nflowchart LR\n");
    for (id, node) in nodes.iter().enumerate() {
        let change = node.changed.map(|changed| changed.change);
        let mut what = change.map_or("changed outside", |change| change.verb()).to_owned();
        if let Some(attribute) = change.and_then(|change| change.forced_by.first()) {
            let _ = write!(what, ": {}", label(attribute));
        }
        let class = match node.changed.map(|changed| changed.level) {
            Some(Level::Block) => "block",
            Some(Level::Review) => "review",
            _ => "other",
        };
        let _ = writeln!(graph, "  n{id}[\"<b>{}</b><br>{what}\"]:::{class}", label(node.address));
    }
    for (id, node) in nodes.iter().enumerate() {
        let cause = node.changed.and_then(|changed| changed.change.caused_by.as_ref());
        if let Some(from) = cause.and_then(|cause| nodes.iter().position(|other| other.is(node.origin, cause))) {
            let _ = writeln!(graph, "  n{from} --> n{id}");
        }
    }
    if not_drawn > 0 {
        let _ = writeln!(graph, "  more([\"and {not_drawn} more\"]):::other");
    }
    graph + CLASSES + "```\n"
}

/// Mermaid reads quotes, HTML, Markdown, icons and formulas in a label, so all punctuation becomes a character code.
fn label(text: &str) -> String {
    let mut label = String::new();
    for character in shortened(text, MAX_LABEL_CHARS).chars() {
        if character.is_alphanumeric() || "._- …".contains(character) {
            label.push(character);
        } else {
            let _ = write!(label, "#{};", u32::from(character));
        }
    }
    label
}
