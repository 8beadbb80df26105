//! What the provider offers.

use prost::Message;
use prost::bytes::Bytes;

use crate::wire::*;

const STRING: Bytes = Bytes::from_static(br#""string""#);
const NUMBER: Bytes = Bytes::from_static(br#""number""#);
const ANY: Bytes = Bytes::from_static(br#""dynamic""#);
/// In the order of their numbers. The last is only for blocks.
const NESTINGS: [&str; 5] = ["single", "list", "set", "map", "group"];

/// Makes the provider one that must be asked for its schemas before any other call.
pub fn must_be_asked() -> bool {
    std::env::var_os("FAKE_MUST_BE_ASKED").is_some()
}

pub fn all() -> SchemaResponse {
    let provider = flat(&[("region", "optional"), ("token", "optional sensitive")]);
    let lookup = flat(&[("name", "required"), ("value", "computed")]);
    let lease = flat(&[("name", "required"), ("token", "computed")]);
    let note = flat(&[("text", "required"), ("password", "optional write_only")]);
    SchemaResponse {
        provider: provider.encode_to_vec().into(),
        provider_meta: Some(flat(&[("label", "optional")]).encode_to_vec().into()),
        resources: vec![
            entry("fake_object", &object()),
            entry("fake_shapes", &shapes()),
            entry("fake_old", &flat(&[("title", "required")])),
        ],
        data_sources: vec![entry("fake_lookup", &lookup)],
        ephemeral_resources: vec![entry("fake_lease", &lease)],
        actions: vec![entry("fake_note", &ActionSchema { schema: Some(note) })],
        functions: vec![entry("join", &join()), entry("echo", &echo())],
        capabilities: Some(ServerCapabilities {
            plan_destroy: true,
            get_provider_schema_optional: !must_be_asked(),
            move_resource_state: true,
        }),
        diagnostics: Vec::new(),
    }
}

/// Version 0 of the identity called the name `title`.
pub fn identities() -> IdentitySchemasResponse {
    let name =
        IdentityAttribute { name: "name".into(), type_json: STRING, required_for_import: true, ..Default::default() };
    let identity = IdentitySchema { version: 1, attributes: vec![name] };
    IdentitySchemasResponse { identities: vec![entry("fake_object", &identity)], diagnostics: Vec::new() }
}

/// Version 0 was a `fake_old`.
fn object() -> Schema {
    let attributes = [
        ("id", "computed"),
        ("name", "required"),
        ("value", "optional"),
        ("secret", "optional sensitive"),
        ("password", "optional write_only"),
        ("password_length", "computed number"),
        ("fault", "optional"),
    ];
    Schema { version: 1, ..flat(&attributes) }
}

/// Has the nested attributes `single`, `list` and so on, and the blocks `single_block`, `list_block` and so on.
fn shapes() -> Schema {
    let member = || {
        let attributes = [
            ("key", "optional"),
            ("size", "optional computed number"),
            ("secret", "optional sensitive"),
            ("id", "computed"),
        ];
        flat(&attributes).block.unwrap()
    };
    let mut block = Block::default();
    for (nesting, name) in (1..).zip(NESTINGS) {
        let name_of_block = format!("{name}_block");
        block.blocks.push(NestedBlock { name: name_of_block, block: Some(member()), nesting, ..Default::default() });
        if name != "group" {
            let nested_type = NestedType { attributes: member().attributes, nesting };
            block.attributes.push(attribute(name, "optional", Some(nested_type)));
        }
    }
    Schema { version: 0, block: Some(block) }
}

fn join() -> Function {
    let parameter = |name: &str| Parameter { name: name.into(), type_json: STRING, ..Default::default() };
    Function {
        parameters: vec![parameter("separator")],
        variadic: Some(parameter("parts")),
        result: Some(FunctionResult { type_json: STRING }),
    }
}

fn echo() -> Function {
    let value = Parameter { name: "value".into(), type_json: ANY, allows_null: true, allows_unknown: true };
    Function { parameters: vec![value], variadic: None, result: Some(FunctionResult { type_json: ANY }) }
}

/// Each attribute is a name, and words for its flags.
fn flat(attributes: &[(&str, &str)]) -> Schema {
    let attributes = attributes.iter().map(|(name, flags)| attribute(name, flags, None)).collect();
    Schema { version: 0, block: Some(Block { attributes, blocks: Vec::new() }) }
}

fn attribute(name: &str, flags: &str, nested_type: Option<NestedType>) -> Bytes {
    let common = Attribute {
        name: name.into(),
        type_json: match nested_type {
            Some(_) => Bytes::new(),
            None if flags.contains("number") => NUMBER,
            None => STRING,
        },
        required: flags.contains("required"),
        optional: flags.contains("optional"),
        computed: flags.contains("computed"),
        sensitive: flags.contains("sensitive"),
    };
    let rest = AttributeIn6 { nested_type, write_only: flags.contains("write_only") };
    [common.encode_to_vec(), rest.encode_to_vec()].concat().into()
}

fn entry(name: &str, message: &impl Message) -> Entry {
    Entry { name: name.into(), encoded: message.encode_to_vec().into() }
}
