//! Finding a provider, checking it against the lock file, and the cache.

use std::fs::{self, File};
use std::path::PathBuf;

use super::Root;
use crate::support::fake_provider::{SOURCE, package_path};
use crate::support::{Run, repository};

impl Root {
    fn package(&self) -> PathBuf {
        self.path().join(".terraform/providers").join(package_path())
    }

    fn executable(&self) -> PathBuf {
        only_file(self.package())
    }

    fn cache_entry(&self, group: &str) -> PathBuf {
        only_file(self.path().join(".cache/plangate").join(group))
    }

    fn plan_with(&self, variable: &str, value: &str) -> Run {
        Run::of(&self.plangate().arg("plan").env(variable, value).output().unwrap())
    }

    /// How often one plan asks for the schemas.
    fn schema_requests(&self) -> usize {
        self.forget_calls();
        self.run(&["plan"]).exits(0).says("1 to add");
        self.calls(&["GetProviderSchema"]).len()
    }
}

fn only_file(folder: PathBuf) -> PathBuf {
    let mut files: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files.remove(0)
}

#[test]
fn a_folder_that_is_not_initialised_gets_the_command_to_run() {
    let root = Root::with_object("");
    fs::remove_dir_all(root.path().join(".terraform")).unwrap();
    root.run(&["plan"]).exits(1).says(SOURCE).says("is not installed in version 1.0.0; run `terraform init`");
    fs::remove_file(root.path().join(".terraform.lock.hcl")).unwrap();
    root.run(&["plan"]).exits(1).says(SOURCE).says(" init`");
}

#[test]
fn a_damaged_lock_file_is_refused() {
    let root = Root::with_object("");
    let lock = root.read(".terraform.lock.hcl");
    for damaged in [lock.replace("1.0.0", "../1.0.0"), lock.replace('}', ""), lock.replace("h1:", "zh:")] {
        root.write(".terraform.lock.hcl", damaged).run(&["plan"]).exits(1).says(".terraform.lock.hcl");
    }
    assert_eq!(root.calls(&["start"]), [""; 0]);
}

#[test]
fn a_provider_that_was_altered_after_its_check_is_not_started_even_with_its_old_size_and_time() {
    let root = Root::with_object("");
    root.run(&["plan"]).exits(0);
    root.forget_calls();
    let executable = root.executable();
    let modified = executable.metadata().unwrap().modified().unwrap();
    fs::write(&executable, fs::read_to_string(&executable).unwrap().replace("'\n", "' ")).unwrap();
    File::open(&executable).unwrap().set_modified(modified).unwrap();
    root.run(&["plan"]).exits(1).says("matches no hash in .terraform.lock.hcl");
    assert_eq!(root.calls(&["start"]), [""; 0]);
}

#[test]
fn a_file_added_to_the_package_counts_as_an_alteration() {
    let root = Root::with_object("");
    root.run(&["plan"]).exits(0);
    fs::write(root.package().join("library.so"), "").unwrap();
    root.run(&["plan"]).exits(1).says("matches no hash");
}

#[test]
fn the_data_folder_may_be_elsewhere_and_the_package_a_link() {
    let root = Root::with_object("");
    let shared = root.path().join("plugin-cache");
    fs::rename(root.package(), &shared).unwrap();
    std::os::unix::fs::symlink(&shared, root.package()).unwrap();
    fs::rename(root.path().join(".terraform"), root.path().join("data")).unwrap();
    root.run(&["plan"]).exits(1);
    root.plan_with("TF_DATA_DIR", "data").exits(0).says("1 to add");
}

#[test]
fn schemas_are_asked_for_once_and_again_when_their_entry_is_damaged() {
    let root = Root::with_object("");
    assert_eq!([root.schema_requests(), root.schema_requests()], [1, 0]);
    let entry = root.cache_entry("schemas");
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let mut other_version = whole.clone();
    other_version["plangate provider cache ".len()] = b'9';
    for damaged in [flipped, other_version, whole[..whole.len() / 2].to_vec(), Vec::new()] {
        fs::write(&entry, damaged).unwrap();
        fs::write(root.cache_entry("hashes"), "nonsense").unwrap();
        assert_eq!([root.schema_requests(), root.schema_requests()], [1, 0]);
    }
}

#[test]
fn an_entry_of_version_1_is_still_read() {
    let root = Root::with_object("");
    root.schema_requests();
    fs::copy(repository("tests/formats/provider-cache-v1.schemas"), root.cache_entry("schemas")).unwrap();
    assert_eq!(root.schema_requests(), 0);
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let root = Root::with_object("");
    root.write(".cache", "a file where the folder would be");
    assert_eq!([root.schema_requests(), root.schema_requests()], [1, 1]);
}

#[test]
fn with_cached_schemas_a_mistake_is_found_without_starting_the_provider() {
    let root = Root::with_object("");
    root.schema_requests();
    root.forget_calls();
    root.edit(&super::object("a", "valeu = 1")).run(&["plan"]).exits(1).says("did you mean `value`?");
    assert_eq!(root.calls(&["start"]), [""; 0]);
}

#[test]
fn a_provider_that_needs_the_schema_call_gets_it_once_for_each_process() {
    let root = Root::with_object("");
    for runs in 1..=2 {
        root.plan_with("FAKE_MUST_BE_ASKED", "1").exits(0);
        assert_eq!(root.calls(&["GetProviderSchema"]).len(), runs);
    }
}
