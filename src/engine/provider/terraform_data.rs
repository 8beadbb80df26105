//! The provider `terraform`. Its `terraform_data` is a value with a life cycle and nothing behind it.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::flat::{complete, differing};
use super::{
    Applied, ApplyRequest, Attribute, BuiltIn, ImportKey, PlanRequest, Planned, Provider, ProviderSource, Remote, Role,
    Schema, SchemaKind, remote_state,
};
use crate::address::Mode;
use crate::engine::disk::random_id;
use crate::engine::state::Object;
use crate::lang::error::{Result, fail};
use crate::lang::{Edition, Type, Value};

pub static DATA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let attributes = [
        ("id", Attribute::new(Type::String, Role::Computed)),
        ("input", Attribute::new(Type::Any, Role::Optional)),
        ("output", Attribute::new(Type::Any, Role::Computed).derived_from("input")),
        ("triggers_replace", Attribute::new(Type::Any, Role::Optional)),
    ];
    Schema::flat(Mode::Managed, "terraform_data", attributes, BuiltIn { state_only: true, ..BuiltIn::default() }).into()
});

pub struct TerraformData {
    pub edition: Edition,
    /// The root module's folder.
    pub dir: PathBuf,
}

impl TerraformData {
    fn schemas(&self, kind: SchemaKind) -> impl Iterator<Item = &'static Arc<Schema>> {
        let remote_state = (self.edition == Edition::Terraform).then(|| &*remote_state::SCHEMA);
        [&*DATA].into_iter().chain(remote_state).filter(move |schema| schema.kind == kind)
    }

    fn unknown_like(&self, value: &Value) -> Value {
        match self.edition {
            Edition::Terraform => Value::unknown_of(value.type_of()),
            Edition::MainJson => Value::unknown(),
        }
    }

    fn is_kept(&self, old: &Value, new: &Value) -> bool {
        match self.edition {
            Edition::Terraform => old.equals(new),
            Edition::MainJson => old.same(new),
        }
    }
}

impl Provider for TerraformData {
    fn schema(&self, kind: SchemaKind, name: &str) -> Result<Option<Arc<Schema>>> {
        Ok(self.schemas(kind).find(|schema| schema.name == name).cloned())
    }

    fn type_names(&self, kind: SchemaKind) -> Vec<String> {
        self.schemas(kind).map(|schema| schema.name.clone()).collect()
    }

    fn validate(&self, schema: &Schema, config: &Value) -> Result<()> {
        if schema.kind == DATA.kind { Ok(()) } else { remote_state::validate(config) }
    }

    fn upgrade_state(&self, schema: &Schema, stored: &Object) -> Result<Remote> {
        complete(schema, stored).map(Remote::from)
    }

    fn move_state(&self, schema: &Schema, (source, from): (&ProviderSource, &str), stored: &Object) -> Result<Remote> {
        if source.without_host() != "hashicorp/null" || from != "null_resource" {
            fail!("only a null_resource can become a terraform_data");
        }
        let (id, triggers) = (stored.attrs.get("id").clone(), stored.attrs.get("triggers").unmarked());
        Ok(schema.block.empty().with([("id", id), ("triggers_replace", triggers)]).into())
    }

    fn read(&self, _: &Schema, known: &Remote, _: &Value) -> Result<Option<Remote>> {
        Ok(Some(known.clone()))
    }

    fn read_data(&self, _: &Schema, config: &Value, _: &Value) -> Result<Remote> {
        remote_state::read(&self.dir, config).map(Remote::from)
    }

    fn plan(&self, _: &Schema, request: &PlanRequest<'_>) -> Result<Planned> {
        let (prior, proposed) = (&request.prior.attrs, request.proposed);
        let input = proposed.get("input");
        let new_id = ("id", self.unknown_like(&"".into()));
        let new_output = ("output", self.unknown_like(input));
        let attrs = match prior.is_null() {
            true if input.is_null() => proposed.with([new_id]),
            true => proposed.with([new_id, new_output]),
            false if self.is_kept(prior.get("input"), input) => proposed.clone(),
            false => proposed.with([new_output]),
        };
        let requires_replace = differing("triggers_replace", request, |old, new| self.is_kept(old, new));
        Ok(Planned { object: attrs.into(), requires_replace, is_legacy: false })
    }

    fn apply(&self, _: &Schema, request: &ApplyRequest<'_>) -> Applied {
        let planned = &request.planned.attrs;
        if planned.is_null() {
            return Applied::default();
        }
        let id = if request.prior.is_null() { random_id().map(Value::from) } else { Ok(planned.get("id").clone()) };
        let output = if planned.get("output").is_unknown() { "input" } else { "output" };
        id.map(|id| planned.with([("id", id), ("output", planned.get(output).clone())])).into()
    }

    fn import(&self, schema: &Schema, key: &ImportKey) -> Result<Remote> {
        let ImportKey::Id(id) = key else { fail!("a terraform_data is imported by its id") };
        Ok(schema.block.object(|name, _| if name == "id" { id.as_str().into() } else { Value::default() }).into())
    }
}
