//! Chooses the program that plans a root.

use std::path::{Path, PathBuf};

use super::roots::Language;
use crate::config::LOCK_FILE;

/// What plans one root.
pub enum Engine {
    BuiltIn,
    /// Terraform, OpenTofu, or a wrapper that takes their arguments.
    Direct(PathBuf),
    /// With the engine for it to run, if one was asked for.
    Terragrunt(PathBuf, Option<PathBuf>),
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("cannot find the engine `{0}`; give terraform, tofu, terragrunt, builtin or the path of a program")]
    Unknown(String),
    #[error("this root needs {0}, which is not on PATH; install it, or pass `--engine PATH`")]
    NotInstalled(&'static str),
    #[error("the built-in engine does not run Terragrunt units; leave `--engine` out, or `--exclude` this one")]
    NeedsTerragrunt,
}

/// The programs that were asked for or found.
pub struct Engines {
    only_built_in: bool,
    given: Option<PathBuf>,
    terraform: Option<PathBuf>,
    tofu: Option<PathBuf>,
    terragrunt: Option<PathBuf>,
}

impl Engines {
    /// `asked` is the value of `--engine`.
    pub fn new(asked: Option<&Path>) -> Result<Self, EngineError> {
        let mut engines = Self {
            only_built_in: false,
            given: None,
            terraform: locate("terraform"),
            tofu: locate("tofu"),
            terragrunt: locate("terragrunt"),
        };
        let Some(asked) = asked else { return Ok(engines) };
        let found = |program| locate(program).ok_or_else(|| EngineError::Unknown(asked.display().to_string()));
        match asked.to_str() {
            Some("builtin" | "built-in") => engines.only_built_in = true,
            _ if asked.file_name().is_some_and(|name| name.to_string_lossy().contains("terragrunt")) => {
                engines.terragrunt = Some(found(asked)?);
            }
            _ => engines.given = Some(found(asked)?),
        }
        Ok(engines)
    }

    pub fn choose(&self, folder: &Path, language: Language) -> Result<Engine, EngineError> {
        let direct = |choices: &[&Option<PathBuf>], needed| {
            let found = self.given.iter().chain(choices.iter().copied().flatten()).next();
            found.cloned().map(Engine::Direct).ok_or(EngineError::NotInstalled(needed))
        };
        match language {
            Language::BuiltIn => Ok(Engine::BuiltIn),
            _ if self.only_built_in && folder.join("main.json").is_file() => Ok(Engine::BuiltIn),
            Language::Terragrunt if self.only_built_in => Err(EngineError::NeedsTerragrunt),
            _ if self.only_built_in => Ok(Engine::BuiltIn),
            Language::Terragrunt => {
                let terragrunt = self.terragrunt.clone().ok_or(EngineError::NotInstalled("`terragrunt`"))?;
                Ok(Engine::Terragrunt(terragrunt, self.given.clone()))
            }
            Language::OpenTofu => direct(&[&self.tofu], "`tofu`"),
            Language::Terraform if prefers_tofu(folder) => direct(&[&self.tofu, &self.terraform], "`tofu`"),
            Language::Terraform => direct(&[&self.terraform, &self.tofu], "`terraform` or `tofu`"),
        }
    }
}

impl Engine {
    /// The name to use in messages.
    pub fn name(&self) -> String {
        match self {
            Self::BuiltIn => "plangate".into(),
            Self::Direct(program) | Self::Terragrunt(program, _) => {
                program.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }
}

/// Absolute, since it runs in another folder. Links stay: a version manager goes by the name that it is called by.
pub(super) fn locate(program: impl AsRef<Path>) -> Option<PathBuf> {
    let program = program.as_ref();
    let by_product_name = || which::which("tofu").ok().filter(|_| program == Path::new("opentofu"));
    std::path::absolute(which::which(program).ok().or_else(by_product_name)?).ok()
}

fn prefers_tofu(folder: &Path) -> bool {
    match crate::os::files::read_text(&folder.join(LOCK_FILE), crate::os::files::MIB) {
        Ok(lock) => lock.contains("registry.opentofu.org") || lock.contains("tofu init"),
        Err(_) => folder.ancestors().any(|above| above.join(".opentofu-version").is_file()),
    }
}
