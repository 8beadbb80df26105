//! What a provider's types take and give.

use std::collections::BTreeMap;

use crate::address::Mode;
use crate::lang::error::{Result, fail, suggestion};
use crate::lang::{Data, Edition, Entries, Type, Value};

/// What a schema describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SchemaKind {
    /// The `provider` block. Its name is empty.
    Provider,
    /// The `provider_meta` block. Its name is empty.
    Meta,
    Resource(Mode),
    /// The identity of a managed type, which an `import` block may give in place of an id.
    Identity,
    Action,
}

#[derive(Debug)]
pub struct Schema {
    pub kind: SchemaKind,
    pub name: String,
    pub version: u64,
    pub block: Block,
    pub built_in: BuiltIn,
}

/// What the engine knows only of its own types.
#[derive(Debug, Clone, Copy, Default)]
pub struct BuiltIn {
    /// The attribute that holds the path under the root which an object takes for itself.
    pub occupies: Option<&'static str>,
    /// Whether other objects may be inside that path.
    pub is_container: bool,
    /// The object exists nowhere but in the state, so a crash cannot orphan it and nothing can make it drift.
    pub state_only: bool,
}

#[derive(Debug)]
pub struct Block {
    pub attributes: BTreeMap<String, Attribute>,
    pub blocks: BTreeMap<String, Nested>,
    /// The type of its values.
    pub kind: Type,
    /// Whether any attribute is, however deep.
    pub(super) has_sensitive: bool,
    pub(super) has_write_only: bool,
}

#[derive(Debug)]
pub struct Attribute {
    pub kind: Type,
    /// The members of a nested attribute type, which only protocol 6 has.
    pub nested: Option<Nested>,
    pub role: Role,
    pub sensitive: bool,
    pub write_only: bool,
    /// Of a built-in type: the argument that this is a copy or a digest of, and so is as secret as.
    pub derived_from: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Required,
    Optional,
    /// When it is not set, the provider chooses, and later leaves it as it finds it.
    OptionalComputed,
    Computed,
}

/// A nested block, or a nested attribute type.
#[derive(Debug)]
pub struct Nested {
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    /// Zero for no limit.
    pub max_items: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    Single,
    /// A single block that is never null.
    Group,
    List,
    Set,
    Map,
}

impl Role {
    pub fn is_computed(self) -> bool {
        matches!(self, Self::Computed | Self::OptionalComputed)
    }
}

impl Attribute {
    pub fn new(kind: Type, role: Role) -> Self {
        Self { kind, nested: None, role, sensitive: false, write_only: false, derived_from: None }
    }

    pub fn of_nested_type(nested: Nested, role: Role) -> Self {
        let kind = nested.nesting.around(nested.block.kind.clone());
        Self { nested: Some(nested), ..Self::new(kind, role) }
    }

    pub fn derived_from(self, argument: &'static str) -> Self {
        Self { derived_from: Some(argument), ..self }
    }
}

impl Nesting {
    /// The type of a collection of this kind.
    pub fn around(self, member: Type) -> Type {
        match self {
            Self::Single | Self::Group => member,
            Self::List => Type::list(member),
            Self::Set => Type::set(member),
            Self::Map => Type::map(member),
        }
    }
}

impl Nested {
    /// The objects that `value` holds.
    pub fn objects<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        match self.nesting {
            Nesting::Single | Nesting::Group => Vec::from_iter(value.entries().map(|_| value)),
            _ => value.members().collect(),
        }
    }

    /// The objects of two values side by side, or `None` if they differ in number or in their keys.
    pub fn pairs<'v>(&self, one: &'v Value, other: &'v Value) -> Option<Vec<(&'v Value, &'v Value)>> {
        let keys = |value: &'v Value| value.entries().into_iter().flat_map(Entries::keys);
        let (ours, theirs) = (self.objects(one), self.objects(other));
        let is_alike = one.kind() == other.kind() && ours.len() == theirs.len() && keys(one).eq(keys(other));
        is_alike.then(|| ours.into_iter().zip(theirs).collect())
    }

    /// Blocks whose attributes take any type may differ from one another, so they form a tuple or an object.
    fn type_as_blocks(&self) -> Type {
        let may_differ = matches!(self.nesting, Nesting::List | Nesting::Map) && self.block.kind.has_any();
        if may_differ { Type::Any } else { self.nesting.around(self.block.kind.clone()) }
    }

    /// The value of these blocks, given as a list.
    pub fn gather(&self, members: Vec<Value>) -> Value {
        let kind = self.block.kind.clone();
        match self.nesting {
            Nesting::Single => members.into_iter().next().unwrap_or_else(|| Data::Null(kind).into()),
            Nesting::Group => members.into_iter().next().unwrap_or_else(|| self.block.empty()),
            Nesting::List if kind.has_any() => Value::tuple(members),
            Nesting::List => Value::list(kind, members),
            Nesting::Set => Edition::Terraform.set(kind, members),
            Nesting::Map if kind.has_any() => Value::object(Entries::new()),
            Nesting::Map => Value::map(kind, Entries::new()),
        }
    }

    /// `value` with each of its objects changed. What is null or unknown stays as it is.
    pub fn map_members(&self, value: &Value, mut change: impl FnMut(&Value) -> Value) -> Value {
        let mut change = |member: &Value| if member.entries().is_some() { change(member) } else { member.clone() };
        let changed = match (self.nesting, &value.data) {
            (Nesting::Single | Nesting::Group, _) => change(value),
            (_, Data::Set(members)) => {
                Edition::Terraform.set(members.member.clone(), members.iter().map(change).collect())
            }
            (_, Data::List(members) | Data::Tuple(members)) => {
                value.sequence_like(members.iter().map(change).collect())
            }
            (_, Data::Map(members) | Data::Object(members)) => {
                value.mapping_like(members.iter().map(|(key, member)| (key.clone(), change(member))).collect())
            }
            _ => value.clone(),
        };
        changed.marked(value.mark)
    }
}

