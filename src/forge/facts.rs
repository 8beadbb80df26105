//! Gathers what the decision on approvals needs. The requests grow with the pages and the teams, and nothing else.

use super::{Forge, ForgeError, Marker, Proposal};
use crate::approval::{Comment, Facts, may_hold_command};

/// A team that cannot be listed is a fact too: the other approvers still count.
pub fn facts<'t>(forge: &dyn Forge, teams: impl IntoIterator<Item = &'t str>) -> Result<Facts, ForgeError> {
    let own_account = forge.own_account()?;
    let Proposal { author, head } = forge.proposal()?;
    let mut listed = forge.comments(&may_hold_command)?;
    listed.retain(|comment| !(comment.may_be_by(own_account.as_deref()) && Marker::any_begins(&comment.body)));
    forge.look_for_edits(&mut listed)?;

    let mut comments = Vec::new();
    for comment in listed {
        if let Some(by) = comment.author {
            comments.push(Comment { by, body: comment.body, integrity: comment.integrity });
        }
    }
    let reviews = forge.reviews()?;
    let members = |team: &str| (team.to_owned(), forge.members(team).map_err(|error| error.to_string()));
    Ok(Facts { author, head, own_account, comments, reviews, teams: teams.into_iter().map(members).collect() })
}
