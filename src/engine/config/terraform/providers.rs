//! The providers that a module names: their sources, their blocks, and how calls pass them on.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::{Fields, bare, names, text};
use super::module::Reader;
use super::versions::Constraints;
use crate::config::{Dialect, provider_name};
use crate::engine::config::{CalledModule, Config, Location, Module, ModuleId, ProviderBlock, ProviderName};
use crate::engine::provider::ProviderSource;
use crate::engine::target::{NAME_RULE, is_name};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Access, Expr};

pub struct Requirements {
    dialect: Dialect,
    sources: BTreeMap<String, ProviderSource>,
    /// The entries of `required_providers`.
    declared: BTreeMap<String, Declared>,
    /// From the `version` argument of `provider` blocks.
    more_versions: Vec<(String, Constraints)>,
}

#[derive(Default)]
struct Declared {
    versions: Option<Constraints>,
    aliases: Vec<ProviderName>,
}

impl Requirements {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, sources: BTreeMap::new(), declared: BTreeMap::new(), more_versions: Vec::new() }
    }

    /// One entry of `required_providers`: an object, or only the versions as a string.
    pub fn declare(&mut self, local: &str, entry: &Expr) -> Result<()> {
        let (mut declared, mut source) = (Declared::default(), local.to_owned());
        match entry {
            Expr::Object(pairs) => {
                for (key, value) in pairs {
                    match key.as_str().unwrap_or_default() {
                        "source" => source = text(value).at("source")?,
                        "version" => declared.versions = Some(versions(value).at("version")?),
                        "configuration_aliases" => {
                            declared.aliases = names(value, |alias| parse_name(&alias)).at("configuration_aliases")?;
                        }
                        _ => fail!("the keys are source, version and configuration_aliases"),
                    }
                }
            }
            _ => declared.versions = Some(versions(entry)?),
        }
        if declared.aliases.iter().any(|alias| alias.local != local) {
            fail!("each of its configuration_aliases is written {local}.ALIAS");
        }
        self.sources.insert(local.to_owned(), self.full_source(&source)?);
        self.declared.insert(local.to_owned(), declared);
        Ok(())
    }

    fn full_source(&self, written: &str) -> Result<ProviderSource> {
        let registry = self.dialect.registry();
        match written.matches('/').count() {
            0 if written == "terraform" => Ok(ProviderSource::built_in()),
            0 => format!("{registry}/hashicorp/{written}").parse(),
            1 => format!("{registry}/{written}").parse(),
            _ => written.parse(),
        }
    }

    /// Notes that the module uses a provider, which is HashiCorp's unless it was declared.
    pub fn used(&mut self, local: &str, alias: Option<String>) -> Result<ProviderName> {
        if !self.sources.contains_key(local) {
            self.sources.insert(local.to_owned(), self.full_source(local)?);
        }
        Ok(ProviderName { local: local.to_owned(), alias })
    }

    /// The value of a `provider` argument.
    pub fn named(&mut self, written: &Expr) -> Result<ProviderName> {
        let name = parse_name(written)?;
        self.used(&name.local, name.alias)
    }

    /// The value of a call's `providers` argument.
    pub fn passed(&mut self, written: &Expr) -> Result<BTreeMap<ProviderName, ProviderName>> {
        let Expr::Object(pairs) = written else { fail!("a map that is written out is needed") };
        let mut passed = BTreeMap::new();
        for (inside, here) in pairs {
            if passed.insert(parse_name(inside)?, self.named(here)?).is_some() {
                fail!("{} is passed twice", parse_name(inside)?);
            }
        }
        Ok(passed)
    }

    pub fn check_function(&self, name: &str) -> Result<()> {
        match name.split("::").collect::<Vec<_>>().as_slice() {
            [_] => Ok(()),
            [_, local, _] if self.declared.contains_key(*local) => Ok(()),
            [_, local, _] => fail!("{name}() needs an entry for `{local}` in this module's `required_providers`"),
            _ => fail!("the built-in engine does not support {name}(), only provider::NAME::FUNCTION() with no alias"),
        }
    }

    pub fn add_to(self, module: &mut Module) {
        module.provider_versions = self.more_versions;
        for (local, declared) in self.declared {
            module.provider_versions.extend(declared.versions.map(|versions| (local, versions)));
            module.expected_providers.extend(declared.aliases);
        }
        module.requirements = self.sources;
    }
}

fn versions(written: &Expr) -> Result<Constraints> {
    text(written)?.parse()
}

