//! The access token: where it is read from, and how each platform wants it sent.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::environment::{running_on, variable};
use super::{ForgeError, Platform};

/// It has neither `Display` nor `Debug`, so that it cannot end up in a message.
pub struct Token {
    header: &'static str,
    /// What goes before the credentials in that header.
    prefix: &'static str,
    /// As it is sent.
    credentials: String,
    /// As it was issued.
    secret: String,
}

impl Token {
    pub fn from_environment(platform: Platform) -> Result<Self, ForgeError> {
        // Gitea's runners put their own token in GITHUB_TOKEN: it goes to Gitea alone, and GitHub's never does.
        let is_gitea_job = running_on() == Some(Platform::Gitea);
        let (usual, others): (_, &[&str]) = match platform {
            Platform::Github if is_gitea_job => ("GH_TOKEN", &[]),
            Platform::Github => ("GITHUB_TOKEN", &["GH_TOKEN"]),
            Platform::Gitlab => ("GITLAB_TOKEN", &[]),
            Platform::Gitea if is_gitea_job => ("GITEA_TOKEN", &["FORGEJO_TOKEN", "GITHUB_TOKEN"]),
            Platform::Gitea => ("GITEA_TOKEN", &["FORGEJO_TOKEN"]),
            Platform::AzureDevops => ("AZURE_DEVOPS_TOKEN", &["SYSTEM_ACCESSTOKEN"]),
            Platform::Bitbucket => ("BITBUCKET_TOKEN", &[]),
        };
        let found = [usual].iter().chain(others).find_map(|&name| Some((name, variable(name)?)));
        let (name, token) = found.ok_or(ForgeError::NoToken { variable: usual, platform })?;
        if !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(ForgeError::BadToken(name));
        }
        Ok(match platform {
            Platform::Github => Self::authorization("Bearer ", &token),
            Platform::Gitlab => Self { header: "private-token", ..Self::authorization("", &token) },
            Platform::Gitea => Self::authorization("token ", &token),
            // A job's or Entra's token is a JWT, which has dots. A personal token has none.
            Platform::AzureDevops if token.contains('.') => Self::authorization("Bearer ", &token),
            Platform::AzureDevops => Self::basic("", &token),
            Platform::Bitbucket => match token.split_once(':').filter(|(_, secret)| !secret.is_empty()) {
                Some((user, secret)) => Self::basic(user, secret),
                None => Self::authorization("Bearer ", &token),
            },
        })
    }

    fn authorization(prefix: &'static str, secret: &str) -> Self {
        Self { header: "authorization", prefix, credentials: secret.into(), secret: secret.into() }
    }

    fn basic(user: &str, secret: &str) -> Self {
        Self {
            credentials: BASE64_STANDARD.encode(format!("{user}:{secret}")),
            ..Self::authorization("Basic ", secret)
        }
    }

    pub(super) fn header(&self) -> (&'static str, String) {
        (self.header, [self.prefix, &self.credentials].concat())
    }

    /// Some servers and proxies quote the request back in their errors.
    pub(super) fn hide_in(&self, text: &str) -> String {
        let parts: Vec<_> = text.split(&self.credentials).map(|part| part.replace(&self.secret, "(token)")).collect();
        parts.join("(token)")
    }
}
