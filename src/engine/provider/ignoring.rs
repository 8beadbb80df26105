//! `ignore_changes`: putting the prior value in the place of what is asked for.

use crate::lang::value::PathStep;
use crate::lang::{Data, Entries, Type, Value};

/// `wanted` with the prior value at each of `paths`. The empty path stands for everything.
pub fn keep_prior(paths: &[Vec<PathStep>], prior: &Value, wanted: &Value) -> Value {
    paths.iter().fold(wanted.clone(), |wanted, path| keep(path, prior, &wanted))
}

fn keep(path: &[PathStep], prior: &Value, wanted: &Value) -> Value {
    let Some((step, rest)) = path.split_first() else { return prior.clone().marked(wanted.mark) };
    let old = prior.child(step).map(|old| old.clone().marked(prior.mark));
    let kept = match (&wanted.data, step) {
        (Data::Object(entries) | Data::Map(entries), PathStep::Name(name)) => {
            let is_map = matches!(wanted.data, Data::Map(_));
            let mut entries = Entries::clone(entries);
            match (old, entries.get(name)) {
                (Some(old), Some(new)) => entries.insert(name.clone(), keep(rest, &old, new)),
                (Some(old), None) if rest.is_empty() => entries.insert(name.clone(), old),
                (None, _) if rest.is_empty() && (is_map || prior.entries().is_some()) => entries.remove(name),
                _ => None,
            };
            wanted.mapping_like(entries)
        }
        (Data::Null(Type::Map(member)), PathStep::Name(name)) => match old.filter(|_| rest.is_empty()) {
            Some(old) => Value::map(Type::clone(member), [(name.clone(), old)].into()),
            None => wanted.clone(),
        },
        (Data::Tuple(items) | Data::List(items), PathStep::Index(index)) => {
            let mut items = items.to_vec();
            if let Some((old, new)) = old.zip(items.get_mut(*index)) {
                *new = keep(rest, &old, new);
            }
            wanted.sequence_like(items)
        }
        _ => wanted.clone(),
    };
    kept.marked(wanted.mark)
}
