//! What each change directly follows from.

use std::collections::HashMap;

use super::graph::{Graph, NodeId};
use super::influence::{Ground, Influence, Influences};
use super::matching_values::MatchingValues;
use super::selection::{Seen, Selector};
use crate::address::{Address, ModulePath};
use crate::config::{BlockId, Tree};
use crate::lang;
use crate::plan::{Action, Change, ChangeId, Dependency, Plan, Reason};
use crate::source::{Outline, Tracer};
use crate::value::{AttrPath, Kind, Value};

/// One way in which a change follows from others.
#[derive(Clone)]
pub struct Link {
    pub from: NodeId,
    pub through: Through,
}

#[derive(Clone)]
pub enum Through {
    Attribute(AttrPath),
    /// `replace_triggered_by`
    Trigger,
    /// `count` or `for_each`
    Repetition,
    /// A data source is read only after a change to something it depends on.
    Postponement,
}

/// The changed instances of one resource.
#[derive(Clone, Copy)]
struct ChangedInstances {
    with_unknowns: Option<NodeId>,
    all: Option<NodeId>,
}

pub struct Linker<'p, 'a> {
    pub graph: Graph,
    plan: &'p Plan<'a>,
    tracer: Tracer<'p>,
    selector: Selector<'p, 'a>,
    influences: Influences,
    matching_values: MatchingValues<'p>,
    of_resources: HashMap<Address, ChangedInstances>,
    of_calls: HashMap<ModulePath, Option<NodeId>>,
}

impl<'p, 'a> Linker<'p, 'a> {
    pub fn new(seen: Seen<'p, 'a>, sources: Option<&'p Tree>) -> Self {
        let plan = seen.plan;
        Self {
            graph: Graph::new(plan.changes.len()),
            plan,
            tracer: Tracer::new(sources, plan),
            selector: Selector::new(seen),
            influences: Influences::default(),
            matching_values: MatchingValues::default(),
            of_resources: HashMap::new(),
            of_calls: HashMap::new(),
        }
    }

    /// The likeliest cause comes first. A taint and a `-replace` follow from nothing.
    pub fn links(&mut self, change: &'p Change<'a>) -> Vec<Link> {
        let single = |from: Option<NodeId>, through| from.map(|from| Link { from, through }).into_iter().collect();
        match (change.action, change.reason) {
            _ if change.deposed.is_some() => Vec::new(),
            (_, Some(Reason::Tainted | Reason::Requested)) => Vec::new(),
            (_, Some(Reason::Triggered)) => single(self.trigger(change), Through::Trigger),
            (Action::Replace(_), _) if !change.forced_by.is_empty() => self.through(change, change.forced_by.clone()),
            (Action::Replace(_) | Action::Update, _) => {
                let changed = change.changed_attributes().map(|(name, ..)| AttrPath::attribute(name));
                self.through(change, changed.collect())
            }
            (Action::Read, _) => self.postponement(change),
            (Action::Create | Action::Delete, _) => single(self.repetition(change), Through::Repetition),
            _ => Vec::new(),
        }
    }

    /// Unknown attributes come first: that those follow from another change is the surest.
    fn through(&mut self, change: &'p Change<'a>, mut paths: Vec<AttrPath>) -> Vec<Link> {
        paths.sort_by_key(|path| !change.after().at(path).has_unknown());
        let link = |path| Some(Link { from: self.attribute(change, &path)?, through: Through::Attribute(path) });
        paths.into_iter().filter_map(link).collect()
    }

    /// The changes that the new value at `path` comes from.
    pub fn attribute(&mut self, change: &'p Change<'a>, path: &AttrPath) -> Option<NodeId> {
        let (old, new) = (change.before().at(path), change.after().at(path));
        let term = self.tracer.attribute(&change.address, path);
        let influence = term.as_ref().map(|term| self.influence(term)).unwrap_or_default();
        let has_source = self.tracer.has_source(&change.address);
        let is_forcing = change.forced_by.binary_search(path).is_ok();
        let is_hidden = influence.is_hidden || (term.is_none() && !has_source && is_forcing);
        // The plan's outline leaves dynamic blocks out, also those beside written ones.
        let may_be_dynamic = !has_source && path.root().is_some_and(|name| holds_blocks(change, name));

        let exact: Vec<_> = influence.exact.explaining(new).collect();
        if !influence.is_loose && !is_hidden && !may_be_dynamic {
            return self.graph.join(exact);
        }

        // The references leave it open, so the surest sign is the same change of value in a dependency.
        let dependencies = self.selector.dependencies(change);
        let matching = self.matching_values.find(&mut self.selector, change, &dependencies, [old, new]);
        if !matching.is_empty() {
            return self.graph.join(exact.into_iter().chain(matching.into_iter().map(NodeId::from)));
        }

        let mut inputs = exact;
        for instances in influence.loose.explaining(new) {
            inputs.push(if has_source { instances } else { self.same_key(change, instances) });
        }
        let is_unexplained =
            new.has_unknown() && influence.exact.unknown.is_none() && influence.loose.unknown.is_none();
        // Blocks that are unknown as a whole and have no expression are computed by the provider.
        let is_dynamic = may_be_dynamic && (is_forcing || !new.is_unknown());
        if is_unexplained && (is_hidden || is_dynamic) {
            inputs.splice(..0, self.nearest_first(&dependencies, true));
        }
        self.graph.join(inputs)
    }

