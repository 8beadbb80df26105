//! `moved` blocks, and the moves implied by adding or removing `count`.

use std::collections::{HashMap, HashSet};

use super::config::{Config, Moved, Repetition};
use super::state::State;
use super::target::Target;
use crate::address::{Address, Key, ModulePath};
use crate::lang::error::{Result, fail};

/// Where `address` goes when `from` moves to `to`, or `None` if that move is not about it.
///
/// With a key at either end the move is of one instance; with none, of them all.
pub fn relocate(address: &Address, from: &Target, to: &Target) -> Option<Address> {
    let whole = from.key().is_none() && to.key().is_none();
    let new_key = |key: &Option<Key>| match whole {
        true => Some(key.clone()),
        false => (key.as_ref() == from.key()).then(|| to.key().cloned()),
    };
    match (from, to) {
        (Target::Resource(old), Target::Resource(new)) if old.resource() == address.resource() => {
            Some(Address { key: new_key(&address.key)?, ..new.clone() })
        }
        (Target::Module(old), Target::Module(new)) => {
            let (call, outer) = old.0.split_last()?;
            let (step, inner) = address.module.0.strip_prefix(outer)?.split_first()?;
            if step.name != call.name {
                return None;
            }
            let mut module = new.clone();
            module.0.last_mut()?.key = new_key(&step.key)?;
            module.0.extend_from_slice(inner);
            Some(Address { module, ..address.clone() })
        }
        _ => None,
    }
}

/// Each address has one way in and one way out, so what no chain's start leads to is a cycle.
fn first_in_cycle(blocks: &[Moved]) -> Option<&Moved> {
    let destinations: HashSet<&Target> = blocks.iter().map(|moved| &moved.to).collect();
    let mut onward: HashMap<&Target, &Target> = blocks.iter().map(|moved| (&moved.from, &moved.to)).collect();
    for start in blocks.iter().filter(|moved| !destinations.contains(&moved.from)) {
        let mut at = &start.from;
        while let Some(next) = onward.remove(at) {
            at = next;
        }
    }
    blocks.iter().find(|moved| onward.contains_key(&moved.from))
}

/// Every `moved` block, numbered, and found by the module that declares it (without keys) and its `from`.
pub struct Moves<'a> {
    config: &'a Config,
    by_source: HashMap<(ModulePath, Target), (usize, &'a Moved)>,
    /// The resource blocks that some `moved` names, for which no move is implied.
    mentioned: HashSet<Target>,
}

impl<'a> Moves<'a> {
    pub fn new(config: &'a Config) -> Result<Self> {
        let mut moves = Self { config, by_source: HashMap::new(), mentioned: HashSet::new() };
        for module in &config.modules {
            let mut destinations = HashMap::new();
            for moved @ Moved { from, to } in &module.body.moved {
                let number = moves.by_source.len();
                let source = (module.path.clone(), from.clone());
                let (_, other) = *moves.by_source.entry(source).or_insert((number, moved));
                if other.to != *to {
                    fail!("{}: {from} is moved both to {} and to {to}", module.file(), other.to);
                }
                if let Some(other) = destinations.insert(to, from).filter(|other| *other != from) {
                    fail!("{}: both {other} and {from} are moved to {to}", module.file());
                }
                moves.mentioned.extend([from, to].map(|end| end.within(&module.path).without_keys()));
            }
            if let Some(circling) = first_in_cycle(&module.body.moved) {
                fail!("{}: the `moved` blocks from {} form a cycle", module.file(), circling.from);
            }
        }
        Ok(moves)
    }

    /// The number of the first block that moves `address` and is not in `used`, with the address that it gives.
    fn step(&self, address: &Address, used: &HashSet<usize>) -> Option<(usize, Address)> {
        if self.by_source.is_empty() {
            return None;
        }
        let steps = &address.module.0;
        (0..=steps.len()).rev().find_map(|depth| {
            let (outer, inner) = steps.split_at(depth);
            let outer = ModulePath(outer.to_vec());
            let declaring = Target::Module(outer.clone()).without_keys().module().clone();
            let relative = Address { module: ModulePath(inner.to_vec()), ..address.clone() };
            let mut sources = vec![Target::Resource(relative.clone()), Target::Resource(relative.resource())];
            for length in (1..=inner.len()).rev() {
                let mut call = ModulePath(inner[..length].to_vec());
                sources.push(Target::Module(call.clone()));
                call.0[length - 1].key = None;
                sources.push(Target::Module(call));
            }
            sources.into_iter().find_map(|source| {
                let (id, moved) = *self.by_source.get(&(declaring.clone(), source))?;
                let new = relocate(address, &moved.from.within(&outer), &moved.to.within(&outer))?;
                (!used.contains(&id)).then_some((id, new))
            })
        })
    }

    /// Refuses an instance that the configuration declares and also moves away.
    pub fn check_declared(&self, address: &Address) -> Result<()> {
        match self.step(address, &HashSet::new()) {
            Some((_, new)) => {
                fail!("a `moved` block moves it to {new}, but it is still declared; remove one or the other")
            }
            None => Ok(()),
        }
    }

    /// Where the object at `address` ends up, and after how many moves.
    fn destination(&self, address: &Address) -> Option<(usize, Address)> {
        let (mut used, mut at) = (HashSet::new(), None);
        while let Some((id, next)) = self.step(at.as_ref().unwrap_or(address), &used) {
            used.insert(id);
            at = Some(next);
        }
        match at {
            Some(end) => Some((used.len(), end)),
            // An implied move yields to every written one.
            None => self.implied(address).map(|end| (usize::MAX, end)),
        }
    }

    fn implied(&self, address: &Address) -> Option<Address> {
        if !matches!(address.key, None | Some(Key::Index(0))) {
            return None;
        }
        let key = match (&address.key, &self.config.resource_at(address)?.repetition) {
            (None, Repetition::Count(_)) => Some(Key::Index(0)),
            (Some(_), Repetition::Single) => None,
            _ => return None,
        };
        (!self.mentioned.contains(&Target::Resource(address.block()))).then(|| Address { key, ..address.clone() })
    }

    /// Moves the objects in `state`, and returns the old address of each by its new one.
    pub fn apply(&self, state: &mut State, warnings: &mut Vec<String>) -> HashMap<Address, Address> {
        let mut addresses: Vec<&Address> = state.objects.keys().map(|slot| &slot.address).collect();
        addresses.dedup();
        let mut wanted: Vec<_> = addresses.iter().filter_map(|old| Some((self.destination(old)?, *old))).collect();
        if wanted.is_empty() {
            return HashMap::new();
        }
        wanted.sort();
        let mut taken: HashSet<Address> = addresses.into_iter().cloned().collect();
        let mut moves = HashMap::new();
        for ((_, new), old) in wanted {
            if taken.insert(new.clone()) {
                taken.remove(old);
                moves.insert(old.clone(), new);
            } else {
                warnings.push(format!("{old} was not moved to {new}, because the state already has an object there"));
            }
        }
        state.rename(&moves);
        moves.into_iter().map(|(old, new)| (new, old)).collect()
    }
}
