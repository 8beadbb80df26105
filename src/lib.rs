//! A CI gate that reviews Terraform and OpenTofu plans.
//!
//! Read a plan, load a policy, review, render:
//!
//! ```
//! use plangate::{Format, PlanFile, Policy, Review, Verdict};
//!
//! let json = r#"{"resource_changes": [{"address": "aws_db_instance.main", "change": {"actions": ["delete"]}}]}"#;
//! let plan = PlanFile::from_bytes("prod", json.into());
//! let report = Review::new(&Policy::default()).run(&[plan]);
//!
//! assert_eq!(report.verdict, Verdict::Block);
//! assert_eq!(&*report.plans[0].findings[0].rule, "stateful-delete");
//! assert!(report.render(Format::Markdown).contains("aws_db_instance.main"));
//! ```

mod address;
mod approval;
mod cli;
mod config;
mod drift;
mod engine;
mod external;
mod forge;
mod formats;
#[cfg(fuzzing)]
pub mod fuzzing;
mod input;
mod lang;
mod library;
mod os;
mod plan;
mod policy;
mod receipt;
mod render;
mod review;
mod rules;
mod source;
mod value;

pub use cli::run;
pub use library::{PlanFile, Review};
pub use policy::{Policy, PolicyError};
pub use render::Format;
pub use review::report::{Report, Verdict};

/// The parts of a [`Report`].
pub mod report {
    pub use crate::plan::ReplaceOrder;
    pub use crate::policy::Level;
    pub use crate::review::report::{
        ActionKind, Approved, ChangeReport, Detail, Drifted, Explained, Finding, IgnoredCommand, Location, Move,
        OutputReport, PlanReport, Quorum, Silenced, SkipReason, Skipped, Summary,
    };
    pub use crate::rules::analysis::scope::ScopeKind;
    pub use crate::value::Text;
}
