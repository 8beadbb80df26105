//! Tells the AWS accounts and Google domains that a plan already deals with from those that it newly trusts.

use std::collections::HashSet;

use super::statements::each_policy;
use super::{all_catalogued, leaves};
use crate::plan::{Change, Plan};
use crate::policy::catalogue::exposure::{POLICIES, PRIVILEGES};
use crate::policy::catalogue::provider_of;
use crate::value::Value;

/// Data sources and resources that give accounts of the user's own, with the attribute that holds them.
const OWN_ACCOUNTS: [(&str, &str); 5] = [
    ("aws_caller_identity", "account_id"),
    ("aws_organizations_account", "id"),
    ("aws_organizations_organization", "accounts.id"),
    ("aws_organizations_organizational_unit_child_accounts", "accounts.id"),
    ("aws_organizations_organizational_unit_descendant_accounts", "accounts.id"),
];
const PROVIDER_ACCOUNTS: [&str; 2] = ["allowed_account_ids.constant_value", "assume_role.role_arn.constant_value"];

const DOMAIN_MEMBERS: [&str; 3] = ["user:", "group:", "domain:"];

pub struct Accounts {
    own: HashSet<String>,
    /// Those that have a grant already, and those of the cloud's services.
    trusted: HashSet<String>,
    trusts_a_domain: bool,
    trusts_an_account: bool,
}

impl Accounts {
    pub fn of(plan: &Plan<'_>) -> Self {
        let trusted = trusted_accounts(plan);
        let trusts_a_domain = trusted.iter().any(|account| is_domain(account));
        let trusts_an_account =
            trusted.iter().any(|account| !is_domain(account) && !service_accounts().contains(account));
        Self { own: own_accounts(plan), trusted, trusts_a_domain, trusts_an_account }
    }

    /// Whether `principal` is in an account that is new to the plan. The first domain is taken to be the user's own.
    pub fn is_new(&self, principal: &str) -> bool {
        let Some(account) = account_in(principal) else { return false };
        !self.own.contains(account) && !self.trusted.contains(account) && (self.trusts_a_domain || !is_domain(account))
    }

    /// A first plan may not show which AWS account it is for. Otherwise one that it trusts is taken to be its own.
    pub fn own_is_known(&self, change: &Change<'_>) -> bool {
        !self.own.is_empty() || self.trusts_an_account || !change.type_name().starts_with("aws")
    }
}

fn is_domain(account: &str) -> bool {
    account.contains('.')
}

/// The account in an AWS account's number or an ARN, or the domain of one of Google's members.
pub fn account_in(principal: &str) -> Option<&str> {
    if let Some(name) = DOMAIN_MEMBERS.iter().find_map(|kind| principal.strip_prefix(kind)) {
        return name.rsplit('@').next().filter(|domain| is_domain(domain));
    }
    let account = if principal.starts_with("arn:") { principal.split(':').nth(4)? } else { principal };
    (account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit())).then_some(account)
}

fn accounts_at(object: &Value<'_>, dotted: &str) -> Vec<String> {
    leaves(object, dotted).filter_map(Value::as_str).filter_map(account_in).map(str::to_owned).collect()
}

fn own_accounts(plan: &Plan<'_>) -> HashSet<String> {
    let mut own = HashSet::new();
    let mut add = |type_name: &str, object: &Value<'_>| {
        own.extend(accounts_at(object, "arn"));
        for (_, dotted) in OWN_ACCOUNTS.iter().filter(|(name, _)| *name == type_name) {
            own.extend(accounts_at(object, dotted));
        }
    };
    for change in plan.managed().filter(|change| change.type_name().starts_with("aws")) {
        change.glance(|[before, _]| add(change.type_name(), before));
    }
    for object in plan.state.iter().filter(|object| !object.is_managed() && object.type_name.starts_with("aws")) {
        add(&object.type_name, &object.values());
    }
    for (_, provider) in plan.configuration.provider_config.iter() {
        let arguments = provider.expressions.open();
        own.extend(PROVIDER_ACCOUNTS.iter().flat_map(|dotted| accounts_at(&arguments, dotted)));
    }
    // The data sources for a service's account give its ARN too.
    own.retain(|account| !service_accounts().contains(account));
    own
}

fn trusted_accounts(plan: &Plan<'_>) -> HashSet<String> {
    let mut trusted: HashSet<String> = service_accounts().iter().cloned().collect();
    for (change, policy) in all_catalogued(plan, &POLICIES) {
        each_policy(change.before(), &policy.path, |statements| {
            for statement in statements.iter().filter(|statement| statement.allows) {
                let principals = statement.principals_of(&["AWS"]).filter_map(Value::as_str);
                trusted.extend(principals.filter_map(account_in).map(str::to_owned));
            }
        });
    }
    for (change, setting) in all_catalogued(plan, &PRIVILEGES) {
        if setting.names_account {
            trusted.extend(accounts_at(change.before(), &setting.path));
        }
    }
    trusted
}

fn service_accounts() -> &'static [String] {
    provider_of("aws_iam_role").map_or(&[], |aws| &aws.exposure.vocabulary.service_accounts)
}
