//! A resource type with its provider, and what the engine does before and after each call.

use std::sync::Arc;

use super::consistency::invention;
use super::ignoring::keep_prior;
use super::leases::Opened;
use super::marks::{
    cut_to, with_derived_marks, with_empty_blocks, with_secret_marks, with_sensitive_marks, without_computed,
    without_write_only,
};
use super::proposal::propose;
use super::providers::Configuration;
use super::remote_state;
use super::{
    Applied, ApplyRequest, DeferralReason, ImportKey, Member, PlanRequest, Planned, ProviderAddress, Providers, Remote,
    Role, Schema, SchemaKind,
};
use crate::address::Address;
use crate::engine::state::{Details, Form, Object};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::{NULL, PathStep};
use crate::lang::{Edition, Mark, Value};

#[derive(Clone)]
pub struct ResourceType<'a> {
    pub schema: Arc<Schema>,
    /// The `provider_meta` of the module that the resource is in.
    pub meta: Value,
    pub(super) configuration: Arc<Configuration>,
    /// The resource block, where the run allows deferring it.
    pub(super) deferrable: Option<Arc<Address>>,
    pub(super) providers: &'a Providers,
}

impl ResourceType<'_> {
    pub fn provider(&self) -> Option<&Arc<ProviderAddress>> {
        self.configuration.address.as_ref()
    }

    pub fn edition(&self) -> Edition {
        if self.provider().is_some() { Edition::Terraform } else { Edition::MainJson }
    }

    /// Whether its provider answers a question about a plan at once, with no process or service to ask.
    pub fn plans_at_once(&self) -> bool {
        self.edition() == Edition::MainJson || self.schema.built_in.state_only
    }

    /// With a `reason`, notes that the block is deferred. Returns whether there is one.
    pub fn defers(&self, reason: Option<DeferralReason>) -> Result<bool> {
        let Some(reason) = reason else { return Ok(false) };
        let Some((blocks, address)) = self.providers.deferred.as_ref().zip(self.deferrable.as_ref()) else {
            fail!("the provider deferred its answer, which it was not allowed to; this is a bug in the provider");
        };
        blocks.note(address, reason);
        Ok(true)
    }

    /// The provider's other schema of this kind: `provider_meta`, or this type's identity.
    pub fn related_schema(&self, kind: SchemaKind) -> Result<Option<Arc<Schema>>> {
        let name = if kind == SchemaKind::Identity { self.schema.name.as_str() } else { "" };
        self.configuration.provider.schema(kind, name)
    }

    /// A provider's `result` with the marks of what it was given, and those of the schema. It has no write-only value.
    pub fn marked(&self, result: &Value, given: &Value) -> Value {
        if self.edition() == Edition::MainJson {
            return with_derived_marks(&self.schema, result, given);
        }
        let result = without_write_only(&self.schema.block, result);
        let given = cut_to(&result, &without_write_only(&self.schema.block, given));
        let marked = with_sensitive_marks(&self.schema.block, &result.marked_like(&given, Mark::Sensitive));
        self.providers.seen.note(&marked);
        marked
    }

    /// `base` with what the provider says of the object now.
    pub fn object(&self, remote: Remote, base: Object) -> Object {
        let terraform = self.provider().map(|provider| Details {
            provider: Arc::clone(provider),
            form: Form::Typed(self.schema.block.kind.clone()),
            private: remote.private,
            identity: remote.identity,
            carried: base.terraform.as_ref().map(|details| details.carried.clone()).unwrap_or_default(),
        });
        Object { attrs: remote.attrs, schema_version: self.schema.version, terraform: terraform.map(Arc::new), ..base }
    }

    /// Brings a stored object of a `main.json` to today's schema.
    pub fn upgrade_in_place(&self, stored: &mut Object) -> Result<()> {
        stored.attrs = self.configuration.provider.upgrade_state(&self.schema, stored)?.attrs;
        stored.schema_version = self.schema.version;
        Ok(())
    }

    /// Brings a stored object to today's schema. `old_type` is the type that it had before a `moved` block.
    pub fn upgrade(&self, stored: &Object, old_type: &str) -> Result<Object> {
        let provider = &self.configuration.provider;
        let Some((details, own)) = stored.terraform.as_ref().zip(self.provider()) else {
            // An object of a `main.json` has been through `upgrade_in_place`.
            return Ok(stored.clone());
        };
        self.providers.seen.note(&stored.attrs);
        let old_source = &details.provider.source;
        let mut remote = if old_type != self.schema.name {
            provider.move_state(&self.schema, (old_source, old_type), stored)?
        } else if old_source.without_host() != own.source.without_host() {
            fail!("the state has it from {old_source}, not {}; run `state replace-provider` first", own.source);
        } else if stored.schema_version > self.schema.version {
            fail!("it was written by a newer version of {}; upgrade that provider", own.source);
        } else {
            let upgraded = self.configuration.ready()?.upgrade_state(&self.schema, stored)?;
            Remote { private: details.private.clone(), ..upgraded }
        };
        let attrs = with_empty_blocks(&self.schema.block, &remote.attrs);
        let as_stored = match &details.form {
            Form::Stored { sensitive, .. } => attrs.sensitive_at(sensitive),
            Form::Typed(_) => stored.attrs.clone(),
        };
        remote.attrs = self.marked(&attrs, &as_stored);
        Ok(self.object(remote, stored.clone()))
    }

    pub fn validate(&self, arguments: &Value) -> Result<()> {
        if self.edition() == Edition::Terraform {
            self.providers.seen.note(&with_secret_marks(&self.schema.block, arguments));
        }
        self.configuration.provider.validate(&self.schema, arguments)
    }

    /// The object as it really is, or `None` if it is gone.
    pub fn read(&self, known: &Remote) -> Result<Option<Remote>> {
        let Some(found) = self.configuration.ready()?.read(&self.schema, known, &self.meta)? else { return Ok(None) };
        if self.defers(found.deferred)? {
            return Ok(Some(known.clone()));
        }
        if found.attrs.has_unknown() {
            fail!("the provider read an object with unknown values; this is a bug in the provider");
        }
        let attrs = self.marked(&with_empty_blocks(&self.schema.block, &found.attrs), &known.attrs);
        Ok(Some(Remote { attrs, ..found }))
    }

    pub fn import(&self, key: &ImportKey) -> Result<Option<Remote>> {
        let stub = self.configuration.ready()?.import(&self.schema, key)?;
        if self.defers(stub.deferred)? {
            return Ok(Some(self.schema.block.empty().into()));
        }
        self.read(&stub)
    }

    pub fn read_data(&self, arguments: &Value) -> Result<Value> {
        let Remote { attrs: found, deferred, .. } =
            self.configuration.ready()?.read_data(&self.schema, arguments, &self.meta)?;
        if self.defers(deferred)? {
            return Ok(self.unread(arguments));
        }
        if found.is_null() || found.has_unknown() {
            fail!("the provider gave no whole result; this is a bug in the provider");
        }
        if self.schema.name == remote_state::SCHEMA.name {
            // It keeps the marks of its arguments, and has its own on the other state's secrets.
            self.providers.seen.note(&found);
            return Ok(found);
        }
        Ok(self.marked(&found, arguments))
    }

    /// What is known of a data source before it is read.
    pub fn unread(&self, arguments: &Value) -> Value {
        let proposed = match self.edition() {
            Edition::Terraform => propose(&self.schema.block, &Value::unknown(), arguments),
            Edition::MainJson => self.schema.block.object(|name, member| {
                if member.role() == Role::Computed { Value::unknown() } else { arguments.get(name).clone() }
            }),
        };
        self.marked(&proposed, arguments)
    }

    /// Opens an ephemeral resource, which stays open until the run ends.
    pub fn open(&self, address: &Address, arguments: &Value) -> Result<Value> {
        let (result, lease) = self.configuration.ready()?.open(&self.schema, arguments)?;
        if self.defers(lease.deferred)? {
            return Ok(Value::unknown_of(self.schema.block.kind.clone()).marked(Mark::Ephemeral));
        }
        let (provider, schema) = (Arc::clone(&self.configuration.provider), Arc::clone(&self.schema));
        self.providers.leases.add(Opened { address: address.clone(), provider, schema, lease });
        let result = result.marked(Mark::Ephemeral);
        self.providers.seen.note(&result);
        Ok(result)
    }

    /// What `arguments` make of `prior`, which is null for a new object, when the paths in `ignored` stay as they are.
    pub fn plan(&self, prior: &Remote, arguments: &Value, ignored: &[Vec<PathStep>]) -> Result<Planned> {
        let (block, old) = (&self.schema.block, &prior.attrs);
        let ignored = if old.is_null() { &[] } else { ignored };
        let config = self.config_ignoring(ignored, old, arguments);
        let proposed = propose(block, old, &without_write_only(block, &config));
        let request = PlanRequest { prior, proposed: &proposed, config: &config, meta: &self.meta };
        let mut planned = self.configuration.ready()?.plan(&self.schema, &request)?;
        let attrs = &mut planned.object.attrs;
        if self.edition() == Edition::MainJson {
            *attrs = self.marked(attrs, &proposed);
            return Ok(planned);
        }
        if self.defers(planned.object.deferred)? {
            *attrs = self.marked(if attrs.entries().is_some() { attrs } else { &proposed }, arguments);
            return Ok(Planned { requires_replace: Vec::new(), ..planned });
        }
        if attrs.entries().is_none() {
            fail!("the provider planned no object; this is a bug in the provider");
        }
        if planned.is_legacy {
            *attrs = keep_prior(ignored, old, attrs);
        } else if let Some(name) = invention(block, old, &config, attrs) {
            fail!("the provider's plan contradicts the configuration in `{name}`; this is a bug in the provider");
        }
        *attrs = self.marked(attrs, arguments);
        planned.requires_replace.retain(|path| !old.is_null() && self.changes_at(path, old, attrs));
        planned.requires_replace.sort();
        planned.requires_replace.dedup();
        Ok(planned)
    }

    /// The arguments as the provider is to see them.
    pub fn config_ignoring(&self, ignored: &[Vec<PathStep>], prior: &Value, arguments: &Value) -> Value {
        if ignored.is_empty() || prior.is_null() {
            return arguments.clone();
        }
        let kept = keep_prior(ignored, prior, arguments);
        if self.edition() == Edition::Terraform && ignored.iter().any(Vec::is_empty) {
            return without_computed(&self.schema.block, &kept);
        }
        let block = &self.schema.block;
        block.object(|name, member| match (member.role(), self.edition()) {
            (Role::Computed, Edition::MainJson) => Value::default(),
            (Role::Computed, Edition::Terraform) => member.empty(),
            _ => kept.get(name).clone(),
        })
    }

    /// Providers list what could force a new object, whether or not it changes.
    fn changes_at(&self, path: &[PathStep], old: &Value, new: &Value) -> bool {
        let member = path.first().and_then(PathStep::as_name).and_then(|name| self.schema.block.find(name));
        let is_write_only = matches!(member, Some(Member::Attribute(attribute)) if attribute.write_only);
        let is_kept = if self.edition() == Edition::Terraform { Value::equals } else { Value::same };
        is_write_only || !is_kept(old.at_path(path), new.at_path(path))
    }

    /// Lets the provider object to a delete, and returns what to tell it when the delete is carried out.
    pub fn plan_delete(&self, prior: &Remote) -> Result<Remote> {
        let provider = self.configuration.ready()?;
        if !provider.plans_deletes() {
            return Ok(Remote { attrs: Value::default(), ..prior.clone() });
        }
        let request = PlanRequest { prior, proposed: &NULL, config: &NULL, meta: &self.meta };
        let planned = provider.plan(&self.schema, &request)?.object;
        if !self.defers(planned.deferred)? && !planned.attrs.is_null() {
            fail!("the provider planned to keep the object that it was to delete; this is a bug in the provider");
        }
        Ok(Remote { identity: prior.identity.clone(), ..planned })
    }

    /// Creates when `prior` is null, deletes when what is planned is, and otherwise updates.
    pub fn apply(&self, prior: &Value, planned: &Remote, config: &Value) -> Applied {
        let request = ApplyRequest { prior, planned, config, meta: &self.meta };
        let mut applied = match self.configuration.ready() {
            Ok(provider) => provider.apply(&self.schema, &request),
            Err(error) => return Err(error).into(),
        };
        let (is_delete, is_gone) = (planned.attrs.is_null(), applied.object.attrs.is_null());
        if !is_gone {
            let made = with_empty_blocks(&self.schema.block, &applied.object.attrs);
            applied.object.attrs = self.marked(&made, if is_delete { prior } else { &planned.attrs });
        }
        if applied.error.is_none() && is_delete != is_gone {
            let wrong = if is_delete { "kept the object that it was to delete" } else { "returned no object" };
            applied.error = Some(error!("the provider {wrong}; this is a bug in the provider"));
        }
        applied
    }
}