/// One name in a block: an attribute or a type of nested block.
#[derive(Clone, Copy)]
pub enum Member<'a> {
    Attribute(&'a Attribute),
    Blocks(&'a Nested),
}

impl<'a> Member<'a> {
    pub fn nested(self) -> Option<&'a Nested> {
        match self {
            Self::Attribute(attribute) => attribute.nested.as_ref(),
            Self::Blocks(nested) => Some(nested),
        }
    }

    pub fn role(self) -> Role {
        match self {
            Self::Attribute(attribute) => attribute.role,
            Self::Blocks(_) => Role::Optional,
        }
    }

    pub fn kind(self) -> Type {
        match self {
            Self::Attribute(attribute) => attribute.kind.clone(),
            Self::Blocks(nested) => nested.type_as_blocks(),
        }
    }

    /// Its value when nothing is written.
    pub fn empty(self) -> Value {
        match self {
            Self::Attribute(attribute) => Data::Null(attribute.kind.clone()).into(),
            Self::Blocks(nested) => nested.gather(Vec::new()),
        }
    }
}

impl Block {
    pub fn new(attributes: BTreeMap<String, Attribute>, blocks: BTreeMap<String, Nested>) -> Self {
        let mut block = Self { attributes, blocks, kind: Type::Any, has_sensitive: false, has_write_only: false };
        block.has_sensitive = block.has_attribute(|attribute| attribute.sensitive);
        block.has_write_only = block.has_attribute(|attribute| attribute.write_only);
        block.kind = Type::object(block.members().map(|(name, member)| (name, member.kind())));
        block
    }

    pub fn members(&self) -> impl Iterator<Item = (&String, Member<'_>)> {
        let attributes = self.attributes.iter().map(|(name, attribute)| (name, Member::Attribute(attribute)));
        attributes.chain(self.blocks.iter().map(|(name, nested)| (name, Member::Blocks(nested))))
    }

    pub fn find(&self, name: &str) -> Option<Member<'_>> {
        self.attributes.get(name).map(Member::Attribute).or_else(|| self.blocks.get(name).map(Member::Blocks))
    }

    /// `owner` is what to call this block in the error.
    pub fn member(&self, owner: &str, name: &str) -> Result<Member<'_>> {
        /// More names than this are no help in an error.
        const LISTED: usize = 12;
        if let Some(member) = self.find(name) {
            return Ok(member);
        }
        let names: Vec<&str> = self.members().map(|(name, _)| name.as_str()).collect();
        let hint = suggestion(name, names.iter().copied().chain(["count", "for_each", "depends_on", "lifecycle"]));
        let choices =
            if (1..=LISTED).contains(&names.len()) { format!(", only {}", names.join(", ")) } else { String::new() };
        fail!("{owner} has no attribute `{name}`{choices}{hint}")
    }

    /// An object with every member of this block.
    pub fn object(&self, mut value: impl FnMut(&str, Member<'_>) -> Value) -> Value {
        Value::object(self.members().map(|(name, member)| (name.clone(), value(name, member))).collect())
    }

    /// Its value when nothing is written.
    pub fn empty(&self) -> Value {
        self.object(|_, member| member.empty())
    }

    /// Whether `test` holds for any attribute, however deep.
    fn has_attribute(&self, test: fn(&Attribute) -> bool) -> bool {
        let mut nested = self.members().filter_map(|(_, member)| member.nested());
        self.attributes.values().any(test) || nested.any(|nested| nested.block.has_attribute(test))
    }
}

impl Schema {
    /// The schema of one of the engine's own types, which have no nested blocks.
    pub fn flat<const N: usize>(mode: Mode, name: &str, attributes: [(&str, Attribute); N], built_in: BuiltIn) -> Self {
        let attributes = attributes.into_iter().map(|(name, attribute)| (name.to_owned(), attribute)).collect();
        let block = Block::new(attributes, BTreeMap::new());
        Self { kind: SchemaKind::Resource(mode), name: name.to_owned(), version: 0, block, built_in }
    }

    pub fn member(&self, name: &str) -> Result<Member<'_>> {
        self.block.member(&self.name, name)
    }
}
