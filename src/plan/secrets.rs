//! Every place in a plan where a secret can come from.

use super::{Action, Change, ConfigModule, Plan, StateObject};
use crate::os::threads;
use crate::value::{Edition, RawJson, Redactor, Secrets, Value};

impl Plan<'_> {
    /// A redactor that knows this plan's secrets. Building it reads much of the plan, so do it once.
    pub fn redactor(&self) -> Redactor {
        self.redactor_of(Edition::Current, self.entry_secrets.clone())
    }

    /// Computes fingerprints as plangate 0.1.0 did, to match stored ones. Never print what it lets through.
    pub fn first_edition_redactor(&self) -> Redactor {
        let [of_changes, of_drift] = [&self.changes, &self.drift].map(|list| gather(Edition::First, list, add_change));
        self.redactor_of(Edition::First, of_changes.merge(of_drift))
    }

    /// `secrets` are those of the entries. A further source of secrets is for the current edition only.
    fn redactor_of(&self, edition: Edition, mut secrets: Secrets) -> Redactor {
        // A managed object's secrets are in its entry, unless the plan was targeted or refresh-only.
        let entries = self.managed().filter(|change| change.action != Action::Create).count();
        let all_have_entries = self.state.managed().count() <= entries;
        let objects: Vec<_> = self.state.iter().filter(|object| !(all_have_entries && object.is_managed())).collect();
        secrets = secrets.merge(gather(edition, &objects, |secrets, object| add_object(secrets, object)));

        self.deferred.iter().for_each(|deferred| add_change(&mut secrets, &deferred.change));
        self.invocations.iter().for_each(|invocation| secrets.add_resource(&invocation.arguments));
        for output in &self.outputs {
            secrets.add_named(&output.name, &output.before);
            secrets.add_named(&output.name, &output.after);
        }
        for value in self.sensitive_outputs.iter().filter_map(|raw| Value::open(*raw).ok()) {
            add_marked(&mut secrets, value);
        }
        self.add_variables(&mut secrets);
        add_module_inputs(&mut secrets, &self.configuration.root_module);
        for (_, provider) in self.configuration.provider_config.iter() {
            for (name, expression) in provider.expressions.open().entries() {
                secrets.add_named(name, expression.get("constant_value"));
            }
        }
        Redactor::new(secrets)
    }

    fn add_variables(&self, secrets: &mut Secrets) {
        let declared = &self.configuration.root_module.variables;
        for (name, variable) in self.variables.iter() {
            let value = variable.value.and_then(|raw| Value::open(raw).ok()).unwrap_or_default();
            if declared.get(name).is_some_and(|declared| declared.sensitive) {
                add_marked(secrets, value);
            } else {
                secrets.add_named(name, &value);
            }
        }
    }
}

fn gather<T: Sync>(edition: Edition, items: &[T], add: impl Fn(&mut Secrets, &T) + Sync) -> Secrets {
    let add_all = |items: &[T]| {
        let mut secrets = Secrets::new(edition);
        items.iter().for_each(|item| add(&mut secrets, item));
        secrets
    };
    let parts = threads::map(items.len(), items.chunks(64).collect(), add_all);
    parts.into_iter().fold(Secrets::new(edition), Secrets::merge)
}

/// Whether an unchanged object is worth opening: its mask flags something, or its text names a secret.
fn may_hold_secret(secrets: &Secrets, values: Option<RawJson<'_>>, mask: Option<RawJson<'_>>) -> bool {
    mask.is_some_and(|mask| mask.get().contains("true"))
        || values.is_some_and(|values| secrets.may_be_in(values.get(), mask.is_some()))
}

pub(super) fn add_change(secrets: &mut Secrets, change: &Change<'_>) {
    let raw = &change.raw;
    // The two sides of a no-op are one text, which need not be searched twice.
    let before = raw.before.filter(|_| raw.after.is_none() || raw.before_sensitive.is_none());
    if change.action != Action::NoOp {
        change.glance(|[before, after]| secrets.add_sides(before, after));
    } else if may_hold_secret(secrets, raw.after, raw.after_sensitive)
        || may_hold_secret(secrets, before, raw.before_sensitive)
    {
        secrets.add_resource(&raw.open_unchanged().unwrap_or_default());
    }
}

fn add_object(secrets: &mut Secrets, object: &StateObject<'_>) {
    if may_hold_secret(secrets, object.values, object.sensitive_values) {
        secrets.add_resource(&object.values());
    }
}

fn add_marked(secrets: &mut Secrets, mut value: Value<'_>) {
    value.mark_sensitive();
    secrets.add_named("", &value);
}

/// Defaults and constant arguments of sensitive variables.
fn add_module_inputs(secrets: &mut Secrets, module: &ConfigModule<'_>) {
    for (_, variable) in module.variables.iter().filter(|(_, variable)| variable.sensitive) {
        add_marked(secrets, variable.default.open());
    }
    for (_, call) in module.module_calls.iter() {
        let mut sensitive = call.module.variables.iter().filter(|(_, variable)| variable.sensitive).peekable();
        if sensitive.peek().is_some() && call.expressions.json().is_some_and(|json| json.contains("constant_value")) {
            let arguments = call.expressions.open();
            sensitive.for_each(|(name, _)| add_marked(secrets, arguments.get(name).get("constant_value").clone()));
        }
        add_module_inputs(secrets, &call.module);
    }
}
