//! The ids of the built-in rules, as policies and reports write them.

macro_rules! rule_ids {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Deserialize)]
        pub enum RuleId {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl RuleId {
            /// In the order in which findings of one level are shown.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

rule_ids! {
    PlanErrored = "plan-errored",
    UnknownAction = "unknown-action",
    MassDestroy = "mass-destroy",
    ProtectedDestroy = "protected-destroy",
    StatefulReplace = "stateful-replace",
    StatefulDelete = "stateful-delete",
    PublicAccess = "public-access",
    PublicIngress = "public-ingress",
    DataLossInPlace = "data-loss-in-place",
    RenameDestroys = "rename-destroys",
    IndexShift = "index-shift",
    DisruptiveDestroy = "disruptive-destroy",
    UnclassifiedDestroy = "unclassified-destroy",
    DisruptiveUpdate = "disruptive-update",
    IrreversibleChange = "irreversible-change",
    ImportReplaced = "import-replaced",
    OverwritesExisting = "overwrites-existing",
    IamWildcard = "iam-wildcard",
    PrivilegeGranted = "privilege-granted",
    ProtectionWeakened = "protection-weakened",
    UnknownSecurityAttribute = "unknown-security-attribute",
    DriftReverted = "drift-reverted",
    OutOfScope = "out-of-scope",
    Forget = "forget",
    RootRemoved = "root-removed",
    PartialPlan = "partial-plan",
    MockOutputs = "mock-outputs",
    FailedCheck = "failed-check",
    RequiredTags = "required-tags",
    SideEffect = "side-effect",
    UnusedTarget = "unused-target",
    PolicyChanged = "policy-changed",
    UnusedProtect = "unused-protect",
    StaleWaiver = "stale-waiver",
}

/// The rules of the first release. A policy may be older than any other, and use its id for a rule of its own.
const FIRST_RULES: &[&str] = &[
    "plan-errored",
    "unknown-action",
    "mass-destroy",
    "protected-destroy",
    "stateful-replace",
    "stateful-delete",
    "public-access",
    "public-ingress",
    "data-loss-in-place",
    "rename-destroys",
    "index-shift",
    "disruptive-destroy",
    "overwrites-existing",
    "iam-wildcard",
    "protection-weakened",
    "unknown-security-attribute",
    "drift-reverted",
    "out-of-scope",
    "forget",
    "partial-plan",
    "failed-check",
    "required-tags",
    "side-effect",
    "unused-target",
    "stale-waiver",
];

/// Whether a custom rule may have this id, and so displace the built-in rule.
pub fn is_later_rule(name: &str) -> bool {
    RuleId::from_name(name).is_some() && !FIRST_RULES.contains(&name)
}

impl RuleId {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|id| id.name() == name)
    }

    /// Whether the rule has findings that are about the whole plan, and so have no address.
    pub fn can_be_plan_wide(self) -> bool {
        let is_about_plan = matches!(
            self,
            Self::MassDestroy
                | Self::RootRemoved
                | Self::PartialPlan
                | Self::MockOutputs
                | Self::FailedCheck
                | Self::SideEffect
        );
        let is_about_run =
            matches!(self, Self::UnusedTarget | Self::PolicyChanged | Self::UnusedProtect | Self::StaleWaiver);
        is_about_plan || is_about_run
    }

    /// The plan was not understood, so no level, waiver or `--fail-on` lets it through.
    pub fn is_absolute(self) -> bool {
        matches!(self, Self::PlanErrored | Self::UnknownAction)
    }
}
