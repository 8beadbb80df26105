//! The catalogue's facts about creates and updates that weaken, lose or overwrite something.

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Losses {}
