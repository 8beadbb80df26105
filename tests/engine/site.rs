//! Runs the walk-through in `examples/site/README.md`.

use std::fs;

use crate::support::Folder;

/// Whether `lines` are `expected`, in which `...` stands for any number of lines.
fn fits(expected: &[&str], lines: &[&str]) -> bool {
    match expected {
        [] => lines.is_empty(),
        ["...", rest @ ..] => (0..=lines.len()).any(|skipped| fits(rest, &lines[skipped..])),
        [first, rest @ ..] => lines.first() == Some(first) && fits(rest, &lines[1..]),
    }
}

#[test]
fn the_walk_through_runs_as_written() {
    let folder = Folder::new();
    let readme = folder.copy("examples/site", ".").read("README.md");
    let blocks = readme.split("```console").skip(1).map(|block| block.split_once("```").unwrap().0);
    let mut code = 0;
    for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let lines: Vec<&str> = step.lines().collect();
        let output = match lines[0].split(' ').collect::<Vec<_>>().as_slice() {
            ["plangate", arguments @ ..] => {
                let run = folder.run(arguments);
                code = run.code;
                run.all()
            }
            ["cat", name] => folder.read(name),
            ["cp", from, to] => {
                fs::copy(folder.path().join(from), folder.path().join(to)).map(|_| String::new()).unwrap()
            }
            ["rm", name] => fs::remove_file(folder.path().join(name)).map(|()| String::new()).unwrap(),
            ["echo", "$?"] => code.to_string(),
            other => panic!("cannot run {other:?}"),
        };
        assert!(fits(&lines[1..], &output.lines().collect::<Vec<_>>()), "$ {step}\nprinted:\n{output}");
    }
    assert!(folder.path().join("state.json").exists() && !folder.path().join("site").exists());
}

#[test]
fn the_gate_reads_a_saved_plan_and_stops_its_apply() {
    let folder = Folder::new();
    folder.copy("examples/site", ".").run(&["apply", "-auto-approve"]).exits(0);
    folder.copy("examples/site/edits/new-path.json", "main.json").run(&["plan", "-out=site.plan"]).exits(0);
    folder.write("plan.json", folder.run(&["show", "-json", "site.plan"]).stdout);
    for plan in ["plan.json", "site.plan"] {
        let findings = folder.run(&["check", plan, "--format", "json"]).exits(3).findings();
        assert_eq!(findings, ["block stateful-replace local_file.index"]);
    }
    folder.run(&["apply", "site.plan"]).exits(3).says("stateful-replace");
    assert_eq!(folder.read("site/index.html"), "<h1>Hello</h1>\n");
}
