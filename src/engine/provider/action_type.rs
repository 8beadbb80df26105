//! A type of action, which has a schema and a provider as a type of resource has.

use std::sync::Arc;

use super::{ProviderAddress, Providers, ResourceType, SchemaKind};
use crate::lang::Value;
use crate::lang::error::{Result, fail, suggestion};

impl Providers {
    pub fn action_type(&self, name: &str, provider: Option<&Arc<ProviderAddress>>) -> Result<ResourceType<'_>> {
        let Some(address) = provider else { fail!("an action needs a provider") };
        let configuration = self.configuration(address)?;
        let Some(schema) = configuration.provider.schema(SchemaKind::Action, name)? else {
            let names = configuration.provider.type_names(SchemaKind::Action);
            let hint = suggestion(name, names.iter().map(String::as_str));
            fail!("the provider {} has no action type `{name}`{hint}", address.source);
        };
        Ok(ResourceType { schema, configuration, deferrable: None, providers: self, meta: Value::default() })
    }
}

impl ResourceType<'_> {
    /// What a plan shows and keeps of an action's arguments.
    pub fn planned_arguments(&self, arguments: &Value) -> Value {
        self.marked(arguments, arguments)
    }

    pub fn plan_action(&self, arguments: &Value) -> Result<()> {
        self.configuration.ready()?.plan_action(&self.schema, arguments)
    }

    /// What goes to `on_progress` is not yet redacted.
    pub fn invoke_action(&self, arguments: &Value, on_progress: &dyn Fn(String)) -> Result<()> {
        self.configuration.ready()?.invoke_action(&self.schema, arguments, on_progress)
    }
}
