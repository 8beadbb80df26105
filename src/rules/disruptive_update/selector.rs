//! A selector that picked workloads of this plan, and picks none after the update.

use crate::plan::Change;
use crate::policy::catalogue::losses::Selector;
use crate::rules::analysis::relatives::{Among, Object, Query, Relatives, names_at};
use crate::rules::analysis::settings::Worsening;
use crate::value::{AttrPath, Value};

pub fn loses_targets<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    selector: &Selector,
) -> Option<Worsening> {
    let old = *change.before().select(&selector.path).first()?;
    let new = *change.after().select(&selector.path).first()?;
    if old == new || old.is_empty() || new.has_unknown() {
        return None;
    }
    let namespace = *names_at(change.before(), &selector.same).first()?;
    let mut had_target = false;
    let mut has_target = false;
    for kind in &selector.selects {
        let find = |among| {
            let query = Query { among, types: &kind.type_name, attribute: &selector.same, own_names: false, per: &[] };
            relatives.index.find(query, namespace, change.before())
        };
        let lasting = find(Among::Lasting);
        let created = find(Among::Created);
        had_target |= lasting.iter().any(|target| picks(old, target.values(), &kind.entries));
        let mut planned = lasting.iter().chain(&created).map(Object::planned_values);
        has_target |= planned.any(|target| picks(new, target, &kind.entries));
    }
    let path = AttrPath::attribute(AttrPath::first_name(&selector.path)?);
    (had_target && !has_target).then(|| Worsening {
        says: "It no longer selects any workload of this plan, so its requests go nowhere".into(),
        evidence: relatives.cx.transition(&AttrPath::attribute(&selector.path), old, new),
        path,
        notice: false,
    })
}

/// An empty selector picks nothing. Labels that are unknown may be the wanted ones.
fn picks(wanted: &Value<'_>, target: &Value<'_>, label_paths: &[String]) -> bool {
    let has_all =
        |labels: &Value<'_>| wanted.entries().all(|(key, value)| labels.get(key).as_text() == value.as_text());
    let mut label_sets = label_paths.iter().flat_map(|path| target.select(path));
    !wanted.is_empty() && label_sets.any(|labels| labels.has_unknown() || has_all(labels))
}
