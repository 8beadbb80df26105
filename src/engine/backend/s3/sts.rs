//! Assuming a role, and asking whose account some keys are in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use ureq::http::Method;

use super::credentials::Keys;
use super::profiles::resolve;
use super::service::{Service, element};
use super::signature::form;
use crate::engine::backend::Settings;
use crate::engine::backend::web::{Call, Reply};
use crate::lang::error::{At, Result, error, fail};
use crate::os::files;

type Parameters = BTreeMap<String, String>;

/// A role, with the parameters of the request that assumes it.
pub struct Role(Parameters);

/// The token of an OpenID Connect provider. A file is read anew each time, as its token is rotated.
pub enum WebToken {
    Given(String),
    File(PathBuf),
}

impl Role {
    pub fn new(arn: String, session: Option<String>) -> Self {
        let session = session.unwrap_or_else(|| format!("plangate-{}", Timestamp::now().as_second()));
        Self([("RoleArn".to_owned(), arn), ("RoleSessionName".to_owned(), session)].into())
    }

    pub fn with(mut self, name: &str, value: Option<String>) -> Self {
        self.0.extend(value.map(|value| (name.to_owned(), value)));
        self
    }

    /// From `assume_role`.
    pub fn read(settings: &mut Settings) -> Result<Self> {
        let mut role = Self::new(settings.required("role_arn", &[])?, settings.text("session_name")?)
            .with("ExternalId", settings.text("external_id")?)
            .with("SourceIdentity", settings.text("source_identity")?)
            .with_limits(settings)?;
        let tags = settings.map("tags")?;
        role.add_list("Tags", ".Key", tags.keys().cloned());
        role.add_list("Tags", ".Value", tags.into_values());
        role.add_list("TransitiveTagKeys", "", settings.list("transitive_tag_keys")?);
        Ok(role)
    }

    /// From `assume_role_with_web_identity`.
    pub fn read_with_token(settings: &mut Settings, dir: &Path) -> Result<(Self, WebToken)> {
        let arn = settings.required("role_arn", &["AWS_ROLE_ARN"])?;
        let role = Self::new(arn, settings.text_or("session_name", &["AWS_ROLE_SESSION_NAME"])?);
        let given = settings.text_or("web_identity_token", &["AWS_WEB_IDENTITY_TOKEN"])?;
        let token = match (given, settings.text_or("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"])?) {
            (Some(token), _) => WebToken::Given(token),
            (None, Some(file)) => WebToken::File(resolve(dir, &file)),
            (None, None) => fail!("neither `web_identity_token` nor `web_identity_token_file` is set"),
        };
        Ok((role.with_limits(settings)?, token))
    }

    fn with_limits(mut self, settings: &mut Settings) -> Result<Self> {
        self.add_list("PolicyArns", ".arn", settings.list("policy_arns")?);
        let duration = settings.text("duration")?.map(|text| text.parse::<SignedDuration>()).transpose();
        let duration = duration.map_err(|_| error!("`duration` is written like 1h30m"))?;
        let seconds = duration.map(|duration| duration.as_secs().to_string());
        Ok(self.with("DurationSeconds", seconds).with("Policy", settings.text("policy")?))
    }

    fn add_list(&mut self, name: &str, field: &str, values: impl IntoIterator<Item = String>) {
        for (value, position) in values.into_iter().zip(1..) {
            self.0.insert(format!("{name}.member.{position}{field}"), value);
        }
    }

    pub fn assume(&self, sts: &Service, keys: &Keys) -> Result<Keys> {
        keys_in(&ask(sts, "AssumeRole", self.0.clone(), Some(keys))?)
    }

    pub fn assume_with(&self, sts: &Service, token: &WebToken) -> Result<Keys> {
        let token = match token {
            WebToken::Given(token) => token.clone(),
            WebToken::File(path) => {
                files::read_text(path, files::MIB).at(format_args!("cannot read {}", path.display()))?
            }
        };
        let mut parameters = self.0.clone();
        parameters.insert("WebIdentityToken".to_owned(), token.trim().to_owned());
        keys_in(&ask(sts, "AssumeRoleWithWebIdentity", parameters, None)?)
    }
}

pub fn account_of(sts: &Service, keys: &Keys) -> Result<String> {
    field(&ask(sts, "GetCallerIdentity", Parameters::new(), Some(keys))?, "Account")
}

fn ask(sts: &Service, action: &str, mut parameters: Parameters, keys: Option<&Keys>) -> Result<Reply> {
    parameters.insert("Action".to_owned(), action.to_owned());
    parameters.insert("Version".to_owned(), "2011-06-15".to_owned());
    let body = form(&parameters);
    let mut call = Call::new(Method::POST, sts.url.clone(), body.as_bytes());
    call.header("content-type", "application/x-www-form-urlencoded");
    let reply = sts.send(call, keys)?;
    if reply.status == 200 { Ok(reply) } else { Err(sts.refusal(&reply, action)) }
}

fn keys_in(reply: &Reply) -> Result<Keys> {
    Ok(Keys {
        id: field(reply, "AccessKeyId")?,
        secret: field(reply, "SecretAccessKey")?,
        token: Some(field(reply, "SessionToken")?),
        expires: field(reply, "Expiration")?.parse().ok(),
    })
}

fn field(reply: &Reply, name: &str) -> Result<String> {
    element(reply, name).map(str::to_owned).ok_or_else(|| error!("the answer of sts has no {name}"))
}
