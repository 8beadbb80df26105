//! Compiles `policies/providers/*.toml` to JSON, which the binary reads in a fraction of the time that TOML takes.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const FOLDER: &str = "policies/providers";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut files = fs::read_dir(FOLDER)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    let mut entries = String::new();
    for file in files {
        let facts: toml::Table =
            fs::read_to_string(&file)?.parse().map_err(|error| format!("{}: {error}", file.display()))?;
        let prefix = file.file_stem().unwrap_or_default().to_string_lossy();
        entries += &format!("({prefix:?}, {:?}),\n", serde_json::to_string(&facts)?);
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("providers.rs"), format!("[\n{entries}]"))?)
}
