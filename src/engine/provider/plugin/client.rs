//! The [`Provider`] that a plugin stands behind: each method builds a request and reads the answer.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use prost::Message;

use super::connection::Connection;
use super::package::Package;
use super::schemas::Schemas;
use super::values::{self, pack, unpack};
use super::{diagnostics, functions, wire};
use crate::address::Mode;
use crate::engine::provider::{
    Applied, ApplyRequest, Identity, ImportKey, Lease, PlanRequest, Planned, Provider, ProviderSource, Remote, Schema,
    SchemaKind,
};
use crate::engine::state::Object;
use crate::lang::Value;
use crate::lang::error::{At, Result, error, fail, suggestion};

pub struct Client {
    package: Package,
    root: PathBuf,
    /// Providers put it in their user agents, and some compare it.
    engine_version: &'static str,
    schemas: OnceLock<Result<Arc<Schemas>>>,
    connection: OnceLock<Result<Connection>>,
    /// Set once the process has been asked for its schemas, or needs no asking.
    is_introduced: OnceLock<Result<()>>,
    may_defer: AtomicBool,
    warnings: Mutex<BTreeSet<String>>,
}

impl Client {
    pub fn new(package: Package, root: PathBuf, engine_version: &'static str) -> Self {
        Self {
            package,
            root,
            engine_version,
            schemas: OnceLock::new(),
            connection: OnceLock::new(),
            is_introduced: OnceLock::new(),
            may_defer: AtomicBool::new(false),
            warnings: Mutex::default(),
        }
    }

    fn connect(&self) -> Result<&Connection> {
        self.connection.get_or_init(|| Connection::open(&self.package, &self.root)).as_ref().map_err(Clone::clone)
    }

    fn schemas(&self) -> Result<&Schemas> {
        let connect_to_ask = || {
            self.is_introduced.get_or_init(|| Ok(()));
            self.connect()
        };
        self.schemas.get_or_init(|| Schemas::load(&self.package, connect_to_ask)).as_deref().map_err(Clone::clone)
    }

    /// An older provider sets itself up when it is asked for its schemas, so it is asked even if they are cached.
    fn ready(&self) -> Result<&Connection> {
        let must_be_asked = !self.schemas()?.capabilities.get_provider_schema_optional;
        let connection = self.connect()?;
        if must_be_asked {
            self.is_introduced.get_or_init(|| connection.ask("GetProviderSchema").map(drop)).clone()?;
        }
        Ok(connection)
    }

    fn call<T: Message + Default>(&self, method: &str, request: &impl Message) -> Result<T> {
        self.ready()?.call(method, request)
    }

    /// Keeps the warnings, and fails with the errors.
    fn heed(&self, schema: &Schema, diagnostics: &[wire::Diagnostic]) -> Result<()> {
        let subject = if schema.name.is_empty() { self.package.source.as_str() } else { &schema.name };
        for warning in diagnostics::warnings(diagnostics) {
            self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(format!("{subject}: {warning}"));
        }
        diagnostics::errors(diagnostics)
    }

    fn capabilities(&self) -> Option<wire::ClientCapabilities> {
        let deferral_allowed = self.may_defer.load(Ordering::Relaxed);
        Some(wire::ClientCapabilities { deferral_allowed, write_only_attributes_allowed: true })
    }

    fn block_request(&self, schema: &Schema, config: &Value) -> Result<wire::BlockRequest> {
        let config = pack(config, &schema.block.kind)?;
        Ok(wire::BlockRequest { type_name: schema.name.clone(), config, capabilities: self.capabilities() })
    }

    fn pack_meta(&self, meta: &Value) -> Result<Option<wire::DynamicValue>> {
        match self.schema(SchemaKind::Meta, "")? {
            Some(schema) => pack(meta, &schema.block.kind).at("provider_meta"),
            None => Ok(None),
        }
    }

    fn pack_identity(&self, schema: &Schema, identity: Option<&Value>) -> Result<Option<wire::Identity>> {
        let (Some(identity), Some(schema)) = (identity, self.schema(SchemaKind::Identity, &schema.name)?) else {
            return Ok(None);
        };
        Ok(Some(wire::Identity { value: pack(identity, &schema.block.kind).at("its identity")? }))
    }

    fn unpack_identity(&self, schema: &Schema, packed: Option<wire::Identity>) -> Result<Option<Identity>> {
        let (Some(packed), Some(schema)) = (packed, self.schema(SchemaKind::Identity, &schema.name)?) else {
            return Ok(None);
        };
        let value = unpack(packed.value, &schema.block.kind)?;
        Ok((!value.is_null()).then_some(Identity { version: schema.version, value }))
    }

