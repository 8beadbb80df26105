//! `unused-target`.

use crate::rules::out_of_scope::check;

#[test]
fn a_target_that_covers_no_change_is_a_notice() {
    let run = check("Plan-Scope: *, module.ap", &[]).exits(0).says("`module.ap`");
    assert_eq!(run.findings(), ["notice unused-target -"]);
    assert_eq!(check("Plan-Scope: *, module.app", &[]).findings(), [""; 0]);
}
