//! Creates the comment the first time and edits it ever after, leaving exactly one.

use std::fmt;

use super::client::{ATTEMPTS, backoff, is_transient};
use super::{Comment, Forge, ForgeError};
use crate::render::markdown::Flavour;
use crate::render::percent_encode;

const MAX_KEY_BYTES: usize = 100;
const AS_HTML_COMMENT: [&str; 2] = ["<!-- plangate:", " -->"];
/// The definition of a link that nothing uses, which Markdown hides without any HTML.
const AS_LINK_DEFINITION: [&str; 2] = ["[//]: # (plangate:", ")"];

/// The invisible first line by which a pipeline knows its comment again.
pub struct Marker(String);

impl Marker {
    pub fn new(key: &str, flavour: Flavour) -> Result<Self, ForgeError> {
        if key.is_empty() || key.len() > MAX_KEY_BYTES {
            return Err(ForgeError::BadKey(MAX_KEY_BYTES));
        }
        let [start, end] = if flavour.has_html() { AS_HTML_COMMENT } else { AS_LINK_DEFINITION };
        Ok(Self(format!("{start}{}{end}", percent_encode(key))))
    }

    /// Whether the text starts with the marker of any key.
    pub(super) fn any_begins(body: &str) -> bool {
        [AS_HTML_COMMENT, AS_LINK_DEFINITION].iter().any(|[start, _]| body.starts_with(start))
    }

    pub fn before(&self, body: &str) -> String {
        format!("{}\n\n{body}", self.0)
    }
}

/// What was done, and where to see it.
pub struct Posted {
    what: &'static str,
    pub url: Option<String>,
}

impl fmt::Display for Posted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.url {
            Some(url) => write!(f, "{}: {url}", self.what),
            None => write!(f, "{}.", self.what),
        }
    }
}

/// Makes `body` the text of this token's one comment with `marker`.
pub fn post(forge: &dyn Forge, marker: &Marker, body: &str) -> Result<Posted, ForgeError> {
    let sticky = Sticky { author: forge.own_account()?, forge, marker, text: marker.before(body) };
    match sticky.refresh() {
        Ok(Some(posted)) => Ok(posted),
        // A 404 is a comment that was deleted since it was listed; if it is the pull request, creating says so too.
        Ok(None) | Err(ForgeError::Refused { status: 404, .. }) => sticky.create(),
        Err(error) => Err(error),
    }
}

struct Sticky<'a> {
    forge: &'a dyn Forge,
    author: Option<String>,
    marker: &'a Marker,
    text: String,
}

impl Sticky<'_> {
    /// Anyone can write the marker, and a quoted reply holds it too: it counts only on the first line of our own.
    fn our_comments(&self) -> Result<Vec<Comment>, ForgeError> {
        let mut marked = self.forge.comments(&|body| body.starts_with(&self.marker.0))?;
        marked.retain(|comment| comment.may_be_by(self.author.as_deref()));
        Ok(marked)
    }

    /// Brings our oldest comment up to date, if there is one.
    fn refresh(&self) -> Result<Option<Posted>, ForgeError> {
        let mut candidates = self.our_comments()?;
        while let Some(author) = candidates.first().map(|oldest| oldest.author.clone()) {
            let by_one_account = candidates.extract_if(.., |comment| comment.author == author).collect();
            match self.keep_oldest(by_one_account) {
                // A token that cannot ask for its account learns here that the comment is another app's.
                Err(ForgeError::Refused { status: 403, .. }) if self.author.is_none() => {}
                outcome => return outcome,
            }
        }
        Ok(None)
    }

    /// Updates the first, and removes any that racing jobs added after it.
    fn keep_oldest(&self, comments: Vec<Comment>) -> Result<Option<Posted>, ForgeError> {
        let mut ours = comments.into_iter();
        let Some(oldest) = ours.next() else { return Ok(None) };
        let is_current = oldest.body.trim_end() == self.text.trim_end();
        if !is_current {
            self.forge.edit_comment(&oldest, &self.text)?;
        }
        for copy in ours {
            if let Err(error) = self.forge.delete_comment(&copy) {
                (self.forge.client().note)(format!("warning: cannot remove an outdated copy of the comment: {error}"));
            }
        }
        let what = if is_current { "The comment is up to date" } else { "Updated the comment" };
        Ok(Some(Posted { what, url: oldest.url }))
    }

    /// A request that failed on its way back has still made a comment, so every failure is followed by a look.
    fn create(&self) -> Result<Posted, ForgeError> {
        let mut error = match self.forge.create_comment(&self.text) {
            Ok(comment) => return Ok(self.created(comment)),
            Err(error) => error,
        };
        for attempt in 1..ATTEMPTS {
            if !is_transient(&error) || !self.forge.client().wait(backoff(attempt), &error) {
                break;
            }
            if let Some(posted) = self.refresh()? {
                return Ok(posted);
            }
            // The server may still be working on a request that timed out: that one is never sent again.
            if !matches!(error, ForgeError::TimedOut { .. } | ForgeError::Refused { status: 504, .. }) {
                match self.forge.create_comment(&self.text) {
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
        if !comment.may_be_by(self.author.as_deref()) {
            let advice = self.forge.client().target.platform.token_advice();
            (self.forge.client().note)(format!(
                "warning: the token cannot say whose it is, so the next run will not find this comment; {advice}"
            ));
        }
        Posted { what: "Created the comment", url: comment.url }
    }
}
