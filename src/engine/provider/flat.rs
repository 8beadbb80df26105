//! What the built-in types share. None of them has nested blocks.

use super::{PlanRequest, Schema};
use crate::engine::state::Object;
use crate::lang::Value;
use crate::lang::error::{Result, fail};
use crate::lang::value::PathStep;

/// Stored attributes, with any that are missing set to null.
pub fn complete(schema: &Schema, stored: &Object) -> Result<Value> {
    if stored.schema_version > schema.version {
        fail!("it was written by a newer provider; upgrade plangate");
    }
    let attrs = stored.attrs_as(&schema.block.kind)?;
    if attrs.to_entries()?.keys().eq(schema.block.attributes.keys()) {
        return Ok(attrs);
    }
    Ok(schema.block.object(|name, _| attrs.get(name).clone()))
}

/// The path of the attribute `name`, if an update would change it.
pub fn differing(
    name: &str,
    request: &PlanRequest<'_>,
    is_kept: impl Fn(&Value, &Value) -> bool,
) -> Vec<Vec<PathStep>> {
    let prior = &request.prior.attrs;
    let differs = !prior.is_null() && !is_kept(prior.get(name), request.proposed.get(name));
    Vec::from_iter(differs.then(|| vec![PathStep::Name(name.to_owned())]))
}
