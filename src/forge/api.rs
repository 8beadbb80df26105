//! The comment routes of each platform, behind one set of calls.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::Method;

use super::client::{Client, Repeat};
use super::environment::running_on;
use super::reply::Reply;
use super::{ForgeError, Platform};
use crate::value::json_error;

const MAX_PAGES: usize = 200;

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    pub body: Option<String>,
    /// Null once the account is deleted.
    #[serde(alias = "author")]
    pub user: Option<User>,
    pub html_url: Option<String>,
}

#[derive(Deserialize)]
pub struct User {
    login: Option<String>,
    /// GitLab's word for it. Gitea sends both.
    username: Option<String>,
}

impl User {
    pub fn name(&self) -> Option<&str> {
        self.login.as_deref().or(self.username.as_deref())
    }
}

impl Client<'_> {
    /// The name under which this token's comments appear.
    pub fn own_name(&self) -> Result<String, ForgeError> {
        let asked = self.send(&Method::GET, &format!("{}/user", self.base()), None, Repeat::Harmless);
        // A job's token belongs to no user, so it may not ask.
        match (asked, self.target.platform) {
            (Err(ForgeError::Refused { status: 403, .. }), Platform::Github) => self.github_app_name(),
            (Err(ForgeError::Refused { status: 401 | 403, .. }), Platform::Gitea)
                if running_on() == Some(Platform::Gitea) =>
            {
                let forgejo = std::env::var_os("FORGEJO_ACTIONS").is_some();
                Ok(if forgejo { "forgejo-actions" } else { "gitea-actions" }.to_owned())
            }
            (asked, _) => {
                let user: User = self.parse(&asked?)?;
                user.name().map(str::to_owned).ok_or_else(|| self.unexpected("a user without a name"))
            }
        }
    }

    /// GraphQL names the app behind an installation token. Where it will not, the app is Actions itself.
    fn github_app_name(&self) -> Result<String, ForgeError> {
        let url = format!("{}/graphql", self.base().trim_end_matches("/v3"));
        let query = json!({"query": "query { viewer { login } }"});
        let answer: Value = match self.send(&Method::POST, &url, Some(&query), Repeat::Harmless) {
            Ok(reply) => self.parse(&reply)?,
            Err(ForgeError::Refused { status: ..500, .. }) => Value::Null,
            Err(error) => return Err(error),
        };
        let app = answer.pointer("/data/viewer/login").and_then(Value::as_str).unwrap_or("github-actions");
        Ok(format!("{}[bot]", app.trim_end_matches("[bot]")))
    }

    /// The wanted comments of every page, oldest first.
    pub fn comments(&self, wanted: impl Fn(&Comment) -> bool) -> Result<Vec<Comment>, ForgeError> {
        let first = match self.target.platform {
            // Oldest first, so that a note added meanwhile does not shift the pages.
            Platform::Gitlab => format!("{}?per_page=100&order_by=created_at&sort=asc", self.thread()),
            Platform::Github | Platform::Gitea => format!("{}?per_page=100", self.thread()),
        };
        let (mut url, mut found) = (first.clone(), Vec::new());
        for _ in 0..MAX_PAGES {
            let reply = self.send(&Method::GET, &url, None, Repeat::Harmless)?;
            found.extend(self.parse::<Vec<Comment>>(&reply)?.into_iter().filter(&wanted));
            // GitLab's links name its public address, which is not always the one that runners use.
            let numbered = reply.header("x-next-page").map(|page| format!("{first}&page={page}"));
            match numbered.or_else(|| reply.next_link().map(str::to_owned)) {
                Some(next) => url = next,
                None => {
                    found.sort_by_key(|comment| comment.id);
                    found.dedup_by_key(|comment| comment.id);
                    return Ok(found);
                }
            }
        }
        Err(self.unexpected(format!("more than {MAX_PAGES} pages of comments")))
    }

    pub fn create(&self, body: &str) -> Result<Comment, ForgeError> {
        self.parse(&self.send(&Method::POST, &self.thread(), Some(&json!({"body": body})), Repeat::Harmful)?)
    }

    pub fn edit(&self, id: u64, body: &str) -> Result<(), ForgeError> {
        let method = if self.target.platform == Platform::Gitlab { Method::PUT } else { Method::PATCH };
        self.send(&method, &self.comment(id), Some(&json!({"body": body})), Repeat::Harmless).map(drop)
    }

    pub fn delete(&self, id: u64) -> Result<(), ForgeError> {
        self.send(&Method::DELETE, &self.comment(id), None, Repeat::Harmless).map(drop)
    }

    fn base(&self) -> String {
        self.target.api.to_string().trim_end_matches('/').to_owned()
    }

    fn thread(&self) -> String {
        let (base, repository, number) = (self.base(), &self.target.repository, self.target.number);
        match self.target.platform {
            Platform::Github | Platform::Gitea => format!("{base}/repos/{repository}/issues/{number}/comments"),
            Platform::Gitlab => {
                format!("{base}/projects/{}/merge_requests/{number}/notes", repository.replace('/', "%2F"))
            }
        }
    }

    fn comment(&self, id: u64) -> String {
        match self.target.platform {
            Platform::Github | Platform::Gitea => {
                format!("{}/repos/{}/issues/comments/{id}", self.base(), self.target.repository)
            }
            Platform::Gitlab => format!("{}/{id}", self.thread()),
        }
    }

    fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, ForgeError> {
        serde_json::from_str(&reply.body).map_err(|error| self.unexpected(json_error(&error)))
    }
}
