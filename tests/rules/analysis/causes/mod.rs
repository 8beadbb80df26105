//! Root causes, scopes and the places of findings.

mod case;
mod edited_lines;
mod evidence;
mod instances;
mod large;
mod modules;
mod places;
mod references;
mod since;
mod terragrunt;
mod words;

use case::Case;

#[track_caller]
fn assert_no_faults(plan_of: impl Fn(&Case) -> String) {
    let faults: Vec<_> = Case::all().iter().flat_map(|case| case.faults(&plan_of(case))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn recorded_plans_get_their_causes_and_scopes() {
    assert_no_faults(Case::recorded_plan);
}

/// With `PLANGATE_RECORD=1` this also renews the recorded plans.
#[test]
#[ignore = "needs tofu"]
fn fresh_opentofu_plans_get_their_causes_and_scopes() {
    assert_no_faults(|case| {
        let plan = case.plan_with("tofu");
        if std::env::var_os("PLANGATE_RECORD").is_some() {
            case.record(&plan);
        }
        plan
    });
}

#[test]
#[ignore = "needs terraform"]
fn fresh_terraform_plans_get_their_causes_and_scopes() {
    assert_no_faults(|case| case.plan_with("terraform"));
}
