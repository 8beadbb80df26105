//! The `aws-auth` map of an EKS cluster. Its values are YAML lists, and an identity that leaves one is locked out.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::rules::Violation;
use crate::rules::analysis::relatives::{Among, Query, Relatives};
use crate::value::{AttrPath, Kind, Value, listed};

const MAP_TYPES: [&str; 4] =
    ["kubernetes_config_map", "kubernetes_config_map_v1", "kubernetes_config_map_v1_data", "kubernetes_manifest"];
const LISTS: [&str; 3] = ["mapRoles", "mapUsers", "mapAccounts"];
const FIX: &str = "Keep the entries, or give each identity an `aws_eks_access_entry` first.";

pub struct AwsAuth<'m, 'c, 'r, 'a> {
    relatives: &'m Relatives<'c, 'r, 'a>,
    surroundings: OnceCell<Surroundings<'r, 'a>>,
}

/// The plan does not say which cluster a map belongs to, so all clusters and maps count as one.
struct Surroundings<'r, 'a> {
    cluster_created: bool,
    cluster_destroyed: bool,
    created_map: Option<&'r Value<'a>>,
    deletes_map: bool,
    /// The map as a data source or another resource shows it.
    shown_map: Option<Value<'a>>,
}

impl<'m, 'c, 'r, 'a> AwsAuth<'m, 'c, 'r, 'a> {
    pub fn new(relatives: &'m Relatives<'c, 'r, 'a>) -> Self {
        Self { relatives, surroundings: OnceCell::new() }
    }

    pub fn check(&self, change: &'r Change<'a>) -> Option<Violation> {
        if !MAP_TYPES.contains(&change.type_name()) || change.action.forgets() {
            return None;
        }
        let before = data(change.before());
        let after = data(change.after());
        if before.is_none() && after.is_none() {
            return None;
        }
        let around = self.surroundings.get_or_init(|| self.survey());
        if around.cluster_destroyed && change.action != Action::Update {
            return None;
        }

        let nothing = Value::default();
        let lost = match before {
            // A map that is deleted may hand over to one that is created.
            Some(before) => self.lost(before, after.or(around.created_map).unwrap_or(&nothing), true),
            None => self.lost_to_new_map(change, after?, around),
        };
        if let Some(lost) = lost {
            let message = format!("The cluster's `aws-auth` map loses {lost}, which can then no longer sign in.");
            return Some(Violation::on(change, message).at(AttrPath::attribute("data")).fix(FIX));
        }
        let is_undecided = before.is_some() && after.is_some_and(Value::has_unknown);
        let message = "The new `aws-auth` entries are known only after apply, so some may be lost.";
        is_undecided.then(|| Violation::on(change, message).fix(FIX).at_most(Level::Notice))
    }

    /// What a resource overwrites that starts to manage the map of an existing cluster.
    fn lost_to_new_map(&self, change: &Change<'_>, after: &Value<'_>, around: &Surroundings<'_, '_>) -> Option<String> {
        if around.cluster_created || around.deletes_map {
            return None;
        }
        if let Some(shown) = &around.shown_map {
            return self.lost(shown, after, false);
        }
        // Without `force` the apply fails on entries that others own.
        let is_forced = change.after().get("force").as_bool() == Some(true);
        is_forced.then(|| "whatever it does not list, such as the roles that EKS added for its nodes".into())
    }

    fn survey(&self) -> Surroundings<'r, 'a> {
        let plan = self.relatives.cx.plan;
        let clusters = || plan.changed().filter(|change| change.type_name() == "aws_eks_cluster");
        let maps = || plan.changed().filter(|change| MAP_TYPES.contains(&change.type_name()));
        let mut stored = plan.state.iter().filter(|object| MAP_TYPES.contains(&&*object.type_name));
        Surroundings {
            cluster_created: clusters().any(|cluster| cluster.action.creates()),
            cluster_destroyed: clusters().any(|cluster| cluster.action.destroys()),
            created_map: maps().filter(|map| map.action == Action::Create).find_map(|map| data(map.after())),
            deletes_map: maps().any(|map| map.action == Action::Delete && data(map.before()).is_some()),
            shown_map: stored.find_map(|object| data(&object.values()).cloned()),
        }
    }

    /// The identities that only `before` has. A list that `after` lacks is lost only if it `owns_all`.
    fn lost(&self, before: &Value<'_>, after: &Value<'_>, owns_all: bool) -> Option<String> {
        let is_judged = |list: &&str| !after.get(list).is_unknown() && (owns_all || after.entry(list).is_some());
        let kept: BTreeSet<_> = LISTS.iter().flat_map(|list| identities(after.get(list))).collect();
        let judged = LISTS.into_iter().filter(is_judged);
        let had: BTreeSet<_> = judged.flat_map(|list| identities(before.get(list))).collect();
        let show = |identity: &&str| {
            let mut value = Value::from(Kind::String((*identity).into()));
            if before.has_sensitive() {
                value.mark_sensitive();
            }
            self.relatives.cx.show(&AttrPath::default(), &value)
        };
        let lost = listed(had.difference(&kept).filter(|identity| !self.has_access_entry(identity)).map(show));
        Some(lost).filter(|lost| !lost.is_empty())
    }

    fn has_access_entry(&self, arn: &str) -> bool {
        [Among::Created, Among::Lasting].into_iter().any(|among| {
            let query =
                Query { among, types: "aws_eks_access_entry", attribute: "principal_arn", own_names: false, per: &[] };
            !self.relatives.index.find(query, arn, &Value::default()).is_empty()
        })
    }
}

/// The map's entries, if `object` is the `aws-auth` map.
fn data<'v, 'a>(object: &'v Value<'a>) -> Option<&'v Value<'a>> {
    let object = object.entry("manifest").unwrap_or(object);
    let is_aws_auth = object.select("metadata.name").iter().any(|name| name.as_str() == Some("aws-auth"));
    is_aws_auth.then(|| object.get("data"))
}

/// The ARNs and account numbers in a list, outside comments.
fn identities<'v>(list: &'v Value<'_>) -> impl Iterator<Item = &'v str> {
    let lines = list.as_str().unwrap_or_default().lines().filter_map(|line| line.split('#').next());
    let words = lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"'[]{},".contains(c)));
    words.filter(|word| word.starts_with("arn:") || word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_digit()))
}
