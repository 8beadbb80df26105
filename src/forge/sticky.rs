//! Creates the comment the first time and edits it ever after, leaving exactly one.

use std::fmt;
use std::time::Duration;

use super::api::Comment;
use super::client::{ATTEMPTS, Client, backoff, is_passing};
use super::{ForgeError, PullRequest, Token};
use crate::render::percent_encode;

const MAX_KEY_BYTES: usize = 100;

/// The invisible first line by which a pipeline knows its comment again.
pub struct Marker(String);

impl Marker {
    pub fn new(key: &str) -> Result<Self, ForgeError> {
        if key.is_empty() || key.len() > MAX_KEY_BYTES {
            return Err(ForgeError::BadKey(MAX_KEY_BYTES));
        }
        Ok(Self(format!("<!-- plangate:{} -->", percent_encode(key))))
    }

    pub fn before(&self, body: &str) -> String {
        format!("{}\n\n{body}", self.0)
    }
}

/// What was done, and where to see it.
pub struct Posted {
    what: &'static str,
    url: Option<String>,
}

impl fmt::Display for Posted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.url {
            Some(url) => write!(f, "{}: {url}", self.what),
            None => write!(f, "{}.", self.what),
        }
    }
}

/// Makes `body` the text of this token's one comment with `marker`. Waits and oddities are told to `note`.
pub fn post(
    target: &PullRequest,
    token: Token,
    marker: &Marker,
    body: &str,
    timeout: Duration,
    note: &dyn Fn(String),
) -> Result<Posted, ForgeError> {
    let client = Client::new(target, token, timeout, note);
    let sticky = Sticky { author: client.own_name()?, client, marker, text: marker.before(body) };
    match sticky.refresh() {
        Ok(Some(posted)) => Ok(posted),
        // A 404 is a comment that was deleted since it was listed; if it is the pull request, creating says so too.
        Ok(None) | Err(ForgeError::Refused { status: 404, .. }) => sticky.create(),
        Err(error) => Err(error),
    }
}

struct Sticky<'a> {
    client: Client<'a>,
    author: String,
    marker: &'a Marker,
    text: String,
}

impl Sticky<'_> {
    fn is_by_us(&self, comment: &Comment) -> bool {
        comment.user.as_ref().and_then(|user| user.name()).is_some_and(|name| name.eq_ignore_ascii_case(&self.author))
    }

    /// Anyone can write the marker, and a quoted reply holds it too: it counts only on the first line of our own.
    fn is_ours(&self, comment: &Comment) -> bool {
        self.is_by_us(comment) && comment.body.as_ref().is_some_and(|body| body.starts_with(&self.marker.0))
    }

    /// Brings our oldest comment up to date, if there is one, and removes any that racing jobs added after it.
    fn refresh(&self) -> Result<Option<Posted>, ForgeError> {
        let mut ours = self.client.comments(|comment| self.is_ours(comment))?.into_iter();
        let Some(oldest) = ours.next() else { return Ok(None) };
        let is_current = oldest.body.as_deref().map(str::trim_end) == Some(self.text.trim_end());
        if !is_current {
            self.client.edit(oldest.id, &self.text)?;
        }
        for copy in ours {
            if let Err(error) = self.client.delete(copy.id) {
                (self.client.note)(format!("warning: cannot remove an outdated copy of the comment: {error}"));
            }
        }
        let what = if is_current { "The comment is up to date" } else { "Updated the comment" };
        Ok(Some(Posted { what, url: oldest.html_url }))
    }

    /// A request that failed on its way back has still made a comment, so every failure is followed by a look.
    fn create(&self) -> Result<Posted, ForgeError> {
        let mut error = match self.client.create(&self.text) {
            Ok(comment) => return Ok(self.created(comment)),
            Err(error) => error,
        };
        for attempt in 1..ATTEMPTS {
            if !is_passing(&error) || !self.client.wait(backoff(attempt), &error) {
                break;
            }
            if let Some(posted) = self.refresh()? {
                return Ok(posted);
            }
            // The server may still be working on a request that timed out: that one is never sent again.
            if !matches!(error, ForgeError::TimedOut { .. } | ForgeError::Refused { status: 504, .. }) {
                match self.client.create(&self.text) {
                    Ok(comment) => return Ok(self.created(comment)),
                    Err(again) => error = again,
                }
            }
        }
        Err(match error {
            ForgeError::TimedOut { host, seconds } => ForgeError::Unconfirmed { host, seconds },
            other => other,
        })
    }

    fn created(&self, comment: Comment) -> Posted {
        if !self.is_by_us(&comment) {
            let advice = self.client.target.platform.token_advice();
            (self.client.note)(format!(
                "warning: the token cannot say whose it is, so the next run will not find this comment; {advice}"
            ));
        }
        Posted { what: "Created the comment", url: comment.html_url }
    }
}
