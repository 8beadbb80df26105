//! The providers of one run. Each is started and configured when a call first needs that.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::deferrals::DeferredBlocks;
use super::leases::Leases;
use super::plugin::Installation;
use super::redaction::SeenValues;
use super::terraform_data::{self, TerraformData};
use super::{Provider, ProviderAddress, ProviderSource, ResourceType, Root, RootedPath, Schema, SchemaKind, local};
use crate::address::{Address, Mode};
use crate::config::Dialect;
use crate::lang::error::{At, Error, Result, combined, error, suggestion};
use crate::lang::{Edition, Mark, Value};

pub struct Providers {
    /// The folder that they act under.
    pub root: Root,
    pub leases: Leases,
    pub seen: SeenValues,
    /// `None` unless the run allows deferral.
    pub deferred: Option<DeferredBlocks>,
    /// Those of a `main.json`, which are found by the types that they serve.
    built_in: Vec<Arc<Configuration>>,
    installation: Option<Installation>,
    started: Mutex<HashMap<Arc<ProviderAddress>, Arc<Configuration>>>,
}

/// One provider with its `provider` block.
pub struct Configuration {
    /// `None` for a `main.json`.
    pub address: Option<Arc<ProviderAddress>>,
    pub provider: Arc<dyn Provider>,
    /// Never set where there is no block.
    arguments: OnceLock<Value>,
    configured: OnceLock<Result<()>>,
}

impl Configuration {
    fn new(address: Option<Arc<ProviderAddress>>, provider: Arc<dyn Provider>) -> Arc<Self> {
        Arc::new(Self { address, provider, arguments: OnceLock::new(), configured: OnceLock::new() })
    }

    pub fn set_arguments(&self, arguments: Value) {
        self.arguments.get_or_init(|| arguments);
    }

    /// The provider, once it is configured.
    pub fn ready(&self) -> Result<&dyn Provider> {
        if let Some(address) = &self.address {
            self.configured.get_or_init(|| self.configure().at(address)).clone()?;
        }
        Ok(&*self.provider)
    }

    fn configure(&self) -> Result<()> {
        let Some(schema) = self.provider.schema(SchemaKind::Provider, "")? else { return Ok(()) };
        let arguments = self.arguments.get_or_init(|| schema.block.empty());
        self.provider.validate(&schema, arguments)?;
        self.provider.configure(arguments)
    }
}

impl Providers {
    /// `dialect` is `None` for a `main.json`.
    pub fn new(root: Root, dialect: Option<Dialect>) -> Result<Self> {
        let Some(dialect) = dialect else { return Ok(Self::built_in(root)) };
        let installation = Some(Installation::open(root.home(), dialect)?);
        Ok(Self { installation, built_in: Vec::new(), ..Self::built_in(root) })
    }

    pub fn built_in(root: Root) -> Self {
        let data: Arc<dyn Provider> =
            Arc::new(TerraformData { edition: Edition::MainJson, dir: root.home().to_owned() });
        let files: Arc<dyn Provider> = Arc::new(local::Local(root.clone()));
        Self {
            built_in: [data, files].map(|provider| Configuration::new(None, provider)).into(),
            root,
            leases: Leases::default(),
            seen: SeenValues::default(),
            deferred: None,
            installation: None,
            started: Mutex::default(),
        }
    }

    #[cfg(test)]
    pub fn wrapped(mut self, wrap: impl Fn(Arc<dyn Provider>) -> Arc<dyn Provider>) -> Self {
        for configuration in &mut self.built_in {
            *configuration = Configuration::new(None, wrap(Arc::clone(&configuration.provider)));
        }
        self
    }

