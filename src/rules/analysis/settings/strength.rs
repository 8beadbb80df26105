//! Ranks the values of a setting, and says whether one is worse than another.

use super::amount::{amount, is_same_length, version_numbers};
use crate::policy::catalogue::losses::{Setting, Worse};
use crate::policy::catalogue::wildcard_matches;
use crate::value::{Kind, Order, Value};

/// How providers spell a switch that is off, besides `false` and words that end in "disabled".
const OFF: [&str; 6] = ["off", "none", "inactive", "suspended", "unprotected", "decrypted"];

/// Higher is safer. `None` for a value that cannot be ranked, which is then no finding.
pub fn strength(setting: &Setting, value: &Value<'_>) -> Option<f64> {
    let default = default_for(setting, value);
    let value_or_default = default.as_ref().unwrap_or(value);
    match setting.worse {
        Worse::Off => Some(f64::from(is_on(value_or_default))),
        Worse::On => Some(f64::from(!is_on(value_or_default))),
        Worse::Unset => Some(f64::from(!value.is_empty())),
        Worse::Added => Some(-occurrences(setting, value_or_default)),
        Worse::Lower | Worse::Slashed => level(setting, value_or_default.as_text()?),
        Worse::Higher => level(setting, value_or_default.as_text()?).map(|level| -level),
        Worse::Changed | Worse::Major | Worse::Minor => (!value_or_default.is_empty()).then_some(0.0),
        Worse::Edited | Worse::Dropped | Worse::Lost | Worse::Fewer | Worse::Gained => Some(0.0),
    }
}

/// Whether going from one known value to another is for the worse.
pub fn is_worse(setting: &Setting, before: &Value<'_>, after: &Value<'_>) -> bool {
    let (Some(old_strength), Some(new_strength)) = (strength(setting, before), strength(setting, after)) else {
        return false;
    };
    let (old_default, new_default) = (default_for(setting, before), default_for(setting, after));
    let (old, new) = (old_default.as_ref().unwrap_or(before), new_default.as_ref().unwrap_or(after));
    let is_in_range =
        setting.from.as_ref().is_none_or(|from| from.fit(old)) && setting.to.as_ref().is_none_or(|to| to.fit(new));
    let texts = old.as_text().zip(new.as_text());
    let is_worse = match setting.worse {
        Worse::Changed => match texts {
            Some((old, new)) => !old.eq_ignore_ascii_case(new),
            None => !new.has_unknown() && !old.means_same(new, Order::Ignored),
        },
        Worse::Edited => {
            let stays_unset = old.is_zero() && new.is_zero();
            !new.has_unknown() && !stays_unset && !old.means_same(new, Order::Ignored)
        }
        Worse::Major => texts.is_some_and(|(old, new)| versions_differ(old, new, 1)),
        Worse::Minor => texts.is_some_and(|(old, new)| versions_differ(old, new, 2)),
        Worse::Slashed => old_strength > 0.0 && new_strength <= old_strength / 4.0,
        _ => new_strength < old_strength && !texts.is_some_and(|(old, new)| is_same_length(old, new)),
    };
    is_in_range && is_worse
}

/// What the catalogue says that a missing value stands for.
fn default_for(setting: &Setting, value: &Value<'_>) -> Option<Value<'static>> {
    let unset = setting.unset.clone().filter(|_| value.is_empty())?;
    Some(Kind::String(unset.into()).into())
}

fn is_on(value: &Value<'_>) -> bool {
    let Some(text) = value.as_str() else { return !value.is_zero() };
    let word = text.to_ascii_lowercase();
    !(word.is_empty() || word == "false" || word.ends_with("disabled") || OFF.contains(&word.as_str()))
}

fn level(setting: &Setting, text: &str) -> Option<f64> {
    if text == "forever" || setting.forever.iter().any(|word| word == text) {
        return Some(f64::INFINITY);
    }
    if setting.words.is_empty() {
        return amount(text);
    }
    let mut levels = setting.words.iter().zip(0u8..);
    let (_, level) = levels.find(|(words, _)| words.iter().any(|word| wildcard_matches(word, text)))?;
    Some(level.into())
}

/// How often the setting's words appear in a text, or in a list of texts.
fn occurrences(setting: &Setting, value: &Value<'_>) -> f64 {
    let texts = value.one_or_many().iter().filter_map(Value::as_str);
    let text = texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ").to_ascii_lowercase();
    setting.words.iter().flatten().flat_map(|word| text.matches(word)).map(|_| 1.0).sum()
}

/// A version that is written with fewer numbers, as `8` is for `8.0`, differs only in those that it has.
fn versions_differ(old: &str, new: &str, count: usize) -> bool {
    version_numbers(old, count).into_iter().zip(version_numbers(new, count)).any(|(old, new)| old != new)
}
