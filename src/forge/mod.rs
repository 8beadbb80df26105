//! Keeps one comment up to date on a pull request at GitHub, GitLab, Gitea or Forgejo.
//!
//! This is the only part of plangate that opens a connection. It takes a finished body and knows nothing of reports.

mod api;
mod client;
mod environment;
mod error;
mod platform;
mod reply;
mod sticky;

pub use environment::{Overrides, PullRequest, Run, Token};
pub use error::ForgeError;
pub use platform::Platform;
pub use sticky::{Marker, post};