    fn remote(
        &self,
        schema: &Schema,
        state: Option<wire::DynamicValue>,
        private: Vec<u8>,
        identity: Option<wire::Identity>,
    ) -> Result<Remote> {
        let attrs = unpack(state, &schema.block.kind)?;
        Ok(Remote { attrs, private, identity: self.unpack_identity(schema, identity)?, deferred: None })
    }

    fn upgrade_identity(&self, schema: &Schema, stored: Identity) -> Result<Option<Identity>> {
        let Some(current) = self.schema(SchemaKind::Identity, &schema.name)? else { return Ok(None) };
        self.check_not_newer(stored.version, &current)?;
        let raw = values::raw_json(&stored.value)?;
        if stored.version == current.version {
            let value = values::from_json(&raw.json, &current.block.kind).at("its stored identity")?;
            return Ok(Some(Identity { value, ..stored }));
        }
        let request =
            wire::UpgradeRequest { type_name: schema.name.clone(), version: stored.version, stored: Some(raw) };
        let response: wire::UpgradeIdentityResponse = self.call("UpgradeResourceIdentity", &request)?;
        self.heed(schema, &response.diagnostics)?;
        self.unpack_identity(schema, response.identity)
    }

    fn check_not_newer(&self, stored_version: u64, schema: &Schema) -> Result<()> {
        if stored_version > schema.version {
            fail!("it was stored by a newer version of {}; upgrade the provider", self.package.source);
        }
        Ok(())
    }

    fn try_apply(&self, schema: &Schema, request: &ApplyRequest<'_>) -> Result<Applied> {
        let kind = &schema.block.kind;
        let request = wire::ApplyRequest {
            type_name: schema.name.clone(),
            prior: pack(request.prior, kind)?,
            planned: pack(&request.planned.attrs, kind)?,
            config: pack(request.config, kind)?,
            private: request.planned.private.clone(),
            provider_meta: self.pack_meta(request.meta)?,
            identity: self.pack_identity(schema, identity_of(request.planned))?,
        };
        let response: wire::ApplyResponse = self.call("ApplyResourceChange", &request)?;
        let outcome = self.heed(schema, &response.diagnostics);
        let attrs = unpack(response.state, kind).map_err(|unreadable| outcome.clone().err().unwrap_or(unreadable))?;
        // The object exists by now, so an identity that cannot be read must not cost us the rest of it.
        let identity = self.unpack_identity(schema, response.identity);
        let error = outcome.err().or(identity.as_ref().err().cloned());
        let object =
            Remote { attrs, private: response.private, identity: identity.unwrap_or_default(), deferred: None };
        Ok(Applied { object, error, is_legacy: response.legacy_type_system })
    }
}

fn identity_of(object: &Remote) -> Option<&Value> {
    object.identity.as_ref().map(|identity| &identity.value)
}

fn lease_request(schema: &Schema, lease: &Lease) -> wire::LeaseRequest {
    wire::LeaseRequest { type_name: schema.name.clone(), private: lease.private.clone() }
}

impl Provider for Client {
    fn schema(&self, kind: SchemaKind, name: &str) -> Result<Option<Arc<Schema>>> {
        self.schemas()?.get(kind, name)
    }

    fn type_names(&self, kind: SchemaKind) -> Vec<String> {
        self.schemas().map(|schemas| schemas.names(kind)).unwrap_or_default()
    }

    fn validate(&self, schema: &Schema, config: &Value) -> Result<()> {
        let method = match schema.kind {
            SchemaKind::Provider => {
                let request = wire::ValidateProviderRequest { config: pack(config, &schema.block.kind)? };
                let response: wire::ValidateProviderResponse = self.call("ValidateProviderConfig", &request)?;
                return self.heed(schema, &response.diagnostics);
            }
            SchemaKind::Resource(Mode::Managed) => "ValidateResourceConfig",
            SchemaKind::Resource(Mode::Data) => "ValidateDataResourceConfig",
            SchemaKind::Resource(Mode::Ephemeral) => "ValidateEphemeralResourceConfig",
            SchemaKind::Action => "ValidateActionConfig",
            SchemaKind::Meta | SchemaKind::Identity => return Ok(()),
        };
        let response: wire::Diagnostics = self.call(method, &self.block_request(schema, config)?)?;
        self.heed(schema, &response.diagnostics)
    }

    fn allow_deferral(&self) {
        self.may_defer.store(true, Ordering::Relaxed);
    }

