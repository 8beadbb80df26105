//! Sends requests to one server, and to no other, with bounded retries.

use std::cell::Cell;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{Method, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::reply::Reply;
use super::{ForgeError, Platform, PullRequest, Token};
use crate::os::files::MIB;
use crate::value::json_error;

pub const ATTEMPTS: u32 = 4;
const MAX_PAGES: usize = 200;
/// The most that one run spends waiting between attempts, over all its requests.
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 5;
const MAX_REPLY_BYTES: u64 = 128 * MIB;
const MAX_EXPLANATION_CHARS: usize = 300;

pub const FORK_ADVICE: &str = "a pull request from a fork gets a read-only token whatever the workflow's permissions \
    say. Use `plangate check --github-summary`, which needs no token";
pub const BAD_OR_WEAK_TOKEN: &str =
    "the token is wrong, has expired, belongs to another server, or may not read and comment on pull requests";

/// Whether a request may be sent again when it is not known to have failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Harmless,
    Harmful,
}

pub struct Page<T> {
    pub items: Vec<T>,
    /// The next page's address.
    pub next: Option<String>,
}

pub struct Client<'a> {
    pub target: &'a PullRequest,
    pub note: &'a dyn Fn(String),
    token: Token,
    agent: ureq::Agent,
    timeout: Duration,
    patience: Cell<Duration>,
}