    fn influence(&mut self, traced: &lang::Value) -> Influence {
        let terms = self.tracer.terms();
        let (plan, terms) = (self.plan, &*terms);
        self.influences.of(traced, &mut Ground { plan, terms, selector: &mut self.selector, graph: &mut self.graph })
    }

    /// The outline records `a.b[count.index].id` as `a.b`, so the instance with the reader's own key is the best guess.
    fn same_key(&self, reader: &Change<'_>, instances: NodeId) -> NodeId {
        let first = &self.plan.change(self.graph.first(instances)).address;
        if first.key.is_none() || reader.address.key.is_none() {
            return instances;
        }
        let address = Address { key: reader.address.key.clone(), ..first.clone() };
        match self.plan.find(&address) {
            Some(partner) if self.selector.seen.shows(partner) => partner.id.into(),
            _ => instances,
        }
    }

    /// The changed ones of `dependencies`, the likeliest to be read directly first.
    fn nearest_first(&mut self, dependencies: &[Address], only_with_unknowns: bool) -> Vec<NodeId> {
        let pick = |resource| {
            let changed = self.of_resource(resource);
            if only_with_unknowns { changed.with_unknowns } else { changed.all }
        };
        let mut nodes: Vec<_> = dependencies.iter().filter_map(pick).collect();
        if nodes.len() > 1 {
            nodes.sort_by_cached_key(|node| {
                let change = self.plan.change(self.graph.first(*node));
                let starts_a_chain = change.reason == Some(Reason::DependencyPending);
                let is_new = change.action.creates();
                std::cmp::Reverse((starts_a_chain, is_new, self.selector.depth(change.id)))
            });
        }
        nodes
    }

    fn of_resource(&mut self, resource: &Address) -> ChangedInstances {
        if let Some(nodes) = self.of_resources.get(resource) {
            return *nodes;
        }
        let instances = self.selector.instances(resource);
        let planned = instances.iter().filter(|id| self.plan.change(**id).action != Action::NoOp);
        let with_unknowns = planned.clone().filter(|id| self.plan.change(**id).after().has_unknown());
        let nodes = ChangedInstances {
            with_unknowns: self.graph.join(with_unknowns.copied().map(NodeId::from)),
            all: self.graph.join(planned.copied().map(NodeId::from)),
        };
        self.of_resources.insert(resource.clone(), nodes);
        nodes
    }

    fn trigger(&mut self, change: &'p Change<'a>) -> Option<NodeId> {
        if !self.tracer.has_source(&change.address) {
            let dependencies = self.selector.dependencies(change);
            let nodes = self.nearest_first(&dependencies, false);
            let nodes: Vec<_> = nodes.into_iter().map(|node| self.same_key(change, node)).collect();
            return self.graph.join(nodes);
        }
        let mut nodes = Vec::new();
        for term in self.tracer.triggers(&change.address) {
            let found = self.influence(&term);
            nodes.extend(if found.is_loose { found.any } else { found.exact.unknown.or(found.exact.known) });
        }
        self.graph.join(nodes)
    }

    fn repetition(&mut self, change: &'p Change<'a>) -> Option<NodeId> {
        let mut nodes = Vec::new();
        for (term, _) in self.tracer.repetitions(&change.address) {
            let found = self.influence(&term);
            nodes.extend(found.exact.known);
            nodes.extend(found.loose.known.map(|instances| self.same_key(change, instances)));
        }
        self.graph.join(nodes)
    }

    fn postponement(&mut self, change: &'p Change<'a>) -> Vec<Link> {
        let names = self.plan.argument_names(&change.address.module.0, &BlockId::from(&change.address));
        let mut paths: Vec<_> = names.iter().map(|name| AttrPath::attribute(name)).collect();
        if change.reason != Some(Reason::DependencyPending) {
            let is_written = |name: &str| names.iter().any(|written| written == name);
            let dynamic = change.after().entries().filter(|(name, value)| !value.is_unknown() && !is_written(name));
            paths.extend(dynamic.map(|(name, _)| AttrPath::attribute(name)));
            let unknown = paths.iter().filter(|path| change.after().at(path).has_unknown()).cloned().collect();
            let links = self.through(change, unknown);
            if !links.is_empty() || change.reason.is_some() {
                return links;
            }
        }
        let mut nodes: Vec<_> =
            self.plan.declared_dependencies(&change.address).iter().filter_map(|on| self.of_dependency(on)).collect();
        for path in &paths {
            nodes.extend(self.tracer.attribute(&change.address, path).and_then(|term| self.influence(&term).any));
        }
        self.graph.join(nodes).map(|from| Link { from, through: Through::Postponement }).into_iter().collect()
    }

    fn of_dependency(&mut self, dependency: &Dependency) -> Option<NodeId> {
        match dependency {
            Dependency::Resource(resource) => self.of_resource(resource).all,
            Dependency::Module(call) => *self.of_calls.entry(call.clone()).or_insert_with(|| {
                let managed = |id: &ChangeId| self.plan.change(*id).action != Action::Read;
                self.graph.join(self.selector.inside_call(call).into_iter().filter(managed).map(NodeId::from))
            }),
        }
    }
}

/// Whether the attribute looks like nested blocks: a list of objects.
pub fn holds_blocks(change: &Change<'_>, name: &str) -> bool {
    let is_blocks = |side: &Value<'_>| side.get(name).items().iter().any(|item| matches!(item.kind(), Kind::Map(_)));
    is_blocks(change.before()) || is_blocks(change.after())
}
