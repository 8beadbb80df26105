//! Finds the keys that sign requests, in the engines' order. No metadata service is ever asked.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::profiles::{Profiles, resolve};
use super::service::Service;
use super::sts::{self, Role, WebToken};
use crate::engine::backend::Settings;
use crate::engine::backend::settings::from_environment;
use crate::lang::error::{Result, fail};

/// A role's keys are renewed this long before they expire.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);
/// Profiles that take their keys from one another.
const LONGEST_CHAIN: usize = 8;
const UNSUPPORTED_IN_PROFILES: [&str; 7] = [
    "credential_process",
    "credential_source",
    "endpoint_url",
    "login_session",
    "mfa_serial",
    "sso_session",
    "sso_start_url",
];
const WAY_OUT: &str = "put keys in the environment, as `aws configure export-credentials --format env` prints them";

/// Has no `Debug`.
#[derive(Clone)]
pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
    pub expires: Option<Timestamp>,
}

enum Source {
    Keys(Keys),
    WebIdentity(Role, WebToken),
    Role(Role, Box<Source>),
}

pub struct Credentials {
    source: Source,
    sts: Service,
    allowed_accounts: Vec<String>,
    forbidden_accounts: Vec<String>,
    current: Option<Keys>,
}

impl Credentials {
    pub fn new(settings: &mut Settings, dir: &Path, sts: Service) -> Result<Self> {
        let mut source = Source::find(settings, dir)?;
        if let Some(role) = settings.nested("assume_role", Role::read)? {
            source = Source::Role(role, Box::new(source));
        }
        // The spelling from before `assume_role`.
        if let Some(arn) = settings.text("role_arn")? {
            let role = Role::new(arn, settings.text("session_name")?).with("ExternalId", settings.text("external_id")?);
            source = Source::Role(role, Box::new(source));
        }
        let allowed_accounts = settings.list("allowed_account_ids")?;
        let forbidden_accounts = settings.list("forbidden_account_ids")?;
        Ok(Self { source, sts, allowed_accounts, forbidden_accounts, current: None })
    }

    pub fn keys(&mut self) -> Result<Keys> {
        let is_fresh = |keys: &&Keys| keys.expires.is_none_or(|end| Timestamp::now().duration_until(end) > MARGIN);
        if let Some(keys) = self.current.as_ref().filter(is_fresh) {
            return Ok(keys.clone());
        }
        let keys = self.source.keys(&self.sts)?;
        self.check_account(&keys)?;
        Ok(self.current.insert(keys).clone())
    }

    fn check_account(&self, keys: &Keys) -> Result<()> {
        if self.allowed_accounts.is_empty() && self.forbidden_accounts.is_empty() {
            return Ok(());
        }
        let account = sts::account_of(&self.sts, keys)?;
        let is_allowed = self.allowed_accounts.is_empty() || self.allowed_accounts.contains(&account);
        if !is_allowed || self.forbidden_accounts.contains(&account) {
            fail!("`allowed_account_ids` or `forbidden_account_ids` rules out the account {account}; use other keys");
        }
        Ok(())
    }
}

impl Source {
    fn find(settings: &mut Settings, dir: &Path) -> Result<Self> {
        let web_identity = settings.nested("assume_role_with_web_identity", |it| Role::read_with_token(it, dir))?;
        let given = Self::fixed(settings.text("access_key")?, settings.text("secret_key")?, settings.text("token")?);
        let profile = settings.text("profile")?;
        let profiles = Profiles::load(settings, dir)?;
        if let Some(source) = web_identity.map(|(role, token)| Self::WebIdentity(role, token)).or(given) {
            return Ok(source);
        }
        if let Some(name) = profile {
            return Self::of_profile(&profiles, &name, dir, 0);
        }
        if let Some(source) = Self::of_environment(dir) {
            return Ok(source);
        }
        match from_environment(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]) {
            Some(name) => Self::of_profile(&profiles, &name, dir, 0),
            None if profiles.get("default").is_some() => Self::of_profile(&profiles, "default", dir, 0),
            None => fail!(
                "there are no credentials in the settings, the environment or the shared files, and plangate does not \
                 support those of an EC2 instance or a container; {WAY_OUT}"
            ),
        }
    }

    fn fixed(id: Option<String>, secret: Option<String>, token: Option<String>) -> Option<Self> {
        Some(Self::Keys(Keys { id: id?, secret: secret?, token, expires: None }))
    }

    fn of_environment(dir: &Path) -> Option<Self> {
        let id = from_environment(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"]);
        let secret = from_environment(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"]);
        Self::fixed(id, secret, from_environment(&["AWS_SESSION_TOKEN"])).or_else(|| {
            let token = WebToken::File(resolve(dir, &from_environment(&["AWS_WEB_IDENTITY_TOKEN_FILE"])?));
            let role = Role::new(from_environment(&["AWS_ROLE_ARN"])?, from_environment(&["AWS_ROLE_SESSION_NAME"]));
            Some(Self::WebIdentity(role, token))
        })
    }

    /// `depth` counts the profiles that have led to this one.
    fn of_profile(profiles: &Profiles, name: &str, dir: &Path, depth: usize) -> Result<Self> {
        let Some(profile) = profiles.get(name) else { fail!("the shared files have no profile `{name}`") };
        if let Some(setting) = UNSUPPORTED_IN_PROFILES.iter().find(|setting| profile.contains_key(**setting)) {
            fail!("plangate does not support `{setting}`, which the profile `{name}` has; {WAY_OUT}");
        }
        if depth > LONGEST_CHAIN {
            fail!("`source_profile` leads from the profile `{name}` in a circle");
        }
        let get = |setting: &str| profile.get(setting).filter(|text| !text.is_empty()).cloned();
        let own = Self::fixed(get("aws_access_key_id"), get("aws_secret_access_key"), get("aws_session_token"));
        let role = get("role_arn").map(|arn| {
            let role = Role::new(arn, get("role_session_name"));
            role.with("ExternalId", get("external_id")).with("DurationSeconds", get("duration_seconds"))
        });
        match (own, role, get("source_profile"), get("web_identity_token_file")) {
            (Some(own), ..) if depth > 0 => Ok(own),
            (_, Some(role), Some(source), _) => {
                Ok(Self::Role(role, Box::new(Self::of_profile(profiles, &source, dir, depth + 1)?)))
            }
            (Some(own), None, ..) => Ok(own),
            (_, Some(role), None, Some(file)) => Ok(Self::WebIdentity(role, WebToken::File(resolve(dir, &file)))),
            _ => fail!(
                "the profile `{name}` leads to no keys, and plangate does not support those of an EC2 instance or a \
                 container; {WAY_OUT}"
            ),
        }
    }

    fn keys(&self, sts: &Service) -> Result<Keys> {
        match self {
            Self::Keys(keys) => Ok(keys.clone()),
            Self::WebIdentity(role, token) => role.assume_with(sts, token),
            Self::Role(role, source) => role.assume(sts, &source.keys(sts)?),
        }
    }
}
