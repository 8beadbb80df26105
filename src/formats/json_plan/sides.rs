//! Opens raw values together with the masks that say which of their parts are unknown or sensitive.

use crate::value::{RawJson, Value, ValueError};

/// An object before and after a change, as the plan's text has it.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub before: Option<RawJson<'a>>,
    pub after: Option<RawJson<'a>>,
    pub after_unknown: Option<RawJson<'a>>,
    pub before_sensitive: Option<RawJson<'a>>,
    pub after_sensitive: Option<RawJson<'a>>,
}

impl<'a> Sides<'a> {
    /// The one value of a no-op.
    pub fn open_unchanged(&self) -> Result<Value<'a>, ValueError> {
        let masks = [open_mask(self.before_sensitive)?, open_mask(self.after_sensitive)?];
        open_masked(self.after.or(self.before), None, &masks)
    }

    /// Before and after. The two sensitivity masks can disagree, so both apply to both sides.
    pub fn open(&self) -> Result<[Value<'a>; 2], ValueError> {
        let masks = [open_mask(self.before_sensitive)?, open_mask(self.after_sensitive)?];
        Ok([open_masked(self.before, None, &masks)?, open_masked(self.after, self.after_unknown, &masks)?])
    }
}

/// Opens a mask only if it can flag something.
pub fn open_mask(mask: Option<RawJson<'_>>) -> Result<Option<Value<'_>>, ValueError> {
    mask.filter(|mask| mask.get().contains("true")).map(Value::open).transpose()
}

/// Opens a value with its masks.
pub fn open_masked<'a>(
    value: Option<RawJson<'a>>,
    unknown: Option<RawJson<'a>>,
    sensitive: &[Option<Value<'_>>],
) -> Result<Value<'a>, ValueError> {
    let mut value = value.map(Value::open).transpose()?.unwrap_or_default();
    if let Some(mask) = open_mask(unknown)? {
        value.apply_unknown_mask(mask);
    }
    sensitive.iter().flatten().for_each(|mask| value.apply_sensitive_mask(mask));
    Ok(value)
}
