//! `overwrites-existing`.

use serde_json::{Value, json};

use crate::rules::{Rule, configured, imported};
use crate::support::{Folder, UNKNOWN, create, delete, entry, plan, replace, unchanged, update};

const RULE: Rule = Rule("overwrites-existing");

#[test]
fn an_authority_counts_on_a_parent_that_exists() {
    for (type_name, by, parent, named) in [
        ("google_project_iam_policy", "project", "google_project", "project_id"),
        ("google_storage_bucket_iam_binding", "bucket", "google_storage_bucket", "name"),
        ("google_secret_manager_secret_iam_binding", "secret_id", "google_secret_manager_secret", "secret_id"),
        (
            "google_artifact_registry_repository_iam_policy",
            "repository",
            "google_artifact_registry_repository",
            "repository_id",
        ),
        ("google_iap_web_backend_service_iam_binding", "web_backend_service", "google_compute_backend_service", "name"),
        ("aws_iam_policy_attachment", "policy_arn", "aws_iam_policy", "arn"),
        ("aws_default_security_group", "vpc_id", "aws_vpc", "id"),
        ("aws_iam_role_policies_exclusive", "role_name", "aws_iam_role", "name"),
        ("aws_route53_records_exclusive", "zone_id", "aws_route53_zone", "zone_id"),
        ("azurerm_resource_group_template_deployment", "resource_group_name", "azurerm_resource_group", "name"),
        ("github_repository_collaborators", "repository", "github_repository", "name"),
    ] {
        let values = |name| json!({by: name, "deployment_mode": "Complete"});
        let added = |name| create(&format!("{type_name}.a"), values(name));
        let made = |name| create(&format!("{parent}.a"), json!({named: name}));
        RULE.says(&[added("x"), made("other")], r#"of `"x"`"#);
        RULE.is_quiet(&[added("x"), made("x")]);
        RULE.is_quiet(&[added(UNKNOWN), made(UNKNOWN)]);
        RULE.is_quiet(&[added("x"), delete(&format!("{type_name}.old"), values("x"))]);
    }
}

#[test]
fn a_namesake_elsewhere_is_not_the_parent() {
    let table = |dataset: &str| json!({"dataset_id": dataset, "table_id": "events"});
    let mut entries = vec![create("google_bigquery_table_iam_policy.a", table("d299"))];
    entries.extend((0..299).map(|n| create(&format!("google_bigquery_table.a[{n}]"), table(&format!("d{n}")))));
    RULE.says(&entries, "whole IAM policy");
    entries.push(create("google_bigquery_table.a[299]", table("d299")));
    RULE.is_quiet(&entries);
}

#[test]
fn a_default_security_group_without_a_vpc_is_that_of_the_default_vpc() {
    let group = [create("aws_default_security_group.a", json!({"vpc_id": UNKNOWN}))];
    RULE.says_of(&configured(&group, json!({"aws_default_security_group.a": {}})), "default security group");
}

fn binding(role: &str, members: &[&str]) -> Value {
    json!({"project": "p", "role": role, "members": members})
}

fn member(name: &str, role: &str) -> Value {
    let values = json!({"project": "p", "role": role, "member": format!("user:{name}")});
    unchanged(&format!("google_project_iam_member.{name}"), values)
}

#[test]
fn what_would_be_lost_is_named() {
    let added = create("google_project_iam_binding.a", binding("roles/viewer", &["user:kept"]));
    let others = [member("kept", "roles/viewer"), member("lost", "roles/viewer"), member("owner", "roles/owner")];
    RULE.says(
        &[&[added][..], &others].concat(),
        r#"It removes `"user:lost"` (from `google_project_iam_member.lost`)."#,
    );

    let exclusive = json!({"role_name": "r", "policy_arns": ["arn:kept"]});
    let role = unchanged("aws_iam_role.a", json!({"name": "r", "managed_policy_arns": ["arn:kept", "arn:lost"]}));
    RULE.says(&[create("aws_iam_role_policy_attachments_exclusive.a", exclusive), role], r#"removes `"arn:lost"`."#);
}

#[test]
fn an_update_counts_only_if_it_drops_what_others_set() {
    let [one, two] = [&["user:a"][..], &["user:a", "user:b"]].map(|members| binding("roles/viewer", members));
    let edit = || update("google_project_iam_binding.a", two.clone(), one.clone());
    RULE.is_quiet(&[edit()]);
    RULE.says(&[edit(), member("b", "roles/viewer")], "user:b");
    RULE.says(&[imported(edit())], "user:b");
    let mut drifted = plan(&[edit()]);
    drifted["resource_drift"] = json!([update("google_project_iam_binding.a", one.clone(), two.clone())]);
    RULE.says_of(&drifted, "user:b");
}

#[test]
fn a_binding_is_judged_by_its_role() {
    let moved = replace("google_project_iam_binding.a", binding("roles/viewer", &[]), binding("roles/owner", &[]));
    RULE.says(&[moved], "members");
    let custom = create("google_project_iam_custom_role.a", json!({"role_id": "deployer"}));
    RULE.is_quiet(&[create("google_project_iam_binding.a", binding("projects/p/roles/deployer", &[])), custom]);
}

#[test]
fn deleting_a_policy_empties_it() {
    let data = json!({"bindings": [{"role": "roles/owner", "members": ["user:a"]}]}).to_string();
    let deleted = || delete("google_project_iam_policy.a", json!({"project": "p", "policy_data": data}));
    RULE.says(&[deleted()], "user:a");
    RULE.is_quiet(&[deleted(), delete("google_project.a", json!({"project_id": "p"}))]);
}

#[test]
fn a_deployment_counts_in_complete_mode() {
    let address = "azurerm_resource_group_template_deployment.a";
    let deployment = |mode, names: &[&str]| {
        let template = json!({"resources": names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()});
        json!({"resource_group_name": "g", "deployment_mode": mode, "template_content": template.to_string()})
    };
    let account = unchanged("azurerm_storage_account.a", json!({"resource_group_name": "g", "name": "files"}));
    RULE.says(&[update(address, deployment("Incremental", &[]), deployment("Complete", &[])), account], "files");
    RULE.says(&[update(address, deployment("Complete", &["vm"]), deployment("Complete", &[]))], "vm");
    RULE.is_quiet(&[create(address, deployment("Incremental", &[]))]);
}

#[test]
fn a_one_per_bucket_setting_counts_only_if_the_state_shows_one() {
    let policy = |sid| json!({"Statement": [{"Sid": sid, "Effect": "Deny"}]}).to_string();
    let added = || create("aws_s3_bucket_policy.a", json!({"bucket": "b", "policy": policy("New")}));
    let bucket = |policy| unchanged("aws_s3_bucket.a", json!({"bucket": "b", "policy": policy}));
    RULE.is_quiet(&[added()]);
    RULE.is_quiet(&[added(), bucket(String::new())]);
    RULE.is_quiet(&[added(), bucket(policy("New"))]);
    RULE.says(&[added(), bucket(policy("OnlyTls"))], "OnlyTls");

    let notifying = |bucket, queue| json!({"bucket": bucket, "queue": [{"queue_arn": queue}]});
    let added = || create("aws_s3_bucket_notification.new", notifying("b", "arn:new"));
    RULE.is_quiet(&[added(), unchanged("aws_s3_bucket_notification.old", notifying("c", "arn:old"))]);
    let mut targeted = plan(&[added()]);
    let (address, values) = ("aws_s3_bucket_notification.old", notifying("b", "arn:old"));
    let stored = json!({"address": address, "mode": "managed", "type": "aws_s3_bucket_notification", "values": values});
    targeted["prior_state"] = json!({"values": {"root_module": {"resources": [stored]}}});
    RULE.says_of(&targeted, "arn:old");
}

#[test]
fn a_separate_rule_beside_inline_ones() {
    let group =
        || unchanged("aws_security_group.a", json!({"id": "sg-1", "ingress": [{"to_port": 1}], "egress": [{}]}));
    let rule = |kind, id| create("aws_security_group_rule.a", json!({"security_group_id": id, "type": kind}));
    let inline = || json!({"aws_security_group.a": {"ingress": {"constant_value": [{}]}}});
    RULE.says_of(
        &configured(&[group(), rule("ingress", "sg-1")], inline()),
        "`aws_security_group.a` lists its `ingress`",
    );
    RULE.is_quiet_on(&configured(&[group(), rule("egress", "sg-1")], inline()));
    RULE.is_quiet_on(&configured(&[group(), rule("ingress", "sg-2")], inline()));
    RULE.is_quiet_on(&configured(&[group(), rule("ingress", "sg-1")], json!({"aws_security_group.a": {}})));

    let new_group = create("aws_security_group.a", json!({"id": UNKNOWN, "ingress": [{"to_port": 1}]}));
    let reads = json!({"aws_security_group_rule.a": {"security_group_id": {"references": ["aws_security_group.a"]}}});
    let found = RULE.findings(&configured(&[new_group, rule("ingress", UNKNOWN)], reads));
    assert!(matches!(&found[..], [only] if only.starts_with("notice")), "{found:?}");
}

#[test]
fn inline_rules_that_wipe_separate_ones() {
    for (group, list, separate, by) in [
        ("aws_security_group.a", "ingress", "aws_vpc_security_group_ingress_rule.a", "security_group_id"),
        ("aws_route_table.a", "route", "aws_route.a", "route_table_id"),
        (
            "azurerm_network_security_group.a",
            "security_rule",
            "azurerm_network_security_rule.a",
            "network_security_group_name",
        ),
        ("google_bigquery_dataset.a", "access", "google_bigquery_dataset_access.a", "dataset_id"),
    ] {
        let edit =
            || update(group, json!({"id": "g", list: [{"n": 1}, {"n": 2}]}), json!({"id": "g", list: [{"n": 1}]}));
        RULE.says(&[edit(), unchanged(separate, json!({by: "g"}))], separate);
        RULE.is_quiet(&[edit(), unchanged(separate, json!({by: "other"}))]);
        RULE.is_quiet(&[edit(), delete(separate, json!({by: "g"}))]);
    }
}

fn aws_auth(roles: &[&str]) -> Value {
    let list: String = roles.iter().map(|role| format!("- \"rolearn\": \"arn:aws:iam::1:role/{role}\"\n")).collect();
    json!({"metadata": [{"name": "aws-auth"}], "data": {"mapRoles": list}, "force": true})
}

#[test]
fn identities_lost_from_aws_auth() {
    let map = "kubernetes_config_map_v1_data.a";
    let edit = || update(map, aws_auth(&["nodes", "admin"]), aws_auth(&["admin", "ci"]));
    RULE.says(&[edit()], r#"loses `"arn:aws:iam::1:role/nodes"`,"#);
    RULE.is_quiet(&[update(map, aws_auth(&["nodes", "admin"]), aws_auth(&["ci", "admin", "nodes"]))]);
    RULE.is_quiet(&[edit(), create("aws_eks_access_entry.a", json!({"principal_arn": "arn:aws:iam::1:role/nodes"}))]);
    RULE.says(&[create(map, aws_auth(&["admin"]))], "whatever it does not list");
    RULE.is_quiet(&[create(map, aws_auth(&["admin"])), create("aws_eks_cluster.a", json!({}))]);
    RULE.says(&[delete(map, aws_auth(&["admin"]))], "role/admin");
    RULE.is_quiet(&[delete(map, aws_auth(&["admin"])), delete("aws_eks_cluster.a", json!({}))]);
}

#[test]
fn a_sensitive_entry_is_not_named() {
    let mut edit = update("kubernetes_config_map.a", aws_auth(&["hush"]), aws_auth(&[]));
    edit["change"]["before_sensitive"] = json!({"data": true});
    assert!(!RULE.says(&[edit], "loses").contains("hush"));
}

/// A plan whose state holds these objects.
fn with_state(entries: &[Value], objects: &[(&str, Value)]) -> Value {
    let stored = |(address, values): &(&str, Value)| {
        let (mode, rest) = address.strip_prefix("data.").map_or(("managed", *address), |rest| ("data", rest));
        json!({"address": address, "mode": mode, "type": rest.split('.').next(), "values": values})
    };
    let mut plan = plan(entries);
    plan["prior_state"] =
        json!({"values": {"root_module": {"resources": objects.iter().map(stored).collect::<Value>()}}});
    plan
}

#[test]
fn a_twin_is_a_managed_object_of_the_same_type_that_stays() {
    let values = || json!({"bucket": "b", "policy": json!({"Statement": [{"Sid": "Same"}]}).to_string()});
    let (added, twin) = (|| create("aws_s3_bucket_policy.a", values()), "aws_s3_bucket_policy.twin");
    RULE.says(&[added(), unchanged(twin, values())], "`aws_s3_bucket_policy.twin` already manages the same");
    RULE.is_quiet_on(&with_state(&[added()], &[("data.aws_s3_bucket_policy.a", values())]));

    let (rival, values) = ("google_project_iam_member.b", member("b", "roles/viewer")["change"]["before"].clone());
    let entries = [create("google_project_iam_binding.a", binding("roles/viewer", &[])), delete(rival, values.clone())];
    assert!(!RULE.says_of(&with_state(&entries, &[(rival, values)]), "members").contains("user:b"));
}

#[test]
fn what_a_rival_gives_up_or_never_had_on_the_list_is_not_lost() {
    let attachment = |roles: &[&str]| json!({"policy_arn": "arn:p", "roles": roles});
    let rival = update("aws_iam_policy_attachment.b", attachment(&["stays", "leaves"]), attachment(&["stays"]));
    let found = RULE.says(&[create("aws_iam_policy_attachment.a", attachment(&[])), rival], "stays");
    assert!(!found.contains("leaves"), "{found}");

    let [one, two] = [&["user:a"][..], &["user:a", "user:b"]].map(|members| binding("roles/viewer", members));
    RULE.is_quiet(&[update("google_project_iam_binding.a", two, one), member("c", "roles/viewer")]);
}

#[test]
fn the_fix_names_the_resource_that_only_adds() {
    let entries = [create("aws_iam_policy_attachment.a", json!({"policy_arn": "arn:p"}))];
    Folder::new().check(&plan(&entries), &[]).says("Use `aws_iam_role_policy_attachment`");
}

#[test]
fn an_arn_or_an_azure_id_names_its_parent_only_as_a_whole() {
    for [own, other] in [["arn:aws:iam::1:policy/p", "arn:aws:iam::2:policy/p"], ["/groups/a/p", "/groups/b/p"]] {
        let attachment = create("aws_iam_policy_attachment.a", json!({"policy_arn": own}));
        RULE.says(&[attachment, create("aws_iam_policy.a", json!({"arn": other}))], "all the attachments");
    }
}

#[test]
fn a_default_vpc_is_adopted_and_any_other_is_new() {
    let group = [create("aws_default_security_group.a", json!({"vpc_id": UNKNOWN}))];
    let of = |vpc| configured(&group, json!({"aws_default_security_group.a": {"vpc_id": {"references": [vpc]}}}));
    RULE.says_of(&of("aws_default_vpc.a.id"), "default security group");
    RULE.is_quiet_on(&of("aws_vpc.a.id"));
}

#[test]
fn a_policy_that_is_forgotten_or_replaced_by_another_is_not_emptied() {
    let data = json!({"bindings": [{"members": ["user:a"]}]}).to_string();
    let values = || json!({"project": "p", "policy_data": data});
    let address = "google_project_iam_policy.a";
    RULE.is_quiet(&[entry(address, &["forget"], values(), Value::Null)]);
    RULE.is_quiet(&[delete(address, values()), create("google_project_iam_policy.b", values())]);
}

#[test]
fn only_what_an_update_takes_off_an_inline_list_undoes_separate_rules() {
    let rules = |count: u32| (0..count).map(|n| json!({"to_port": n})).collect::<Value>();
    let edit = |after| {
        update("aws_security_group.a", json!({"id": "g", "ingress": rules(3)}), json!({"id": "g", "ingress": after}))
    };
    let separate = |kind| unchanged("aws_security_group_rule.a", json!({"security_group_id": "g", "type": kind}));
    RULE.says(&[edit(rules(2)), separate("ingress")], "removes 1 item and");
    RULE.is_quiet(&[edit(rules(2)), separate("egress")]);
    RULE.is_quiet(&[edit(rules(4)), separate("ingress")]);
    RULE.is_quiet(&[edit(json!(UNKNOWN)), separate("ingress")]);
}

#[test]
fn without_its_block_a_list_is_inline_if_it_is_planned_or_nothing_else_fills_it() {
    let group = |ports: &[u32]| json!({"id": "g", "ingress": ports});
    let rule = || json!({"security_group_id": "g"});
    let (address, added) = ("aws_security_group.a", || create("aws_vpc_security_group_ingress_rule.new", rule()));
    let existing = || unchanged("aws_vpc_security_group_ingress_rule.old", rule());
    RULE.says(&[unchanged(address, group(&[1])), added()], "inline");
    RULE.says(&[update(address, group(&[1]), group(&[1, 2])), existing(), added()], "inline");
    RULE.is_quiet(&[unchanged(address, group(&[1])), existing(), added()]);
    RULE.is_quiet(&[unchanged(address, group(&[])), added()]);
}

#[test]
fn a_rule_finds_its_new_group_inside_a_module() {
    let mut plan = plan(&[
        create("module.m.aws_security_group.a", json!({"id": UNKNOWN, "ingress": [{"to_port": 1}]})),
        create("module.m.aws_vpc_security_group_ingress_rule.a", json!({"security_group_id": UNKNOWN})),
        create("module.m.aws_vpc.a", json!({})),
    ]);
    let expressions = json!({"security_group_id": {"references": ["aws_vpc.a", "aws_security_group.a"]}});
    let block = json!({"type": "aws_vpc_security_group_ingress_rule", "name": "a", "expressions": expressions});
    plan["configuration"]["root_module"] = json!({"module_calls": {"m": {"module": {"resources": [block]}}}});
    assert!(RULE.findings(&plan).concat().contains("`module.m.aws_security_group.a` lists its `ingress`"));
}

#[test]
fn an_aws_auth_map_that_changes_its_resource_loses_only_what_the_new_one_lacks() {
    let old = || delete("kubernetes_config_map.a", aws_auth(&["nodes", "admin"]));
    let new = |roles| create("kubernetes_config_map_v1_data.a", aws_auth(roles));
    RULE.is_quiet(&[old(), new(&["nodes", "admin"])]);
    RULE.says(&[old(), new(&["admin"])], r#"loses `"arn:aws:iam::1:role/nodes"`,"#);
    let unrelated = delete("kubernetes_config_map.b", json!({"metadata": [{"name": "other"}]}));
    RULE.says(&[unrelated, new(&["admin"])], "whatever it does not list");
}

#[test]
fn aws_auth_lists_that_are_unknown_or_left_alone() {
    let map = |data| json!({"metadata": [{"name": "aws-auth"}], "data": data});
    let address = "kubernetes_config_map_v1_data.a";
    let found = RULE.findings(&plan(&[update(address, aws_auth(&["nodes"]), map(json!({"mapRoles": UNKNOWN})))]));
    assert!(matches!(&found[..], [only] if only.starts_with("notice") && only.contains("known only")), "{found:?}");

    let shown = [("data.kubernetes_config_map.a", aws_auth(&["nodes"]))];
    RULE.is_quiet_on(&with_state(&[create(address, map(json!({"mapUsers": "- userarn: arn:u"})))], &shown));

    let accounts = map(json!({"mapAccounts": "- \"111122223333\"\n- twelve-chars\n- 7\n"}));
    RULE.says(&[update(address, accounts, map(json!({})))], r#"loses `"111122223333"`, which"#);
}

#[test]
fn deleting_a_binding_undoes_the_members_of_its_role() {
    let binding =
        delete("google_project_iam_binding.a", json!({"project": "p", "role": "roles/viewer", "members": ["user:a"]}));
    let member =
        |role: &str| create("google_project_iam_member.a", json!({"project": "p", "role": role, "member": "user:a"}));
    RULE.says(&[binding.clone(), member("roles/viewer")], "can undo `google_project_iam_member.a`");
    RULE.is_quiet(&[binding, member("roles/browser")]);
}