    /// The version of each installed provider, by its source.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.installation.as_ref().map(Installation::versions).unwrap_or_default()
    }

    /// `source`, or the same provider from the other engine's registry if that is the one installed.
    pub fn installed_twin(&self, source: &ProviderSource) -> ProviderSource {
        let versions = self.versions();
        if versions.contains_key(source.as_str()) {
            return source.clone();
        }
        let mut installed = versions.keys().filter_map(|name| name.parse::<ProviderSource>().ok());
        installed.find(|other| other.without_host() == source.without_host()).unwrap_or_else(|| source.clone())
    }

    fn started(&self) -> MutexGuard<'_, HashMap<Arc<ProviderAddress>, Arc<Configuration>>> {
        self.started.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn configuration(&self, address: &Arc<ProviderAddress>) -> Result<Arc<Configuration>> {
        let mut started = self.started();
        if let Some(configuration) = started.get(address) {
            return Ok(Arc::clone(configuration));
        }
        let provider: Arc<dyn Provider> = match &self.installation {
            Some(installation) if !address.source.is_built_in() => installation.start(&address.source)?,
            _ => Arc::new(TerraformData { edition: Edition::Terraform, dir: self.root.home().to_owned() }),
        };
        if self.deferred.is_some() {
            provider.allow_deferral();
        }
        let configuration = Configuration::new(Some(Arc::clone(address)), provider);
        started.insert(Arc::clone(address), Arc::clone(&configuration));
        Ok(configuration)
    }

    /// The type of `address`. Only in a `main.json` does it have no `provider`.
    pub fn type_of(&self, address: &Address, provider: Option<&Arc<ProviderAddress>>) -> Result<ResourceType<'_>> {
        let named = provider.map(|provider| self.configuration(provider)).transpose()?;
        let candidates = || named.iter().chain(&self.built_in);
        let kind = SchemaKind::Resource(address.mode);
        for configuration in candidates() {
            if let Some(schema) = configuration.provider.schema(kind, &address.type_name)? {
                let configuration = Arc::clone(configuration);
                let deferrable = self.deferred.as_ref().map(|_| Arc::new(address.block()));
                return Ok(ResourceType { schema, configuration, deferrable, providers: self, meta: Value::default() });
            }
        }
        let names: Vec<String> = candidates().flat_map(|candidate| candidate.provider.type_names(kind)).collect();
        let hint = suggestion(&address.type_name, names.iter().map(String::as_str));
        let noun = match address.mode {
            Mode::Data => "data source",
            Mode::Ephemeral => "ephemeral resource",
            Mode::Managed => "resource",
        };
        let missing = format!("has no {noun} type `{}`", address.type_name);
        Err(match provider {
            Some(provider) => error!("the provider {} {missing}{hint}", provider.source),
            None => error!("the built-in engine {missing}, only {}{hint}", names.join(", ")),
        })
    }

    /// The path that a managed object of a `main.json` occupies, if it has one and it is known.
    pub fn place_of(&self, address: &Address, attrs: &Value) -> Option<RootedPath> {
        let attribute = self.built_in_schema(address)?.built_in.occupies?;
        self.root.place(attrs.get(attribute).as_str()?).ok()
    }

    /// `None` in a folder of `.tf` files, whose `local_file` is another.
    pub fn built_in_schema(&self, address: &Address) -> Option<&'static Schema> {
        self.installation.is_none().then(|| schema_of(address)).flatten()
    }

    pub fn call_function(&self, source: &ProviderSource, name: &str, arguments: &[Value]) -> Result<Value> {
        let configuration = self.configuration(&ProviderAddress::default_of(source.clone()).into())?;
        arguments.iter().for_each(|argument| self.seen.note(argument));
        Ok(configuration.provider.call_function(name, arguments)?.marked(Mark::within(arguments)))
    }

    /// Asks each to end the calls that are under way.
    pub fn stop(&self) {
        let started: Vec<_> = self.started().values().cloned().collect();
        started.iter().for_each(|configuration| configuration.provider.stop());
    }

    /// Closes what the run has opened, adds what the providers had to say, and redacts it all.
    pub fn conclude(&self, errors: &mut Vec<String>, warnings: &mut Vec<String>) {
        if self.installation.is_none() {
            return;
        }
        errors.extend(self.leases.close_all());
        let mut said: Vec<String> = self.started().values().flat_map(|it| it.provider.take_warnings()).collect();
        said.sort();
        said.dedup();
        warnings.extend(said);
        self.seen.redact(errors.iter_mut().chain(warnings));
    }

    /// The same for a run that ends in one error.
    pub fn conclude_with(&self, error: &mut Error) {
        let mut errors = vec![std::mem::take(&mut error.0)];
        self.conclude(&mut errors, &mut Vec::new());
        *error = combined(&errors);
    }
}

/// The schema of a type of `main.json`, for callers that run no provider.
pub fn schema_of(address: &Address) -> Option<&'static Schema> {
    let mut all = [&*terraform_data::DATA].into_iter().chain(&*local::SCHEMAS);
    let found =
        all.find(|schema| schema.kind == SchemaKind::Resource(address.mode) && schema.name == address.type_name);
    found.map(Arc::as_ref)
}

/// The full name that the JSON plan gives the provider of a type of `main.json`.
pub fn built_in_source(address: &Address) -> Option<&'static str> {
    let is_data = schema_of(address)?.built_in.state_only;
    Some(if is_data { ProviderSource::BUILT_IN } else { "plangate/builtin/local" })
}
