//! The frame of a page: its head, its content security policy, and the verdict at its top.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::Html;
use crate::policy::Level;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("filter.js");

/// How alarming something looks. Words always say the same, so that colour is never the only sign.
#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Quiet,
    Warning,
    Bad,
}

impl Tone {
    pub fn of(level: Level) -> Self {
        match level {
            Level::Block => Self::Bad,
            Level::Review => Self::Warning,
            Level::Notice | Level::Off => Self::Quiet,
        }
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Quiet => "quiet",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

pub struct Headline {
    pub tone: Tone,
    pub verdict: &'static str,
    /// The counts, in which names stand between backticks.
    pub facts: String,
}

pub fn page(headline: Headline, sections: impl IntoIterator<Item = Html>) -> String {
    let facts = Html::prose(&headline.facts).within("p");
    let header = Html::text(headline.verdict).within("h1").then(facts).with_class("header", headline.tone.class());
    let main = sections.into_iter().collect::<Html>().within("main");
    let body = header.then(main);

    // A browser reads a Windows checkout's line ends as these before it hashes.
    let style = STYLE.replace('\r', "");
    let script = SCRIPT.replace('\r', "");
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; style-src '{}'; script-src '{}'",
        source_hash(&style),
        source_hash(&script)
    );
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{} · plangate</title>\n<style>{style}</style>\n</head>\n\
         <body>\n{}\n<script>{script}</script>\n</body>\n</html>\n",
        headline.verdict,
        body.as_str()
    )
}

fn source_hash(source: &str) -> String {
    format!("sha256-{}", STANDARD.encode(Sha256::digest(source)))
}

/// Nothing, if there is no content.
pub fn section(heading: &str, content: Html) -> Html {
    if content.is_empty() { content } else { Html::text(heading).within("h2").then(content).within("section") }
}

pub fn badge(tone: Tone, word: &str) -> Html {
    Html::text(word).with_class("b", tone.class()).then(Html::literal(" "))
}

pub fn bullets(items: impl IntoIterator<Item = Html>) -> Html {
    items.into_iter().map(|item| item.within("li")).collect::<Html>().within("ul")
}
