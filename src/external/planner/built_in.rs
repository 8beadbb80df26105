//! Plans a root with the built-in engine, in this process. It downloads nothing, so it never runs `init`.

use super::{Job, Planned, Purpose, RunError};
use crate::engine::{Goal, PlanOptions, edition_of, plan_folder};
use crate::lang::Edition;
use crate::plan::read_shown_plans;

impl Job<'_> {
    pub(super) fn plan_built_in<T>(mut self, work: impl Fn(Planned<'_, '_>) -> T) -> Result<T, RunError> {
        let (folder, options) = (self.folder.clone(), self.built_in_options()?);
        let to_save = self.planner.settings.purpose == Purpose::Review;
        let planned = self.time.call_cancellable(move |cancellation| {
            plan_folder(&folder, &PlanOptions { cancellation, ..options }, to_save)
        });
        let failed = |why| RunError::Failed(self.step("plan"), why);
        let (export, file) = planned
            .map_err(|stopped| self.stopped("plan", stopped))?
            .map_err(|said| failed(self.planner.known_secrets.message(&said.0).to_string()))?;
        let saved = export.with_sources();
        let json = saved.as_ref().map_or_else(|json| json, |saved| &saved.json);
        let plan = read_shown_plans(json).into_iter().next().ok_or_else(|| failed("it gave no plan".into()))?;
        let mut plan = plan.map_err(|error| failed(error.to_string()))?;
        plan.saved = saved.as_ref().ok();
        Ok(work(Planned { plan: &plan, file }))
    }

    fn built_in_options(&self) -> Result<PlanOptions, RunError> {
        let settings = &self.planner.settings;
        let names_workspace = settings.workspace.as_ref().is_some_and(|name| name != "default");
        if edition_of(&self.folder) == Edition::MainJson && (names_workspace || !settings.arguments.is_empty()) {
            return Err(RunError::NotForBuiltIn);
        }
        let options = settings.built_in.clone().map_err(RunError::BadArguments)?;
        let goal = if settings.purpose == Purpose::RefreshOnly { Goal::RefreshOnly } else { options.goal };
        Ok(PlanOptions { goal, workspace: settings.workspace.clone(), ..options })
    }
}
