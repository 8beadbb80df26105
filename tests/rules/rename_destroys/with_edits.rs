//! Objects whose type, name or settings change along with their address.

use serde_json::{Value, json};

use crate::support::samples::with;
use crate::support::{Folder, UNKNOWN, create, delete, plan};

fn blocks(entries: &[Value]) -> String {
    Folder::new().run_with_input(&["check", "-", "--format", "moved"], plan(entries).to_string()).stdout
}

#[test]
fn a_modules_upgrade_pairs_objects_whose_defaults_changed() {
    let listener = json!({"load_balancer_arn": "lb", "port": 443, "protocol": "HTTPS", "ssl_policy": "old"});
    let upgrade = |reason: &str, new_address: &str, edits: Value| {
        let old = delete("module.alb.aws_lb_listener.https[0]", listener.clone());
        blocks(&[with(old, json!({"action_reason": reason})), create(new_address, with(listener.clone(), edits))])
    };
    let (gone, new_address) = ("delete_because_no_resource_config", r#"module.alb.aws_lb_listener.this["https"]"#);
    assert!(upgrade(gone, new_address, json!({"ssl_policy": "new"})).contains(new_address));

    assert_eq!(upgrade(gone, new_address, json!({"port": 8443})), "");
    assert_eq!(upgrade(gone, new_address, json!({"load_balancer_arn": "other"})), "");
    assert_eq!(upgrade(gone, new_address, json!({"ssl_policy": "new", "protocol": "TLS"})), "");
    assert_eq!(upgrade(gone, "module.other.aws_lb_listener.this", json!({"ssl_policy": "new"})), "");
    assert_eq!(upgrade("delete_because_count_index", new_address, json!({"ssl_policy": "new"})), "");
}

#[test]
fn a_rule_that_changes_type_is_imported_by_its_rule_id() {
    let old = json!({
        "id": "sgrule-1", "security_group_rule_id": "sgr-1", "security_group_id": "sg-1", "type": "egress",
        "protocol": "-1", "from_port": 0, "to_port": 0, "cidr_blocks": ["10.0.0.0/8"],
    });
    let new = json!({"security_group_id": "sg-1", "ip_protocol": "-1", "cidr_ipv4": "10.0.0.0/8"});
    let retyped = |direction: &str, edits: Value| {
        let successor = create(&format!("aws_vpc_security_group_{direction}_rule.all"), with(new.clone(), edits));
        blocks(&[delete("aws_security_group_rule.all", old.clone()), successor])
    };
    let suggested = retyped("egress", json!({}));
    assert!(suggested.contains("removed {") && suggested.contains(r#"id = "sgr-1""#), "{suggested}");

    assert_eq!(retyped("ingress", json!({})), "");
    assert_eq!(retyped("egress", json!({"cidr_ipv4": "10.1.0.0/16"})), "");
    assert_eq!(retyped("egress", json!({"security_group_id": UNKNOWN})), "");
}

#[test]
fn a_key_that_changes_with_the_name_is_a_rename_where_the_provider_can_rename() {
    let object = |name: &str, about: &str| json!({"name": name, "path": format!("/{name}"), "description": about});
    let rekeyed = |address: &str, created: &[(&str, &str)]| {
        let mut entries = vec![delete(&address.replace("KEY", "\"till\""), object("till", "payments"))];
        for (name, about) in created {
            entries.push(create(&address.replace("KEY", &format!("{name:?}")), object(name, about)));
        }
        blocks(&entries)
    };
    for address in ["gitlab_project.all[KEY]", "module.project[KEY].gitlab_project.this"] {
        assert!(rekeyed(address, &[("pos", "payments"), ("wiki", "docs")]).contains(r#"["pos"]"#), "{address}");
    }
    assert_eq!(rekeyed("gitlab_project.all[KEY]", &[("wiki", "docs")]), "");
    assert_eq!(rekeyed("gitlab_project.all[KEY]", &[("pos", "payments"), ("kiosk", "payments")]), "");
    assert_eq!(rekeyed("aws_sqs_queue.all[KEY]", &[("pos", "payments")]), "");
}
