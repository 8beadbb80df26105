//! Azure DevOps Services and Server. A vote does not say which commit it was given on, so it has no reviews to offer.

use std::cell::OnceCell;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::client::{Client, Page, Repeat};
use super::{Comment, Forge, ForgeError, Proposal, Status};
use crate::approval::Integrity;
use crate::render::percent_encode;

/// The newest that Azure DevOps Server 2022 has.
const VERSION: &str = "api-version=7.0";
const TEAM_PERMISSION: &str = "check the team's name, and use a token with the scope `Project and Team (read)` whose \
    account may view the project; a security group is not a team";
const STATUS_PERMISSION: &str =
    "allow the token's account `Contribute to pull requests`, and give a personal token the scope `Code (status)`";

pub struct AzureDevops<'a> {
    client: Client<'a>,
    /// Encoded for a URL, as is `repository`.
    project: String,
    repository: String,
    own_identity: OnceCell<OwnIdentity>,
}

struct OwnIdentity {
    id: String,
    account: String,
}

#[derive(Deserialize)]
struct List<T> {
    value: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    id: String,
    /// The sign-in name. The display name beside it is whatever its owner likes.
    unique_name: Option<String>,
    /// A group.
    #[serde(default)]
    is_container: bool,
    #[serde(default)]
    inactive: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    created_by: Identity,
}

/// One push to the pull request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Iteration {
    id: u64,
    source_ref_commit: Commit,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    commit_id: String,
}

#[derive(Deserialize)]
struct Thread {
    id: u64,
    #[serde(default)]
    comments: Vec<ThreadComment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadComment {
    id: u64,
    author: Option<Identity>,
    content: Option<String>,
    comment_type: Option<String>,
    published_date: Option<Timestamp>,
    /// `lastUpdatedDate` moves with a like too.
    last_content_updated_date: Option<Timestamp>,
    #[serde(default)]
    is_deleted: bool,
}

impl ThreadComment {
    /// The server writes its own comments in a person's name, and they quote titles and branch names.
    fn is_wanted(&self, wanted: &dyn Fn(&str) -> bool) -> bool {
        let is_system = self.comment_type.as_deref() == Some("system");
        !self.is_deleted && !is_system && self.content.as_deref().is_some_and(wanted)
    }
}

#[derive(Deserialize)]
struct Member {
    identity: Identity,
}

impl<'a> AzureDevops<'a> {
    pub fn new(client: Client<'a>) -> Self {
        let (project, repository) = client.target.owner_and_name();
        let project = percent_encode(project);
        let repository = percent_encode(repository);
        Self { client, project, repository, own_identity: OnceCell::new() }
    }

    /// `route` is empty, or starts with a slash.
    fn pull_url(&self, route: &str) -> String {
        let Self { client, project, repository, .. } = self;
        let number = client.target.number;
        format!(
            "{}/{project}/_apis/git/repositories/{repository}/pullRequests/{number}{route}?{VERSION}",
            client.base()
        )
    }

    fn comment_url(&self, comment: &Comment) -> String {
        self.pull_url(&format!("/threads/{}/comments/{}", comment.thread.unwrap_or_default(), comment.id))
    }

    fn thread_page(&self, thread: u64) -> String {
        let Self { client, project, repository, .. } = self;
        let number = client.target.number;
        format!("{}/{project}/_git/{repository}/pullrequest/{number}?discussionId={thread}", client.base())
    }

    fn own_identity(&self) -> Result<&OwnIdentity, ForgeError> {
        if let Some(known) = self.own_identity.get() {
            return Ok(known);
        }
        let connection: Value = self.client.get(&format!("{}/_apis/connectionData", self.client.base()))?;
        let user = &connection["authenticatedUser"];
        let id = user["id"].as_str().ok_or_else(|| self.client.unexpected("a connection without a user"))?;
        let account = user["properties"]["Account"]["$value"].as_str().unwrap_or(id);
        Ok(self.own_identity.get_or_init(|| OwnIdentity { id: id.to_owned(), account: account.to_owned() }))
    }

    /// The build service has another name in each route, so the token's own account is known by its id.
    fn account(&self, identity: Identity) -> Result<String, ForgeError> {
        let own = self.own_identity()?;
        if identity.id.eq_ignore_ascii_case(&own.id) {
            return Ok(own.account.clone());
        }
        Ok(identity.unique_name.filter(|name| !name.is_empty()).unwrap_or(identity.id))
    }

