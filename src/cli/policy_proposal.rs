//! Finds what a pull request does to the policy, when that is read from `--policy-ref`.

use std::path::Path;

use super::policy_source::PolicyArgs;
use crate::external::git;
use crate::policy::Policy;
use crate::policy::compare::amendments;
use crate::rules::policy_changed::Proposal;

/// `None` unless the checkout's policy differs from the one in force.
pub fn proposal(args: &PolicyArgs, chdir: Option<&Path>, in_force: &Policy) -> Option<Proposal> {
    let reference = args.policy_ref.as_deref()?;
    let proposed = match args.in_checkout().load_for(chdir) {
        Ok(proposed) => proposed,
        Err(error) => return Some(Proposal::Breaks(error.to_string())),
    };
    if proposed.digest == in_force.digest {
        return None;
    }
    // What the target branch has done since this one left it is not this one's doing.
    let started_from = at_merge_base(args, reference, chdir);
    Some(Proposal::Amends(amendments(started_from.as_ref().unwrap_or(in_force), &proposed)))
}

/// `None` where it cannot be had, as in a shallow clone.
fn at_merge_base(args: &PolicyArgs, reference: &str, chdir: Option<&Path>) -> Option<Policy> {
    let base = git::merge_base(Path::new("."), reference).ok()?;
    let policy = args.load_from_commit(&base, chdir).ok()?;
    Some(policy.unwrap_or_default())
}
