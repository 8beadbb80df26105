//! Names the real object behind each entry of a state, so that two states can be compared.
//!
//! An id alone is often only a name, which another account, region or cluster may use too. An object gets an identity
//! only when the plan says where it lives or the id is unique by itself. The type is always part of it, since a
//! sub-resource often has its parent's id.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::hash;
use super::report::Owned;
use crate::address::{Address, Mode};
use crate::config::normalize;
use crate::plan::{Action, Plan};
use crate::policy::catalogue::kind_of_object;
use crate::value::{AttrPath, Redactor, Text, Value};

/// Providers whose resources exist only in the state.
const STATE_ONLY: [&str; 8] = ["archive", "cloudinit", "null", "random", "template", "terraform", "time", "tls"];
const OWN_NAMES: [&str; 4] = ["id", "arn", "filename", "path"];
const GOOGLE_SCOPE: [&str; 4] = ["project", "region", "zone", "location"];
/// Attributes that hold an address which is unique everywhere.
const FULL_NAMES: [&str; 5] = ["self_link", "html_url", "web_url", "urn", "crn"];
/// Attributes that name the tenant within which an id is unique.
const TENANTS: [&str; 7] =
    ["account_id", "zone_id", "project_id", "org_id", "organization", "organization_id", "tenant_id"];
const AWS_WITHOUT_REGION: [&str; 4] = ["aws_iam_", "aws_route53_", "aws_cloudfront_", "aws_organizations_"];

/// The managed objects by the hash of their identity. `folder` is where relative file names start, if that is known.
pub fn objects(plan: &Plan<'_>, redactor: &Redactor, folder: Option<&Path>) -> BTreeMap<Text, Owned> {
    let provider_key =
        |address: &Address| plan.configuration.resource(address).map(|block| &*block.provider_config_key);
    let mut homes: HashMap<Option<&str>, AwsHome> = HashMap::new();
    let mut found = Vec::new();
    for (address, values) in existing(plan) {
        if let Some(arn) = values.get("arn").as_str() {
            homes.entry(provider_key(&address)).or_default().note(arn);
        }
        // A forgotten object is being handed over, which is the cure for a conflict.
        let is_forgotten = plan.find(&address).is_some_and(|change| change.action.forgets());
        if address.mode == Mode::Managed && !is_forgotten && !has_secret_name(&values, redactor) {
            found.extend(identity(&address.type_name, &values, folder).map(|identity| (address, identity)));
        }
    }
    let mut objects = BTreeMap::new();
    for (address, Identity { id, mut within, needs_aws_home }) in found {
        if needs_aws_home {
            let own_region = within.pop();
            let home = homes.get(&provider_key(&address));
            let Some(account_and_region) = home.and_then(|home| home.of(&address.type_name, own_region)) else {
                continue;
            };
            within = account_and_region;
        }

        let parts = [kind_of_object(&address.type_name), &id].into_iter().chain(within.iter().map(String::as_str));
        let owned = Owned { address: redactor.text(&address), id: Some(redactor.text(&id)) };
        objects.insert(hash::of(parts), owned);
    }
    objects
}

/// Even a hash of a secret lets it be guessed.
fn has_secret_name(values: &Value<'_>, redactor: &Redactor) -> bool {
    let mut names = OWN_NAMES.iter().chain(&FULL_NAMES).chain(&TENANTS).chain(&GOOGLE_SCOPE);
    names.any(|name| redactor.hides(&AttrPath::default(), values.get(name)))
}

