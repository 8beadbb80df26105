//! Judges a changed object against the settings that the catalogue says can get worse.

mod amount;
mod members;
mod paths;
mod strength;

use std::collections::HashSet;

pub use amount::amount;
pub use paths::leaves;

use super::relatives::Relatives;
use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::losses::{Setting, Worse};
use crate::policy::catalogue::{Class, provider_of};
use crate::rules::Violation;
use crate::value::{AttrPath, Value, listed};
use members::{counted_members, dropped, paired};
use paths::Located;
use strength::{is_worse, strength};

/// One way in which a change is for the worse.
pub struct Worsening {
    pub says: String,
    /// The attributes and values that show it.
    pub evidence: String,
    pub path: AttrPath,
    /// Worth a notice and no more.
    pub notice: bool,
}

/// One violation for all that is worse about a change, a sentence to each kind.
pub fn violation(change: &Change<'_>, found: &[Worsening]) -> Option<Violation> {
    let gravest = found.iter().min_by_key(|worsening| worsening.notice)?;
    let sentences = found.chunk_by(|a, b| a.says == b.says).filter_map(|kind| {
        Some(format!("{}: {}.", kind.first()?.says, listed(kind.iter().map(|worsening| &worsening.evidence))))
    });
    let level = if gravest.notice { Level::Notice } else { Level::Block };
    Some(Violation::on(change, sentences.collect::<Vec<_>>().join(" ")).at(gravest.path.clone()).at_most(level))
}

/// What is worse about a change. Where several settings rest on the same evidence, the first speaks.
pub fn worsenings<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    settings: &[&'static Setting],
) -> Vec<Worsening> {
    if settings.is_empty() || change.after().is_null() {
        return Vec::new();
    }
    let former = relatives.former(change);
    let pairs = former.into_iter().flat_map(|before| before.paired_entries(change.after()));
    let changed: Vec<_> = pairs.filter(|(_, old, new)| old != new).map(|(name, _, _)| name).collect();
    let is_changed = |path: &&String| changed.iter().any(|name| starts_at(path, name));

    let mut found = Vec::new();
    for setting in settings {
        let judge = Judge { relatives, change, setting };
        let of_setting: Vec<_> = match former {
            Some(before) => setting.paths.iter().filter(is_changed).flat_map(|path| judge.path(before, path)).collect(),
            None if change.action.creates() => judge.created(),
            None => Vec::new(),
        };
        let has_nothing_to_lose = || !setting.even_if_new && change.action.creates() && relatives.parent_is_new(change);
        if !of_setting.is_empty() && !has_nothing_to_lose() {
            found.extend(of_setting);
        }
    }
    let mut seen = HashSet::new();
    found.retain(|worsening| seen.insert(worsening.evidence.clone()));
    found
}

fn starts_at(path: &str, attribute: &str) -> bool {
    // Most pairs differ at once, which is seen without taking them apart.
    if path.bytes().next() != attribute.bytes().next() && !path.starts_with('[') {
        return false;
    }
    let mut names = AttrPath::names(path);
    AttrPath::names(attribute).all(|name| names.next() == Some(name))
}

struct Judge<'j, 'c, 'r, 'a> {
    relatives: &'j Relatives<'c, 'r, 'a>,
    change: &'r Change<'a>,
    setting: &'static Setting,
}

impl Judge<'_, '_, '_, '_> {
    fn path(&self, before: &Value<'_>, path: &str) -> Vec<Worsening> {
        let Some(root) = AttrPath::first_name(path) else { return Vec::new() };
        if !self.setting.when.all_hold(before) || !self.applies() {
            return Vec::new();
        }
        if self.counts_members() {
            return self.compare_counts(before, path).into_iter().collect();
        }
        let (old, new) = (before.get(root), self.change.after().get(root));
        // A path may lead into a string that holds JSON.
        let leads_inside = root != path;
        let old_inside = leads_inside.then(|| old.embedded_json()).flatten();
        let new_inside = leads_inside.then(|| new.embedded_json()).flatten();
        let old = Located::attribute(root, old_inside.as_ref().unwrap_or(old));
        let new = Located::attribute(root, new_inside.as_ref().unwrap_or(new));

        let pairs = match &self.setting.key {
            Some(key) if self.setting.worse != Worse::Dropped => paired(&old, &new, key),
            _ => vec![(old, new)],
        };
        let below = |start| Located::reach(start, AttrPath::names(path).skip(1));
        pairs.into_iter().filter_map(|(old, new)| self.compare(&below(old), &below(new))).collect()
    }

