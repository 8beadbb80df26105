//! The `markdown` format, which is also the pull-request comment.

mod escape;
mod page;

pub use escape::{Place, fenced_line, shortened};
pub use page::{DEFAULT_MAX_BYTES, MIN_MAX_BYTES, Page, SectionId, table_head, table_row};
