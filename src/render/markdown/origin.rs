//! Names the plan that a row belongs to.

use super::Inline;
use crate::render::subject::Origin;

impl Origin<'_> {
    /// Names the plan, where there is more than one.
    pub fn suffix(self, place: Inline) -> String {
        self.name_among_many().map(|name| format!(" in {}", place.code(name))).unwrap_or_default()
    }

    pub fn address(self, place: Inline, address: &str) -> String {
        place.code(address) + &self.suffix(place)
    }
}