impl<'a> Client<'a> {
    pub fn new(target: &'a PullRequest, token: Token, timeout: Duration, note: &'a dyn Fn(String)) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // ureq would carry GitLab's token header along to wherever a redirect leads.
            .max_redirects(0)
            .timeout_global(Some(timeout))
            .user_agent(concat!("plangate/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Self { target, note, token, agent: config.build().new_agent(), timeout, patience: Cell::new(PATIENCE) }
    }

    /// The API's address, without a slash at its end.
    pub fn base(&self) -> String {
        self.target.api.to_string().trim_end_matches('/').to_owned()
    }

    pub fn read(&self, url: &str) -> Result<Reply, ForgeError> {
        self.send(&Method::GET, url, None, Repeat::Harmless)
    }

    pub fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T, ForgeError> {
        self.parse(&self.read(url)?)
    }

    /// What `keep` makes of the items on every page. `first` must have a query.
    pub fn list<T: DeserializeOwned, U>(
        &self,
        first: &str,
        keep: impl Fn(T) -> Option<U>,
    ) -> Result<Vec<U>, ForgeError> {
        self.pages(first, |reply| {
            let items = self.parse::<Vec<T>>(reply)?.into_iter().filter_map(&keep).collect();
            // GitLab's links name its public address, which is not always the one that runners use.
            let numbered = reply.header("x-next-page").map(|page| format!("{first}&page={page}"));
            Ok(Page { items, next: numbered.or_else(|| reply.next_link().map(str::to_owned)) })
        })
    }

    /// The items of every page from `first` on.
    pub fn pages<T>(
        &self,
        first: &str,
        mut read_page: impl FnMut(&Reply) -> Result<Page<T>, ForgeError>,
    ) -> Result<Vec<T>, ForgeError> {
        let mut url = first.to_owned();
        let mut all = Vec::new();
        for _ in 0..MAX_PAGES {
            let Page { items, next } = read_page(&self.read(&url)?)?;
            all.extend(items);
            match next {
                Some(next) => url = next,
                None => return Ok(all),
            }
        }
        Err(self.unexpected(format!("a list of more than {MAX_PAGES} pages")))
    }

    /// Sends a change that does no harm when it is made twice.
    pub fn change(&self, method: &Method, url: &str, body: Option<&Value>) -> Result<(), ForgeError> {
        self.send(method, url, body, Repeat::Harmless).map(drop)
    }

    /// The answer's `data`, or null where the server or the token has no GraphQL.
    pub fn graphql(&self, query: &str, variables: Value) -> Result<Value, ForgeError> {
        let url = format!("{}/graphql", self.base().trim_end_matches("/v3").trim_end_matches("/v4"));
        let body = json!({"query": query, "variables": variables});
        match self.send(&Method::POST, &url, Some(&body), Repeat::Harmless) {
            Ok(reply) => Ok(self.parse::<Value>(&reply)?.get_mut("data").map(Value::take).unwrap_or_default()),
            Err(ForgeError::Refused { status: ..500, .. }) => Ok(Value::Null),
            Err(error) => Err(error),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, ForgeError> {
        serde_json::from_str(&reply.body).map_err(|error| self.unexpected(json_error(&error)))
    }

    /// Returns a successful reply. A rate limit is always waited out, since the request was then not carried out.
    pub fn send(&self, method: &Method, url: &str, body: Option<&Value>, repeat: Repeat) -> Result<Reply, ForgeError> {
        let mut attempt = 1;
        loop {
            let (error, asked_wait) = match self.follow_redirects(method, url, body) {
                Ok(reply) if (200..300).contains(&reply.status) => return Ok(reply),
                Ok(reply) => match reply.rate_limit() {
                    Some(wait) => {
                        (ForgeError::RateLimited { host: self.target.host(), seconds: wait.as_secs() }, Some(wait))
                    }
                    None => (self.refusal(&reply), reply.retry_after()),
                },
                Err(error) => (error, None),
            };
            let limited = matches!(error, ForgeError::RateLimited { .. });
            let worth_retrying = limited || (repeat == Repeat::Harmless && is_transient(&error));
            if !worth_retrying || attempt == ATTEMPTS || !self.wait(asked_wait.unwrap_or(backoff(attempt)), &error) {
                return Err(error);
            }
            attempt += 1;
        }
    }

    /// Sleeps, unless that would take longer than the run has patience for.
    pub fn wait(&self, time: Duration, after: &ForgeError) -> bool {
        let Some(left) = self.patience.get().checked_sub(time) else { return false };
        self.patience.set(left);
        let what = match after {
            ForgeError::RateLimited { .. } => "is limiting requests".to_owned(),
            ForgeError::Refused { status, .. } => format!("answered {status}"),
            _ => "did not answer".to_owned(),
        };
        (self.note)(format!("{} {what}; waiting {} s", self.target.host(), time.as_secs()));
        std::thread::sleep(time);
        true
    }

    pub fn unexpected(&self, problem: impl Into<String>) -> ForgeError {
        ForgeError::Unexpected { host: self.target.host(), platform: self.target.platform, problem: problem.into() }
    }

    /// A renamed repository answers with a redirect on the same server.
    fn follow_redirects(&self, method: &Method, url: &str, body: Option<&Value>) -> Result<Reply, ForgeError> {
        let mut url = self.on_this_server(url)?;
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.exchange(method, &url, body).map_err(|error| self.transport_error(&error))?;
            match reply.header("location") {
                Some(next) if matches!(reply.status, 301 | 302 | 307 | 308) => url = self.on_this_server(next)?,
                _ => return Ok(reply),
            }
        }
        Err(self.unexpected("too many redirects"))
    }

    /// Every address passes through here before the token is attached.
    fn on_this_server(&self, url: &str) -> Result<Uri, ForgeError> {
        let api = &self.target.api;
        let absolute = if url.starts_with('/') && !url.starts_with("//") {
            format!("{}://{}{url}", api.scheme_str().unwrap_or_default(), self.target.host())
        } else {
            url.to_owned()
        };
        let same_server = |uri: &Uri| uri.scheme() == api.scheme() && uri.authority() == api.authority();
        absolute.parse().ok().filter(same_server).ok_or_else(|| ForgeError::OtherHost { host: self.target.host() })
    }

    fn exchange(&self, method: &Method, url: &Uri, body: Option<&Value>) -> Result<Reply, ureq::Error> {
        let (name, credentials) = self.token.header();
        let request = Request::builder().method(method).uri(url).header(name, credentials);
        let request = match self.target.platform {
            Platform::Github => request.header("accept", "application/vnd.github+json"),
            // Without the second header, a bad token is redirected to a sign-in page and not refused.
            Platform::AzureDevops => {
                request.header("accept", "application/json").header("x-tfs-fedauthredirect", "Suppress")
            }
            Platform::Gitlab | Platform::Gitea | Platform::Bitbucket => request.header("accept", "application/json"),
        };
        let response = match body {
            Some(json) => self.agent.run(request.header("content-type", "application/json").body(json.to_string())?),
            None => self.agent.run(request.body(())?),
        };
        let (head, mut body) = response?.into_parts();
        let body = body.with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true).read_to_string()?;
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
    }

    fn transport_error(&self, error: &ureq::Error) -> ForgeError {
        let host = self.target.host();
        let cause = self.token.hide_in(&error.to_string());
        match error {
            ureq::Error::Timeout(_) => ForgeError::TimedOut { host, seconds: self.timeout.as_secs() },
            // rustls reports a bad certificate as an I/O error, which leaves only its words to go by.
            _ if cause.contains("certificate") => ForgeError::Untrusted { host, cause },
            _ => ForgeError::Unreachable { host, cause },
        }
    }

    fn refusal(&self, reply: &Reply) -> ForgeError {
        let said: String = self.token.hide_in(&reply.explanation()).chars().take(MAX_EXPLANATION_CHARS).collect();
        let advice = match reply.status {
            403 if self.target.from_fork => FORK_ADVICE,
            403 if said.contains("locked") => "unlock the pull request's conversation",
            401 if self.target.platform.answers_401_for_permissions() => BAD_OR_WEAK_TOKEN,
            401 => "the token is wrong, has expired, or belongs to another server",
            403 => self.target.platform.token_advice(),
            404 if self.target.platform == Platform::Bitbucket => {
                "check --repo, --number and that the token may read the repository; --api-url ends in /2.0 for \
                 Bitbucket Cloud and in /rest/api/latest for Data Center"
            }
            404 => "check --api-url, --repo and --number, and that the token may read the repository",
            400 | 413 | 422 if reply.status == 413 || said.contains("too long") => "lower --max-bytes",
            423 => "the repository is archived",
            500.. => "the fault is the server's; run the job again later",
            _ => "check --platform and --api-url, and look at the comment with --dry-run",
        };
        ForgeError::Refused { host: self.target.host(), status: reply.status, said, advice }
    }
}

/// Whether the fault may be gone in a moment. The request that met it may or may not have been carried out.
pub fn is_transient(error: &ForgeError) -> bool {
    matches!(
        error,
        ForgeError::Unreachable { .. } | ForgeError::TimedOut { .. } | ForgeError::Refused { status: 500.., .. }
    )
}

/// One second, then two, then four.
pub fn backoff(attempt: u32) -> Duration {
    Duration::from_secs(1 << attempt.saturating_sub(1))
}
