//! Looks objects up by a name that they carry. Only the types that are asked for are opened, once each.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::address::{Address, Mode};
use crate::plan::{Action, Change, Plan, StateObject};
use crate::policy::catalogue::wildcard_matches;
use crate::value::{AttrPath, Order, Value, hash_of};

/// Attributes that tell apart two objects of one name.
const SCOPES: [&str; 8] =
    ["project", "location", "region", "zone", "dataset_id", "instance", "resource_group_name", "metadata.namespace"];
/// Where an object keeps the names that others call it by.
const OWN_NAMES: &[&str] = &[
    "id",
    "arn",
    "name",
    "url",
    "self_link",
    "email",
    "number",
    "node_id",
    "identifier",
    "metadata.name",
    "function_name",
    "dns_name",
    "domain_name",
    "address",
    "ip_address",
    "public_ip",
    "member",
    "principal_id",
    "identity.principal_id",
];
/// Bounds the cost of one look-up, so that many objects of one name stay linear.
const MOST_FOUND: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Among {
    /// Created or replaced, as planned.
    Created,
    /// Deleted or replaced, as they were.
    Destroyed,
    /// There before the apply and after it, data sources included, as they were.
    Lasting,
}

#[derive(Clone, Copy, Hash)]
pub struct Query<'q> {
    pub among: Among,
    /// A glob.
    pub types: &'q str,
    /// A dotted path.
    pub attribute: &'q str,
    /// Also look at the attributes in which an object keeps its own names.
    pub own_names: bool,
    /// Paths whose values must equal the asker's.
    pub per: &'q [String],
}

#[derive(Clone)]
pub enum Object<'r, 'a> {
    Planned(&'r Change<'a>, &'r Value<'a>),
    /// A data source, or an object that a targeted plan leaves out.
    Stored(Rc<(Address, Value<'a>)>),
}

impl<'r, 'a> Object<'r, 'a> {
    pub fn values(&self) -> &Value<'a> {
        match self {
            Self::Planned(_, values) => values,
            Self::Stored(stored) => &stored.1,
        }
    }

    /// What it will be after the apply.
    pub fn planned_values(&self) -> &Value<'a> {
        self.change().map_or_else(|| self.values(), Change::after)
    }

    pub fn address(&self) -> &Address {
        match self {
            Self::Planned(change, _) => &change.address,
            Self::Stored(stored) => &stored.0,
        }
    }

    pub fn change(&self) -> Option<&'r Change<'a>> {
        if let Self::Planned(change, _) = self { Some(change) } else { None }
    }

    pub fn is_managed(&self) -> bool {
        self.address().mode == Mode::Managed
    }
}

/// What an object has for each of [`SCOPES`].
struct Whereabouts([Option<String>; SCOPES.len()]);

impl Whereabouts {
    fn of(object: &Value<'_>) -> Self {
        Self(SCOPES.map(|scope| scope_value(object, scope)))
    }

    /// Whether the two agree wherever both say.
    fn is_near(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, others)| own.is_none() || others.is_none() || own == others)
    }

    /// For each scope that is given, the key of those objects under `key` that are in it.
    fn narrower_keys(&self, key: u64) -> impl Iterator<Item = u64> {
        let given = SCOPES.iter().zip(&self.0).filter(|(_, value)| value.is_some());
        given.map(move |scope| hash_of((key, scope)))
    }
}

struct Indexed<'r, 'a> {
    object: Object<'r, 'a>,
    whereabouts: Whereabouts,
}

type ByName<'r, 'a> = HashMap<u64, Vec<Rc<Indexed<'r, 'a>>>>;
type ByType<'r, 'a> = HashMap<&'r str, OfType<'r, 'a>>;

#[derive(Default)]
struct OfType<'r, 'a> {
    changes: Vec<&'r Change<'a>>,
    stored: Vec<&'r StateObject<'a>>,
}

pub struct Index<'r, 'a> {
    plan: &'r Plan<'a>,
    by_type: OnceCell<ByType<'r, 'a>>,
    by_query: RefCell<HashMap<u64, ByName<'r, 'a>>>,
    created: OnceCell<HashSet<&'r str>>,
}

impl<'r, 'a> Index<'r, 'a> {
    pub fn new(plan: &'r Plan<'a>) -> Self {
        Self { plan, by_type: OnceCell::new(), by_query: RefCell::default(), created: OnceCell::new() }
    }

    /// Whether the plan makes any object of the types that a glob matches, one type aside.
    pub fn creates_any(&self, types: &str, except: &str) -> bool {
        let created = self.created.get_or_init(|| {
            self.plan.changed().filter(|change| change.action.creates()).map(Change::type_name).collect()
        });
        created.iter().any(|name| *name != except && wildcard_matches(types, name))
    }

    /// The objects that carry `name` and lie in the same project, region and so on as `asker`.
    pub fn find(&self, query: Query<'_>, name: &str, asker: &Value<'_>) -> Vec<Object<'r, 'a>> {
        let mut by_query = self.by_query.borrow_mut();
        let by_name = by_query.entry(hash_of(query)).or_insert_with(|| self.build(query));
        let key = key(query, name, asker);
        let mut found = by_name.get(&key).map_or(&[][..], Vec::as_slice);
        if found.is_empty() {
            return Vec::new();
        }
        let whereabouts = Whereabouts::of(asker);
        if found.len() > MOST_FOUND {
            let narrowed = whereabouts.narrower_keys(key).filter_map(|key| by_name.get(&key));
            found = narrowed.min_by_key(|objects| objects.len()).map_or(found, Vec::as_slice);
        }
        let near = found.iter().take(MOST_FOUND).filter(|indexed| indexed.whereabouts.is_near(&whereabouts));
        near.map(|indexed| indexed.object.clone()).collect()
    }

