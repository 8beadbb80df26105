//! `import-replaced`: the plan imports an object only to destroy it.

use super::{Context, Rule, Violation};
use crate::policy::catalogue::Class;

pub static RULE: Rule = Rule {
    summary: "imports an object and replaces it, although replacing one of its type is otherwise harmless",
    detail: "An import is meant to adopt an object that someone made and uses. If the configuration differs in an \
             attribute that cannot be updated, the apply destroys that object. For other types, the finding about \
             the replacement says that the object was imported.",
    remedy: "Make the configuration match the imported object, and plan again.",
    question: "Is {} meant to be destroyed right after it is imported?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let replaced = cx.plan.changed().filter(|change| change.is_import() && change.action.destroys());
    let unreported = replaced.filter(|change| matches!(cx.class_of(change), Some(Class::Harmless)));
    let violation = |change| {
        let message =
            format!("{} That destroys the object that the import was meant to adopt.", cx.destruction(change));
        Violation::on(change, message)
    };
    unreported.map(violation).collect()
}
