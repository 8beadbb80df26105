//! Writes the tables in `policies/schemas` from an engine's description of its providers. See the README there.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::Value as Json;

/// Where the engine lists each kind of type, and what comes before the names of that kind in a table.
const KINDS: [(&str, &str); 3] =
    [("resource_schemas", ""), ("data_source_schemas", "data."), ("action_schemas", "action.")];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [schemas, versions, folder] = arguments.as_slice() else {
        return Err("usage: schema_tables SCHEMAS.json VERSIONS.json FOLDER".into());
    };
    let schemas: Json = serde_json::from_slice(&fs::read(schemas)?)?;
    let versions: Json = serde_json::from_slice(&fs::read(versions)?)?;
    for (address, provider) in entries(&schemas["provider_schemas"]) {
        // The provider that is built into the engine has no version of its own.
        let version = versions["provider_selections"].get(address).unwrap_or(&versions["terraform_version"]);
        let version = version.as_str().ok_or("VERSIONS.json is not the output of `version -json`")?;
        let name = address.rsplit('/').next().unwrap_or(address);
        fs::write(Path::new(folder).join(format!("{name}.txt")), table(provider, version))?;
    }
    Ok(())
}

fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

fn table(provider: &Json, version: &str) -> String {
    let mut objects = Objects::default();
    let mut lines = vec!["format 1".to_owned(), format!("version {version}")];
    lines.push(line("provider", &objects.block(&provider["provider"]["block"])));
    for (list, prefix) in KINDS {
        for (name, schema) in entries(&provider[list]) {
            lines.push(line(&format!("{prefix}{name}"), &objects.block(&schema["block"])));
        }
    }
    lines.extend(objects.lines);
    lines.join("\n") + "\n"
}

fn line(first_word: &str, attributes: &str) -> String {
    format!("{first_word} {attributes}").trim_end().to_owned()
}

/// The nested objects of one provider. Equal ones share a line, without which deep schemas would be enormous.
///
/// Each method returns a description, which is empty for a string and for a collection of strings.
#[derive(Default)]
struct Objects {
    lines: Vec<String>,
    references: HashMap<String, String>,
}

impl Objects {
    /// The attributes and nested blocks of a block, or the attributes of a nested type.
    fn block(&mut self, block: &Json) -> String {
        let mut members = Vec::new();
        for (name, attribute) in entries(&block["attributes"]) {
            if attribute["type"] != "bool" || attribute["sensitive"] == true {
                members.push((name, self.attribute(attribute)));
            }
        }
        for (name, nested) in entries(&block["block_types"]) {
            members.push((name, format!("+{}", self.nested(&nested["nesting_mode"], &nested["block"]))));
        }
        join(members)
    }

    fn attribute(&mut self, attribute: &Json) -> String {
        let sensitive = if attribute["sensitive"] == true { "!" } else { "" };
        let takes_blocks = if takes_blocks(attribute) { "=" } else { "" };
        let inside = match attribute.get("nested_type") {
            Some(nested) => self.nested(&nested["nesting_mode"], nested),
            None => self.of_type(&attribute["type"]),
        };
        format!("{sensitive}{takes_blocks}{inside}")
    }

    fn nested(&mut self, mode: &Json, block: &Json) -> String {
        let attributes = self.block(block);
        collection(mode, self.reference(attributes))
    }

    fn of_type(&mut self, written: &Json) -> String {
        if written == "number" {
            return "#".to_owned();
        }
        match written[0].as_str() {
            Some("list" | "map" | "set") => collection(&written[0], self.of_type(&written[1])),
            Some("object") => {
                let members = entries(&written[1]).filter(|(_, member)| *member != "bool");
                let members = members.map(|(name, member)| (name, self.of_type(member))).collect();
                self.reference(join(members))
            }
            _ => String::new(),
        }
    }

    fn reference(&mut self, attributes: String) -> String {
        let known = self.references.entry(attributes).or_insert_with_key(|attributes| {
            let reference = format!("@{}", self.lines.len());
            self.lines.push(line(&reference, attributes));
            reference
        });
        known.clone()
    }
}

/// The engines let an argument that is a list or a set of objects be written as blocks.
fn takes_blocks(attribute: &Json) -> bool {
    let written = &attribute["type"];
    let is_argument = attribute["optional"] == true || attribute["required"] == true;
    is_argument && (written[0] == "list" || written[0] == "set") && written[1][0] == "object"
}

fn collection(kind: &Json, member: String) -> String {
    match kind.as_str() {
        _ if member.is_empty() => member,
        Some("list" | "map") => format!("*{member}"),
        Some("set") => format!("&{member}"),
        _ => member,
    }
}

fn join(mut members: Vec<(&String, String)>) -> String {
    let word = |(name, description): &(&String, String)| match description.as_str() {
        "" => name.to_string(),
        _ => format!("{name}:{description}"),
    };
    members.sort();
    members.iter().map(word).collect::<Vec<_>>().join(" ")
}
