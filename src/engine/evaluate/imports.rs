//! The instances that `import` blocks name, and what each is to be found by.

use super::{Each, Evaluator, InstanceScope, ROOT_INSTANCE, body, expansion};
use crate::address::{Address, Key};
use crate::engine::config::{Import, ImportBy};
use crate::engine::provider::{ImportKey, ResourceType, SchemaKind};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Data, Mark, Value};

/// One instance of an `import` block.
pub struct Importing<'a> {
    pub block: &'a Import,
    each: Each,
}

impl Evaluator<'_> {
    pub fn expand_import<'i>(&self, block: &'i Import) -> Result<Vec<(Address, Importing<'i>)>> {
        let scope = self.scope(ROOT_INSTANCE);
        let collection = block.repetition.expr().map(|expr| expr.evaluate(&scope)).transpose()?;
        let instances = match collection.as_ref().map(|collection| &collection.data) {
            // Unlike a resource, an import may repeat over a list.
            Some(Data::List(items) | Data::Tuple(items)) => {
                let each = |(value, index): (&Value, u64)| Each { key: Some(Key::Index(index)), value: value.clone() };
                items.iter().zip(0..).map(each).collect()
            }
            _ => expansion::expand(&block.repetition, &scope, false)?.1,
        };
        let importing = instances.into_iter().map(|each| Importing { block, each });
        importing.map(|importing| Ok((self.import_target(&importing)?, importing))).collect()
    }

    fn import_scope<'s>(&'s self, importing: &'s Importing<'_>) -> InstanceScope<'s> {
        InstanceScope { each: Some(&importing.each), ..self.scope(ROOT_INSTANCE) }
    }

    fn import_target(&self, importing: &Importing<'_>) -> Result<Address> {
        let mut address = importing.block.to.clone();
        let keys = address.module.0.iter_mut().map(|step| &mut step.key).chain([&mut address.key]);
        for (key, expr) in keys.filter(|key| **key == Some(Key::Any)).zip(&importing.block.keys) {
            let value = expr.evaluate(&self.import_scope(importing))?;
            *key = Some(expansion::key_from(&value).at("to")?);
        }
        Ok(address)
    }

    pub fn import_key(&self, importing: &Importing<'_>, kind: &ResourceType<'_>) -> Result<ImportKey> {
        let (ImportBy::Id(expr) | ImportBy::Identity(expr)) = &importing.block.by;
        let value = expr.evaluate(&self.import_scope(importing))?;
        if value.has_unknown() || value.deep_mark() != Mark::Plain || value.as_str() == Some("") {
            fail!("the id must be known when planning, not sensitive and not empty");
        }
        if let ImportBy::Id(_) = importing.block.by {
            return Ok(ImportKey::Id(value.to_text()?.into_owned()));
        }
        let schema = kind.related_schema(SchemaKind::Identity)?;
        let schema = schema.ok_or_else(|| error!("a {} has no identity; import it by its id", kind.schema.name))?;
        kind.edition().convert(&value, &body::constraint(&schema.block)).map(ImportKey::Identity)
    }
}
