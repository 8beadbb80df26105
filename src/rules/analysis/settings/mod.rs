//! Judges a changed object against the settings that the catalogue says can get worse.

mod amount;
mod paths;

use std::collections::{HashMap, HashSet};

pub use amount::amount;
pub use paths::leaves;

use super::relatives::Relatives;
use crate::plan::{Action, Change};
use crate::policy::catalogue::losses::{Setting, Worse};
use crate::policy::catalogue::{Class, provider_of};
use crate::rules::Violation;
use crate::value::{AttrPath, Value, listed};
use paths::{Found, members, reach, steps};

/// How providers spell a switch that is off, besides `false` and words that end in "disabled".
const OFF: [&str; 6] = ["off", "none", "inactive", "suspended", "unprotected", "decrypted"];

/// One way in which a change is for the worse.
pub struct Worsening {
    pub says: String,
    /// The attributes and values that show it.
    pub evidence: String,
    pub path: AttrPath,
}

/// One violation for all that is worse about a change, a sentence to each kind.
pub fn violation(change: &Change<'_>, found: &[Worsening]) -> Option<Violation> {
    let first = found.first()?;
    let sentences = found.chunk_by(|a, b| a.says == b.says).filter_map(|kind| {
        Some(format!("{}: {}.", kind.first()?.says, listed(kind.iter().map(|worsening| &worsening.evidence))))
    });
    Some(Violation::on(change, sentences.collect::<Vec<_>>().join(" ")).at(first.path.clone()))
}

pub fn worsenings<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    settings: &[&'static Setting],
) -> Vec<Worsening> {
    if settings.is_empty() || change.after().is_null() {
        return Vec::new();
    }
    let former = relatives.former(change);
    let mut found = Vec::new();
    for setting in settings {
        let judge = Judge { relatives, change, setting };
        match (former, &setting.was) {
            (Some(before), _) => found.extend(setting.paths.iter().flat_map(|path| judge.path(before, path))),
            (None, Some(was)) if change.action.creates() => found.extend(judge.against_parent(was)),
            (None, _) => {}
        }
    }
    found.dedup_by(|a, b| a.evidence == b.evidence);
    if !found.is_empty() && change.action.creates() && relatives.parent_is_new(change) {
        found.clear();
    }
    found
}

struct Judge<'j, 'c, 'r, 'a> {
    relatives: &'j Relatives<'c, 'r, 'a>,
    change: &'r Change<'a>,
    setting: &'static Setting,
}

impl<'r, 'a> Judge<'_, '_, 'r, 'a> {
    fn path(&self, before: &'r Value<'a>, path: &str) -> Vec<Worsening> {
        let (after, Some(root)) = (self.change.after(), steps(path).next()) else { return Vec::new() };
        if before.get(root) == after.get(root) || !self.applies(before) {
            return Vec::new();
        }
        let [old, new] = [before, after].map(|side| (AttrPath::attribute(root), side.get(root)));
        let below = |start| reach(start, steps(path).skip(1));
        let pairs = match &self.setting.key {
            Some(key) if self.setting.worse != Worse::Dropped => paired(&old, &new, key),
            _ => vec![(old, new)],
        };
        pairs.into_iter().filter_map(|(old, new)| self.compare(&below(old), &below(new))).collect()
    }

    /// A setting that is created takes over from what the parent has, or from nothing if the plan does not show it.
    fn against_parent(&self, was: &str) -> Vec<Worsening> {
        let (parent, nothing) = (self.relatives.existing_parent(self.change), Value::default());
        let shown = parent.as_ref().filter(|_| !was.is_empty()).map_or(&nothing, |parent| parent.values());
        let old = reach((AttrPath::default(), shown), steps(was));
        let new = |path| reach((AttrPath::default(), self.change.after()), steps(path));
        self.setting.paths.iter().filter_map(|path| self.compare(&old, &new(path))).collect()
    }

    fn applies(&self, before: &Value<'_>) -> bool {
        let (setting, after, type_name) = (self.setting, self.change.after(), self.change.type_name());
        let class = || self.relatives.cx.policy.class_of(self.change);
        (!setting.stateful || class().map_or_else(|| provider_of(type_name).is_none(), Class::holds_data))
            && setting.when.all_hold(before)
            && setting.when.all_hold(after)
            && !setting.unless.any_holds(after)
    }

