//! Any other backend: the state is read through the engine that knows it, and is never locked or written.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::{Attempt, Backend, LockRecord, NATIVE};
use crate::engine::limits;
use crate::lang::error::{At, Result, error, fail};
use crate::os::process::{Allowance, Stopped};
use crate::os::signals::Cancellation;

const TIME_LIMIT: Duration = Duration::from_secs(600);

pub struct Pull {
    pub kind: String,
    /// `terraform` or `tofu`, whichever initialised the folder.
    pub program: &'static str,
    pub dir: PathBuf,
}

impl Backend for Pull {
    fn place(&self) -> String {
        format!("the {} backend", self.kind)
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let name = self.program;
        let found = [name, "terraform", "tofu"].into_iter().find_map(|program| which::which(program).ok());
        let Some(program) = found.and_then(|found| std::path::absolute(found).ok()) else {
            fail!("it is read with `{name} state pull`, and `{name}` is not on PATH; install it");
        };
        let mut command = Command::new(program);
        command.args(["state", "pull"]).current_dir(&self.dir).env("TF_INPUT", "0");
        let mut allowance = Allowance { left: TIME_LIMIT, cancellation: &Cancellation::default() };
        let finished = allowance.run(command).map_err(|stopped| match stopped {
            Stopped::Broken(cause) => error!("cannot run `{name} state pull`: {cause}"),
            _ => error!("`{name} state pull` did not finish in {} s", TIME_LIMIT.as_secs()),
        })?;
        // Its words may hold the backend's credentials, which nothing here could tell from other text.
        if !finished.succeeded {
            fail!("`{name} state pull` failed; run it in this folder to see why");
        }
        let bytes = finished.output(limits::STATE_BYTES).at(format_args!("`{name} state pull`"))?;
        Ok(Some(bytes).filter(|bytes| !bytes.trim_ascii().is_empty()))
    }

    fn write(&mut self, _: &[u8]) -> Result<()> {
        self.check_writable()
    }

    fn try_lock(&mut self, _: &LockRecord) -> Result<Attempt> {
        Ok(Attempt::Taken)
    }

    fn unlock(&mut self, _: &LockRecord) -> Result<()> {
        Ok(())
    }

    fn force_unlock(&mut self, _: &str) -> Result<()> {
        fail!("plangate never locks {}; run `{} force-unlock ID`", self.place(), self.program)
    }

    fn check_writable(&self) -> Result<()> {
        fail!(
            "plangate can only read {}, so nothing was changed; it writes to {}. Use `{}` for this",
            self.place(),
            NATIVE.join(", "),
            self.program
        )
    }
}
