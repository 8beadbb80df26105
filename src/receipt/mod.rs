//! Receipts: a record of what was reviewed, and whether another plan is, or means, the same. No I/O and no clock.
//!
//! Two promises shape it. A receipt can be published, so it holds digests and no values, and a secret's digest only
//! under a key. And any change to what the apply does is noticed, while order, timestamps and refresh noise are not.

mod attr_value;
mod attributes;
mod changes;
mod compare;
mod difference;
mod empty_blocks;
mod file_digest;
mod format;
mod key;
mod overwrites;
mod record;
mod tree;
mod verify;

pub use difference::{Difference, Kind};
pub use file_digest::{FileDigest, FileHash};
pub use format::{Receipt, StateMark, Stored, Threshold, signed_bytes};
pub use key::{KEY_VARIABLE, Key, Purpose};
pub use record::{PlanFacts, Recorded, Review};
pub use verify::{Candidate, IsApproved, Outcome, Refusal, Remark, Verifier};
