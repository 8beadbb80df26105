//! `unused-protect`.

use serde_json::json;

use crate::support::{Folder, create, plan, unchanged};

#[test]
fn a_protected_pattern_that_matches_nothing_is_a_notice() {
    let folder = Folder::new();
    folder.write("plangate.toml", "protect = ['aws_vpc.main', 'module.data']");
    let network = plan(&[unchanged("aws_vpc.main", json!({}))]);
    let alone = folder.check(&network, &[]).exits(0).says("protects `module.data`, which");
    assert_eq!(alone.findings(), ["notice unused-protect -"]);

    folder.write("data.json", plan(&[create("module.data.aws_sns_topic.a", json!({}))]).to_string());
    folder.check(&network, &["data.json"]).exits(0).never_says("unused-protect");
}
