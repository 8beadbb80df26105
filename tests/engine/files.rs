//! The local provider: what it writes, and all that it must leave alone.

use std::fs;

use serde_json::json;

use crate::engine::project::{Project, data, dir, file, in_order, with};
use crate::support::Folder;

#[test]
fn drift_is_reported_and_put_right() {
    let project = Project::applied(json!([file("a", "a", "x"), file("b", "b", "x")]));
    fs::remove_file(project.write("a", [0xff]).path().join("b")).unwrap();
    assert_eq!(project.changes(&["-refresh=false"]), [""; 0]);
    assert_eq!(project.changes(&[]), ["update local_file.a", "create local_file.b"]);
    let drift = &project.plan(&[])["resource_drift"];
    assert_eq!([&drift[0]["change"]["actions"][0], &drift[1]["change"]["actions"][0]], ["update", "delete"]);
    project.apply().exits(0);
    assert_eq!(project.read("a") + &project.read("b"), "xx");
}

#[test]
fn refresh_only_changes_the_state_and_no_file() {
    let project = Project::applied(
        json!({"resources": [file("a", "a", "x")], "outputs": {"o": {"value": "${local_file.a.content}"}}}),
    );
    project.write("a", "edited").run(&["plan", "-refresh-only", "-detailed-exitcode"]).exits(2).says("has changed");
    project.run(&["apply", "-refresh-only", "-auto-approve"]).exits(0);
    assert_eq!([project.read("a"), project.run(&["output", "-raw", "o"]).stdout], ["edited", "edited"]);
    project.run(&["plan", "-refresh-only", "-detailed-exitcode"]).exits(0);
}

