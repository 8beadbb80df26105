//! What many objects have in common is stored once, and named by its position.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::value::Form;
use crate::address::Address;
use crate::engine::provider::ProviderAddress;
use crate::engine::target::AsText;
use crate::lang::Type;
use crate::lang::error::{At, Result, error};

#[derive(Serialize, Deserialize)]
pub struct StoredTables {
    /// Each as the JSON that Terraform writes for it.
    types: Vec<String>,
    forms: Vec<Form<String>>,
    providers: Vec<AsText<ProviderAddress>>,
    dependencies: Vec<Vec<AsText<Address>>>,
}

pub struct Table<T>(HashMap<T, usize>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Hash + Eq> Table<T> {
    pub fn position(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }

    fn in_order(self) -> impl Iterator<Item = T> {
        let mut items: Vec<_> = self.0.into_iter().collect();
        items.sort_unstable_by_key(|(_, position)| *position);
        items.into_iter().map(|(item, _)| item)
    }
}

/// The tables while a plan is written.
#[derive(Default)]
pub struct Writer<'a> {
    types: Table<String>,
    /// A schema's types are large and shared, so each is spelled out only once.
    spelled: HashMap<TypeIdentity, usize>,
    pub forms: Table<Form<&'a str>>,
    pub providers: Table<&'a ProviderAddress>,
    pub dependencies: Table<&'a [Address]>,
}

/// The kind of a type, and the address of what is inside it.
type TypeIdentity = (std::mem::Discriminant<Type>, usize);

impl<'a> Writer<'a> {
    pub fn type_position(&mut self, kind: &'a Type) -> Result<usize> {
        let inside = match kind {
            Type::List(member) | Type::Set(member) | Type::Map(member) => Arc::as_ptr(member).addr(),
            Type::Tuple(members) => Arc::as_ptr(members).addr(),
            Type::Object(attributes) => Arc::as_ptr(attributes).addr(),
            Type::Any | Type::String | Type::Number | Type::Bool => 0,
        };
        let identity = (std::mem::discriminant(kind), inside);
        if let Some(position) = self.spelled.get(&identity) {
            return Ok(*position);
        }
        let position = self.types.position(serde_json::to_string(kind).at("cannot encode a type")?);
        self.spelled.insert(identity, position);
        Ok(position)
    }

    pub fn finish(self) -> StoredTables {
        let addresses = |all: &[Address]| all.iter().cloned().map(AsText).collect();
        StoredTables {
            types: self.types.in_order().collect(),
            forms: self.forms.in_order().map(Form::into_owned).collect(),
            providers: self.providers.in_order().cloned().map(AsText).collect(),
            dependencies: self.dependencies.in_order().map(addresses).collect(),
        }
    }
}

/// The tables while a plan is read.
pub struct Reader {
    pub types: Vec<Type>,
    pub forms: Vec<Form<String>>,
    pub providers: Vec<Arc<ProviderAddress>>,
    pub dependencies: Vec<Arc<[Address]>>,
}

impl StoredTables {
    pub fn open(self) -> Result<Reader> {
        let kind = |json: &String| serde_json::from_str(json).map_err(|_| error!("a type in it is not valid"));
        let addresses = |all: Vec<AsText<Address>>| all.into_iter().map(|address| address.0).collect();
        Ok(Reader {
            types: self.types.iter().map(kind).collect::<Result<_>>()?,
            forms: self.forms,
            providers: self.providers.into_iter().map(|provider| Arc::new(provider.0)).collect(),
            dependencies: self.dependencies.into_iter().map(addresses).collect(),
        })
    }
}

pub fn entry<T>(table: &[T], position: usize) -> Result<&T> {
    table.get(position).ok_or_else(|| error!("it refers to something that it does not hold"))
}
