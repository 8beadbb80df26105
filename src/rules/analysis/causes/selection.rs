//! Finds the changes that a reference or a recorded dependency names. Every index is built on first use.

use std::collections::HashMap;
use std::sync::Arc;

use crate::address::{Address, Key, ModulePath, ModuleStep};
use crate::plan::{Action, Change, ChangeId, Plan, StateObject};

/// The plan's changes as the resources that read them see them.
#[derive(Clone)]
pub struct Seen<'p, 'a> {
    pub plan: &'p Plan<'a>,
    /// Outside changes that the plan leaves in place, by the object's no-op. Readers follow them all the same.
    pub accepted: Arc<HashMap<ChangeId, &'p Change<'a>>>,
}

impl<'p, 'a> Seen<'p, 'a> {
    /// The entry that says how the object differs from what its readers last saw, if it does.
    pub fn difference(&self, id: ChangeId) -> Option<&'p Change<'a>> {
        match self.plan.change(id) {
            change if change.action == Action::NoOp => self.accepted.get(&id).copied(),
            change => (change.deposed.is_none() && change.does_something()).then_some(change),
        }
    }

    pub fn shows(&self, change: &Change<'_>) -> bool {
        self.difference(change.id).is_some()
    }
}

pub struct Selector<'p, 'a> {
    pub seen: Seen<'p, 'a>,
    plan: &'p Plan<'a>,
    selected: HashMap<Address, Arc<[ChangeId]>>,
    /// The changes inside a module instance, by block.
    inside: HashMap<Vec<ModuleStep>, HashMap<Address, Vec<ChangeId>>>,
    /// Objects whose addresses are not parsed yet, by type.
    unparsed: Option<HashMap<&'p str, Vec<&'p StateObject<'a>>>>,
    objects: HashMap<Address, &'p StateObject<'a>>,
    depths: HashMap<ChangeId, usize>,
}

impl<'p, 'a> Selector<'p, 'a> {
    pub fn new(seen: Seen<'p, 'a>) -> Self {
        let (selected, inside, objects, depths) = Default::default();
        Self { plan: seen.plan, seen, selected, inside, unparsed: None, objects, depths }
    }

    /// The changed instances of `resource`, in every module instance that its `[*]` keys allow.
    pub fn instances(&mut self, resource: &Address) -> Arc<[ChangeId]> {
        if let Some(found) = self.selected.get(resource) {
            return Arc::clone(found);
        }
        let (plan, path) = (self.plan, resource.module.0.as_slice());
        let found: Arc<[ChangeId]> = match path.iter().position(|step| step.key == Some(Key::Any)) {
            None => {
                let shown = plan.instances(resource).iter().filter(|change| self.seen.shows(change));
                shown.map(|change| change.id).collect()
            }
            Some(depth) => {
                let by_block = self.inside.entry(path[..depth].to_vec()).or_insert_with(|| {
                    let mut by_block: HashMap<_, Vec<_>> = HashMap::new();
                    for change in inside(plan, &path[..depth]).iter().filter(|change| self.seen.shows(change)) {
                        by_block.entry(change.address.block()).or_default().push(change.id);
                    }
                    by_block
                });
                let allows =
                    |(wanted, step): (&ModuleStep, &ModuleStep)| wanted.key == Some(Key::Any) || wanted == step;
                let of_block = by_block.get(&resource.block()).into_iter().flatten().copied();
                of_block.filter(|id| path.iter().zip(&plan.change(*id).address.module.0).all(allows)).collect()
            }
        };
        self.selected.insert(resource.clone(), Arc::clone(&found));
        found
    }

    /// The changes inside every instance of the call that `module` ends in.
    pub fn inside_call(&self, module: &ModulePath) -> Vec<ChangeId> {
        let Some((call, parent)) = module.0.split_last() else { return Vec::new() };
        let siblings = inside(self.plan, parent);
        let order = |change: &Change<'_>| change.address.module.names().nth(parent.len()).cmp(&Some(&call.name));
        let from = siblings.partition_point(|change| order(change).is_lt());
        let within = siblings[from..].iter().take_while(|change| order(change).is_eq());
        within
            .filter(|change| change.action != Action::NoOp && self.seen.shows(change))
            .map(|change| change.id)
            .collect()
    }

    /// The resources that the state says `change` depends on, directly or not.
    ///
    /// The state leaves module keys out. Those that the two addresses share must be the same, and the rest may be any.
    pub fn dependencies(&mut self, change: &Change<'_>) -> Vec<Address> {
        let mut blocks = self.object(&change.address).map(StateObject::depends_on).unwrap_or_default();
        for block in &mut blocks {
            let mut own = change.address.module.0.iter();
            let mut is_shared = true;
            for step in &mut block.module.0 {
                let shared = own.next().filter(|own| is_shared && own.name == step.name);
                is_shared = shared.is_some();
                step.key = shared.map_or(Some(Key::Any), |own| own.key.clone());
            }
            block.key = None;
        }
        blocks
    }

    /// How many blocks the object depends on. Of two in one chain, the later has more.
    pub fn depth(&mut self, id: ChangeId) -> usize {
        if let Some(depth) = self.depths.get(&id) {
            return *depth;
        }
        let depth = self.object(&self.plan.change(id).address).map_or(0, |object| object.depends_on().len());
        self.depths.insert(id, depth);
        depth
    }

    fn object(&mut self, address: &Address) -> Option<&'p StateObject<'a>> {
        let unparsed = self.unparsed.get_or_insert_with(|| {
            let mut by_type: HashMap<&str, Vec<_>> = HashMap::new();
            for object in self.plan.state.iter().filter(|object| !object.is_deposed()) {
                by_type.entry(&object.type_name).or_default().push(object);
            }
            by_type
        });
        let of_type = unparsed.remove(address.type_name.as_str()).into_iter().flatten();
        self.objects.extend(of_type.filter_map(|object| Some((object.address()?, object))));
        self.objects.get(address).copied()
    }
}

/// The entries in a module instance and below it, which are neighbours because entries are sorted by address.
fn inside<'p, 'a>(plan: &'p Plan<'a>, module: &[ModuleStep]) -> &'p [Change<'a>] {
    let start = plan.changes.partition_point(|change| change.address.module.0.as_slice() < module);
    let rest = &plan.changes[start..];
    let length = rest.partition_point(|change| change.address.module.0.starts_with(module));
    &rest[..length]
}
