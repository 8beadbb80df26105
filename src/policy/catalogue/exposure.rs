//! The catalogue's facts about access: what opens a network, makes data public or grants rights.

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exposure {}
