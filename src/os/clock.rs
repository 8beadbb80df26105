//! The one place that asks what day it is.

use jiff::civil::Date;

/// Today in UTC, which is the day that waivers expire by.
pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}
