//! The plans that Terraform and OpenTofu save, read without either.

#[cfg(unix)]
mod engines;
mod recorded;
mod refusals;
mod schemas;

use std::io::{Cursor, Read, Write};

use crate::support::{Folder, Run, repository};

/// The members of a saved plan's zip, for a test to alter.
struct Members(Vec<(String, Vec<u8>)>);

impl Members {
    fn of(recording: &str) -> Self {
        let mut zip = zip::ZipArchive::new(Cursor::new(saved_plan(recording))).unwrap();
        let names: Vec<_> = zip.file_names().flatten().map(String::from).collect();
        let mut members = Vec::new();
        for name in names {
            let mut content = Vec::new();
            zip.by_name(&name).unwrap().read_to_end(&mut content).unwrap();
            members.push((name, content));
        }
        Self(members)
    }

    fn content(&mut self, name: &str) -> &mut Vec<u8> {
        &mut self.0.iter_mut().find(|(own, _)| own == name).unwrap().1
    }

    /// In protobuf this sets a plain field anew, and adds to a repeated one.
    fn appending(mut self, fields: &[u8]) -> Self {
        self.content("tfplan").extend(fields);
        self
    }

    #[track_caller]
    fn replacing(mut self, name: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Self {
        let content = self.content(name);
        let starts: Vec<_> = memchr::memmem::find_iter(content, &old).collect();
        assert!(!starts.is_empty(), "nothing to replace in {name}");
        for start in starts.into_iter().rev() {
            content.splice(start..start + old.as_ref().len(), new.as_ref().iter().copied());
        }
        self
    }

    fn zip(&self) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for (name, content) in &self.0 {
            zip.start_file(name, options).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }
}

fn saved_plan(recording: &str) -> Vec<u8> {
    std::fs::read(repository(&format!("tests/saved_plans/recorded/{recording}.tfplan"))).unwrap()
}

fn shown_json(recording: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/saved_plans/recorded/{recording}.json"))).unwrap()
}

/// Reviews a file with no engine at hand. Every secret of these tests starts with `CANARY`.
#[track_caller]
fn check(file: impl AsRef<[u8]>) -> Run {
    Folder::new().write("tfplan", file).run_without_engines("check tfplan --details --json").never_says("CANARY")
}

/// Reviews a file with a stand-in for `terraform` on `PATH`, which shows `json`.
#[cfg(unix)]
fn check_with_engine(file: &[u8], json: &str, arguments: &[&str]) -> Run {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("tfplan", file).write("shown.json", json);
    folder.write("terraform", "#!/bin/sh\nIFS= read -r json <shown.json\nprintf %s \"$json\"\n");
    std::fs::set_permissions(folder.path().join("terraform"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = folder.plangate();
    command.env("PATH", folder.path()).args(["check", "tfplan", "--details", "--json"]).args(arguments);
    Run::of(&command.output().unwrap())
}

#[test]
fn applying_another_engines_plan_asks_for_the_receipt() {
    let folder = Folder::new();
    folder.copy("examples/saved/new-public-bucket.tfplan", "tfplan");
    folder.run(&["apply", "tfplan"]).exits(1).says("`--receipt FILE`");
}
