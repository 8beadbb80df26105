//! The data source `terraform_remote_state`.

use serde_json::json;

use super::server::Server;
use super::{Root, sample};

fn reading(arguments: &str) -> Root {
    let outputs = "data.terraform_remote_state.other.outputs";
    Root::new(&format!(
        "data \"terraform_remote_state\" \"other\" {{\n{arguments}\n}}\n\
         resource \"terraform_data\" \"copy\" {{\n  input = {outputs}.token\n}}\n\
         output \"names\" {{\n  value = {outputs}.names\n}}\n\
         output \"missing\" {{\n  value = try({outputs}.missing, \"none\")\n}}\n"
    ))
}

#[test]
fn outputs_come_with_their_types_over_the_defaults_and_secrets_stay_hidden() {
    let root = reading("backend = \"local\"\nworkspace = \"dev\"\ndefaults = { names = 1, missing = \"default\" }");
    // Nothing but the outputs has to be understood.
    root.write("terraform.tfstate.d/dev/terraform.tfstate", sample().replace("\"tainted\"", "\"later\""));
    root.ours("apply -auto-approve").exits(0).never_says("secret-in");
    let outputs = &root.state()["outputs"];
    assert_eq!(outputs["names"], json!({"value": ["a", "b"], "type": ["set", "string"]}));
    assert_eq!(outputs["missing"]["value"], "default");
    // The engines do not take the mark along, and would see one as a change.
    assert_eq!(root.state()["resources"][1]["instances"][0]["sensitive_attributes"], json!([]));
    root.ours("plan -detailed-exitcode").exits(0);
}

#[test]
fn a_remote_backend_is_read_without_its_lock() {
    let server = Server::holding("/state", sample());
    let root = reading(&format!("backend = \"http\"\nconfig = {}", server.as_http_backend()));
    root.ours("plan").exits(0).says("\"a\"");
    assert_eq!(server.methods(), ["GET"]);
}

#[test]
fn a_state_that_cannot_be_read_is_an_error() {
    for (arguments, said) in [
        ("backend = \"local\"\nconfig = { path = \"missing\" }", "there is no state in missing"),
        ("backend = \"local\"\nconfig = { paht = \"x\" }", "`paht`"),
        ("backend = \"local\"\nconfig = \"x\"", "`config`"),
        ("backend = \"local\"\ndefaults = []", "`defaults`"),
        ("backend = \"gcs\"", "the backend `gcs` is not supported here"),
    ] {
        reading(arguments).ours("plan").exits(1).says(said);
    }
}
