//! The catalogue's facts about access: what opens a network, makes data public or grants rights.
//!
//! Paths are dotted and look through lists. Where an entry has `within`, its other paths start at each block there.
//! `computed` marks what the provider fills in when nobody sets it, so that unknown does not prove that it was set.

use serde::Deserialize;

use super::{Conditions, Patterns, Table};
use crate::address::NameGlob;
use crate::policy::Level;

pub const FIREWALLS: Table<Firewall> = Table::under("exposure.firewalls");
/// Further ranked rules, which open nothing by themselves but can cut traffic off. In outbound ones, `sources` are
/// the remote ends.
pub const FILTERS: Table<Firewall> = Table::under("exposure.filters");
pub const POLICIES: Table<PolicyAttribute> = Table::under("exposure.policies");
/// Settings that let anyone in.
pub const PUBLIC: Table<Setting> = Table::under("exposure.public");
/// Settings that grant everything.
pub const ADMIN: Table<Setting> = Table::under("exposure.admin");
/// Settings that give administrative rights, or trust an outside party.
pub const PRIVILEGES: Table<Setting> = Table::under("exposure.privileges");
pub const GUARDS: Table<Guard> = Table::under("exposure.guards");
/// Switches that keep rights narrow.
pub const LIMITS: Table<Guard> = Table::under("exposure.limits");
/// Rules that refuse traffic.
pub const DENIALS: Table<Denial> = Table::under("exposure.denials");
/// Statements that refuse rights.
pub const DENY_STATEMENTS: Table<Denial> = Table::under("exposure.deny_statements");
pub const WATCHED: Table<Watched> = Table::under("exposure.watched");
pub const PENDING: Table<Pending> = Table::under("exposure.pending");
pub const TAGS: Table<Tagging> = Table::under("exposure.tags");

/// What a provider says about access outside the tables.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exposure {
    pub vocabulary: Vocabulary,
}

/// What an object applies to. Objects with one subject are judged together, so a rule may move between them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Subject {
    /// Shared by all the types that apply to one kind of thing.
    pub kind: String,
    /// The attributes that name it. `"*"` is every text attribute outside [`Vocabulary::grant_attributes`].
    pub named_by: Vec<String>,
    /// The object is the subject, rather than something attached to it.
    pub itself: bool,
}

/// The types of a subject, with the attributes that give the same name as the subject's `named_by`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protected {
    pub types: Vec<NameGlob>,
    pub named_by: Vec<String>,
}

/// Where a type keeps rules for inbound traffic.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Firewall {
    pub subject: Subject,
    pub within: Option<String>,
    /// Only a rule that passes all of these faces the internet.
    pub when: Conditions,
    /// A rule that passes any of these is outbound or switched off.
    pub unless: Conditions,
    /// A rule that passes any of these refuses traffic.
    pub deny: Conditions,
    /// The lowest number is applied first.
    pub priority: Option<String>,
    /// The priority at which rules that admit traffic usually start.
    pub usual_priority: Option<i64>,
    pub sources: Vec<String>,
    /// The first and the last address.
    pub source_range: Option<[String; 2]>,
    /// Sources that name a list of addresses.
    pub source_lists: Vec<String>,
    /// The object holds such a list, or a part of one. Its subject is named as the rules name it.
    pub is_list: bool,
    /// Sources that are not addresses, such as tags.
    pub other_sources: Vec<String>,
    pub without_sources: WithoutSources,
    pub computed: bool,
    /// The blocks that hold `protocol` and the ports; the rule itself if there are none.
    pub services: Vec<String>,
    pub protocol: Option<String>,
    /// Ports written `22`, `20-23` or `*`.
    pub ports: Vec<String>,
    pub port_range: Option<[String; 2]>,
    /// Finishes "Opens ...", for a firewall that has no ports.
    pub opens: Option<String>,
    /// What narrows a rule to some of the subject's machines.
    pub targets: Vec<String>,
    /// Opening ports 80 and 443 of an object that exists is a review, since its whole service was private.
    pub publishes_service: bool,
}

/// Whom a rule that names no source lets in.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WithoutSources {
    #[default]
    Nobody,
    Everyone,
    /// Everyone, and that is how the object comes when nothing is said.
    EveryoneByDefault,
}

/// An attribute that holds a JSON policy made of statements.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyAttribute {
    pub subject: Subject,
    pub path: String,
    pub governs: Governs,
    pub unless: Conditions,
    pub computed: bool,
    pub at_most: Option<Level>,
    /// The attribute by which other objects attach this policy.
    pub attached_by: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Governs {
    /// Who may use the object.
    #[default]
    Resource,
    /// What an identity may do.
    Identity,
}

