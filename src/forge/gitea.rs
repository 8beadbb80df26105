//! Gitea and Forgejo. They have GitHub's routes for a repository, and their own paging, teams and permissions.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::client::{Client, Page};
use super::environment::running_on;
use super::github::{Github, PullReview};
use super::wire::{self, User};
use super::{Comment, Forge, ForgeError, Platform, Proposal, Status};
use crate::approval::Review;
use crate::render::percent_encode;

const READ_PERMISSION: &str = "check --repo and --number, and give the token the scope `read:repository`";
const TEAM_PERMISSION: &str = "check the team's name, and use a token with the scope `read:organization`, of an \
    account that is in the team or owns the organization";
const STATUS_PERMISSION: &str =
    "give the token the scope `write:repository`, and its account write access to the repository";

pub struct Gitea<'a> {
    shared: Github<'a>,
}

#[derive(Deserialize)]
struct Team {
    id: u64,
    name: String,
}

impl<'a> Gitea<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { shared: Github::new(client) }
    }

    /// Not every list links to its next page, and the server chooses a page's size, so this goes by the total.
    fn list<T: DeserializeOwned>(&self, url: &str) -> Result<Vec<T>, ForgeError> {
        let page_url = |number| format!("{url}?limit=100&page={number}");
        let mut number = 1;
        let mut seen = 0;
        self.client().pages(&page_url(number), |reply| {
            let items: Vec<T> = self.client().parse(reply)?;
            number += 1;
            seen += items.len();
            let total = reply.header("x-total-count").and_then(|total| total.parse().ok());
            let is_last = items.is_empty() || total.is_some_and(|total: usize| seen >= total);
            Ok(Page { items, next: (!is_last).then(|| page_url(number)) })
        })
    }

    fn team_members(&self, team: &str) -> Result<Vec<String>, ForgeError> {
        let (organization, name) = self.shared.organization_and_team(team);
        let base = self.client().base();
        let organization = percent_encode(organization);
        let teams: Vec<Team> = self.list(&format!("{base}/orgs/{organization}/teams"))?;
        let team = teams.iter().find(|team| team.name.eq_ignore_ascii_case(name));
        let id = team.ok_or(ForgeError::NoSuchTeam { advice: TEAM_PERMISSION })?.id;
        let members: Vec<User> = self.list(&format!("{base}/teams/{id}/members"))?;
        Ok(members.into_iter().filter_map(User::name).collect())
    }
}

impl Forge for Gitea<'_> {
    fn client(&self) -> &Client<'_> {
        self.shared.client()
    }

    fn own_account(&self) -> Result<Option<String>, ForgeError> {
        match wire::own_account(self.client()) {
            // A job's token belongs to no user, so it may not ask.
            Err(ForgeError::Refused { status: 401 | 403, .. }) if running_on() == Some(Platform::Gitea) => {
                let forgejo = std::env::var_os("FORGEJO_ACTIONS").is_some();
                Ok(Some(if forgejo { "forgejo-actions" } else { "gitea-actions" }.to_owned()))
            }
            answer => answer.map(Some),
        }
    }

    fn proposal(&self) -> Result<Proposal, ForgeError> {
        self.shared.proposal().map_err(|error| error.needing(READ_PERMISSION))
    }

    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
        self.shared.comments(wanted)
    }

    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError> {
        self.shared.create_comment(body)
    }

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        self.shared.edit_comment(comment, body)
    }

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError> {
        self.shared.delete_comment(comment)
    }

    fn reviews(&self) -> Result<Vec<Review>, ForgeError> {
        let reviews = self.list(&format!("{}/reviews", self.shared.pull_url()));
        let reviews: Vec<PullReview> = reviews.map_err(|error| error.needing(READ_PERMISSION))?;
        Ok(reviews.into_iter().filter_map(PullReview::submitted).collect())
    }

    fn members(&self, team: &str) -> Result<Vec<String>, ForgeError> {
        self.team_members(team).map_err(|error| error.needing(TEAM_PERMISSION))
    }

    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError> {
        self.shared.set_status(commit, status).map_err(|error| error.needing(STATUS_PERMISSION))
    }
}