    /// A setting that is created takes over from what the parent has, or from nothing if the plan does not show it.
    fn created(&self) -> Vec<Worsening> {
        let setting = self.setting;
        if setting.was.is_none() && !setting.even_if_new || !self.applies() {
            return Vec::new();
        }
        let (was, nothing) = (setting.was.as_deref().unwrap_or_default(), Value::default());
        let parent = self.relatives.existing_parent(self.change).filter(|_| !was.is_empty());
        let shown = parent.as_ref().map_or(&nothing, |parent| parent.values());
        if self.counts_members() {
            return setting.paths.iter().filter_map(|path| self.compare_counts(shown, path)).collect();
        }
        let old = Located::object(shown).reach(AttrPath::names(was));
        let new = |path| Located::object(self.change.after()).reach(AttrPath::names(path));
        setting.paths.iter().filter_map(|path| self.compare(&old, &new(path))).collect()
    }

    fn applies(&self) -> bool {
        let (setting, after, type_name) = (self.setting, self.change.after(), self.change.type_name());
        let class = || self.relatives.cx.policy.class_of(self.change);
        (!setting.stateful || class().map_or_else(|| provider_of(type_name).is_none(), Class::holds_data))
            && setting.when.all_hold(after)
            && setting.after.all_hold(after)
            && !setting.unless.any_holds(after)
    }

    fn counts_members(&self) -> bool {
        matches!(self.setting.worse, Worse::Lost | Worse::Fewer | Worse::Gained)
    }

    fn compare_counts(&self, before: &Value<'_>, path: &str) -> Option<Worsening> {
        let old = counted_members(self.setting, before, path)?;
        let new = counted_members(self.setting, self.relatives.cx.best_known(self.change), path)?;
        let is_worse = match self.setting.worse {
            Worse::Lost => old > 0 && new == 0,
            Worse::Gained => old == 0 && new > 0,
            _ => new < old,
        };
        let path = AttrPath::of_names(path);
        let root = AttrPath::attribute(path.root()?);
        if !is_worse || self.is_only_reset(&root, self.change.after().at(&root)) {
            return None;
        }
        Some(self.worsening(format!("see {}", self.relatives.cx.name(&path)), &root))
    }

    fn compare(&self, old: &[Located<'_>], new: &[Located<'_>]) -> Option<Worsening> {
        let cx = self.relatives.cx;
        let before = self.strongest(old)?.value;
        if let Some(Located { path, value: after }) = new.iter().find(|found| found.value.is_unknown()) {
            return self.is_undecided(path, before).then(|| Worsening {
                says: "Whether this is for the worse is known only after apply".into(),
                ..self.worsening(cx.transition(path, before, after), path)
            });
        }
        let Located { path, value: after } = self.strongest(new)?;
        if self.is_only_reset(path, after) {
            return None;
        }
        if self.setting.worse != Worse::Dropped {
            let evidence = is_worse(self.setting, before, after).then(|| cx.transition(path, before, after))?;
            return Some(self.worsening(evidence, path));
        }
        let lost = dropped(self.setting, before, after);
        let names = listed(lost.iter().map(|name| cx.show(path, name)));
        (!lost.is_empty()).then(|| self.worsening(format!("{} loses {names}", cx.name(path)), path))
    }

    fn worsening(&self, evidence: String, path: &AttrPath) -> Worsening {
        Worsening { says: self.setting.says.clone(), evidence, path: path.clone(), notice: self.setting.notice }
    }

    /// A new object lacks what the provider filled in on the old one, unless the lack is why it is replaced.
    fn is_only_reset(&self, path: &AttrPath, after: &Value<'_>) -> bool {
        self.change.action.replaces() && after.is_empty() && !self.change.is_forced_by(path.root())
    }

    /// An unknown counts if the configuration sets it and the old value leaves room to get worse.
    fn is_undecided(&self, path: &AttrPath, before: &Value<'_>) -> bool {
        let is_strong = strength(self.setting, before).is_some_and(|strength| strength > 0.0);
        let has_room = match self.setting.worse {
            _ if self.setting.to.is_some() => false,
            Worse::Off | Worse::Lower => is_strong && !before.is_empty(),
            Worse::On => before.as_bool() == Some(false),
            _ => false,
        };
        let dotted = || path.keys().collect::<Vec<_>>().join(".");
        has_room && self.change.action == Action::Update && self.relatives.is_configured(self.change, &dotted())
    }

    fn strongest<'f>(&self, found: &'f [Located<'f>]) -> Option<&'f Located<'f>> {
        let rated = found.iter().filter_map(|found| Some((strength(self.setting, found.value)?, found)));
        rated.max_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, found)| found)
    }
}