/// An attribute that grants access when it has one of some values.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    pub subject: Subject,
    /// May lead into a string of JSON.
    pub within: Option<String>,
    /// Other places at which some of the types have the same block.
    pub or_within: Vec<String>,
    /// The strings that `within` leads into hold YAML.
    pub is_yaml: bool,
    pub path: String,
    /// From the least access to the most.
    pub is: Patterns,
    /// No value of `is` includes another, so each is a grant of its own.
    pub alternatives: bool,
    /// Further values, each of which includes all the alternatives.
    pub covered_by: Patterns,
    /// The types of the subject, if making the grant is a part of setting one up.
    pub routine_on_new: Protected,
    /// It counts only on an object that existed before.
    pub unless_new: bool,
    /// The value may also name a policy, role or group of the plan that has such rights; see `attached_by`.
    pub attaches: bool,
    /// The attributes by which other objects name this one, in order to get what it grants.
    pub attached_by: Vec<String>,
    /// Instead of `is`, the value names an AWS account or a Google domain, and counts if that is new to the plan.
    pub names_account: bool,
    /// Each value here is a grant of its own: a role given to everyone, or a member given everything.
    pub each: Vec<String>,
    /// The values at `each` that do not count.
    pub unless_holder: Patterns,
    /// The attribute that names the identity which the grant is on. A right over itself does not count.
    pub identity: Option<String>,
    pub when: Conditions,
    pub unless: Conditions,
    /// Like `unless`, with paths from the top of the object.
    pub unless_object: Conditions,
    pub computed: bool,
    pub at_most: Option<Level>,
    /// Finishes "`path` is `value`, which ...". Settings that say the same are spellings of one grant.
    pub says: String,
}

/// Switches that keep the public out, and so matter when they are turned off.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    pub subject: Subject,
    pub paths: Vec<String>,
    /// The values of a switch that is on.
    pub on: Patterns,
    /// Instead of `on`, the values of a switch that is off, where one that is not set is on.
    pub off: Patterns,
    /// What the planned object must be like for the switches to matter.
    pub when: Conditions,
    pub unless: Conditions,
    pub computed: bool,
    pub protects: Protected,
    /// Deleting the object turns the switches off, unless it passes one of `outlives`.
    pub lifted_by_delete: bool,
    pub outlives: Conditions,
    /// The cloud has the switches on until an object says otherwise.
    pub on_by_default: bool,
    pub at_most: Option<Level>,
    /// A sentence on what follows.
    pub says: String,
}

/// Where a type keeps rules that refuse something, and so matter when there are fewer of them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Denial {
    pub subject: Subject,
    pub protects: Protected,
    /// May lead into a string of JSON.
    pub within: Option<String>,
    /// What makes a rule one that refuses.
    pub when: Conditions,
    pub unless: Conditions,
}

/// A principal or scope that no other entry judges, but that a reviewer needs to see.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watched {
    pub path: String,
    pub when: Conditions,
}

/// Where types keep their tags. The first entry that matches a type is its own.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tagging {
    /// Maps, or blocks with `key` and `value`. A type that has none of these takes no tags.
    pub paths: Vec<String>,
    /// Where the provider merges in its default tags.
    pub merged: Vec<String>,
    /// The path of the default tags in the provider's configuration.
    pub defaults: Option<String>,
    pub ignore_case: bool,
}

/// The words of a provider's policy language. Keys and types may hold wildcards.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vocabulary {
    /// Condition keys that tie a statement to known callers or networks.
    pub caller_keys: Vec<String>,
    /// Condition keys that tie a statement to some resources.
    pub resource_keys: Vec<String>,
    /// Actions with which their holder can give itself all the others.
    pub admin_actions: Vec<String>,
    /// Actions with which their holder can act as another identity, or give one more rights.
    pub escalating_actions: Vec<String>,
    /// Actions that read a secret, so that on every resource they read them all.
    pub secret_actions: Vec<String>,
    /// The services that hold data, keys or machines, so that all of one is an administrator's right.
    pub core_services: Vec<String>,
    /// The accounts from which the cloud's own services act.
    pub service_accounts: Vec<String>,
    /// Identity providers that issue a token to anyone who signs up.
    pub open_issuers: Vec<String>,
    /// Types, besides the provider's own resources, that can only give the name of one identity.
    pub identity_sources: Vec<String>,
    /// Types whose results may be any text, such as `*`. Only the file for every provider has these.
    pub text_sources: Vec<String>,
    /// Attributes that say what is granted, not what it is granted on.
    pub grant_attributes: Vec<String>,
}

/// Attributes that are known only after apply, and can only be the name or the address of one thing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pending {
    /// Instead of `types`, the types of the data sources that it is about.
    pub data_sources: Vec<String>,
    /// Dotted paths. One with a wildcard fits only top-level attributes that the sources do not set.
    pub attributes: Vec<String>,
    /// What the value looks like. `{}` is the part that is not known, and `{name}` is the object's attribute `name`.
    pub form: Option<String>,
    pub may_be_empty: bool,
    /// It names nothing, and is only known to hold no quote.
    pub is_random: bool,
}
