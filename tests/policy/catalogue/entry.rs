//! One entry of the catalogue, and what each of its keys names.

use toml::{Table, Value};

use crate::policy::catalogue::schema::{Schema, Type};
use crate::policy::catalogue::texts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Types,
    /// Paths from the top of the resource.
    Paths,
    /// Paths from the block that the entry is about.
    InnerPaths,
    /// Paths from the block that holds the protocol and the ports.
    ServicePaths,
    /// Paths from a member of one of the lists on the way to `paths`.
    MemberPaths,
    /// Paths in the parent.
    ParentPaths,
    /// A table from paths to types.
    Owners,
    /// A path in the resource, then one in its parent.
    Part,
    /// Tables that are entries themselves, about the same types unless they name others.
    Entries,
    Nothing,
}

/// What the value of a key names. The paths of a table of conditions are its keys.
pub fn named_under(key: &str, value: &Value) -> Option<Names> {
    Some(match key {
        "types" | "type" | "of" | "adopted_by" | "becomes" => Names::Types,
        "within" | "rules" | "merged" | "named_by" | "by" | "per" | "keeps" | "entries" | "same" | "attribute"
        | "attributes" | "attached_by" | "paused" | "mode" | "sets" | "import_id" | "volatile" | "unless_object"
        | "identity" => Names::Paths,
        "path" | "paths" | "each" | "when" | "unless" | "after" | "deny" | "outlives" | "priority" | "sources"
        | "source_range" | "source_lists" | "other_sources" | "services" | "targets" | "name" | "after_days"
        | "keeping" | "at_least" | "at_most" | "prefixes" | "suffixes" | "any_of" | "all_of" => Names::InnerPaths,
        "protocol" | "ports" | "port_range" => Names::ServicePaths,
        "key" | "nested" | "member" | "member_unless" => Names::MemberPaths,
        "shown" | "was" => Names::ParentPaths,
        "owners" => Names::Owners,
        "part" => Names::Part,
        "subject" | "protects" | "routine_on_new" | "deletes" | "rivals" | "separate" | "successors" | "carries"
        | "users" | "selects" => Names::Entries,
        "says" | "instead" | "what" | "kind" | "opens" | "governs" | "without_sources" | "defaults" | "runs" | "is"
        | "covered_by" | "unless_holder" | "on" | "off" | "from" | "to" | "worse" | "words" | "forever" | "unset"
        | "stateful" | "disruptive" | "or_within" | "within_source" | "form" => Names::Nothing,
        _ if value.is_bool() || value.is_integer() => Names::Nothing,
        _ => return None,
    })
}

pub struct Entry<'a> {
    /// Such as `losses.data`.
    pub section: &'a str,
    pub table: &'a Table,
    pub types: Vec<&'a Type>,
    /// The blocks at which inner paths may start.
    pub blocks: Vec<&'a str>,
}

impl<'a> Entry<'a> {
    /// The entry that a table of this one is.
    pub fn inner(&self, table: &'a Table, schema: &'a Schema) -> Self {
        let mut inner = Self { section: self.section, table, types: self.types.clone(), blocks: self.blocks.clone() };
        let patterns = inner.values(&["types", "type"]);
        if !patterns.is_empty() {
            inner.types = patterns.iter().flat_map(|pattern| self.types_like(pattern, schema)).collect();
            inner.blocks = vec![""];
        }
        let blocks = inner.values(&["within", "or_within", "rules"]);
        if !blocks.is_empty() {
            inner.blocks = blocks;
        }
        inner
    }

    /// In a pattern, `{}` is the entry's own type up to `_iam_`.
    pub fn types_like(&self, pattern: &str, schema: &'a Schema) -> Vec<&'a Type> {
        if !pattern.contains("{}") {
            return schema.matching(pattern);
        }
        let stems = self.types.iter().map(|own| own.name.rsplit_once("_iam_").map_or(&*own.name, |(stem, _)| stem));
        stems.flat_map(|stem| schema.matching(&pattern.replace("{}", stem))).collect()
    }

    pub fn values(&self, keys: &[&str]) -> Vec<&'a str> {
        keys.iter().flat_map(|key| texts(self.table.get(*key))).collect()
    }

    /// The paths under a key, as they are written.
    pub fn paths(&self, key: &str) -> Vec<&'a str> {
        match self.table.get(key) {
            Some(Value::Table(conditions)) => conditions.keys().map(String::as_str).collect(),
            // Outside expiry rules these are a level and the name of a resource block.
            _ if ["at_most", "name"].contains(&key) && self.section != "losses.expiry" => Vec::new(),
            value => texts(value).into_iter().filter(|path| *path != "*").collect(),
        }
    }

    /// The paths from the top of the resource that a written path may stand for.
    pub fn spellings(&self, names: Names, path: &str) -> Vec<String> {
        let services = self.values(&["services"]);
        let starts: Vec<String> = match names {
            Names::ServicePaths if !services.is_empty() => {
                services.iter().flat_map(|service| self.spellings(Names::InnerPaths, service)).collect()
            }
            Names::InnerPaths | Names::ServicePaths => self.blocks.iter().map(|block| (*block).to_owned()).collect(),
            Names::MemberPaths => self.values(&["paths"]).into_iter().flat_map(with_ancestors).collect(),
            _ => vec![String::new()],
        };
        starts.iter().map(|start| format!("{start}.{path}").trim_matches('.').to_owned()).collect()
    }

    pub fn is_in(&self, listed: &Type, names: Names, path: &str) -> bool {
        self.spellings(names, path).iter().any(|spelling| listed.has(spelling))
    }

    pub fn label(&self) -> String {
        let names: Vec<_> = self.types.iter().take(3).map(|listed| listed.name.as_str()).collect();
        format!("{}{}", names.join(", "), if self.types.len() > names.len() { " and others" } else { "" })
    }
}

fn with_ancestors(path: &str) -> impl Iterator<Item = String> {
    let ancestors = path.match_indices('.').map(|(end, _)| &path[..end]);
    ancestors.chain([path]).map(str::to_owned)
}