    fn compare(&self, old: &[Found<'_, 'a>], new: &[Found<'_, 'a>]) -> Option<Worsening> {
        let (cx, says) = (self.relatives.cx, self.setting.says.clone());
        let (best_before, _, before) = self.best(old)?;
        if let Some((path, after)) = new.iter().find(|(_, value)| value.is_unknown()) {
            return self.is_undecided(path, before, best_before).then(|| Worsening {
                says: "Whether this is for the worse is known only after apply".into(),
                evidence: cx.transition(path, before, after),
                path: path.clone(),
            });
        }
        let (best_after, path, after) = self.best(new)?;
        // A new object lacks what the provider filled in on the old one, unless the lack is why it is replaced.
        let is_forcing = || self.change.forced_by.iter().any(|forcing| forcing.root() == path.root());
        if self.change.action.replaces() && after.is_empty() && !is_forcing() {
            return None;
        }
        let evidence = match self.setting.worse {
            Worse::Dropped => {
                let lost = dropped(before, after, self.setting.key.as_deref().unwrap_or_default());
                let names = lost.iter().map(|name| cx.show(path, name));
                (!lost.is_empty()).then(|| format!("{} loses {}", cx.name(path), listed(names)))?
            }
            _ => (best_after < best_before).then(|| cx.transition(path, before, after))?,
        };
        Some(Worsening { says, evidence, path: path.clone() })
    }

    /// An unknown counts if the configuration sets it and the old value leaves room to get worse.
    fn is_undecided(&self, path: &AttrPath, before: &Value<'_>, strength: f64) -> bool {
        let has_room = match self.setting.worse {
            Worse::Off | Worse::Lower => strength > 0.0 && !before.is_empty(),
            Worse::On => before.as_bool() == Some(false),
            Worse::Unset | Worse::Dropped | Worse::Added => false,
        };
        let dotted = || path.keys().collect::<Vec<_>>().join(".");
        has_room && self.change.action == Action::Update && self.relatives.is_configured(self.change, &dotted())
    }

    fn best<'f>(&self, found: &'f [Found<'_, 'a>]) -> Option<(f64, &'f AttrPath, &'f Value<'a>)> {
        let rated = found.iter().filter_map(|(path, value)| Some((strength(self.setting, value)?, path, *value)));
        rated.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// Higher is safer. `None` for a value that cannot be ranked, which is then no finding.
fn strength(setting: &Setting, value: &Value<'_>) -> Option<f64> {
    let unset = setting.unset.as_deref().filter(|_| value.is_empty());
    let is_off = |text: &str| {
        let word = text.to_ascii_lowercase();
        word == "false" || word.ends_with("disabled") || OFF.contains(&word.as_str())
    };
    let is_on = || unset.or(value.as_str()).map_or(!value.is_zero(), |text| !text.is_empty() && !is_off(text));
    let text = unset.or(value.as_text());
    match setting.worse {
        Worse::Off => Some(f64::from(is_on())),
        Worse::On => Some(f64::from(!is_on())),
        Worse::Unset => Some(f64::from(!value.is_empty())),
        Worse::Dropped => Some(0.0),
        Worse::Added => {
            let texts = unset.into_iter().chain(value.one_or_many().iter().filter_map(Value::as_str));
            let text = texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ").to_ascii_lowercase();
            Some(setting.words.iter().flatten().flat_map(|word| text.matches(word)).map(|_| -1.0).sum())
        }
        Worse::Lower if text == Some("forever") || setting.forever.iter().any(|word| Some(&**word) == text) => {
            Some(f64::INFINITY)
        }
        Worse::Lower if setting.words.is_empty() => amount(text?),
        Worse::Lower => {
            let text = text?;
            let mut levels = setting.words.iter().zip(0u8..);
            levels.find(|(words, _)| words.iter().any(|word| word.eq_ignore_ascii_case(text))).map(|at| at.1.into())
        }
    }
}

/// The members that both lists have, by their `key`.
fn paired<'v, 'a>(old: &Found<'v, 'a>, new: &Found<'v, 'a>, key: &str) -> Vec<(Found<'v, 'a>, Found<'v, 'a>)> {
    let mut before: HashMap<_, _> =
        members(old).filter_map(|found| Some((found.1.get(key).as_text()?, found))).collect();
    members(new).filter_map(|found| Some((before.remove(found.1.get(key).as_text()?)?, found))).collect()
}

/// The `key` of each member that only the old list has. None if a new member's is unknown or a wildcard.
fn dropped(before: &Value<'_>, after: &Value<'_>, key: &str) -> Vec<Value<'static>> {
    // Azure writes one region as "West Europe" and as "westeurope"; column names ignore case.
    let spelling = |name: &Value<'_>| name.as_text().map(|text| text.replace(' ', "").to_lowercase());
    let [mut old, new] = [before, after].map(|list| leaves(list, &[key.to_owned()]));
    let kept: Option<HashSet<_>> = new.iter().map(|name| spelling(name).filter(|name| !name.contains('*'))).collect();
    old.retain(|name| kept.as_ref().zip(spelling(name)).is_some_and(|(kept, name)| !kept.contains(&name)));
    old
}
