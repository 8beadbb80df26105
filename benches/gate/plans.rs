//! Large plans: copies of the real example plans, each in a module of its own, and synthetic worst cases.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

/// A name, the smaller of the two sizes, and what writes `plan.json` and its companions at a size.
pub type Shape = (&'static str, usize, fn(&Path, usize));

pub const SHAPES: [Shape; 13] = [
    ("mixed", 60, |dir, size| write(dir, mixed(size))),
    ("renames", 60, |dir, size| write(dir, stacks(size, &["rename"], |_| {}))),
    ("cascades", 60, |dir, size| write(dir, stacks(size, &["cascade"], |_| {}))),
    ("deletes", 60, |dir, size| write(dir, stacks(size, &["tags"], delete_everything))),
    ("pairs", 5000, |dir, size| write(dir, pairs(size, |n| n))),
    ("equal pairs", 5000, |dir, size| write(dir, pairs(size, |_| 0))),
    ("chain", 5000, |dir, size| write(dir, chain(size))),
    ("secrets", 5000, |dir, size| write(dir, secrets(size))),
    ("overlaps", 2000, |dir, size| write(dir, overlaps(size))),
    ("firewalls", 2000, |dir, size| write(dir, firewalls(size))),
    // Both sizes reach the limit on a condition's work, which must take no longer with the longer text.
    ("text in loops", 400, |dir, size| {
        let after = json!({"items": vec![0; size], "text": "Some Text ".repeat(size * 100)});
        let change = json!({"address": "acme_thing.a", "change": {"actions": ["create"], "after": after}});
        write(dir, plan(std::iter::once(change), Vec::new()));
        let scans = r#"after.text.lowerAscii() == "x" || after.text.matches("[A-Z]{3}") || after.text.contains("y")"#;
        let when = format!("after.items.exists(a, {scans}) || true");
        let rule = format!("[[custom]]\nid = 'scan'\nmessage = 'Found.'\nwhen = '{when}'\n");
        fs::write(dir.join("plangate.toml"), rule).unwrap();
    }),
    ("targets", 2000, |dir, size| {
        write(dir, pairs(size, |n| n));
        let lines: String =
            (0..size).map(|n| format!("Plan-Scope: aws_sqs_queue.old[{n}], module.m{n}.aws_*.*\n")).collect();
        fs::write(dir.join("scope.txt"), lines).unwrap();
    }),
    ("waivers", 2000, |dir, size| {
        write(dir, pairs(size, |n| n));
        let waiver = |n| {
            format!("[[waivers]]\nrule = 'stateful-delete'\naddress = 'aws_sqs_queue.old[{n}]'\nreason = 'Empty.'\n")
        };
        fs::write(dir.join("plangate.toml"), (0..size).map(waiver).collect::<String>()).unwrap();
    }),
];

/// Shapes that are timed with `--details`.
pub const DIFF_SHAPES: [Shape; 5] = [
    ("replace paths", 5000, |dir, size| write(dir, replace_paths(size))),
    ("huge line", 1_000_000, |dir, size| write(dir, edited_text(&format!("top\n{}\nend\n", "x".repeat(size))))),
    ("named secrets", 10_000, |dir, size| {
        write(dir, edited_text(&(0..size).map(|n| format!("password={n:012}&")).collect::<String>()));
    }),
    ("near secrets", 10_000, |dir, size| write(dir, edited_text(&"token:a://b@sk-eyJ.%41 PRIVATE KEY-".repeat(size)))),
    ("encoded text", 100_000, |dir, size| write(dir, edited_text(&"UVVGQlFVRkI+".repeat(size)))),
];

fn write(dir: &Path, plan: String) {
    fs::write(dir.join("plan.json"), plan).unwrap();
}

/// Of ten copies, one is a cascade, one has renames, and the rest are routine. A copy is about 160 KB.
pub fn mixed(copies: usize) -> String {
    let routine = ["release", "tags"].repeat(4);
    stacks(copies, &[&["cascade", "rename"], routine.as_slice()].concat(), |_| {})
}

/// Stands for a copy's number until the text is copied.
const NUMBER: &str = "NUMBER";

fn stacks(copies: usize, names: &[&str], edit: fn(&mut Value)) -> String {
    let templates: Vec<_> = names.iter().map(|name| template(name, edit)).collect();
    let [planned, drift, changes, prior, calls] = std::array::from_fn(|part| {
        let copy = |number: usize| templates[number % templates.len()][part].replace(NUMBER, &number.to_string());
        (0..copies).map(copy).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(",")
    });
    format!(
        r#"{{"format_version":"1.2","terraform_version":"1.15.5","planned_values":{{"root_module":{{"child_modules":[{planned}]}}}},"resource_drift":[{drift}],"resource_changes":[{changes}],"prior_state":{{"values":{{"root_module":{{"child_modules":[{prior}]}}}}}},"configuration":{{"root_module":{{"module_calls":{{{calls}}}}}}},"applyable":true,"complete":true,"errored":false}}"#
    )
}

/// An example's share of each of a plan's five large parts.
fn template(name: &str, edit: fn(&mut Value)) -> [String; 5] {
    let text = fs::read_to_string(format!("{}/examples/plans/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut plan: Value = text.replace("shop", &format!("shop{NUMBER}")).parse().unwrap();
    edit(&mut plan);
    let call =
        format!("\"stack{NUMBER}\":{}", json!({"source": "./stack", "module": plan["configuration"]["root_module"]}));
    nest(&mut plan);
    let members =
        |list: &Value| list.as_array().into_iter().flatten().map(Value::to_string).collect::<Vec<_>>().join(",");
    let module = |values: &Value| {
        let mut module = values["root_module"].clone();
        module["address"] = format!("module.stack{NUMBER}").into();
        module.to_string()
    };
    let (drift, changes) = (members(&plan["resource_drift"]), members(&plan["resource_changes"]));
    [module(&plan["planned_values"]), drift, changes, module(&plan["prior_state"]["values"]), call]
}

/// Puts every address inside the copy's module.
fn nest(part: &mut Value) {
    let prefix = |address: &mut Value| *address = format!("module.stack{NUMBER}.{}", address.as_str().unwrap()).into();
    let is_object = part.get("mode").is_some();
    match part {
        Value::Array(items) => items.iter_mut().for_each(nest),
        Value::Object(entries) => entries.iter_mut().for_each(|(key, value)| match key.as_str() {
            "address" | "previous_address" | "module_address" => prefix(value),
            "depends_on" => value.as_array_mut().unwrap().iter_mut().for_each(prefix),
            _ if is_object || key == "configuration" => {}
            _ => nest(value),
        }),
        _ => {}
    }
}

fn delete_everything(plan: &mut Value) {
    for entry in plan["resource_changes"].as_array_mut().unwrap() {
        let old = entry["change"].take();
        entry["change"] =
            json!({"actions": ["delete"], "before": old["before"], "before_sensitive": old["before_sensitive"]});
    }
    plan["planned_values"]["root_module"] = json!({});
}

fn plan(changes: impl Iterator<Item = Value>, blocks: Vec<Value>) -> String {
    let (changes, configuration): (Vec<_>, _) = (changes.collect(), json!({"root_module": {"resources": blocks}}));
    json!({"format_version": "1.2", "planned_values": {}, "resource_changes": changes, "configuration": configuration})
        .to_string()
}

/// As many deletes as creates, of one type.
fn pairs(size: usize, name: fn(usize) -> usize) -> String {
    let pair = |n: usize| {
        let queue = json!({"name": format!("queue-{}", name(n)), "delay_seconds": 0, "max_message_size": 262_144});
        [
            json!({"address": format!("aws_sqs_queue.old[{n}]"), "change": {"actions": ["delete"], "before": queue}}),
            json!({"address": format!("aws_sqs_queue.new[\"k{n}\"]"), "change": {"actions": ["create"], "after": queue}}),
        ]
    };
    plan((0..size).flat_map(pair), Vec::new())
}

/// Each replacement forces the next.
fn chain(size: usize) -> String {
    let change = |n: usize| {
        let after = if n == 0 { json!({"snapshot_id": "new"}) } else { json!({}) };
        json!({"address": format!("aws_ebs_volume.n{n}"), "action_reason": "replace_because_cannot_update", "change": {
            "actions": ["delete", "create"], "before": {"id": format!("id-{n}"), "snapshot_id": "old"}, "after": after,
            "after_unknown": {"id": true, "snapshot_id": n > 0}, "replace_paths": [["snapshot_id"]]}})
    };
    let block = |n: usize| {
        let references = |previous| json!({"references": [format!("aws_ebs_volume.n{previous}.id"), format!("aws_ebs_volume.n{previous}")]});
        let expression = n.checked_sub(1).map_or(json!({"constant_value": "new"}), references);
        json!({"mode": "managed", "type": "aws_ebs_volume", "name": format!("n{n}"), "expressions": {"snapshot_id": expression}})
    };
    plan((0..size).map(change), (0..size).map(block).collect())
}

/// Every object has a secret of its own, and a copy of it.
fn secrets(size: usize) -> String {
    let change = |n: usize| {
        let secret = |side: u64| format!("{:016x}{side}", (n as u64 + side).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let side = |side| json!({"value": secret(side), "name": format!("copy-{}", secret(side))});
        json!({"address": format!("aws_s3_bucket.n{n}"), "change": {"actions": ["delete", "create"], "before": side(1),
            "after": side(2), "after_sensitive": {"value": true}, "replace_paths": [["name"]]}})
    };
    plan((0..size).map(change), Vec::new())
}

/// One network whose rules are in turn for every machine and for a tag of their own.
fn firewalls(size: usize) -> String {
    let change = |n: usize| {
        let tags = (n % 2 == 1).then(|| [format!("tag-{n}")]);
        let after = json!({"network": "main", "source_ranges": ["0.0.0.0/0"], "target_tags": tags,
            "allow": [{"protocol": "tcp", "ports": [(1024 + 2 * n).to_string()]}]});
        json!({"address": format!("google_compute_firewall.open[{n}]"), "change": {"actions": ["create"], "after": after}})
    };
    plan((0..size).map(change), Vec::new())
}

/// One object, each of whose keys forces its replacement.
fn replace_paths(size: usize) -> String {
    let keys: Vec<_> = (0..size).map(|n| format!("file-{n:06}")).collect();
    let side = |value: &str| json!({"keepers": keys.iter().map(|key| (key, value)).collect::<Value>()});
    let paths: Vec<_> = keys.iter().map(|key| ["keepers", key]).collect();
    let change = json!({"address": "random_id.build", "change": {"actions": ["delete", "create"],
        "before": side("old"), "after": side("new"), "replace_paths": paths}});
    plan([change].into_iter(), Vec::new())
}

fn edited_text(text: &str) -> String {
    let change = json!({"address": "local_file.bundle", "change": {"actions": ["update"],
        "before": {"content": "top\nold\nend\n"}, "after": {"content": text}}});
    plan([change].into_iter(), Vec::new())
}

/// One network whose rules each have the ports of the next, and a tag of their own or none.
fn overlaps(size: usize) -> String {
    let change = |n: usize| {
        let tags = (n % 2 == 1).then(|| [format!("tag-{n}")]);
        let after = json!({"network": "main", "source_ranges": ["0.0.0.0/0"], "target_tags": tags,
            "allow": [{"protocol": "tcp", "ports": [format!("{}-{}", n + 1, 65_535 - n)]}]});
        json!({"address": format!("google_compute_firewall.open[{n}]"), "change": {"actions": ["create"], "after": after}})
    };
    plan((0..size).map(change), Vec::new())
}
