//! `required-tags`: the plan creates something taggable without the listed tags, or takes one away.

use super::exposure::{catalogued, is_written, leaves, predecessor, root};
use super::{Context, Rule, Violation};
use crate::plan::Change;
use crate::policy::Level;
use crate::policy::catalogue::exposure::{TAGS, Tagging};
use crate::value::{AttrPath, Value, code, listed};

pub static RULE: Rule = Rule {
    summary: "creates something taggable without the listed tags, or takes one of them away",
    detail: "List the tags in the policy: `required-tags = { level = \"review\", tags = [\"owner\"] }`. AWS and Azure \
             tags, Google labels and the provider's default tags and labels all count; an empty value does not. Case \
             matters on AWS only. An object that lacked a tag before is no finding when it is updated, replaced or \
             renamed. Where the tags are unknown until apply the finding says so, and is at most a review.",
    remedy: "Add the tags to the resource, or to the provider's default tags or labels.",
    question: "Who owns {}, and can it be given the required tags?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    if cx.policy.required_tags.is_empty() {
        return Vec::new();
    }
    let mut tagged = catalogued(cx.plan.changed().filter(|change| is_written(change)), &TAGS);
    tagged.dedup_by_key(|(change, _)| change.id);
    tagged.into_iter().filter_map(|(change, tagging)| violation(cx, change, tagging)).collect()
}

fn violation<'a>(cx: &Context<'_, 'a>, change: &Change<'a>, tagging: &Tagging) -> Option<Violation> {
    let after = change.after();
    let attribute = tagging.paths.iter().find(|dotted| !after.select(dotted).is_empty())?;
    let old = predecessor(cx, change);
    let mut missing: Vec<_> = cx.policy.required_tags.iter().filter(|name| !has_tag(tagging, after, name)).collect();
    missing.retain(|name| old.is_none_or(|old| has_tag(tagging, old.before(), name)));
    if missing.is_empty() {
        return None;
    }

    let is_unknown =
        |dotted: &String| leaves(after, dotted).any(|tags| tags.is_unknown() || tags.get("key").is_unknown());
    let mut is_undecided = tagging.paths.iter().any(is_unknown);
    // The merged tags are also unknown when there are none at all, so only the provider's block can tell.
    if tagging.merged.iter().all(|dotted| after.select(dotted).iter().all(|tags| tags.is_unknown())) {
        let provider = provider_arguments(cx, change);
        for expression in tagging.defaults.iter().flat_map(|dotted| provider.select(dotted)) {
            match expression.entry("constant_value") {
                Some(defaults) => missing.retain(|name| !holds_tag(tagging, defaults, name)),
                None => is_undecided = true,
            }
        }
    }
    let noun = if missing.len() == 1 { "tag" } else { "tags" };
    let tags = format!("the required {noun} {}", listed(missing.iter().map(code)));
    let (message, level) = match old {
        _ if missing.is_empty() => return None,
        _ if is_undecided => {
            (format!("Undecided: its tags are unknown until apply, and may lack {tags}."), Level::Review)
        }
        Some(_) => (format!("Loses {tags}."), Level::Block),
        None => (format!("Created without {tags}."), Level::Block),
    };
    Some(Violation::on(change, message).at(AttrPath::attribute(root(attribute))).at_most(level))
}

fn has_tag(tagging: &Tagging, object: &Value<'_>, name: &str) -> bool {
    let mut holders = tagging.paths.iter().chain(&tagging.merged).flat_map(|dotted| object.select(dotted));
    holders.any(|tags| holds_tag(tagging, tags, name))
}

fn holds_tag(tagging: &Tagging, tags: &Value<'_>, name: &str) -> bool {
    let blocks = tags.items().iter().filter_map(|block| Some((block.get("key").as_str()?, block.get("value"))));
    let is_named = |key: &str| key == name || tagging.ignore_case && key.eq_ignore_ascii_case(name);
    tags.entries().chain(blocks).any(|(key, value)| is_named(key) && !value.is_empty())
}

fn provider_arguments<'a>(cx: &Context<'_, 'a>, change: &Change<'_>) -> Value<'a> {
    let configuration = &cx.plan.configuration;
    let provider = configuration.resource(&change.address).and_then(|block| {
        // Older engines write `module:provider` for a provider that the module only inherits.
        let key = block.provider_config_key.as_ref();
        let own = configuration.provider_config.get(key).filter(|found| found.expressions.json().is_some());
        own.or_else(|| configuration.provider_config.get(key.rsplit_once(':')?.1))
    });
    provider.map(|provider| provider.expressions.open()).unwrap_or_default()
}
