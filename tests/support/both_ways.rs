//! A saved plan, read with no engine, must give what its `show -json` gives.

use std::fs;

use super::{Folder, Run};

/// These rules know more from a saved plan than from its JSON.
const POLICY: &str = r#"version = 1
[rules]
partial-plan = "off"
side-effect = "off"
unknown-security-attribute = "off"
"#;

impl Folder {
    /// Runs the binary with nothing on `PATH`. `line` is split at spaces.
    pub fn run_without_engines(&self, line: &str) -> Run {
        let mut command = self.plangate();
        command.env("PATH", "").env("PLANGATE_RECEIPT_KEY", "5f0c2b7e9d41a3c86b1e7f20d9a4c5e3");
        Run::of(&command.args(line.split_whitespace()).output().unwrap())
    }

    /// Compares both ways of reading the file `tfplan` in the initialised folder `root`, and returns its JSON.
    #[track_caller]
    pub fn read_both_ways(&self, engine: &str, root: &str) -> String {
        let json = self.tool(engine, &[&format!("-chdir=./{root}"), "show", "-json", "tfplan"]).stdout;
        assert_read_alike(&fs::read(self.path().join(root).join("tfplan")).unwrap(), &json);
        json
    }
}

/// Both give the same reports, with their fingerprints and approval codes, and each matches the other's receipt.
#[track_caller]
pub fn assert_read_alike(saved: &[u8], json: &str) {
    let folder = Folder::new();
    folder.write("tfplan", saved).write("plan.json", json).write("plangate.toml", POLICY);
    let mut is_accepted = false;
    for command in ["drift FILE", "check FILE --details --fail-on never --receipt FILE.receipt"] {
        let [of_saved, of_json] = ["tfplan", "plan.json"].map(|file| {
            folder.run_without_engines(&format!("{} --name root --format json", command.replace("FILE", file)))
        });
        let difference = similar::TextDiff::from_lines(&of_json.stdout, &of_saved.stdout).unified_diff().to_string();
        assert!(difference.is_empty(), "`{command}` differs for the saved plan:\n{difference}\n{}", of_saved.stderr);
        assert!(of_saved.json().is_object());
        is_accepted = of_saved.exits(of_json.code).code == 0;
    }
    // An errored plan is refused whatever `--fail-on` says.
    assert_eq!(is_accepted, !json.contains(r#""errored":true"#));
    if is_accepted {
        folder.run_without_engines("verify tfplan --receipt plan.json.receipt --name root --replanned").exits(0);
        folder.run_without_engines("verify plan.json --receipt tfplan.receipt --name root --replanned").exits(0);
    }
}
