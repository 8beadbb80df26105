//! A provider's schemas. They are kept as it sent them, and each is decoded when it is first used.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use prost::Message;
use prost::bytes::Bytes;

use super::cache::{Cache, Shared};
use super::connection::Connection;
use super::package::Package;
use super::protocol::Protocol;
use super::{diagnostics, wire};
use crate::address::Mode;
use crate::engine::provider::{Attribute, Block, BuiltIn, Nested, Nesting, Role, Schema, SchemaKind};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Type, limits};

const INVALID: &str = "the provider's schema is invalid";

/// By the package's hash.
static LOADED: Shared<Arc<Schemas>> = Shared::new();

pub struct Schemas {
    protocol: Protocol,
    pub capabilities: wire::ServerCapabilities,
    types: HashMap<SchemaKind, HashMap<String, Lazy>>,
    functions: HashMap<String, Bytes>,
}

struct Lazy {
    encoded: Bytes,
    decoded: OnceLock<Result<Arc<Schema>>>,
}

/// What the provider answered, as the cache holds it.
#[derive(Message)]
struct Answers {
    #[prost(uint32, tag = "1")]
    protocol: u32,
    /// A [`wire::SchemaResponse`].
    #[prost(bytes = "bytes", tag = "2")]
    schemas: Bytes,
    /// A [`wire::IdentitySchemasResponse`].
    #[prost(bytes = "bytes", tag = "3")]
    identities: Bytes,
}

