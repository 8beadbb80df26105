//! Names the plan that a row belongs to.

use super::Inline;
use crate::render::subject::Origin;

impl Origin<'_> {
    /// Names the plan, where there is more than one.
    pub fn suffix(self, inline: Inline) -> String {
        self.name_among_many().map(|name| format!(" in {}", inline.code(name))).unwrap_or_default()
    }

    pub fn address(self, inline: Inline, address: &str) -> String {
        inline.code(address) + &self.suffix(inline)
    }
}
