//! Names the plan that a row belongs to.

use super::Place;
use crate::render::subject::Origin;

impl Origin<'_> {
    /// Names the plan, where there is more than one.
    pub fn suffix(self, place: Place) -> String {
        self.name_among_many().map(|name| format!(" in {}", place.code(name))).unwrap_or_default()
    }

    pub fn address(self, place: Place, address: &str) -> String {
        place.code(address) + &self.suffix(place)
    }
}
