//! The saved plan: a line `plangate-plan VERSION SHA256`, then the JSON that the digest is of.
//! Version 1 is for a `main.json`, and version 2 for `.tf` files.
//!
//! The JSON plan that the gate reads is made from the very data that an apply executes, so the two cannot disagree.

use std::io::Write;
use std::path::Path;

use super::plan::{Goal, Plan};
use super::{config, disk, json_plan, limits, on_deep_stack, state, v1, v2};
use crate::config::Tree;
use crate::formats;
use crate::lang::Edition;
use crate::lang::error::{At, Result, error, fail};
use crate::os::files;
use crate::value::json_error;

const MAGIC: &str = "plangate-plan ";

/// True for a damaged one too, so that it is refused as damaged and not as something else.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
}

/// A plan with the digest that names it in the state.
pub struct SavedPlan {
    pub plan: Plan,
    pub digest: String,
}

/// What the gate needs from a saved plan.
pub struct Export {
    /// Terraform's JSON plan, format 1.2.
    pub json: String,
    /// Empty when the plan was made with no state.
    pub lineage: String,
    pub serial: u64,
    /// `None` for a `main.json`.
    sources: Option<Tree>,
    targets: Vec<String>,
    goal: Goal,
}

impl Export {
    pub(super) fn of(plan: &Plan) -> Result<Self> {
        Ok(Self {
            json: json_plan::plan_json(plan)?,
            lineage: plan.prior.lineage.clone(),
            serial: plan.prior.serial,
            sources: plan.config.tree.clone(),
            targets: plan.targets.iter().map(ToString::to_string).collect(),
            goal: plan.goal,
        })
    }

    /// A plan of `.tf` files is reviewed with its sources, as Terraform's is. Of any other there is only the JSON.
    pub fn with_sources(self) -> std::result::Result<formats::saved_plan::SavedPlan, String> {
        let Some(sources) = self.sources else { return Err(self.json) };
        let is_refresh_only = self.goal == Goal::RefreshOnly;
        Ok(formats::saved_plan::SavedPlan::of_built_in_engine(self.json, sources, self.targets, is_refresh_only))
    }
}

pub fn export(bytes: &[u8]) -> Result<Export> {
    on_deep_stack(|| Export::of(&SavedPlan::decode(bytes)?.plan))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    files::read(path, limits::STATE_BYTES).at(format_args!("cannot read {}", path.display()))
}

/// Writes `plan` to a file that only its owner can read.
pub fn write(plan: &Plan, path: &Path) -> Result<()> {
    let bytes = encode(plan)?;
    if path.file_name().is_some_and(|name| name == config::FILE_NAME || state::OWN_FILES.iter().any(|own| name == *own))
    {
        fail!("the plan would overwrite {}; choose another name", path.display());
    }
    let written = match std::fs::metadata(path) {
        // `-out=/dev/null` must not replace the device.
        Ok(found) if !found.is_file() || path.starts_with("/dev/stdout") => {
            disk::private_file().open(path).and_then(|mut device| device.write_all(&bytes))
        }
        _ => disk::replace(path, &bytes, disk::PRIVATE),
    };
    written.at(format_args!("cannot write the plan to {}", path.display()))
}

pub(super) fn encode(plan: &Plan) -> Result<Vec<u8>> {
    let version = match plan.config.edition() {
        Edition::MainJson => v1::saved_plan::VERSION,
        Edition::Terraform => v2::saved_plan::VERSION,
    };
    let body = body(plan)?;
    Ok([format!("{MAGIC}{version} {}\n", disk::sha256(&body)).as_bytes(), &body].concat())
}

fn body(plan: &Plan) -> Result<Vec<u8>> {
    let json = match plan.config.edition() {
        Edition::MainJson => serde_json::to_vec(&v1::saved_plan::StoredPlan::new(plan)?),
        Edition::Terraform => serde_json::to_vec(&v2::saved_plan::StoredPlan::new(plan)?),
    };
    let mut body = json.at("cannot encode the plan")?;
    body.push(b'\n');
    Ok(body)
}

impl SavedPlan {
    /// For a plan that is applied without being written.
    pub fn new(plan: Plan) -> Result<Self> {
        Ok(Self { digest: disk::sha256(&body(&plan)?), plan })
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let damaged = |why: &str| error!("the saved plan is damaged ({why}); make it again with `plangate plan -out`");
        let Some(rest) = bytes.strip_prefix(MAGIC.as_bytes()) else {
            fail!("this is not a saved plan of the built-in engine, or it is damaged; make one with `plan -out`");
        };
        let (header, body) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
        let header = String::from_utf8_lossy(header);
        let (version, digest) =
            header.trim_end().split_once(' ').ok_or_else(|| damaged("its first line is cut short"))?;
        if ![v1::saved_plan::VERSION, v2::saved_plan::VERSION].contains(&version) {
            let version: u32 = version.parse().map_err(|_| damaged("it has no version"))?;
            fail!("the saved plan has version {version} and this plangate reads versions 1 and 2; plan again");
        }
        if disk::sha256(body) != digest {
            return Err(damaged("its checksum does not match"));
        }
        let opened = match version {
            v1::saved_plan::VERSION => serde_json::from_slice(body).map(v1::saved_plan::StoredPlan::open),
            _ => serde_json::from_slice(body).map(v2::saved_plan::StoredPlan::open),
        };
        let plan = opened.map_err(|cause| damaged(&json_error(&cause)))?.map_err(|cause| damaged(&cause.0))?;
        Ok(Self { plan, digest: digest.to_owned() })
    }

    /// Refuses a plan that is errored, was applied already, or was made from anything but `state`.
    pub fn check_against(&self, state: &state::State) -> Result<()> {
        let prior = &self.plan.prior;
        if !self.plan.errors.is_empty() {
            fail!("the saved plan is incomplete, because planning ended in an error; fix that and plan again");
        }
        if state.applied_plans.contains(&self.digest) {
            fail!("the saved plan was already applied; plan again to see what is left to do");
        }
        if !prior.lineage.is_empty() && prior.lineage != state.lineage {
            let ours = if state.lineage.is_empty() { "none" } else { &state.lineage };
            fail!("the saved plan is for a different state: its lineage is {} and this one's is {ours}", prior.lineage);
        }
        if prior.serial != state.serial || prior.lineage != state.lineage {
            fail!(
                "the saved plan is stale: the state's serial was {} and is now {}; plan again",
                prior.serial,
                state.serial
            );
        }
        Ok(())
    }
}
