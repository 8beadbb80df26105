//! The names of a provider and of one configuration of it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::address::ModulePath;
use crate::lang::error::{Error, Result, error};

/// `HOST/NAMESPACE/TYPE`, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderSource(Arc<str>);

impl ProviderSource {
    pub const BUILT_IN: &str = "terraform.io/builtin/terraform";

    /// The provider of `terraform_data` and `terraform_remote_state`.
    pub fn built_in() -> Self {
        Self(Self::BUILT_IN.into())
    }

    pub fn is_built_in(&self) -> bool {
        &*self.0 == Self::BUILT_IN
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `NAMESPACE/TYPE`. Terraform and OpenTofu find the same provider on different hosts.
    pub fn without_host(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(_, rest)| rest)
    }

    pub fn type_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }
}

impl FromStr for ProviderSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_part = |part: &str| {
            let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.:".contains(letter);
            !part.is_empty() && !part.starts_with('.') && part.chars().all(is_allowed)
        };
        if text.split('/').count() != 3 || !text.split('/').all(is_part) {
            return Err(error!("a provider's source is written HOST/NAMESPACE/TYPE"));
        }
        Ok(Self(text.to_lowercase().into()))
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One configuration of a provider, which is one process. It is written `module.a.provider["SOURCE"].ALIAS`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderAddress {
    /// The module that has the `provider` block. Without a block it is the root.
    pub module: ModulePath,
    pub source: ProviderSource,
    pub alias: Option<String>,
}

impl ProviderAddress {
    /// The configuration that is used where none is written.
    pub fn default_of(source: ProviderSource) -> Self {
        Self { module: ModulePath::default(), source, alias: None }
    }
}

impl FromStr for ProviderAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || error!("a provider configuration is written provider[\"SOURCE\"], with no instance key");
        let (module, rest) = text.split_once("provider[\"").ok_or_else(malformed)?;
        let (source, rest) = rest.split_once("\"]").ok_or_else(malformed)?;
        let alias = match rest.strip_prefix('.') {
            Some(alias) if !alias.contains('[') => Some(alias.to_owned()),
            None if rest.is_empty() => None,
            _ => return Err(malformed()),
        };
        let module = module.trim_end_matches('.').parse().map_err(|_| malformed())?;
        Ok(Self { module, source: source.parse()?, alias })
    }
}

impl fmt::Display for ProviderAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.module.is_root() {
            write!(f, "{}.", self.module)?;
        }
        write!(f, "provider[\"{}\"]", self.source)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}