    fn build(&self, query: Query<'_>) -> ByName<'r, 'a> {
        let with_id = format!("{}_id", query.attribute);
        let mut attributes = vec![query.attribute];
        if query.own_names {
            attributes.extend(OWN_NAMES);
            attributes.push(&with_id);
        }
        let mut by_name = ByName::new();
        for object in self.objects(query) {
            let values = object.values();
            let names = attributes.iter().flat_map(|attribute| names_at(values, attribute));
            let mut keys: Vec<_> = names.map(|name| key(query, name, values)).collect();
            keys.sort_unstable();
            keys.dedup();
            let indexed = Rc::new(Indexed { whereabouts: Whereabouts::of(values), object });
            for key in keys {
                for key in indexed.whereabouts.narrower_keys(key).chain([key]) {
                    by_name.entry(key).or_default().push(Rc::clone(&indexed));
                }
            }
        }
        by_name
    }

    fn objects(&self, query: Query<'_>) -> Vec<Object<'r, 'a>> {
        let mut types: Vec<_> = self.by_type().iter().filter(|(name, _)| wildcard_matches(query.types, name)).collect();
        types.sort_by_key(|(name, _)| **name);
        let mut objects = Vec::new();
        for (_, OfType { changes, stored }) in types {
            objects.extend(changes.iter().filter_map(|&change| match query.among {
                Among::Created if change.action.creates() => Some(Object::Planned(change, change.after())),
                Among::Destroyed if change.action.destroys() => Some(Object::Planned(change, change.before())),
                Among::Lasting if !change.action.destroys() && change.action != Action::Create => {
                    Some(Object::Planned(change, change.before()))
                }
                _ => None,
            }));
            for object in stored.iter().filter(|_| query.among == Among::Lasting) {
                let address = object.address().filter(|at| !object.is_managed() || self.plan.find(at).is_none());
                objects.extend(address.map(|address| Object::Stored(Rc::new((address, object.values())))));
            }
        }
        objects
    }

    fn by_type(&self) -> &ByType<'r, 'a> {
        self.by_type.get_or_init(|| {
            let mut by_type = ByType::new();
            for change in self.plan.managed().filter(|change| change.deposed.is_none()) {
                by_type.entry(change.type_name()).or_default().changes.push(change);
            }
            for object in self.plan.state.iter().filter(|object| !object.is_deposed()) {
                by_type.entry(&object.type_name).or_default().stored.push(object);
            }
            by_type
        })
    }
}

/// The names that an object gives at a dotted path.
pub fn names_at<'v>(object: &'v Value<'_>, path: &str) -> Vec<&'v str> {
    let values = object.select(path).into_iter().flat_map(Value::one_or_many);
    values.filter_map(Value::as_text).filter(|name| !name.is_empty()).collect()
}

/// Whether an object gives one of these names at a dotted path, in any spelling.
pub fn names_any(object: &Value<'_>, path: &str, names: &[&str]) -> bool {
    let wanted: HashSet<_> = names.iter().map(|name| plain(name)).collect();
    names_at(object, path).into_iter().any(|given| wanted.contains(&plain(given)))
}

/// The names by which other resources may refer to an object.
pub fn own_names<'v>(object: &'v Value<'_>) -> Vec<&'v str> {
    OWN_NAMES.iter().flat_map(|path| names_at(object, path)).collect()
}

/// One spelling for a name. Google takes a path or its last part; Azure's ids, ARNs and address ranges are only ever
/// whole. A DNS name may end in a dot.
pub fn plain(name: &str) -> String {
    let is_whole = name.starts_with("arn:") || name.starts_with('/') || name.parse::<ipnet::IpNet>().is_ok();
    let last = name.rsplit('/').next().filter(|last| !is_whole && !last.is_empty());
    last.unwrap_or(name).trim_end_matches('.').to_ascii_lowercase()
}

/// A hash of what an object has at a dotted path, equal for all the spellings of a name.
pub fn identity_at(object: &Value<'_>, path: &str) -> u64 {
    let values = object.select(path).into_iter().flat_map(Value::one_or_many).filter(|value| !value.is_zero());
    let identity = |value: &Value<'_>| match value.as_text() {
        Some(name) => hash_of(plain(name)),
        None => value.meaning(Order::Ignored),
    };
    let mut identities: Vec<_> = values.map(identity).collect();
    identities.sort_unstable();
    hash_of(identities)
}

fn scope_value(object: &Value<'_>, scope: &str) -> Option<String> {
    let mut value = object;
    for name in AttrPath::names(scope) {
        value = value.one_or_many().first()?.get(name);
    }
    value.as_str().filter(|text| !text.is_empty()).map(plain)
}

fn key(query: Query<'_>, name: &str, object: &Value<'_>) -> u64 {
    let per: Vec<_> = query.per.iter().map(|path| identity_at(object, path)).collect();
    hash_of((plain(name), per))
}
