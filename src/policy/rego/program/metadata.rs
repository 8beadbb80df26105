//! The `# METADATA` comment above a rule, which `rego.metadata.rule()` returns.

use regorus::Value;
use serde_json::{Value as Json, json};

/// As JSON. Lines count from 1.
pub fn above(text: &str, rule_line: u32) -> String {
    let before: Vec<_> = text.lines().take((rule_line as usize).saturating_sub(1)).map(str::trim_start).collect();
    let gap = before.rsplit(|line| !line.is_empty() && !line.starts_with('#')).next().unwrap_or_default();
    let blocks = gap.split(|line| line.trim_end() == "# METADATA").skip(1);
    let of_rule = blocks.filter_map(annotations).filter(|annotations| annotations["scope"] == "rule");
    of_rule.last().unwrap_or_else(|| json!({})).to_string()
}

fn annotations(lines: &[&str]) -> Option<Json> {
    let yaml: Vec<_> = lines.iter().map_while(|line| line.strip_prefix('#')).collect();
    let mut annotations = serde_json::to_value(Value::from_yaml_str(&yaml.join("\n")).ok()?).ok()?;
    annotations.as_object_mut()?.entry("scope").or_insert("rule".into());
    let links = annotations.get_mut("related_resources").and_then(Json::as_array_mut);
    for link in links.into_iter().flatten().filter(|link| link.is_string()) {
        *link = json!({"ref": link});
    }
    Some(annotations)
}
