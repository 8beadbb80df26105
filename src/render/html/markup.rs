//! Markup that is safe by construction: only literals go in as they are, and all other text is escaped.

use std::ops::Deref;

use crate::render::sentence::split_at_code;

#[derive(Clone, Default)]
pub struct Html(String);

impl Html {
    pub fn literal(markup: &'static str) -> Self {
        Self(markup.to_owned())
    }

    /// Safe between tags and in a quoted attribute.
    pub fn text(text: &str) -> Self {
        let mut escaped = String::with_capacity(text.len());
        for character in text.chars() {
            match character {
                '&' => escaped.push_str("&amp;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '"' => escaped.push_str("&quot;"),
                // These would make a CI command of a page that is printed to a log.
                '#' => escaped.push_str("&num;"),
                ':' if escaped.ends_with(':') => escaped.push_str("&colon;"),
                other => escaped.push(other),
            }
        }
        Self(escaped)
    }

    pub fn code(text: &str) -> Self {
        Self::text(text).within("code")
    }

    /// A sentence in which [`crate::value::code`] has set off addresses and values.
    pub fn prose(sentence: &str) -> Self {
        let mut html = Self::default();
        let mut rest = sentence;
        while let Some((words, code, after)) = split_at_code(rest) {
            html.push(Self::text(words));
            html.push(Self::code(code));
            rest = after;
        }
        html.then(Self::text(rest))
    }

    /// Lines to paste.
    pub fn snippet(lines: &[impl Deref<Target = str>]) -> Self {
        let lines: Vec<&str> = lines.iter().map(|line| &**line).collect();
        Self::text(&lines.join("\n")).with_class("pre", "paste")
    }

    /// Lines that start with `-` or `+`, among others.
    pub fn diff(lines: impl IntoIterator<Item = String>) -> Self {
        let marked = lines.into_iter().map(|line| match line.trim_start().chars().next() {
            Some('-') => Self::text(&line).within("del"),
            Some('+') => Self::text(&line).within("ins"),
            _ => Self::text(&line).within("span"),
        });
        marked.collect::<Self>().with_class("pre", "diff")
    }

    /// Its content under a summary that opens it.
    pub fn folded(self, summary: Self) -> Self {
        if self.is_empty() { self } else { summary.within("summary").then(self).within("details") }
    }

    /// As the content of an element. No element is made for empty content.
    pub fn within(self, tag: &'static str) -> Self {
        self.with_attributes(tag, &[])
    }

    pub fn with_class(self, tag: &'static str, class: &'static str) -> Self {
        self.with_attributes(tag, &[("class", class)])
    }

    pub fn with_attributes(self, tag: &'static str, attributes: &[(&'static str, &str)]) -> Self {
        if self.is_empty() {
            return self;
        }
        let attributes: String =
            attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", Self::text(value).0)).collect();
        Self(format!("<{tag}{attributes}>{}</{tag}>", self.0))
    }

    pub fn push(&mut self, more: Self) {
        self.0.push_str(&more.0);
    }

    pub fn then(mut self, more: Self) -> Self {
        self.push(more);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromIterator<Self> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Self::then)
    }
}
