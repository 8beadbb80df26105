//! The formats of a report.

mod browser;
mod ci_formats;
mod drift;
mod flavours;
mod html;
mod markdown;
mod table_and_json;
