//! The suggested blocks, given to a real engine, remove the destroys.

use crate::support::Folder;

const BEFORE: &str = r#"
resource "terraform_data" "plain" { input = "plain" }
resource "terraform_data" "counted" {
  count = 3
  input = ["orders", "a\"|$${b}", "c"][count.index]
}
resource "terraform_data" "whole" {
  for_each = toset(["x", "y"])
  input    = "whole-${each.key}"
}
resource "terraform_data" "outside" { input = "inside" }
module "old" {
  source = "./pair"
  count  = 2
  label  = "old-${count.index}"
}
module "keyed" {
  source   = "./pair"
  for_each = { before = "keyed", same = "same" }
  label    = each.value
}
"#;

const AFTER: &str = r#"
resource "terraform_data" "renamed" { input = "plain" }
resource "terraform_data" "counted" {
  for_each = toset(["orders", "a\"|$${b}", "c"])
  input    = each.key
}
resource "terraform_data" "entire" {
  for_each = toset(["x", "y"])
  input    = "whole-${each.key}"
}
module "home" { source = "./home" }
module "new" {
  source = "./pair"
  count  = 2
  label  = "old-${count.index}"
}
module "keyed" {
  source   = "./pair"
  for_each = { after = "keyed", same = "same" }
  label    = each.value
}
"#;

const PAIR: &str = r#"
variable "label" {}
resource "terraform_data" "parent" { input = var.label }
resource "terraform_data" "child" { input = terraform_data.parent.id }
"#;

#[test]
#[ignore = "needs tofu and terraform"]
fn the_suggested_blocks_remove_every_destroy() {
    for engine in ["tofu", "terraform"] {
        let folder = Folder::new();
        folder.write("main.tf", BEFORE).write("pair/main.tf", PAIR);
        folder.write("home/main.tf", r#"resource "terraform_data" "inside" { input = "inside" }"#);
        folder.tool(engine, &["init"]);
        folder.tool(engine, &["apply", "-auto-approve"]);

        folder.write("main.tf", AFTER).tool(engine, &["init"]);
        folder.tool(engine, &["plan", "-out=tfplan", "-no-color"]).says("13 to destroy");
        folder.read_both_ways(engine, "");
        folder.run(&["check", "tfplan", "--output", "moved=moved.tf"]).says("rename-destroys");
        assert_eq!(folder.read("moved.tf").matches("moved {").count(), 8, "{}", folder.read("moved.tf"));

        folder.tool(engine, &["plan", "-out=tfplan", "-no-color"]).says("0 to add, 0 to change, 0 to destroy");
        folder.read_both_ways(engine, "");
        folder.run(&["check", "tfplan", "--fail-on", "review"]).exits(0).says("13 to move");
    }
}
