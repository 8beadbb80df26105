//! The rules, one to a file, and the analyses that they share.
//!
//! A rule is a pure function from a plan and a policy to violations: no I/O, no clock, no levels and no waivers.

pub mod analysis;
mod context;
pub mod custom;
mod data_loss_in_place;
mod disruptive_destroy;
mod disruptive_update;
mod drift_reverted;
mod exposure;
mod failed_check;
mod forget;
mod iam_wildcard;
mod import_replaced;
mod index_shift;
mod irreversible_change;
mod mass_destroy;
mod mock_outputs;
mod out_of_scope;
mod overwrites_existing;
mod partial_plan;
mod plan_errored;
pub mod policy_changed;
mod privilege_granted;
mod protected_destroy;
mod protection_weakened;
mod public_access;
mod public_ingress;
mod reasons;
pub mod rego;
pub mod rename_destroys;
mod required_tags;
pub mod root_removed;
mod side_effect;
pub mod stale_waiver;
mod stateful;
mod unclassified_destroy;
mod unknown_action;
mod unknown_security_attribute;
pub mod unused_protect;
pub mod unused_target;
mod violation;

pub use context::Context;
pub use violation::Violation;

use crate::policy::RuleId;

/// A rule with its documentation, from which `plangate rules`, the reference and SARIF metadata are made.
pub struct Rule {
    /// Finishes "Raised when the plan ...".
    pub summary: &'static str,
    /// Why it matters, and where the rule stays quiet.
    pub detail: &'static str,
    /// What to do, for findings that have no fix of their own.
    pub remedy: &'static str,
    /// What a reviewer may ask the author, with `{}` for the object or "the plan".
    pub question: &'static str,
    /// `None` for a rule that is judged over all the plans of a run.
    pub check: Option<fn(&Context<'_, '_>) -> Vec<Violation>>,
}

pub fn rule(id: RuleId) -> &'static Rule {
    match id {
        RuleId::PlanErrored => &plan_errored::RULE,
        RuleId::UnknownAction => &unknown_action::RULE,
        RuleId::MassDestroy => &mass_destroy::RULE,
        RuleId::ProtectedDestroy => &protected_destroy::RULE,
        RuleId::StatefulReplace => &stateful::REPLACE,
        RuleId::StatefulDelete => &stateful::DELETE,
        RuleId::PublicAccess => &public_access::RULE,
        RuleId::PublicIngress => &public_ingress::RULE,
        RuleId::DataLossInPlace => &data_loss_in_place::RULE,
        RuleId::RenameDestroys => &rename_destroys::RULE,
        RuleId::IndexShift => &index_shift::RULE,
        RuleId::DisruptiveDestroy => &disruptive_destroy::RULE,
        RuleId::UnclassifiedDestroy => &unclassified_destroy::RULE,
        RuleId::DisruptiveUpdate => &disruptive_update::RULE,
        RuleId::IrreversibleChange => &irreversible_change::RULE,
        RuleId::ImportReplaced => &import_replaced::RULE,
        RuleId::OverwritesExisting => &overwrites_existing::RULE,
        RuleId::IamWildcard => &iam_wildcard::RULE,
        RuleId::PrivilegeGranted => &privilege_granted::RULE,
        RuleId::ProtectionWeakened => &protection_weakened::RULE,
        RuleId::UnknownSecurityAttribute => &unknown_security_attribute::RULE,
        RuleId::DriftReverted => &drift_reverted::RULE,
        RuleId::OutOfScope => &out_of_scope::RULE,
        RuleId::Forget => &forget::RULE,
        RuleId::RootRemoved => &root_removed::RULE,
        RuleId::PartialPlan => &partial_plan::RULE,
        RuleId::MockOutputs => &mock_outputs::RULE,
        RuleId::FailedCheck => &failed_check::RULE,
        RuleId::RequiredTags => &required_tags::RULE,
        RuleId::SideEffect => &side_effect::RULE,
        RuleId::UnusedTarget => &unused_target::RULE,
        RuleId::PolicyChanged => &policy_changed::RULE,
        RuleId::UnusedProtect => &unused_protect::RULE,
        RuleId::StaleWaiver => &stale_waiver::RULE,
    }
}
