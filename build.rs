//! Compiles each folder of `policies/providers` to JSON, which the binary reads in a fraction of the time that TOML takes.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PROVIDERS: &str = "policies/providers";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PROVIDERS}");
    let mut entries = String::new();
    for folder in sorted_entries(Path::new(PROVIDERS))?.iter().filter(|path| path.is_dir()) {
        let prefix = folder.file_name().unwrap_or_default().to_string_lossy();
        entries += &format!("({prefix:?}, {:?}),\n", serde_json::to_string(&facts_in(folder)?)?);
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("providers.rs"), format!("[\n{entries}]"))?)
}

/// The sections of all the TOML files in one provider's folder.
fn facts_in(folder: &Path) -> Result<toml::Table, Box<dyn Error>> {
    let mut facts = toml::Table::new();
    for file in sorted_entries(folder)?.iter().filter(|path| path.extension().is_some_and(|ending| ending == "toml")) {
        let sections: toml::Table =
            fs::read_to_string(file)?.parse().map_err(|error| format!("{}: {error}", file.display()))?;
        for (name, section) in sections {
            if facts.insert(name.clone(), section).is_some() {
                return Err(format!("{}: another file of the folder has `{name}` too", file.display()).into());
            }
        }
    }
    Ok(facts)
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