    fn configure(&self, config: &Value) -> Result<()> {
        let schema = self.schema(SchemaKind::Provider, "")?.ok_or_else(|| error!("the provider has no schema"))?;
        let request = wire::ConfigureRequest {
            terraform_version: self.engine_version.to_owned(),
            config: pack(config, &schema.block.kind)?,
            capabilities: self.capabilities(),
        };
        let response: wire::Diagnostics = self.call("ConfigureProvider", &request)?;
        self.heed(&schema, &response.diagnostics)
    }

    fn upgrade_state(&self, schema: &Schema, stored: &Object) -> Result<Remote> {
        self.check_not_newer(stored.schema_version, schema)?;
        let request = wire::UpgradeRequest {
            type_name: schema.name.clone(),
            version: stored.schema_version,
            stored: Some(values::raw_state(stored)?),
        };
        let response: wire::UpgradeResponse = self.call("UpgradeResourceState", &request)?;
        self.heed(schema, &response.diagnostics)?;
        let attrs = unpack(response.state, &schema.block.kind)?;
        let Remote { private, identity, .. } = stored.remote();
        let identity = identity.map(|identity| self.upgrade_identity(schema, identity)).transpose()?.flatten();
        Ok(Remote { attrs, private, identity, deferred: None })
    }

    fn move_state(&self, schema: &Schema, from: (&ProviderSource, &str), stored: &Object) -> Result<Remote> {
        let (source_provider, source_type_name) = from;
        if !self.schemas()?.capabilities.move_resource_state {
            fail!("the provider {} cannot move an object to another type", self.package.source);
        }
        let Remote { private, identity, .. } = stored.remote();
        let request = wire::MoveRequest {
            source_provider: source_provider.to_string(),
            source_type_name: source_type_name.to_owned(),
            source_version: stored.schema_version,
            source_state: Some(values::raw_state(stored)?),
            type_name: schema.name.clone(),
            source_private: private,
            source_identity: identity.as_ref().map(|identity| values::raw_json(&identity.value)).transpose()?,
            source_identity_version: identity.map_or(0, |identity| identity.version),
        };
        let response: wire::MoveResponse = self.call("MoveResourceState", &request)?;
        self.heed(schema, &response.diagnostics)?;
        let moved = self.remote(schema, response.state, response.private, response.identity)?;
        if moved.attrs.is_null() {
            fail!("the provider made no {} of the {source_type_name}; this is a bug in the provider", schema.name);
        }
        Ok(moved)
    }

    fn read(&self, schema: &Schema, known: &Remote, meta: &Value) -> Result<Option<Remote>> {
        let request = wire::ReadRequest {
            type_name: schema.name.clone(),
            state: pack(&known.attrs, &schema.block.kind)?,
            private: known.private.clone(),
            provider_meta: self.pack_meta(meta)?,
            capabilities: self.capabilities(),
            identity: self.pack_identity(schema, identity_of(known))?,
        };
        let response: wire::ReadResponse = self.call("ReadResource", &request)?;
        self.heed(schema, &response.diagnostics)?;
        if response.deferred.is_some() {
            return Ok(Some(Remote { deferred: values::deferral(response.deferred), ..known.clone() }));
        }
        let found = self.remote(schema, response.state, response.private, response.identity)?;
        Ok((!found.attrs.is_null()).then_some(found))
    }

    fn read_data(&self, schema: &Schema, config: &Value, meta: &Value) -> Result<Remote> {
        let request = wire::ReadDataRequest {
            type_name: schema.name.clone(),
            config: pack(config, &schema.block.kind)?,
            provider_meta: self.pack_meta(meta)?,
            capabilities: self.capabilities(),
        };
        let response: wire::ReadDataResponse = self.call("ReadDataSource", &request)?;
        self.heed(schema, &response.diagnostics)?;
        let attrs = unpack(response.state, &schema.block.kind)?;
        Ok(Remote { deferred: values::deferral(response.deferred), ..attrs.into() })
    }

    fn plans_deletes(&self) -> bool {
        self.schemas().is_ok_and(|schemas| schemas.capabilities.plan_destroy)
    }