#[test]
fn a_file_that_the_state_does_not_own_must_be_imported() {
    let resources =
        json!([file("a", "a", "ours"), file("after", "after", "${local_file.a.id}"), file("other", "other", "")]);
    let project = Project::new(resources.clone());
    project.write("a", "theirs");
    project.apply().exits(1).says(r#""import": [{"to": "local_file.a", "id": "a"}]"#).says("plan again");
    assert_eq!((project.read("a"), project.addresses()), ("theirs".to_owned(), vec!["local_file.other".to_owned()]));
    project.configure(json!({"resources": resources, "import": [{"to": "local_file.a", "id": "a"}]}));
    project.apply().exits(0).says("Plan: 1 to import, 1 to add, 1 to change, 0 to destroy.");
    assert_eq!(project.read("a"), "ours");
    project.is_settled();
}

#[test]
fn a_forgotten_file_stays_and_is_no_longer_ours() {
    let project = Project::applied(json!([file("a", "a", "old")]));
    project.configure(json!({"resources": [file("b", "a", "new")], "removed": [{"from": "local_file.a"}]}));
    project.apply().exits(1).says("does not own");
    assert_eq!((project.read("a").as_str(), project.addresses().len()), ("old", 0));
}

#[test]
fn deleting_a_directory_spares_what_others_put_in_it() {
    let project = Project::applied(json!([dir("d", "d"), file("f", "d/sub/f", "")]));
    project.write("d/theirs", "kept").run(&["destroy", "-auto-approve"]).exits(1).says("it holds theirs");
    assert_eq!(project.tree(), ["d", "d/theirs"]);
    assert_eq!(project.addresses(), ["local_dir.d"]);
}

#[test]
fn a_directory_outlives_its_block_while_our_files_are_in_it() {
    let project = Project::applied(json!([dir("d", "d"), file("f", "d/f", "")]));
    project.configure(json!([file("f", "d/f", "")])).apply().exits(0);
    assert_eq!(project.tree(), ["d", "d/f"]);
    project.configure(json!([])).apply().exits(0);
    assert!(project.tree().is_empty());
}

#[test]
fn a_directory_comes_before_its_files_and_goes_after_them() {
    for path in ["d/f", "${lower(\"D/F\")}", "${\"d\"}/${terraform_data.t.id}"] {
        let project = Project::new(json!([file("f", path, ""), data("t", json!({})), dir("d", "d")]));
        in_order(project.apply(), &["local_dir.d: Creation complete", "local_file.f: Creating"]);
        in_order(
            project.run(&["destroy", "-auto-approve"]),
            &["local_file.f: Destruction complete", "local_dir.d: Destroying"],
        );
        assert!(project.tree().is_empty());
    }
}

#[test]
fn two_resources_cannot_share_a_path() {
    Project::new(json!([file("a", "x/f", ""), file("b", "./x/../x//f", "")]))
        .run(&["plan"])
        .exits(1)
        .says("the same path");
    Project::new(json!([file("a", "x", ""), file("b", "x/f", "")])).run(&["plan"]).exits(1).says("which is a file");
    let late = Project::applied(json!([file("a", "f", "first")]));
    late.configure(json!([
        file("a", "f", "first"),
        data("t", json!({"input": "f"})),
        file("b", "${terraform_data.t.output}", "")
    ]));
    late.apply().exits(1).says("the same path");
    assert_eq!(late.read("f"), "first");
}

#[test]
fn a_path_can_change_hands() {
    for first in [false, true] {
        let lifecycle = |block| with(block, json!({"lifecycle": {"create_before_destroy": first}}));
        let project = Project::applied(json!([lifecycle(file("a", "1", "a")), lifecycle(file("b", "2", "b"))]));
        project.configure(json!([lifecycle(file("a", "2", "a")), lifecycle(file("b", "1", "b"))])).apply().exits(0);
        project.run(&["apply", "-auto-approve", "-replace=local_file.a"]).exits(0);
        assert_eq!(project.read("1") + &project.read("2"), "ba");
        project.is_settled();
    }
}

#[test]
fn no_path_leaves_the_root_or_lands_on_the_state() {
    let outside = Folder::new();
    let absolute = outside.path().join("f");
    for (path, message) in [
        ("../f", "outside"),
        ("a/../../f", "outside"),
        (absolute.to_str().unwrap(), "outside"),
        (".", "root"),
        ("state.json", "state"),
    ] {
        Project::new(json!([file("a", path, "")])).run(&["plan"]).exits(1).says(message);
    }
    let late =
        Project::new(json!([data("t", json!({"input": absolute})), file("a", "${terraform_data.t.output}", "")]));
    late.apply().exits(1).says("outside");
    assert!(!absolute.exists());
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_is_never_followed() {
    let (outside, project) = (Folder::new(), Project::applied(json!([file("a", "d/f", "ours")])));
    outside.write("f", "theirs");
    project.plan(&["-destroy"]);
    fs::remove_dir_all(project.path().join("d")).unwrap();
    std::os::unix::fs::symlink(outside.path(), project.path().join("d")).unwrap();
    project.run(&["apply", "saved.plan"]).exits(1).says("symbolic link");
    project.apply().exits(1).says("symbolic link").never_says("theirs");
    assert_eq!(outside.read("f"), "theirs");
}

#[cfg(unix)]
#[test]
fn the_mode_is_set_updated_and_restored() {
    use std::os::unix::fs::PermissionsExt;
    let config = |mode: &str| json!([with(file("a", "a", ""), json!({"mode": mode}))]);
    let project = Project::applied(config("600"));
    let mode = |name: &str| fs::metadata(project.path().join(name)).unwrap().permissions().mode() & 0o777;
    project.is_settled();
    assert_eq!(
        (mode("a"), project.configure(config("0755")).changes(&[])),
        (0o600, vec!["update local_file.a".to_owned()])
    );
    project.apply().exits(0);
    fs::set_permissions(project.path().join("a"), fs::Permissions::from_mode(0o666)).unwrap();
    project.apply().exits(0).says("has changed");
    assert_eq!(["a", "state.json", "state.json.backup", "saved.plan"].map(mode), [0o755, 0o600, 0o600, 0o600]);
}

#[test]
fn the_state_remembers_its_root() {
    let (root, project) = (Folder::new(), Project::new(json!([file("a", "a", "x")])));
    project.run(&["apply", "-auto-approve", "--root", root.path().to_str().unwrap()]).exits(0);
    assert_eq!(root.read("a"), "x");
    project
        .write("a", "not ours")
        .run(&["destroy", "-auto-approve", "--root", "."])
        .exits(1)
        .says("the state's files are under");
    project.run(&["destroy", "-auto-approve"]).exits(0);
    assert!(project.path().join("a").exists() && !root.path().join("a").exists());
}

#[test]
fn a_data_source_is_read_when_it_can_be() {
    let source = |name: &str, path: &str| json!({"type": "local_file", "name": name, "path": path});
    let project = Project::new(json!({
        "resources": [file("a", "a", "made"), file("z", "z", "${data.local_file.now.content} ${data.local_file.unknown.content}")],
        "data": [source("now", "motd"), source("unknown", "${local_file.a.id}"), source("pending", "${local_file.a.path}")],
    }));
    project.run(&["plan"]).exits(1).says("no such file");
    project.write("motd", "found");
    let reads = [
        "read data.local_file.pending read_because_dependency_pending",
        "read data.local_file.unknown read_because_config_unknown",
    ];
    assert_eq!(project.changes(&[])[..2], reads);
    project.run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(project.read("z"), "found made");
    project.is_settled();
    project.run(&["destroy", "-auto-approve"]).exits(0);
    assert_eq!((project.tree(), project.addresses().len()), (vec!["motd".to_owned()], 0));
}