    fn comment(&self, thread: u64, comment: ThreadComment) -> Result<Comment, ForgeError> {
        Ok(Comment {
            id: comment.id,
            thread: Some(thread),
            author: comment.author.map(|author| self.account(author)).transpose()?,
            body: comment.content.unwrap_or_default(),
            integrity: Integrity::from_times(comment.published_date, comment.last_content_updated_date),
            url: Some(self.thread_page(thread)),
            ..Comment::default()
        })
    }

    /// Newest first.
    fn iterations(&self) -> Result<Vec<Iteration>, ForgeError> {
        let mut iterations = self.client.get::<List<Iteration>>(&self.pull_url("/iterations"))?.value;
        iterations.sort_by_key(|iteration| std::cmp::Reverse(iteration.id));
        Ok(iterations)
    }

    fn team_members(&self, team: &str) -> Result<Vec<Member>, ForgeError> {
        let team = percent_encode(team);
        let (project, team) = team.split_once('/').unwrap_or((&self.project, &team));
        let first = format!("{}/_apis/projects/{project}/teams/{team}/members?{VERSION}&$top=100", self.client.base());
        let mut seen = 0;
        // No page says whether it is the last, and the server may choose a smaller size.
        self.client.pages(&first, |reply| {
            let items = self.client.parse::<List<Member>>(reply)?.value;
            seen += items.len();
            Ok(Page { next: (!items.is_empty()).then(|| format!("{first}&$skip={seen}")), items })
        })
    }
}

impl Forge for AzureDevops<'_> {
    fn client(&self) -> &Client<'_> {
        &self.client
    }

    fn own_account(&self) -> Result<Option<String>, ForgeError> {
        Ok(Some(self.own_identity()?.account.clone()))
    }

    /// The pull request itself names only the commit of its last trial merge, which may be behind.
    fn proposal(&self) -> Result<Proposal, ForgeError> {
        let pull: Pull = self.client.get(&self.pull_url(""))?;
        let head = self.iterations()?.into_iter().next().map(|newest| newest.source_ref_commit.commit_id);
        Proposal::checked(&self.client, Some(self.account(pull.created_by)?), head.unwrap_or_default())
    }

    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
        let mut found = Vec::new();
        for Thread { id, comments } in self.client.get::<List<Thread>>(&self.pull_url("/threads"))?.value {
            found.extend(comments.into_iter().filter(|comment| comment.is_wanted(wanted)).map(|comment| (id, comment)));
        }
        found.sort_by_key(|(thread, comment)| (comment.published_date, *thread, comment.id));
        found.into_iter().map(|(thread, comment)| self.comment(thread, comment)).collect()
    }

    /// The thread gets no status: an active one would have to be resolved before the merge, and a closed one is folded.
    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError> {
        let body = json!({"comments": [{"parentCommentId": 0, "content": body, "commentType": "text"}]});
        let reply = self.client.send(&Method::POST, &self.pull_url("/threads"), Some(&body), Repeat::Harmful)?;
        let Thread { id, comments } = self.client.parse(&reply)?;
        self.comment(id, comments.into_iter().next().ok_or_else(|| self.client.unexpected("an empty thread"))?)
    }

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        self.client.change(&Method::PATCH, &self.comment_url(comment), Some(&json!({"content": body})))
    }

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError> {
        self.client.change(&Method::DELETE, &self.comment_url(comment), None)
    }

    /// Direct members only. A team without a project before it belongs to the repository's.
    fn members(&self, team: &str) -> Result<Vec<String>, ForgeError> {
        let members = self.team_members(team).map_err(|error| error.needing(TEAM_PERMISSION))?;
        let identities = members.into_iter().map(|member| member.identity);
        let people = identities.filter(|identity| !identity.is_container && !identity.inactive);
        people.map(|person| self.account(person)).collect()
    }

    /// A branch policy reads the pull request's statuses, not the commit's. The iteration ties one to the commit.
    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError> {
        let iteration = self.iterations()?.into_iter().find(|pushed| pushed.source_ref_commit.commit_id == commit);
        let iteration = iteration.ok_or_else(|| self.client.unexpected("a head that was never pushed"))?;
        let context = match status.name.rsplit_once('/').filter(|(_, name)| !name.is_empty()) {
            Some((genre, name)) => json!({"genre": genre, "name": name}),
            None => json!({"name": status.name}),
        };
        let state = if status.is_success { "succeeded" } else { "failed" };
        let body = json!({
            "iterationId": iteration.id, "context": context, "state": state, "description": status.description,
            "targetUrl": status.url
        });
        let url = self.pull_url("/statuses");
        self.client.change(&Method::POST, &url, Some(&body)).map_err(|error| error.needing(STATUS_PERMISSION))
    }
}