impl Schemas {
    /// Calls `connect` only if neither this process nor the cache has them.
    pub fn load<'a>(package: &Package, connect: impl FnOnce() -> Result<&'a Connection>) -> Result<Arc<Self>> {
        LOADED.get_or_make(&package.hash, || {
            let entry = Cache::of_user().entry("schemas", package.hash.as_bytes());
            let cached = entry.read().and_then(|content| Answers::decode(content).ok());
            if let Some(Ok(schemas)) = cached.as_ref().map(Self::index) {
                return Ok(Arc::new(schemas));
            }
            let answers = Answers::ask(connect()?)?;
            let schemas = Self::index(&answers).at(format_args!("the provider {}", package.source))?;
            entry.write(&answers.encode_to_vec());
            Ok(Arc::new(schemas))
        })
    }

    fn index(answers: &Answers) -> Result<Self> {
        let protocol = Protocol::numbered(answers.protocol).ok_or_else(|| error!("{INVALID}"))?;
        let all = wire::SchemaResponse::decode(answers.schemas.clone()).at(INVALID)?;
        let identities = wire::IdentitySchemasResponse::decode(answers.identities.clone()).at(INVALID)?;
        diagnostics::errors(&all.diagnostics)?;
        diagnostics::errors(&identities.diagnostics)?;
        let unnamed = |encoded| wire::Entry { name: String::new(), encoded };
        let types = [
            (SchemaKind::Provider, vec![unnamed(all.provider)]),
            (SchemaKind::Meta, all.provider_meta.map(unnamed).into_iter().collect()),
            (SchemaKind::Resource(Mode::Managed), all.resources),
            (SchemaKind::Resource(Mode::Data), all.data_sources),
            (SchemaKind::Resource(Mode::Ephemeral), all.ephemeral_resources),
            (SchemaKind::Identity, identities.identities),
            (SchemaKind::Action, all.actions),
        ];
        Ok(Self {
            protocol,
            capabilities: all.capabilities.unwrap_or_default(),
            types: types.into_iter().map(|(kind, entries)| (kind, by_name(entries))).collect(),
            functions: all.functions.into_iter().map(|entry| (entry.name, entry.encoded)).collect(),
        })
    }

    pub fn get(&self, kind: SchemaKind, name: &str) -> Result<Option<Arc<Schema>>> {
        let Some(lazy) = self.types.get(&kind).and_then(|types| types.get(name)) else { return Ok(None) };
        let decode = || self.decode(kind, name, lazy.encoded.clone()).map(Arc::new).at(INVALID);
        lazy.decoded.get_or_init(decode).clone().map(Some)
    }

    pub fn names(&self, kind: SchemaKind) -> Vec<String> {
        let mut names: Vec<String> = self.types.get(&kind).into_iter().flat_map(HashMap::keys).cloned().collect();
        names.sort();
        names
    }

    pub fn function(&self, name: &str) -> Result<Option<wire::Function>> {
        self.functions.get(name).map(|encoded| wire::Function::decode(encoded.clone()).at(INVALID)).transpose()
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    fn decode(&self, kind: SchemaKind, name: &str, encoded: Bytes) -> Result<Schema> {
        let (version, block) = match kind {
            SchemaKind::Identity => {
                let identity = wire::IdentitySchema::decode(encoded).at(name)?;
                (identity.version, identity_block(identity.attributes)?)
            }
            SchemaKind::Action => {
                let schema = wire::ActionSchema::decode(encoded).at(name)?.schema.unwrap_or_default();
                (schema.version, self.block(schema.block.unwrap_or_default(), 0)?)
            }
            _ => {
                let schema = wire::Schema::decode(encoded).at(name)?;
                (schema.version, self.block(schema.block.unwrap_or_default(), 0)?)
            }
        };
        Ok(Schema { kind, name: name.to_owned(), version, block, built_in: BuiltIn::default() })
    }

    fn block(&self, block: wire::Block, depth: u8) -> Result<Block> {
        if depth > limits::NESTING {
            fail!("it is nested more than the limit of {} levels deep", limits::NESTING);
        }
        let attributes = block.attributes.into_iter().map(|encoded| self.attribute(encoded, depth));
        let mut blocks = BTreeMap::new();
        for nested in block.blocks {
            let block = self.block(nested.block.unwrap_or_default(), depth + 1)?;
            let min_items = nested.min_items.try_into().unwrap_or(0);
            let max_items = nested.max_items.try_into().unwrap_or(0);
            blocks.insert(nested.name, Nested { nesting: nesting(nested.nesting)?, block, min_items, max_items });
        }
        Ok(Block::new(attributes.collect::<Result<_>>()?, blocks))
    }

    fn attribute(&self, encoded: Bytes, depth: u8) -> Result<(String, Attribute)> {
        let common = wire::Attribute::decode(encoded.clone()).at("an attribute")?;
        let wire::AttributeIn6 { nested_type, write_only } = match self.protocol {
            Protocol::Five => {
                let write_only = wire::AttributeIn5::decode(encoded).at(&common.name)?.write_only;
                wire::AttributeIn6 { nested_type: None, write_only }
            }
            Protocol::Six => wire::AttributeIn6::decode(encoded).at(&common.name)?,
        };
        let role = match (common.required, common.optional, common.computed) {
            (true, ..) => Role::Required,
            (_, true, true) => Role::OptionalComputed,
            (_, false, true) => Role::Computed,
            (_, _, false) => Role::Optional,
        };
        let attribute = match nested_type {
            Some(nested) => {
                let block = self.block(wire::Block { attributes: nested.attributes, blocks: Vec::new() }, depth + 1)?;
                let nested = Nested { nesting: nesting(nested.nesting)?, block, min_items: 0, max_items: 0 };
                Attribute::of_nested_type(nested, role)
            }
            None => Attribute::new(parse_type(&common.type_json).at(&common.name)?, role),
        };
        Ok((common.name, Attribute { sensitive: common.sensitive, write_only, ..attribute }))
    }
}

impl Answers {
    fn ask(connection: &Connection) -> Result<Self> {
        Ok(Self {
            protocol: connection.protocol as u32,
            schemas: connection.ask("GetProviderSchema")?,
            identities: connection.ask("GetResourceIdentitySchemas")?,
        })
    }
}

fn by_name(entries: Vec<wire::Entry>) -> HashMap<String, Lazy> {
    entries.into_iter().map(|entry| (entry.name, Lazy { encoded: entry.encoded, decoded: OnceLock::new() })).collect()
}

fn identity_block(attributes: Vec<wire::IdentityAttribute>) -> Result<Block> {
    let mut members = BTreeMap::new();
    for attribute in attributes {
        let role = if attribute.required_for_import { Role::Required } else { Role::Optional };
        members.insert(attribute.name, Attribute::new(parse_type(&attribute.type_json)?, role));
    }
    Ok(Block::new(members, BTreeMap::new()))
}

fn nesting(number: i32) -> Result<Nesting> {
    Ok(match number {
        1 => Nesting::Single,
        2 => Nesting::List,
        3 => Nesting::Set,
        4 => Nesting::Map,
        5 => Nesting::Group,
        _ => fail!("it has a kind of nesting that is not known; upgrade plangate"),
    })
}

pub fn parse_type(json: &[u8]) -> Result<Type> {
    serde_json::from_slice(json).at("a type")
}
