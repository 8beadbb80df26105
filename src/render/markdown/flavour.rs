//! How much beyond Markdown's tables and fences a page may use.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flavour {
    /// HTML for folds, and Mermaid.
    #[default]
    Full,
    WithoutDiagrams,
    /// No HTML, no Mermaid, and no fence inside a list.
    Plain,
}

impl Flavour {
    pub fn has_html(self) -> bool {
        self != Self::Plain
    }

    pub(super) fn has_diagrams(self) -> bool {
        self == Self::Full
    }

    /// A line of small print.
    pub fn aside(self, markdown: &str) -> String {
        if self.has_html() { format!("<sub>{markdown}</sub>") } else { format!("*{markdown}*") }
    }

    /// Bold type in the summary of a fold. A plain page makes a heading of that, which is bold already.
    pub(super) fn stressed(self, summary: &str) -> String {
        if self.has_html() { format!("<b>{summary}</b>") } else { summary.to_owned() }
    }

    /// A fenced block that belongs to an item of a nested list.
    pub fn under_nested_item(self, block: &str) -> String {
        match self {
            // An indented fence would not be seen as one, and its lines would be read as Markdown.
            Self::Plain => format!("\n{block}\n"),
            Self::Full | Self::WithoutDiagrams => block.lines().flat_map(|line| ["    ", line, "\n"]).collect(),
        }
    }
}