fn parse_name(written: &Expr) -> Result<ProviderName> {
    let written = bare(written)?;
    if matches!(&written, Expr::Traverse(it) if it.accesses.iter().any(|access| matches!(access, Access::Member(_)))) {
        fail!("the built-in engine does not support the instances of a provider's `for_each`");
    }
    let whole = provider_name(&written).unwrap_or_default();
    let (local, alias) = whole.split_once('.').map_or((whole.as_str(), None), |(local, alias)| (local, Some(alias)));
    if !is_name(local) || !alias.is_none_or(is_name) {
        fail!("a provider is written NAME or NAME.ALIAS");
    }
    Ok(ProviderName { local: local.to_owned(), alias: alias.map(str::to_owned) })
}

impl Reader {
    pub fn provider(&mut self, local: String, mut fields: Fields<'_>) -> Result<ProviderBlock> {
        fields.refuse("for_each", "`for_each` in a `provider` block")?;
        let alias = fields.optional("alias", |alias| match alias.as_str() {
            Some(alias) if is_name(alias) => Ok(alias.to_owned()),
            _ => fail!("a name in quotes is needed: {NAME_RULE}"),
        })?;
        let name = self.requirements.used(&local, alias).at(fields.span)?;
        self.requirements.more_versions.extend(fields.optional("version", versions)?.map(|wanted| (local, wanted)));
        Ok(ProviderBlock { name, location: fields.location(), body: self.body(fields)? })
    }
}

/// `locked` has the version that `init` chose for each provider, by its source.
pub fn check_versions(config: &Config, locked: &BTreeMap<String, String>, dialect: Dialect) -> Result<()> {
    for module in &config.modules {
        for (local, wanted) in &module.body.provider_versions {
            let found = module.body.requirements.get(local).and_then(|source| locked.get_key_value(source.as_str()));
            if let Some((source, version)) = found.filter(|(_, version)| !wanted.allow(version)) {
                let who = if module.path.is_root() { "the root module".to_owned() } else { module.path.to_string() };
                let program = dialect.program();
                fail!("{who} needs {source} {wanted}, and the lock file has {version}; run `{program} init -upgrade`");
            }
        }
    }
    Ok(())
}

/// Checks what needs more than one module: that each alias exists, and that each call passes what its module needs.
pub fn check_passing(config: &Config) -> Result<()> {
    for (id, module) in config.modules.iter().enumerate() {
        let passed = config.call_of(id).and_then(|(_, call)| call.providers.as_ref());
        let own = module.body.providers.iter().map(|block| &block.name);
        let available: BTreeSet<_> = own.chain(passed.into_iter().flat_map(BTreeMap::keys)).collect();
        for (location, name) in uses(&module.body) {
            if name.alias.is_some() && !available.contains(name) {
                let what = format!("there is no provider {name}; add its block, or pass it in the call's `providers`");
                return Err(error!("{}", location.label(what)));
            }
        }
        check_call(config, id, module)?;
    }
    Ok(())
}

fn uses(module: &Module) -> impl Iterator<Item = (&Location, &ProviderName)> {
    let of_resources = module.resources.iter().filter_map(|it| Some((&it.location, it.provider.as_ref()?)));
    let of_calls = module
        .calls
        .iter()
        .flat_map(|call| call.providers.iter().flat_map(BTreeMap::values).map(|name| (&call.location, name)));
    of_resources.chain(of_calls)
}

fn check_call(config: &Config, id: ModuleId, module: &CalledModule) -> Result<()> {
    let Some((caller, call)) = config.call_of(id) else { return Ok(()) };
    let refuse = |what: String| Err(error!("{}: {what}", call.location.label(&module.path)));
    let is_passed = |name: &ProviderName| call.providers.as_ref().is_some_and(|passed| passed.contains_key(name));
    let has_block = |name: &ProviderName| module.body.providers.iter().any(|block| block.name == *name);
    let expected = module.body.expected_providers.iter().filter(|name| name.alias.is_some());
    if let Some(name) = expected.into_iter().find(|name| !is_passed(name) && !has_block(name)) {
        return refuse(format!("`providers` must pass {name}, which is among the module's configuration_aliases"));
    }
    for (inside, here) in call.providers.iter().flatten() {
        let given = config.modules[caller].body.requirements.get(&here.local);
        if let Some((wanted, given)) = module.body.requirements.get(&inside.local).zip(given).filter(|(a, b)| a != b) {
            return refuse(format!("its {inside} is {wanted}, and {here} is {given}; mend `required_providers`"));
        }
    }
    for block in module.body.providers.iter().filter(|block| !block.body.arguments.is_empty()) {
        if is_passed(&block.name) {
            return refuse(format!("it configures {} itself, so `providers` cannot pass it", block.name));
        }
        let mut calls = std::iter::successors(config.call_of(id), |(outer, _)| config.call_of(*outer));
        if calls.any(|(_, call)| call.repetition.is_repeated() || !call.depends_on.is_empty()) {
            let meta = "`count`, `for_each` or `depends_on`";
            return refuse(format!("it configures {} itself, so no call that leads to it can have {meta}", block.name));
        }
    }
    Ok(())
}
