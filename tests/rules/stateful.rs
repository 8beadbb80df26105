//! `stateful-delete` and `stateful-replace`.

use serde_json::{Value, json};

use crate::support::samples::{NONE, real_plan, text_of, with};
use crate::support::{Folder, create, delete, entry, findings, plan, replace, update};

#[test]
fn a_stateful_object_blocks_however_it_is_destroyed() {
    let db = || json!({"id": "x"});
    assert_eq!(findings(&[delete("aws_db_instance.a", db())]), ["block stateful-delete aws_db_instance.a"]);
    for order in [["delete", "create"], ["create", "delete"]] {
        let found = findings(&[entry("google_sql_database_instance.a", &order, db(), db())]);
        assert_eq!(found, ["block stateful-replace google_sql_database_instance.a"]);
    }
    let deposed = Folder::new().check(&real_plan("deposed-object"), &[]).says("deposed object").says("taken over");
    assert_eq!(deposed.findings(), ["block stateful-delete aws_cloudwatch_log_group.billing"]);
}

#[test]
fn other_actions_and_harmless_types_pass() {
    let entries = [
        create("aws_db_instance.a", json!({})),
        update("aws_db_instance.b", json!({"instance_class": "a"}), json!({"instance_class": "b"})),
        delete("data.aws_db_instance.c", json!({})),
        replace("aws_ecs_task_definition.d", json!({}), json!({})),
        delete("datadog_dashboard.e", json!({"title": "Orders"})),
    ];
    assert_eq!(findings(&entries), NONE);
}

#[test]
fn a_container_takes_its_contents_along() {
    for address in ["azurerm_resource_group.a", "google_project.a", "kubernetes_namespace_v1.a", "aws_route53_zone.a"] {
        let run = Folder::new().check(&plan(&[delete(address, json!({}))]), &[]).says("also destroys");
        assert_eq!(run.findings(), [format!("block stateful-delete {address}")]);
    }
}

#[test]
fn a_finding_says_what_could_be_recovered() {
    let check = |address: &str, before: Value| Folder::new().check(&plan(&[delete(address, before)]), &[]);
    check("aws_db_instance.a", json!({"skip_final_snapshot": true, "delete_automated_backups": true}))
        .says("No final snapshot is taken. Its automated backups are deleted with it.")
        .never_says("halfway");
    check("aws_db_instance.a", json!({"deletion_protection": true, "skip_final_snapshot": null}))
        .says("will fail the apply halfway")
        .never_says("final snapshot");
    check("aws_secretsmanager_secret.a", json!({"recovery_window_in_days": 7})).says("restored for 7 days");
    check("aws_secretsmanager_secret.a", json!({"recovery_window_in_days": 0}))
        .says("no recovery window")
        .never_says("restored");
}

#[test]
fn doubt_and_survival_are_a_review() {
    let unlisted = delete("mycloud_store.a", json!({"deletion_protection": false}));
    assert_eq!(findings(&[unlisted]), ["review stateful-delete mycloud_store.a"]);
    let kept = delete("aws_cloudwatch_log_group.a", json!({"skip_destroy": true}));
    let run = Folder::new().check(&plan(&[kept]), &[]).says("the logs stay").never_says("loses");
    assert_eq!(run.findings(), ["review stateful-delete aws_cloudwatch_log_group.a"]);
}

#[test]
fn the_fix_follows_the_reason() {
    for (reason, fix) in [
        ("replace_because_tainted", "terraform untaint"),
        ("replace_by_request", "without `-replace`"),
        ("replace_by_triggers", "remove the trigger"),
        ("replace_because_cannot_update", "Undo the edit"),
        ("delete_because_no_move_target", "Correct the `to` address"),
    ] {
        let entry = with(replace("aws_ebs_volume.a", json!({}), json!({})), json!({"action_reason": reason}));
        Folder::new().check(&plan(&[entry]), &[]).says(fix);
    }
    Folder::new().check(&plan(&[delete("aws_ebs_volume.a", json!({}))]), &[]).says("Deleted.").says("Restore it");
}

#[test]
fn the_fix_for_a_cascade_follows_what_starts_it() {
    let cascade = |reason: &str| {
        let mut plan: Value = text_of("examples/plans/cascade.json").parse().unwrap();
        let mut entries = plan["resource_changes"].as_array_mut().unwrap().iter_mut();
        entries.find(|entry| entry["address"] == "module.network.aws_subnet.app").unwrap()["action_reason"] =
            reason.into();
        Folder::new().check(&plan, &[])
    };
    cascade("replace_because_cannot_update").says("Undo the change to `module.network.aws_subnet.app`");
    cascade("replace_because_tainted").says("starts with the taint on `module.network.aws_subnet.app`");
    cascade("replace_by_request").says("without `-replace` for `module.network.aws_subnet.app`");
}

#[test]
fn a_recovery_value_that_is_no_number_is_set_off_as_code() {
    let secret = delete("aws_secretsmanager_secret.a", json!({"recovery_window_in_days": "@all"}));
    Folder::new().check(&plan(&[secret]), &[]).says(r#"restored for `\"@all\"` days"#);
}
