//! The `s3` backend, against a loopback server that only keeps objects. `engines.rs` has the tests on moto.

use serde_json::{Value, json};

use super::server::Server;
use super::{REMOVE, Root, sample};

const OBJECT: &str = "/states/net/a%20b";

fn root_on(server: &Server, more: Value) -> Root {
    let mut settings = json!({"bucket": "states", "key": "net/a b", "region": "eu-west-1", "max_retries": 0});
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Root::new("").with_backend("s3", &settings).with_variable("AWS_ENDPOINT_URL", &server.url)
}

fn with_keys(root: Root) -> Root {
    root.with_variable("AWS_ACCESS_KEY_ID", "of-environment").with_variable("AWS_SECRET_ACCESS_KEY", "a-secret")
}

/// The id of the keys that signed the last request.
fn signer(server: &Server) -> String {
    let content = server.content();
    content.requests.last().unwrap().header("authorization").split(['=', '/']).nth(1).unwrap().to_owned()
}

#[test]
fn a_workspace_is_written_under_its_lock_file_with_the_encryption_asked_for() {
    const OF_WORKSPACE: &str = "/states/env%3A/dev/net/a%20b";
    let server = Server::holding(OF_WORKSPACE, sample());
    let settings = json!({"use_lockfile": true, "encrypt": true, "kms_key_id": "alias/k", "acl": "private"});
    let root = with_keys(root_on(&server, settings)).with_variable("TF_WORKSPACE", "dev");
    root.ours(REMOVE).exits(0);
    assert_eq!(server.methods(), ["PUT", "GET", "PUT", "GET", "DELETE"]);
    assert_eq!(server.object(OF_WORKSPACE)["serial"], 8);
    for write in server.content().requests.iter().filter(|request| request.method == "PUT") {
        assert_eq!(write.header("x-amz-server-side-encryption"), "aws:kms");
        assert_eq!(write.header("x-amz-server-side-encryption-aws-kms-key-id"), "alias/k");
        assert_eq!(write.header("x-amz-acl"), "private");
    }

    server.content().objects.insert(format!("{OF_WORKSPACE}.tflock"), br#"{"ID": "theirs"}"#.to_vec());
    root.ours("state rm terraform_data.a").exits(1).says("lock id theirs");
    root.ours("force-unlock another").exits(1).says("not the lock's id");
    root.ours("force-unlock theirs").exits(0);
    root.ours("force-unlock theirs").exits(1).says("not locked");
}

#[test]
fn a_customers_key_goes_with_reads_and_writes() {
    let (server, key) = (Server::holding(OBJECT, sample()), format!("{}=", "A".repeat(43)));
    with_keys(root_on(&server, json!({"encrypt": true, "sse_customer_key": key}))).ours(REMOVE).exits(0);
    assert_eq!(server.methods(), ["GET", "PUT"]);
    for request in &server.content().requests {
        assert_eq!(request.header("x-amz-server-side-encryption-customer-key"), key);
    }
}

#[test]
fn credentials_are_found_in_the_engines_order() {
    let server = Server::holding(OBJECT, sample());
    let signer_in = |root: Root| {
        let keys = |id| format!("aws_access_key_id = {id} # rotated\naws_secret_access_key = s\n");
        root.write(".aws/credentials", format!("[default]\n{}", keys("of-default")));
        root.write(".aws/config", format!("[default]\n{}[profile named]\n{}", keys("overridden"), keys("of-named")));
        root.ours("state list").exits(0);
        signer(&server)
    };
    let given = json!({"access_key": "of-settings", "secret_key": "s", "profile": "named"});
    assert_eq!(signer_in(with_keys(root_on(&server, given))), "of-settings");
    assert_eq!(signer_in(with_keys(root_on(&server, json!({"profile": "named"})))), "of-named");
    let named = || root_on(&server, json!({})).with_variable("AWS_PROFILE", "named");
    assert_eq!(signer_in(with_keys(named())), "of-environment");
    assert_eq!(signer_in(named()), "of-named");
    assert_eq!(signer_in(root_on(&server, json!({}))), "of-default");
}

#[test]
fn what_is_not_supported_is_refused_by_name_before_any_request() {
    let server = Server::holding(OBJECT, sample());
    let profiles = "[profile sso]\nsso_session = s\n[profile process]\ncredential_process = x\n\
                    [profile circle]\nrole_arn = r\nsource_profile = circle\n";
    for (settings, said) in [
        (json!({}), "no credentials"),
        (json!({"profile": "sso"}), "`sso_session`"),
        (json!({"profile": "process"}), "`credential_process`"),
        (json!({"profile": "circle"}), "in a circle"),
        (json!({"profile": "missing"}), "no profile `missing`"),
        (json!({"access_key": "a", "secret_key": "s", "use_dualstack_endpoint": true}), "`use_dualstack_endpoint`"),
        (json!({"access_key": "a", "secret_key": "s", "assume_role": {"role_arn": "r", "x": 1}}), "`assume_role.x`"),
        (json!({"bucket": "arn:aws:s3:::x"}), "access point"),
        (json!({"region": "a/b"}), "not the name of a region"),
    ] {
        let root = root_on(&server, settings);
        root.write(".aws/config", profiles);
        root.ours("state list").exits(1).says("the s3 backend").says(said);
    }
    assert!(server.methods().is_empty());
}

#[test]
fn only_a_missing_key_is_an_empty_state() {
    let server = Server::start();
    let root = with_keys(root_on(&server, json!({})));
    assert!(root.addresses().is_empty());
    for status in [403, 404] {
        server.content().fault = Some(("GET", status));
        root.ours("state list").exits(1).says(&format!("s3 answered GetObject with {status}")).never_says("Signature");
    }
}
