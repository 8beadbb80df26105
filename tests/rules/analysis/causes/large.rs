//! Chains far longer than any call stack could follow.

use serde_json::json;

use crate::rules::analysis::causes::case::field;
use crate::rules::analysis::causes::references::{configured, forced, planned};
use crate::support::{Folder, UNKNOWN, plan, update};

const LENGTH: usize = 5000;

#[test]
fn a_long_cascade_is_traced_and_its_chain_shortened() {
    let link = |at| forced(&format!("x_y.r{at}"), "on", json!("a"), if at == 0 { json!("b") } else { json!(UNKNOWN) });
    let block = |at: usize| configured(&format!("r{at}"), "on", &[&format!("x_y.r{}.id", at.wrapping_sub(1))]);
    let (entries, resources): (Vec<_>, Vec<_>) = (0..LENGTH).map(|at| (link(at), block(at))).unzip();
    let run = Folder::new().check(&planned(&entries, &resources, &[]), &[]);
    assert_eq!(
        field(&run, "chain")["x_y.r4999"],
        "`x_y.r0` on changed → `x_y.r1` on → … 4996 more → `x_y.r4998` on → `x_y.r4999` on"
    );
}

#[test]
fn an_edit_is_followed_through_locals_that_each_double_the_last() {
    let locals: String =
        (1..LENGTH).map(|at| format!("l{at} = \"${{local.l{0}}}${{local.l{0}}}\"\n", at - 1)).collect();
    let folder = Folder::new();
    let reader = format!("resource \"x_y\" \"a\" {{ size = local.l{} }}\n", LENGTH - 1);
    folder.write("main.tf", format!("{reader}locals {{\n{locals}}}\n")).write("first.tf", "locals { l0 = 1 }").commit();
    let plan = plan(&[update("x_y.a", json!({"size": 1}), json!({"size": 2}))]);
    assert_eq!(field(&folder.check(&plan, &["--since", "HEAD"]), "scope")["x_y.a"], "unexplained");
    folder.write("first.tf", "locals { l0 = 2 }");
    assert_eq!(field(&folder.check(&plan, &["--since", "HEAD"]), "scope")["x_y.a"], "target");
}
