//! `stateful-replace` and `stateful-delete`: the plan destroys something that holds data.

use super::{Context, Rule, Violation};
use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::{Class, Recovery, has_recovery_attribute, recovery_facts};
use crate::value::{AttrPath, code};

pub static REPLACE: Rule = Rule {
    summary: "replaces, in either order, something that holds data or an irreplaceable key, or a container of such things",
    detail: "The new object starts empty, also under `create_before_destroy`. The finding names what forces the \
             replacement and what could be recovered. It is a review when the catalogue does not list the type but \
             its attributes suggest data, and when a setting such as `skip_destroy` keeps the real object.",
    remedy: "Undo the change that forces the replacement, or migrate the data to a new object first.",
    question: "Why must {} be replaced, and who has tested a restore of what it holds?",
    check: Some(|cx| check(cx, Action::replaces)),
};

pub static DELETE: Rule = Rule {
    summary: "deletes something that holds data or an irreplaceable key, or a container of such things",
    detail: "Deposed objects count: they may hold data that never reached their successor. It is a review in the same \
             cases as `stateful-replace`.",
    remedy: "Restore the block, or keep the object with a `removed` block and `destroy = false`.",
    question: "Does anything still need what {} holds, and where is the last backup?",
    check: Some(|cx| check(cx, |action| action == Action::Delete)),
};

fn check(cx: &Context<'_, '_>, applies: fn(Action) -> bool) -> Vec<Violation> {
    let destroyed = cx.plan.changed().filter(|change| change.action.destroys() && applies(change.action));
    destroyed.filter_map(|change| violation(cx, change)).collect()
}

fn violation(cx: &Context<'_, '_>, change: &Change<'_>) -> Option<Violation> {
    let (loss, mut level) = match cx.class_of(change) {
        Some(Class::Stateful(lost)) => (format!("Destroying it loses {lost}."), Level::Block),
        Some(Class::Container(contents)) => (format!("Destroying it also destroys {contents}."), Level::Block),
        Some(Class::Disruptive(_) | Class::Harmless) => return None,
        None => {
            let telling = code(has_recovery_attribute(change.before())?);
            (format!("The catalogue does not list its type, but {telling} suggests that it holds data."), Level::Review)
        }
    };
    let mut sentences = vec![cx.destruction(change), loss];
    let mut facts = recovery_facts(change.type_name(), change.before());
    if facts.iter().any(|fact| fact.survives) {
        facts.retain(|fact| fact.survives);
        sentences.pop();
        level = Level::Review;
    }
    for fact in facts {
        let sentence = sentence_of(cx, fact, change);
        if !sentences.contains(&sentence) {
            sentences.push(sentence);
        }
    }
    Some(Violation::on(change, sentences.join(" ")).fix(cx.way_to_keep(change)).at_most(level))
}

/// What the fact says, with the value that it rests on filled in.
fn sentence_of(cx: &Context<'_, '_>, fact: &Recovery, change: &Change<'_>) -> String {
    let Some((dotted, value)) = fact.when.first_holding(change.before()) else { return fact.says.clone() };
    let path = AttrPath::attribute(dotted);
    let shown =
        if value.as_i64().is_some() { cx.redactor.show(&path, value).to_string() } else { cx.show(&path, value) };
    fact.says.replace("{}", &shown)
}
