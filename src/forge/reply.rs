//! An HTTP reply, and what its status and headers ask a client to do next.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use ureq::http::HeaderMap;

/// GitHub's advice for a secondary rate limit that names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim).filter(|value| !value.is_empty())
    }

    /// How long to wait, if this is a rate limit. GitHub answers 403 both for those and for missing permissions.
    pub fn rate_limit(&self) -> Option<Duration> {
        if !matches!(self.status, 403 | 429) {
            return None;
        }
        let is_limit = self.status == 429 || self.body.to_ascii_lowercase().contains("rate limit");
        let reset = || self.quota_reset("x-ratelimit").or_else(|| self.quota_reset("ratelimit"));
        self.retry_after().or_else(reset).or(is_limit.then_some(UNSTATED_WAIT))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok().map(time_until);
        value.parse().ok().map(Duration::from_secs).or_else(date)
    }

    fn quota_reset(&self, prefix: &str) -> Option<Duration> {
        if self.header(&format!("{prefix}-remaining"))? != "0" {
            return None;
        }
        let second = self.header(&format!("{prefix}-reset"))?.parse().ok()?;
        Timestamp::from_second(second).ok().map(time_until)
    }

    /// The `rel="next"` address of the `link` header.
    pub fn next_link(&self) -> Option<&str> {
        let mut links = self.header("link")?.split('<').filter_map(|link| link.split_once('>'));
        links.find(|(_, parameters)| parameters.contains("rel=\"next\"")).map(|(url, _)| url)
    }

    /// The server's own words for an error. An HTML error page has none worth repeating.
    pub fn explanation(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let error = if body["error"]["message"].is_string() { "/error/message" } else { "/error" };
        let mut parts = Vec::new();
        for path in ["/message", "/errors/0/message", error, "/error_description"] {
            match body.pointer(path) {
                Some(Value::String(text)) => parts.push(text.clone()),
                Some(other) => parts.push(other.to_string()),
                None => {}
            }
        }
        parts.retain(|part| !part.is_empty());
        if parts.is_empty() { "no reason given".to_owned() } else { parts.join(": ") }
    }
}

/// Rounded up to whole seconds, so that the wait ends after the moment and not just before it.
fn time_until(moment: Timestamp) -> Duration {
    Duration::from_secs(u64::try_from(moment.as_second() - Timestamp::now().as_second() + 1).unwrap_or(0))
}
