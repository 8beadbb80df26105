//! Finding the plans in whatever is passed, and naming what is not a plan.

use serde_json::{Value, json};

use crate::support::samples::{dangerous_and_harmless, text_of, with};
use crate::support::{Folder, Run, create, delete, plan, repository};

fn check(input: impl Into<Vec<u8>>) -> Run {
    Folder::new().run_with_input(&["check", "-", "--format", "json"], input)
}

pub fn verdicts(run: &Run) -> Vec<String> {
    let line = |plan: &Value| format!("{} {}", plan["name"].as_str().unwrap(), plan["verdict"].as_str().unwrap());
    run.json()["plans"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_plan_as_people_save_it_gives_the_clean_result() {
    let [clean, _] = dangerous_and_harmless();
    let pretty = format!("{:#}\n", clean.parse::<Value>().unwrap());
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let expected = check(clean.clone()).exits(3).stdout;
    for (form, bytes) in [
        ("BOM", format!("\u{feff}{clean}").into_bytes()),
        ("UTF-16 LE", utf16(&format!("\u{feff}{clean}\r\n"), u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes)),
        ("UTF-16 without a BOM", utf16(&clean, u16::to_le_bytes)),
        ("pretty with CRLF", pretty.replace('\n', "\r\n").into_bytes()),
        ("setup-terraform", format!("[command]/bin/terraform-bin show\n{clean}\n::debug::stdout: {clean}%0A\n").into()),
        ("timestamped", format!("2026-01-01T00:00:00Z Running {{unit}}\n2026-01-01T00:00:01Z {clean}\nDone.\n").into()),
        ("JSON logging", format!("{{\"level\":\"info\",\"msg\":\"x\"}}\n{pretty}INFO {{\"took\":1}}\n").into()),
    ] {
        assert_eq!(check(bytes).stdout, expected, "{form}");
    }
}

#[test]
fn concatenated_plans_are_each_reviewed() {
    let [dangerous, harmless] = dangerous_and_harmless();
    for separator in ["", "\n", "\nINFO next unit\n", " INFO {next} "] {
        let run = check(format!("{harmless}{separator}{dangerous}")).exits(3);
        assert_eq!(verdicts(&run), ["stdin#1 pass", "stdin#2 block"]);
    }
}

#[test]
fn a_second_plan_is_never_taken_for_a_log_line() {
    let [dangerous, harmless] = dangerous_and_harmless();
    for prefix in ["::group::prod ", "##[group]prod ", "::notice::", "##[debug]", "::debug::"] {
        let run = check(format!("{harmless}\n{prefix}{dangerous}\n::endgroup::\n")).exits(3);
        assert_eq!(verdicts(&run), ["stdin#1 pass", "stdin#2 block"], "{prefix}");
    }
    check(format!("{harmless}\r::debug::stdout: x\r{dangerous}\r")).exits(3);
    let in_json_log = json!({"level": "stdout", "msg": dangerous});
    check(format!("{harmless}\n{in_json_log}\n")).exits(1).says("nested under another key");
    check(format!("{harmless}\n{{\"remote_plan_format\":1}}")).exits(1).says("remote run");

    let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let (first, dangerous) = (format!("{harmless}\n").replace('ë', "e"), dangerous.replace('ë', "e"));
    let even = dangerous.clone() + &" ".repeat(dangerous.len() % 2);
    for mixed in
        [[first.clone().into(), little(&even)], [little(&first), even.clone().into()], [little(&first), big(&even)]]
    {
        check(mixed.concat()).exits(1).says("mixes UTF-8 and UTF-16");
    }
}

#[test]
fn a_plan_whose_changes_a_filter_took_is_refused() {
    let holding = |size: u32| json!({"root_module": {"resources": [{"address": "a.b", "mode": "managed", "values": {"size": size}}]}});
    let refresh_only =
        json!({"format_version": "1.2", "planned_values": {"root_module": {}}, "prior_state": {"values": holding(1)}});
    let declared_output = json!({
        "output_changes": {"id": {"actions": ["delete"], "before": "x"}},
        "configuration": {"root_module": {"outputs": {"id": {}}}}
    });
    let check_with = |more| check(with(refresh_only.clone(), more).to_string());
    check_with(json!({})).exits(0);
    check_with(json!({"planned_values": holding(1), "resource_changes": []})).exits(0);
    for lost in [
        json!({"applyable": true}),
        json!({"applyable": true, "resource_changes": []}),
        json!({"planned_values": holding(2), "resource_changes": []}),
        json!({"planned_values": holding(1), "resource_changes": [], "prior_state": null}),
        declared_output,
    ] {
        check_with(lost).exits(1).says("as after a filter");
    }
}

#[test]
fn saved_plans_that_were_joined_or_compressed_are_refused() {
    let saved = std::fs::read(repository("tests/wrong-inputs/plan.tfplan")).unwrap();
    let [dangerous, _] = dangerous_and_harmless();
    check([&saved[..], &saved].concat()).exits(1).says("joined to another file");
    check([&saved[..], dangerous.as_bytes()].concat()).exits(1).says("joined to another file");
    check(&b"\x1f\x8b\x08\0"[..]).exits(1).says("gunzip");
}

#[cfg(unix)]
#[test]
fn the_pointer_to_a_remote_run_goes_through_the_engine() {
    use std::os::unix::fs::PermissionsExt;
    let [dangerous, _] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.write("tfplan", r#"{"remote_plan_format":1,"run_id":"run-1","hostname":"runs.example.invalid"}"#);
    folder.write("shown", dangerous).write("engine", "#!/bin/sh\ncat shown\n");
    std::fs::set_permissions(folder.path().join("engine"), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.run(&["check", "tfplan", "--engine", "./engine"]).exits(3).says("stateful-delete");
    folder.write("engine", "#!/bin/sh\nexit 1\n");
    folder.run(&["check", "tfplan", "--engine", "./engine"]).exits(1).says("HCP Terraform");
}

#[test]
fn the_library_opens_a_saved_plan_as_check_does() {
    let folder = Folder::new();
    folder.write("main.json", r#"{"resources": [{"type": "terraform_data", "name": "note"}]}"#);
    folder.run(&["plan", "-out=saved"]).exits(0);
    let files = [plangate::PlanFile::read(folder.path().join("saved"))];
    let report = plangate::Review::new(&plangate::Policy::default()).run(&files);
    assert_eq!((report.verdict, report.plans[0].summary.create), (plangate::Verdict::Pass, 1));
}

#[test]
fn a_cut_off_plan_beside_a_whole_one_is_an_error() {
    let [dangerous, harmless] = dangerous_and_harmless();
    let (head, tail) = dangerous.split_at(dangerous.find("\"identifier\"").unwrap());
    for input in [format!("{harmless}\n{head}"), format!("{head}\n{harmless}"), format!("{tail}\n{harmless}")] {
        let run = check(input).exits(1);
        assert!(verdicts(&run).iter().any(|plan| plan.ends_with("pass")), "the whole plan is still reviewed");
    }
    check(format!("{harmless}\n{{\"form")).exits(1).says("cut off");
}

#[test]
fn what_is_not_a_plan_is_named_without_echoing_it() {
    let [_, harmless] = dangerous_and_harmless();
    for (input, name) in [
        (text_of("tests/wrong-inputs/state.json"), "this is a state"),
        (r#"{"format_version":"1.0"}"#.into(), "this is a state"),
        (r#"{"version":4,"lineage":"CANARY","resources":[]}"#.into(), "this is a state"),
        (text_of("tests/wrong-inputs/stream.jsonl"), "event stream"),
        (text_of("tests/wrong-inputs/plan.txt"), "plan text"),
        ("{}".into(), "not a plan"),
        (" \n".into(), "empty"),
        ("Error: CANARY".into(), "no JSON plan"),
        (text_of("tests/plans/secret-copied-to-output.json")[..900].into(), "cut off"),
        (r#"{"planned_values":{},"resource_changes":"CANARY"}"#.into(), "wrong kind at line 1"),
    ] {
        let run = check(input).exits(1).says(name).says("terraform show -json").never_says("CANARY");
        assert_eq!(run.json()["verdict"], "error");
    }
    check(format!("{{\"tfplan\":{harmless}}}")).exits(1).says("nested under another key");
    check(format!("[{harmless}]")).exits(1).says("JSON array");
    check(vec![0x80, 0xff, 1]).exits(1).says("not UTF-8");
}

#[test]
fn a_plan_that_cannot_be_trusted_is_refused() {
    let folder = Folder::new();
    folder.check(&with(plan(&[]), json!({"format_version": "2.0"})), &[]).exits(1).says("newer plangate");
    let objects =
        json!({"planned_values": {"root_module": {"resources": [{"mode": "managed"}]}}, "resource_changes": null});
    folder.check(&with(plan(&[]), objects), &[]).exits(1).says("no `resource_changes`");
    folder.check(&plan(&[with(create("a.b", json!({})), json!({"type": "c"}))]), &[]).exits(1).says("disagree");
    let deep = plan(&[create("a.b", json!({"x": "HERE"}))]).to_string();
    check(deep.replace("\"HERE\"", &format!("{}{}", "[".repeat(5000), "]".repeat(5000)))).exits(1).says("128 levels");
}

#[test]
fn an_empty_plan_and_unknown_keys_pass() {
    check(text_of("tests/plans/empty-configuration.json")).exits(0);
    let entry = with(create("a.b", json!({})), json!({"action_reason": "a_new_reason", "future": [1]}));
    Folder::new().check(&with(plan(&[entry]), json!({"future": {"x": 1}})), &[]).exits(0);
}

#[test]
fn a_directory_names_each_plan_after_its_folder() {
    let [dangerous, harmless] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.write("out/prod/db/tfplan.json", &dangerous).write("out/prod/db/tfplan.tfplan", "PK\x03\x04");
    folder.write("out/staging/db/tfplan.json", &harmless).write("out/dev.json", &harmless);
    folder.write("out/package.json", r#"{"name":"x"}"#).write("out/.terraform/modules/plan.json", "{}");
    let run = folder.run(&["check", "out", "--json", "--expect", "3"]).exits(3);
    assert_eq!(verdicts(&run), ["dev pass", "prod/db block", "staging/db pass"]);
    let run = folder.run(&["check", "out/prod", "out/staging", "--json"]);
    assert_eq!(verdicts(&run), ["out/prod/db block", "out/staging/db pass"]);
    folder.run(&["check", "out", "--expect", "4"]).exits(1).says("expected 4 plans, but read 3");
}

#[test]
fn an_unreadable_plan_does_not_hide_the_others() {
    let [dangerous, _] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.write("a.json", dangerous).write("empty/notes.txt", "").write("units/x/tfplan.json", "");
    let run =
        folder.run(&["check", "missing.json", "a.json", "empty", "units", "--json"]).exits(1).says("holds no plan");
    assert_eq!(verdicts(&run), ["missing.json error", "a.json block", "empty error", "units/x error"]);
}

#[cfg(unix)]
#[test]
fn a_saved_plan_goes_through_the_engine_that_is_named() {
    use std::os::unix::fs::PermissionsExt;
    let [dangerous, _] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.copy("tests/wrong-inputs/plan.tfplan", "tfplan").write("root/shown.json", dangerous);
    folder.write("engine", "#!/bin/sh\n[ \"$1 $2\" = 'show -json' ] && cat shown.json\n");
    std::fs::set_permissions(folder.path().join("engine"), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.run(&["check", "tfplan", "--engine", "./engine", "--chdir", "root"]).exits(3).says("stateful-delete");
    folder.run(&["check", "tfplan", "--engine", "./engine"]).exits(1).says("shown.json");
    folder.write("engine", "#!/bin/sh\necho \"Error: cannot decrypt with $PASSPHRASE\" >&2; exit 1\n");
    let failing =
        folder.plangate().env("PASSPHRASE", "CANARY-5f2e").args(["check", "tfplan", "--engine", "./engine"]).output();
    Run::of(&failing.unwrap()).exits(1).says("cannot decrypt with (sensitive)").never_says("CANARY");
}

#[test]
fn a_plan_with_a_long_text_in_it_gives_the_same_report() {
    let small = text_of("examples/plans/cascade.json");
    let large = small.replacen('{', &format!("{{\"padding\":\"{}\",", "x".repeat(9 << 20)), 1);
    let report = |text: &str| Folder::new().write("plan.json", text).run(&["check", "plan.json", "--json"]);
    assert_eq!(report(&large).exits(3).stdout, report(&small).stdout);
    report(&large[..large.len() - 9]).exits(1).says("cut off");
}

#[test]
fn the_end_of_a_long_input_is_held_to_the_same_rules_as_its_start() {
    let [dangerous, harmless] = dangerous_and_harmless();
    let long =
        format!("{},\"padding\":\"{}\"}}\n", harmless.trim_end().strip_suffix('}').unwrap(), "é😀".repeat(100_000));
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let both = format!("{long}{dangerous}");
    for input in [both.clone().into_bytes(), utf16(&both)] {
        assert_eq!(verdicts(&check(input).exits(3)), ["stdin#1 pass", "stdin#2 block"]);
    }
    check([long.as_bytes(), b"\xff"].concat()).exits(1).says("not UTF-8 or UTF-16");
    let ascii = dangerous.replace('ë', "e");
    check([long.into_bytes(), utf16(&ascii)].concat()).exits(1).says("mixes UTF-8 and UTF-16");
}

#[test]
fn a_receipt_covers_every_byte_of_a_long_input() {
    let [_, harmless] = dangerous_and_harmless();
    let long = format!("{harmless}\n{}", "A line of the log.\n".repeat(20_000));
    let folder = Folder::new();
    folder.run_with_input(&["check", "-", "--name", "root", "--receipt", "receipt.json"], long.clone()).exits(0);
    let verify = ["verify", "plan.json", "--name", "root", "--receipt", "receipt.json"];
    folder.write("plan.json", &long).run(&verify).exits(0);
    folder.write("plan.json", long + "One more.").run(&verify).exits(3);
}

/// Enough entries and bytes for a plan to be read ahead, and for its entries to be shared among threads.
fn many_entries() -> Vec<Value> {
    let entry = |number| create(&format!("acme_note.n{number}"), json!({"text": "some words ".repeat(60)}));
    (0..2000).map(entry).collect()
}

#[test]
fn the_first_and_the_last_of_many_entries_are_judged_and_their_secrets_hidden() {
    let mut entries = many_entries();
    entries.insert(0, create("acme_note.copy", json!({"text": "made of CANARY-5f2e-late"})));
    entries.insert(1, delete("aws_db_instance.first", json!({})));
    entries.push(delete("aws_db_instance.last", json!({"password": "CANARY-5f2e-late"})));
    let run = Folder::new().run_with_input(&["check", "-", "--json", "--details"], plan(&entries).to_string());
    let report = run.exits(3).says("(sensitive)").never_says("CANARY").json();
    let findings = report["plans"][0]["findings"].as_array().unwrap();
    let deletes = findings.iter().filter(|finding| finding["rule"] == "stateful-delete");
    let addresses: Vec<_> = deletes.map(|finding| &finding["address"]).collect();
    assert_eq!(addresses, ["aws_db_instance.first", "aws_db_instance.last"]);
    assert_eq!(report["plans"][0]["summary"]["create"], 2001);
}

#[test]
fn of_two_faults_among_many_entries_the_first_is_named() {
    let mut entries = many_entries();
    entries[1500]["address"] = "no address".into();
    check(plan(&entries).to_string()).exits(1).says("only letters");
    entries[700]["type"] = "acme_other".into();
    check(plan(&entries).to_string()).exits(1).says("address and type disagree").never_says("only letters");
}

#[test]
fn a_list_of_entries_may_be_null_but_not_given_twice() {
    let deleting = format!(r#""resource_changes":[{}]"#, delete("aws_db_instance.main", json!({})));
    let with_members = |members: &str| check(format!(r#"{{"format_version":"1.2",{members}}}"#));
    with_members(&format!(r#""planned_values":null,"resource_drift":null,{deleting}"#)).exits(3);
    with_members(&deleting.replace("resource_changes", r"resource\u005fchanges")).exits(3);
    with_members(&format!(r#"{deleting},"resource_changes":[]"#)).exits(1).says("duplicate field `resource_changes`");
    with_members(&format!(r#"{deleting},"resource_drift":true"#)).exits(1).says("wrong kind");
}

#[test]
fn the_shape_of_the_planned_values_matters_only_to_a_plan_without_changes() {
    for planned in [json!(5), json!({"root_module": null}), json!({"root_module": {"resources": [{"address": [{}]}]}})]
    {
        let with_entries = |entries: &[Value]| with(plan(entries), json!({"planned_values": planned})).to_string();
        check(with_entries(&[delete("aws_db_instance.main", json!({}))])).exits(3);
        check(with_entries(&[])).exits(1).says("wrong kind");
    }
}

#[test]
fn the_planned_values_of_a_large_plan_must_be_whole_though_no_rule_reads_them() {
    let large = |start: &str, planned: &str, changes: &str| {
        let padding = |mib: usize| "x".repeat(mib << 20);
        let planned = format!(r#"{{"padding":"{}",{planned}}}"#, padding(2));
        let text = format!(r#"{{{start}"planned_values":{planned},{changes},"padding":"{}"}}"#, padding(7));
        Folder::new().write("plan.json", text).run(&["check", "plan.json"])
    };
    let deleting = format!(r#""resource_changes":[{}]"#, delete("aws_db_instance.main", json!({})));
    let objects = r#""root_module":{"resources":[{"mode":"managed"}]}"#;
    large("", objects, &deleting).exits(3);
    large("", r#""decoy":1,"resource_changes":[]"#, &deleting).exits(3);
    large(r#""other":{"planned_values":{},"resource_changes":[]},"#, objects, &deleting).exits(3);
    let harmless = deleting.replace("delete", "create");
    large("", objects, &harmless).exits(0);
    large("", r#""root_module":{"resources":[}"#, &harmless).exits(1).says("damaged");
    large("", objects, r#""resource_drift":[]"#).exits(1).says("no `resource_changes`");
}

#[test]
fn modules_nest_forty_deep_and_no_deeper() {
    let in_address = |depth| plan(&[create(&format!("{}a.b", "module.m.".repeat(depth)), json!({}))]);
    let in_configuration = |depth| {
        let root = (0..depth).fold(json!({}), |module, _| json!({"module_calls": {"m": {"module": module}}}));
        with(plan(&[]), json!({"configuration": {"root_module": root}}))
    };
    for nested in [in_address, in_configuration] {
        check(nested(40).to_string()).exits(0);
        check(nested(45).to_string()).exits(1).says("limit of 40 levels");
    }
}