/// The live managed objects, and the data source that names the AWS account.
fn existing<'p, 'a>(plan: &'p Plan<'a>) -> impl Iterator<Item = (Address, Value<'a>)> + 'p {
    let live = plan.state.iter().filter(|object| !object.is_deposed());
    let wanted = live.filter(|object| object.is_managed() || object.type_name == "aws_caller_identity");
    let in_state = wanted.filter_map(|object| Some((object.address()?, object.values())));

    // A plan may have been trimmed of its `prior_state`.
    let entries = plan.managed().take_while(|_| plan.state.is_empty());
    let entries = entries.filter(|change| change.deposed.is_none() && change.action != Action::Create);
    let in_entries = entries.map(|change| (change.address.clone(), plan.change(change.id).before().clone()));
    in_state.chain(in_entries)
}

struct Identity {
    id: String,
    /// What makes the id unique.
    within: Vec<String>,
    /// The account has to be told from the object's neighbours; `within` holds its region, if it states one.
    needs_aws_home: bool,
}

fn identity(type_name: &str, values: &Value<'_>, folder: Option<&Path>) -> Option<Identity> {
    let text = |name: &str| values.get(name).as_text().filter(|text| !text.is_empty());
    let all = |names: &[&str]| names.iter().filter_map(|name| text(name)).map(str::to_lowercase).collect::<Vec<_>>();
    let unique = |id: &str, within| Some(Identity { id: id.to_owned(), within, needs_aws_home: false });
    let provider = type_name.split('_').next()?;
    match (provider, text("id")) {
        _ if STATE_ONLY.contains(&provider) => None,
        // A local file's id is the checksum of its content.
        ("local", _) => {
            let file = Path::new(text("filename").or(text("path"))?);
            let file = if file.is_absolute() { file.to_owned() } else { folder?.join(file) };
            unique(&normalize(&file).to_string_lossy(), Vec::new())
        }
        ("kubernetes", _) => {
            let uid = values.select("metadata.uid").first()?.as_str()?;
            if is_unique(uid) { unique(uid, Vec::new()) } else { None }
        }
        ("aws", id) if text("arn").is_some() => unique(id.or(text("arn"))?, all(&["arn"])),
        // Bucket names are unique across accounts.
        ("aws", Some(id)) if is_unique(id) || type_name.starts_with("aws_s3_bucket") => unique(id, Vec::new()),
        ("aws", Some(id)) => Some(Identity { id: id.to_owned(), within: all(&["region"]), needs_aws_home: true }),
        ("google", Some(id)) if id.starts_with("projects/") => unique(id, Vec::new()),
        ("google", Some(id)) => unique(id, all(&GOOGLE_SCOPE)),
        // Azure ignores case in ids, and does not always return them as they were written.
        ("azurerm" | "azapi", Some(id)) if is_unique(id) => unique(&id.to_lowercase(), Vec::new()),
        (_, Some(id)) if is_unique(id) => unique(id, Vec::new()),
        (_, id) => {
            let within = [all(&FULL_NAMES), all(&TENANTS)].into_iter().find(|within| !within.is_empty())?;
            unique(id?, within)
        }
    }
}

/// Whether an id holds something that a service generated, or its own full address.
fn is_unique(id: &str) -> bool {
    static GENERATED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let forms = [
            "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            "[a-z]-[0-9a-f]{17}",
            "^[0-9a-f]{24,32}$",
            "^arn:([a-z0-9-]*:){3}[0-9]{12}:",
            r"^(https://|ocid1\.|/subscriptions/)",
        ];
        Regex::new(&format!("(?i-u){}", forms.join("|"))).ok()
    });
    GENERATED.as_ref().is_some_and(|generated| generated.is_match(id))
}

/// The accounts and regions in the ARNs of one provider configuration's objects.
#[derive(Default)]
struct AwsHome {
    account: Sole,
    region: Sole,
}

#[derive(Default)]
enum Sole {
    #[default]
    None,
    One(String),
    Several,
}

impl Sole {
    fn note(&mut self, found: &str) {
        match self {
            Self::None => *self = Self::One(found.to_owned()),
            Self::One(known) if known != found => *self = Self::Several,
            _ => {}
        }
    }

    fn get(&self) -> Option<String> {
        if let Self::One(found) = self { Some(found.clone()) } else { None }
    }
}

impl AwsHome {
    fn note(&mut self, arn: &str) {
        let mut parts = arn.split(':').skip(3);
        if let Some(region) = parts.next()
            && !region.is_empty()
        {
            self.region.note(region);
        }
        if let Some(account) = parts.next()
            && account.len() == 12
        {
            self.account.note(account);
        }
    }

    /// The account and region of an object that has no ARN, if both are beyond doubt.
    fn of(&self, type_name: &str, own_region: Option<String>) -> Option<Vec<String>> {
        let is_global = AWS_WITHOUT_REGION.iter().any(|prefix| type_name.starts_with(prefix));
        let region = own_region.or_else(|| if is_global { Some(String::new()) } else { self.region.get() });
        Some(vec![self.account.get()?, region?])
    }
}
