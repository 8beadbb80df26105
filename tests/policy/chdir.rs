//! Under `-chdir`, `check` and `apply` find the same policy.

use crate::policy::{deletes_are, verdict_in};
use crate::support::{Folder, Run};

const PROTECTS: &str = "protect = ['terraform_data.db']\n";

/// The exit codes of `check` and `apply` on one destroy plan, both run in `ci` for the root module in `root`.
fn exit_codes(policies: &[(&str, &str)], arguments: &[&str]) -> [i32; 2] {
    let folder = Folder::new();
    folder.write("root/main.json", r#"{"resources": [{"type": "terraform_data", "name": "db"}]}"#).write("ci/job", "");
    let run = |arguments: &[&str]| {
        let mut command = folder.plangate();
        Run::of(&command.current_dir(folder.path().join("ci")).arg("-chdir=../root").args(arguments).output().unwrap())
    };
    run(&["apply", "-auto-approve"]).exits(0);
    run(&["plan", "-destroy", "-out=saved"]).exits(0);
    for (dir, policy) in policies {
        folder.write(&format!("{dir}/plangate.toml"), policy);
    }
    folder.commit();
    ["check", "apply"].map(|command| run(&[&[command, "saved"], arguments].concat()).code)
}

#[test]
fn a_policy_above_either_folder_stops_both_commands() {
    for arguments in [&[][..], &["--policy-ref", "main"]] {
        assert_eq!(exit_codes(&[], arguments), [0, 0]);
        for policies in [
            &[("root", PROTECTS)][..],
            &[("ci", PROTECTS)],
            &[(".", PROTECTS), ("root", "")],
            &[("ci", "[rules]\nprotected-destroy = 'off'\n"), ("root", PROTECTS)],
        ] {
            assert_eq!(exit_codes(policies, arguments), [3, 3], "{policies:?} {arguments:?}");
        }
    }
}

#[test]
fn the_stricter_level_holds_unless_one_policy_extends_the_other() {
    let verdict = |top: &str, root: &str| {
        let folder = Folder::new();
        folder.write("plangate.toml", top).write("root/plangate.toml", root).commit();
        verdict_in(&folder, ".", &["--chdir", "root"])
    };
    assert_eq!(verdict(&deletes_are("review"), &deletes_are("off")), "review");
    assert_eq!(verdict(&deletes_are("off"), &deletes_are("review")), "review");
    assert_eq!(
        verdict(&deletes_are("review"), &format!("extends = ['../plangate.toml']\n{}", deletes_are("off"))),
        "pass"
    );
    let custom = "[[custom]]\nid = 'never'\nmessage = 'Never.'\nwhen = 'false'\n";
    assert_eq!(verdict(&(deletes_are("off") + custom), &(deletes_are("review") + custom)), "review");
}

#[test]
fn a_root_in_another_repository_need_not_have_the_ref() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder.write("plangate.toml", deletes_are("review")).commit();
    elsewhere.write("plangate.toml", deletes_are("off"));
    let arguments = ["--policy-ref", "main", "--chdir", elsewhere.path().to_str().unwrap()];
    assert_eq!(verdict_in(&folder, ".", &arguments), "review");
}
