//! The profiles in `~/.aws/config` and `~/.aws/credentials`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::engine::backend::Settings;
use crate::engine::backend::settings::from_environment;
use crate::engine::disk::if_present;
use crate::lang::error::{At, Result};
use crate::os::files;

pub type Profile = BTreeMap<String, String>;

/// By name.
#[derive(Default)]
pub struct Profiles(BTreeMap<String, Profile>);

impl Profiles {
    /// A later file overrides an earlier one, and the credentials override the configuration.
    pub fn load(settings: &mut Settings, dir: &Path) -> Result<Self> {
        let mut credentials = settings.list("shared_credentials_files")?;
        credentials.extend(settings.text("shared_credentials_file")?);
        let config = settings.list("shared_config_files")?;
        let config = or_default(config, &["AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE"], "~/.aws/config");
        let credentials = or_default(credentials, &["AWS_SHARED_CREDENTIALS_FILE"], "~/.aws/credentials");
        let mut profiles = Self::default();
        for name in config.iter().chain(&credentials) {
            let text = if_present(files::read_text(&resolve(dir, name), files::MIB));
            profiles.add(&text.at(format_args!("cannot read {name}"))?.unwrap_or_default());
        }
        Ok(profiles)
    }

    pub fn get(&self, name: &str) -> Option<&Profile> {
        self.0.get(name)
    }

    fn add(&mut self, text: &str) {
        let mut section = String::new();
        for line in text.lines().map(without_comment) {
            if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).map(str::trim) {
                section = heading.strip_prefix("profile ").unwrap_or(heading).trim().to_owned();
                self.0.entry(section.clone()).or_default();
            } else if let Some(((name, value), profile)) = line.split_once('=').zip(self.0.get_mut(&section)) {
                profile.insert(name.trim().to_ascii_lowercase(), value.trim().trim_matches('"').to_owned());
            }
        }
    }
}

fn without_comment(line: &str) -> &str {
    let line = line.trim();
    let end = [" #", " ;", "\t#", "\t;"].iter().filter_map(|start| line.find(start)).min();
    if line.starts_with(['#', ';']) { "" } else { line[..end.unwrap_or(line.len())].trim_end() }
}

fn or_default(given: Vec<String>, variables: &[&str], default: &str) -> Vec<String> {
    if given.is_empty() { vec![from_environment(variables).unwrap_or_else(|| default.to_owned())] } else { given }
}

/// A path of the settings, which may start with `~`.
pub fn resolve(dir: &Path, name: &str) -> PathBuf {
    match name.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((inside, home)) => home.join(inside),
        None => dir.join(name),
    }
}
