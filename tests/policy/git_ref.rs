//! `--policy-ref`: a pull request cannot loosen its own gate.

use crate::policy::{check_in, deletes_are, verdict_in, with_policy};
use crate::support::Folder;

const BASE: &[&str] = &["--policy-ref", "main"];

#[test]
fn a_changed_or_deleted_policy_has_no_effect() {
    let folder = with_policy(&deletes_are("review"));
    folder.commit().tool("git", &["switch", "-qc", "pull-request"]);
    folder.write("plangate.toml", deletes_are("off")).commit();
    assert_eq!(verdict_in(&folder, ".", &[]), "pass");
    assert_eq!(verdict_in(&folder, ".", BASE), "review");
    folder.tool("git", &["rm", "-q", "plangate.toml"]);
    assert_eq!(verdict_in(&folder, ".", BASE), "review");
}

#[test]
fn an_added_policy_has_no_effect_even_nearer_by() {
    let folder = Folder::new();
    folder.commit().write("plangate.toml", deletes_are("off"));
    check_in(&folder, ".", BASE).exits(3).says("`main` has no plangate.toml");
    let named = [BASE, &["--policy", "plangate.toml"]].concat();
    check_in(&folder, ".", &named).exits(1).says("it is not in `main`");
    folder.write("plangate.toml", deletes_are("review")).commit().write("envs/prod/plangate.toml", deletes_are("off"));
    assert_eq!(verdict_in(&folder, "envs/prod", BASE), "review");
}

#[test]
fn all_that_it_extends_comes_from_the_commit() {
    let folder = Folder::new();
    folder.write("envs/plangate.toml", "extends = ['../shared [é]/base.toml']");
    folder
        .write("shared [é]/base.toml", deletes_are("review"))
        .commit()
        .write("shared [é]/base.toml", deletes_are("off"));
    assert_eq!(verdict_in(&folder, "envs/prod", BASE), "review");
    assert_eq!(verdict_in(&folder, "envs/prod", &[BASE, &["--policy", "../plangate.toml"]].concat()), "review");
    folder.write("envs/plangate.toml", "extends = ['../../outside.toml']").commit();
    check_in(&folder, "envs", BASE).exits(1).says("outside the repository");
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_inside_the_commit() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("shared/base.toml", folder.path().join("plangate.toml")).unwrap();
    folder.write("shared/base.toml", deletes_are("review")).commit().write("shared/base.toml", deletes_are("off"));
    assert_eq!(verdict_in(&folder, ".", BASE), "review");
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch_and_then_works() {
    let origin = with_policy(&deletes_are("review"));
    origin.commit().tool("git", &["switch", "-qc", "pull-request"]);
    origin.write("plangate.toml", deletes_are("off")).commit();
    let (clone, base) = (Folder::new(), ["--policy-ref", "origin/main"]);
    clone.tool("git", &["clone", "-q", "--depth=1", &format!("file://{}", origin.path().display()), "."]);
    check_in(&clone, ".", &base).exits(1).says("git fetch");
    clone.tool("git", &["fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main"]);
    assert_eq!(verdict_in(&clone, ".", &base), "review");
}

#[test]
fn no_repository_or_an_empty_ref_is_an_error() {
    let folder = with_policy("");
    check_in(&folder, ".", BASE).exits(1).says("--policy-ref");
    check_in(folder.commit(), ".", &["--policy-ref", ""]).exits(1).says("--policy-ref");
}

#[test]
fn no_tag_or_branch_can_stand_in_for_the_ref() {
    let folder = with_policy(&deletes_are("review"));
    folder.commit().tool("git", &["update-ref", "refs/remotes/origin/main", "HEAD"]);
    folder.tool("git", &["tag", "main"]);
    assert_eq!(verdict_in(&folder, ".", BASE), "review", "both name one commit");
    let short_id = folder.tool("git", &["rev-parse", "--short", "HEAD"]).stdout.trim().to_owned();
    folder.tool("git", &["switch", "-qc", "pull-request"]);
    folder.write("plangate.toml", deletes_are("off")).commit();
    for (shadow, reference) in [
        ("refs/tags/main".to_owned(), "main"),
        ("refs/tags/origin/main".to_owned(), "origin/main"),
        ("refs/heads/origin/main".to_owned(), "origin/main~0"),
        (format!("refs/tags/{short_id}"), &short_id),
    ] {
        folder.tool("git", &["update-ref", &shadow, "HEAD"]);
        check_in(&folder, ".", &["--policy-ref", reference]).exits(1).says(&shadow);
        check_in(&folder, ".", &["--since", reference]).exits(1).says(&shadow);
        assert_eq!(verdict_in(&folder, ".", &["--policy-ref", "refs/remotes/origin/main"]), "review");
        folder.tool("git", &["update-ref", "-d", &shadow]);
    }
}
