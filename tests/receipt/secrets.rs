//! What a receipt gives away, and what the key adds.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::receipt::{Desk, KEY, small_plan, thing};
use crate::support::{create, plan, unchanged, update};

fn marked(mut entry: Value, mask: Value) -> Value {
    entry["change"]["after_sensitive"] = mask;
    entry
}

fn login(pin: &str) -> Value {
    marked(thing(json!({"user": "ann", "pin": pin})), json!({"pin": true}))
}

/// The secret in every place that it can get to without a mark.
fn leaky_plan(secret: &str) -> Value {
    use base64::Engine;
    let checksum = hex::encode(Sha256::digest(secret));
    let mut imported = marked(unchanged("acme_user.b", json!({"id": "b", "pin": "constant"})), json!({"pin": true}));
    imported["change"]["importing"] = json!({"id": format!("b/{}", secret.to_uppercase())});
    let mut built = plan(&[
        marked(thing(json!({"pin": secret, "content_sha256": checksum})), json!({"pin": true})),
        create("acme_copy.a", json!({"url": format!("db?p={secret}"), "by_key": {secret: 1}, "list": ["x", secret]})),
        create(
            "acme_copy.b",
            json!({"body": json!({"p": secret}).to_string(), "raw": base64::prelude::BASE64_STANDARD.encode(secret)}),
        ),
        create(&format!("acme_copy.c[\"{secret}\"]"), json!({"size": 1})),
        create("acme_task.a", json!({"environment": [{"variables": {"A": secret.to_uppercase()}}]})),
        imported,
    ]);
    built["output_changes"] = json!({"copy": {"actions": ["create"], "after": secret}});
    built
}

#[test]
fn without_a_key_nothing_but_a_slow_file_digest_depends_on_a_secret() {
    let desk = Desk::new();
    let [first, second] = ["hunter2", "letmein"].map(|secret| {
        desk.review(&leaky_plan(secret), "").exits(0).says("Set the key before publishing");
        let text = desk.folder.read("receipt.json");
        assert!(!text.contains(secret) && !text.contains(&hex::encode(Sha256::digest(leaky_plan(secret).to_string()))));
        let mut record = desk.receipt()["plans"][0].take();
        assert!(record["file_digest"].take()["pbkdf2-sha256"].is_string());
        record
    });
    assert_eq!(first, second);
    desk.verify(&leaky_plan("hunter2"), "").exits(3);
    let run = desk.verify(&leaky_plan("hunter2"), "--replanned").exits(0).never_says("hunter2");
    run.says("could not be compared").has_row("acme_thing.a pin sensitive, not compared");
}

#[test]
fn with_a_key_every_copy_of_a_changed_secret_is_noticed() {
    let desk = Desk::with_key();
    desk.review(&leaky_plan("hunter2"), "").exits(0);
    assert!(["hunter2", KEY].iter().all(|secret| !desk.folder.read("receipt.json").contains(secret)));
    for mode in ["", "--replanned"] {
        desk.verify(&leaky_plan("hunter2"), mode).exits(0).never_says("compared");
    }
    (desk.verify(&leaky_plan("letmein"), "--replanned").exits(3).never_says("letmein"))
        .has_row("acme_thing.a pin different sensitive")
        .has_row("acme_copy.a by_key different sensitive")
        .has_row(r#"acme_copy.c["(sensitive)"] new"#)
        .has_row("acme_user.b (import) different sensitive")
        .has_row("output.copy copy different sensitive");
}

#[test]
fn a_signed_receipt_says_what_it_cannot_compare_without_the_key() {
    let mut desk = Desk::with_key();
    desk.review(&plan(&[login("1111")]), "").exits(0);
    desk.key = None;
    desk.verify(&plan(&[login("1111")]), "").exits(3).says("could not be compared");
    desk.verify(&plan(&[login("2222")]), "--replanned")
        .exits(0)
        .says("signature was not checked")
        .says("1 sensitive value");
    desk.verify(&plan(&[thing(json!({"user": "bob", "pin": "1111"}))]), "--replanned").exits(3);
    desk.verify(&plan(&[thing(json!({"user": "ann"}))]), "--replanned").exits(3).has_row("acme_thing.a pin gone");
}

#[test]
fn a_secret_that_starts_to_change_is_noticed_without_a_key() {
    let change = |pin: &str| {
        marked(
            update("acme_thing.a", json!({"size": 1, "pin": "1111"}), json!({"size": 2, "pin": pin})),
            json!({"pin": true}),
        )
    };
    let mut desk = Desk::with_key();
    desk.review(&plan(&[change("1111")]), "").exits(0);
    desk.key = None;
    desk.verify(&plan(&[change("2222")]), "--replanned").exits(3).has_row("acme_thing.a pin different");
}

#[test]
fn the_two_plans_may_disagree_about_what_is_secret() {
    let desk = Desk::with_key();
    let plain =
        |word: &str| create("acme_thing.a[\"walrus\"]", json!({"map": {"walrus": word}, "set": ["walrus", word]}));
    let secret = |word: &str| marked(plain(word), json!({"map": true, "set": [true, false]}));
    desk.replan(plain("b"), secret("b")).exits(0);
    desk.replan(secret("b"), plain("b")).exits(0);
    desk.replan(plain("b"), secret("c")).exits(3).never_says("walrus");
    desk.replan(secret("b"), plain("c")).exits(3);
}

#[test]
fn emptying_a_sensitive_list_is_the_same_change_twice() {
    let emptied = marked(update("acme_thing.a", json!({"pins": ["1111"]}), json!({"pins": []})), json!({"pins": true}));
    let mut desk = Desk::with_key();
    desk.review(&plan(std::slice::from_ref(&emptied)), "").exits(0);
    desk.key = None;
    desk.verify(&plan(&[emptied]), "--replanned").exits(0);
}

#[test]
fn a_key_refuses_what_it_did_not_sign() {
    let mut desk = Desk::new();
    desk.review(&small_plan(1), "").exits(0);
    desk.key = Some(KEY);
    desk.verify(&small_plan(1), "").exits(3).says("unsigned");

    desk.review(&small_plan(1), "").exits(0);
    let signed = desk.receipt();
    let edits = [
        ("", "fail_on", json!("never")),
        ("", "extra", json!(1)),
        ("/plans/0", "changes", json!([])),
        ("", "signature", json!("00")),
    ];
    for (at, field, value) in edits {
        let mut altered = signed.clone();
        altered.pointer_mut(at).unwrap()[field] = value;
        desk.folder.write("receipt.json", altered.to_string());
        desk.verify(&small_plan(1), "").exits(3).says("altered");
    }
    desk.folder.write("receipt.json", signed.to_string());
    desk.verify(&small_plan(1), "").exits(0);
    desk.key = Some("another key that is long enough");
    desk.verify(&small_plan(1), "").exits(3).says("altered");
    desk.key = Some("");
    desk.verify(&small_plan(1), "").exits(1).says("set but empty");
    desk.review(&small_plan(1), "").exits(0).says("unsigned");
}