    fn plan(&self, schema: &Schema, request: &PlanRequest<'_>) -> Result<Planned> {
        let kind = &schema.block.kind;
        let request = wire::PlanRequest {
            type_name: schema.name.clone(),
            prior: pack(&request.prior.attrs, kind)?,
            proposed: pack(request.proposed, kind)?,
            config: pack(request.config, kind)?,
            private: request.prior.private.clone(),
            provider_meta: self.pack_meta(request.meta)?,
            capabilities: self.capabilities(),
            identity: self.pack_identity(schema, identity_of(request.prior))?,
        };
        let response: wire::PlanResponse = self.call("PlanResourceChange", &request)?;
        self.heed(schema, &response.diagnostics)?;
        let object = self.remote(schema, response.planned, response.private, response.identity)?;
        Ok(Planned {
            object: Remote { deferred: values::deferral(response.deferred), ..object },
            requires_replace: response.requires_replace.iter().map(values::path).collect(),
            is_legacy: response.legacy_type_system,
        })
    }

    fn apply(&self, schema: &Schema, request: &ApplyRequest<'_>) -> Applied {
        self.try_apply(schema, request).unwrap_or_else(|error| Applied::from(Err(error)))
    }

    fn import(&self, schema: &Schema, key: &ImportKey) -> Result<Remote> {
        let identity = match key {
            ImportKey::Id(_) => None,
            ImportKey::Identity(identity) => Some(identity),
        };
        let request = wire::ImportRequest {
            type_name: schema.name.clone(),
            id: key.id().unwrap_or_default().to_owned(),
            capabilities: self.capabilities(),
            identity: self.pack_identity(schema, identity)?,
        };
        let response: wire::ImportResponse = self.call("ImportResourceState", &request)?;
        self.heed(schema, &response.diagnostics)?;
        if response.deferred.is_some() {
            return Ok(Remote { deferred: values::deferral(response.deferred), ..Remote::default() });
        }
        match <[_; 1]>::try_from(response.objects) {
            Ok([found]) if found.type_name == schema.name => {
                self.remote(schema, found.state, found.private, found.identity)
            }
            Ok([found]) => fail!("the provider found a {} to import, not a {}", found.type_name, schema.name),
            Err(found) => fail!("the provider found {} objects to import, and there must be one", found.len()),
        }
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value> {
        let schemas = self.schemas()?;
        let function = schemas.function(name)?.ok_or_else(|| {
            let hint = suggestion(name, schemas.function_names());
            error!("the provider {} has no function `{name}`{hint}", self.package.source)
        })?;
        let send = |arguments| self.call("CallFunction", &wire::CallRequest { name: name.to_owned(), arguments });
        functions::call(&function, arguments, send)
    }

    fn open(&self, schema: &Schema, config: &Value) -> Result<(Value, Lease)> {
        let response: wire::OpenResponse = self.call("OpenEphemeralResource", &self.block_request(schema, config)?)?;
        self.heed(schema, &response.diagnostics)?;
        let renew_at = response.renew_at.as_ref().and_then(values::time);
        let lease = Lease { private: response.private, renew_at, deferred: values::deferral(response.deferred) };
        Ok((unpack(response.result, &schema.block.kind)?, lease))
    }

    fn renew(&self, schema: &Schema, lease: &Lease) -> Result<Lease> {
        let response: wire::RenewResponse = self.call("RenewEphemeralResource", &lease_request(schema, lease))?;
        self.heed(schema, &response.diagnostics)?;
        Ok(Lease {
            private: response.private,
            renew_at: response.renew_at.as_ref().and_then(values::time),
            deferred: None,
        })
    }

    fn close(&self, schema: &Schema, lease: &Lease) -> Result<()> {
        let response: wire::Diagnostics = self.call("CloseEphemeralResource", &lease_request(schema, lease))?;
        self.heed(schema, &response.diagnostics)
    }

    fn plan_action(&self, schema: &Schema, config: &Value) -> Result<()> {
        let response: wire::PlanActionResponse = self.call("PlanAction", &self.block_request(schema, config)?)?;
        self.heed(schema, &response.diagnostics)?;
        if response.deferred.is_some() {
            fail!("the provider cannot plan it yet, and an action cannot be deferred; apply what it needs first");
        }
        Ok(())
    }

    fn invoke_action(&self, schema: &Schema, config: &Value, on_progress: &dyn Fn(String)) -> Result<()> {
        let mut completed = None;
        self.ready()?.stream("InvokeAction", &self.block_request(schema, config)?, |event: wire::ActionEvent| {
            event.progress.iter().for_each(|progress| on_progress(diagnostics::one_line(&progress.text)));
            completed = event.completed.or(completed.take());
        })?;
        let completed = completed.ok_or_else(|| error!("the provider never said that the action was complete"))?;
        self.heed(schema, &completed.diagnostics)
    }

    fn stop(&self) {
        if let Some(Ok(connection)) = self.connection.get() {
            connection.stop();
        }
    }

    fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut *self.warnings.lock().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }
}
