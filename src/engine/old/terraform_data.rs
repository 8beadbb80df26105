//! `terraform_data`: a value with a life cycle and nothing behind it.

use super::{Attribute, Planned, Provider, Role, Schema};
use crate::address::Mode;
use crate::engine::disk::random_id;
use crate::lang::error::Result;
use crate::lang::value::Value;

pub static SCHEMAS: &[Schema] = &[Schema {
    provider: "terraform.io/builtin/terraform",
    mode: Mode::Managed,
    name: "terraform_data",
    version: 0,
    attributes: &[
        Attribute::text("id", Role::Computed),
        Attribute::any("input", Role::Optional),
        Attribute::any("output", Role::Computed).derived_from("input"),
        Attribute::any("triggers_replace", Role::Optional).forcing_replacement(),
    ],
    occupies: None,
    is_container: false,
    state_only: true,
}];

pub struct TerraformData;

impl Provider for TerraformData {
    fn schemas(&self) -> &'static [Schema] {
        SCHEMAS
    }

    fn validate(&self, _: &Schema, _: &Value) -> Result<()> {
        Ok(())
    }

    fn upgrade_state(&self, schema: &Schema, version: u64, attrs: &Value) -> Result<Value> {
        schema.complete(version, attrs)
    }

    fn read(&self, _: &Schema, known: &Value) -> Result<Option<Value>> {
        Ok(Some(known.clone()))
    }

    fn plan(&self, schema: &Schema, prior: Option<&Value>, proposed: &Value) -> Result<Planned> {
        let input = proposed.get("input");
        let attrs = match prior {
            None if input.is_null() => proposed.with([("id", Value::unknown())]),
            None => proposed.with([("id", Value::unknown()), ("output", Value::unknown())]),
            Some(prior) if prior.get("input").same(input) => proposed.clone(),
            Some(_) => proposed.with([("output", Value::unknown())]),
        };
        Ok(Planned { attrs, requires_replace: schema.requires_replace(prior, proposed) })
    }

    fn apply(&self, _: &Schema, prior: Option<&Value>, planned: Option<&Value>) -> Result<Option<Value>> {
        let Some(planned) = planned else { return Ok(None) };
        let id = if prior.is_some() { planned.get("id").clone() } else { random_id()?.into() };
        let output = if planned.get("output").is_unknown() { "input" } else { "output" };
        Ok(Some(planned.with([("id", id), ("output", planned.get(output).clone())])))
    }

    fn import(&self, schema: &Schema, id: &str) -> Result<Value> {
        Ok(schema.object(|attribute| if attribute.name == "id" { id.into() } else { Value::default() }))
    }
}
