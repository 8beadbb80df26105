//! `comment` against stand-ins for the forges.

use std::process::Command;

use serde_json::json;

use crate::forge::stand_in::{COMMIT, Fault, Kind, StandIn, TOKEN, answer, azure_devops};
use crate::support::{Folder, Run, create, delete, plan};

const MARKER: &str = "<!-- plangate:review -->";

/// A CI job on pull request 12, with a blocking and a passing report at hand.
pub struct Job {
    pub server: StandIn,
    pub folder: Folder,
    pub kind: Kind,
}

impl Job {
    pub fn on(kind: Kind) -> Self {
        let job = Self { server: StandIn::start(kind), folder: Folder::new(), kind };
        let report = |entry| job.folder.check(&plan(&[entry]), &[]).stdout;
        job.folder.write("block.json", report(delete("aws_db_instance.main", json!({}))));
        job.folder.write("pass.json", report(create("aws_sns_topic.news", json!({}))));
        job.opened_from("acme/infra");
        job
    }

    pub fn opened_from(&self, repository: &str) {
        let head = json!({"sha": COMMIT, "repo": {"full_name": repository}});
        let pull_request = json!({"number": 12, "head": head, "base": {"repo": {"full_name": "acme/infra"}}});
        self.folder.write("event.json", json!({"pull_request": pull_request}).to_string());
    }

    pub fn with_variables(&self, mut command: Command) -> Command {
        match self.kind {
            Kind::Github => command
                .envs([("GITHUB_ACTIONS", "true"), ("GITHUB_REPOSITORY", "acme/infra"), ("GITHUB_TOKEN", TOKEN)])
                .env("GITHUB_EVENT_PATH", self.folder.path().join("event.json"))
                .env("GITHUB_API_URL", format!("{}/api/v3", self.server.url)),
            Kind::Gitlab => command
                .envs([("GITLAB_CI", "true"), ("CI_MERGE_REQUEST_IID", "12"), ("GITLAB_TOKEN", TOKEN)])
                .envs([("CI_MERGE_REQUEST_PROJECT_ID", "7"), ("CI_PROJECT_ID", "8"), ("CI_COMMIT_SHA", COMMIT)])
                .env("CI_API_V4_URL", format!("{}/api/v4", self.server.url)),
            Kind::AzureDevops => command
                .envs([("TF_BUILD", "True"), ("BUILD_REPOSITORY_PROVIDER", "TfsGit"), ("BUILD_BUILDID", "70")])
                .envs([("SYSTEM_TEAMPROJECTID", "acme"), ("BUILD_REPOSITORY_ID", "infra")])
                .envs([("SYSTEM_PULLREQUEST_PULLREQUESTID", "12"), ("SYSTEM_PULLREQUEST_SOURCECOMMITID", COMMIT)])
                .env("SYSTEM_ACCESSTOKEN", azure_devops::JOB_TOKEN)
                .env("SYSTEM_COLLECTIONURI", format!("{}/org/", self.server.url)),
            Kind::BitbucketCloud | Kind::BitbucketDataCenter => command
                .envs([("BITBUCKET_BUILD_NUMBER", "70"), ("BITBUCKET_REPO_FULL_NAME", "acme/infra")])
                .envs([("BITBUCKET_PR_ID", "12"), ("BITBUCKET_COMMIT", COMMIT), ("BITBUCKET_TOKEN", TOKEN)]),
        };
        command
    }

    /// No variable names Bitbucket's API, so without this flag a request would go to the real one.
    pub fn api_flag(&self) -> Option<String> {
        let path = match self.kind {
            Kind::BitbucketCloud => "2.0",
            Kind::BitbucketDataCenter => "bitbucket/rest/api/latest",
            Kind::Github | Kind::Gitlab | Kind::AzureDevops => return None,
        };
        Some(format!("--api-url={}/{path}", self.server.url))
    }

    fn marker(&self) -> &'static str {
        if self.api_flag().is_some() { "[//]: # (plangate:review)" } else { MARKER }
    }

    /// What a refusal to read or to comment should ask for.
    pub fn permission(&self) -> &'static str {
        match self.kind {
            Kind::Github => "pull-requests: write",
            Kind::Gitlab => "`api` scope",
            Kind::AzureDevops => "Contribute to pull requests",
            Kind::BitbucketCloud | Kind::BitbucketDataCenter => "may read the repository and its pull requests",
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.with_variables(self.folder.plangate());
        command.arg("comment").args(arguments).args(self.api_flag());
        command
    }

    fn comment(&self, arguments: &[&str]) -> Run {
        run(&mut self.command(arguments))
    }
}

#[track_caller]
fn run(command: &mut Command) -> Run {
    Run::of(&command.output().unwrap()).never_says(TOKEN)
}

/// Side by side, since the tests with retries spend their time asleep.
pub fn on(kinds: &[Kind], test: impl Fn(Job) + Sync) {
    std::thread::scope(|scope| {
        for kind in kinds {
            let named = std::thread::Builder::new().name(format!("{kind:?}"));
            named.spawn_scoped(scope, || test(Job::on(*kind))).unwrap();
        }
    });
}

pub fn on_each(test: impl Fn(Job) + Sync) {
    on(&[Kind::Github, Kind::Gitlab, Kind::AzureDevops, Kind::BitbucketCloud, Kind::BitbucketDataCenter], test);
}

fn refusal(status: u16, message: &str) -> Fault {
    Fault::Refuse(answer(status, json!({"message": message})))
}

fn refusal_with_wait(status: u16, seconds: u32) -> Fault {
    Fault::Refuse(answer(status, json!({"message": "Not now"})).with("retry-after", seconds))
}

#[test]
fn creates_one_comment_and_then_edits_it() {
    on_each(|job| {
        job.comment(&["block.json"]).exits(0).says("Created the comment");
        assert!(job.server.bodies()[0].contains("aws_db_instance.main"));
        job.comment(&["pass.json"]).exits(0).says("Updated the comment");
        job.comment(&["pass.json"]).exits(0).says("up to date");
        let [body] = &job.server.bodies()[..] else { panic!("not one comment") };
        assert!(body.starts_with(job.marker()), "{body}");
        assert!(body.contains("aws_sns_topic.news") && body.contains("0123456"), "{body}");
        assert_eq!(job.server.count("PATCH") + job.server.count("PUT"), 1);
    });
}

#[test]
fn finds_its_comment_on_a_late_page_and_leaves_look_alikes_alone() {
    on_each(|job| {
        let (login, marker) = (job.server.state().login, job.marker());
        let others = [
            ("author", format!("{marker}\n\ncopied")),
            ("other-app[bot]", format!("{marker}\n\ncopied")),
            (login, format!("> {marker}\n\nquoted")),
            (login, marker.replace("review", "review-2") + "\n\nanother pipeline"),
        ];
        for (author, body) in &others {
            job.server.state().add(author, body);
        }
        job.comment(&["block.json"]).exits(0).says("Created");
        job.comment(&["pass.json"]).exits(0).says("Updated");
        let bodies = job.server.bodies();
        assert_eq!(bodies[..4], others.map(|(_, body)| body));
        assert!(bodies.len() == 5 && bodies[4].contains("aws_sns_topic.news"));
    });
}

#[test]
fn an_app_finds_its_own_comment_and_not_the_workflows() {
    let job = Job::on(Kind::Github);
    job.comment(&["block.json"]).exits(0);
    job.server.state().login = "deployer[bot]";
    job.comment(&["block.json"]).exits(0).says("Created");
    job.comment(&["pass.json"]).exits(0).says("Updated");
    assert!(job.server.bodies()[0].contains("aws_db_instance.main"));
}

#[test]
fn each_key_has_its_own_comment() {
    let job = Job::on(Kind::Github);
    for key in ["prod", "prod/eu", "a --> b", "prod"] {
        job.comment(&["pass.json", "--key", key]).exits(0);
    }
    assert_eq!(job.server.bodies().len(), 3);
    assert!(job.server.bodies()[2].starts_with("<!-- plangate:a%20--%3E%20b -->\n"));
}

#[test]
fn removes_the_copy_that_a_racing_job_left() {
    on_each(|job| {
        let login = job.server.state().login;
        job.server.state().add(login, job.marker());
        job.server.state().add(login, job.marker());
        job.comment(&["pass.json"]).exits(0);
        assert_eq!(job.server.state().comments.iter().map(|comment| comment.id).collect::<Vec<_>>(), [1]);
    });
}

#[test]
fn waits_out_rate_limits() {
    on_each(|job| {
        let spent = answer(403, json!({})).with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", 1);
        job.server.fail("GET", refusal_with_wait(429, 0)).fail("POST", refusal_with_wait(403, 1));
        job.server.fail("POST", Fault::Refuse(spent));
        job.comment(&["block.json"]).exits(0).says("is limiting requests; waiting 1 s");
        assert_eq!((job.server.count("POST"), job.server.bodies().len()), (3, 1));
    });
}

#[test]
fn gives_up_on_a_limit_that_lasts() {
    on_each(|job| {
        job.server.fail("GET", refusal_with_wait(429, 3600));
        job.comment(&["block.json"]).exits(1).says("asks for a wait of 3600 s");
        assert_eq!(job.server.count("GET"), 1);
        for _ in 0..9 {
            job.server.fail("GET", refusal_with_wait(429, 0));
        }
        job.comment(&["block.json"]).exits(1).says("run the job again later");
        assert_eq!((job.server.count("GET"), job.server.count("POST")), (5, 0));
    });
}

#[test]
fn retries_server_errors_a_few_times() {
    on_each(|job| {
        job.server.fail("GET", refusal_with_wait(503, 0)).fail("POST", refusal(500, "Oops"));
        job.comment(&["block.json"]).exits(0).says("answered 500");
        for _ in 0..4 {
            job.server.fail("GET", refusal_with_wait(502, 0));
        }
        job.comment(&["pass.json"]).exits(1).says("answered 502").says("the fault is the server's");
        assert_eq!(job.server.bodies().len(), 1);
    });
}

#[test]
fn does_not_post_again_when_only_the_answer_was_lost() {
    on_each(|job| {
        job.server.fail("POST", Fault::CarryOutThen(answer(502, json!({}))));
        job.comment(&["block.json"]).exits(0);
        job.server.fail("POST", Fault::CarryOutThenHang);
        job.comment(&["block.json", "--key", "slow", "--timeout", "2"]).exits(0).says("did not answer");
        assert_eq!((job.server.count("POST"), job.server.bodies().len()), (2, 2));
    });
}

#[test]
fn does_not_post_again_while_a_request_may_still_arrive() {
    let job = Job::on(Kind::Github);
    job.server.fail("POST", Fault::Hang);
    job.comment(&["block.json", "--timeout", "2"]).exits(1).says("It was not sent again");
    assert_eq!(job.server.count("POST"), 1);
}

#[test]
fn explains_a_refusal_without_retrying() {
    on_each(|job| {
        job.server.fail("POST", refusal(403, "Forbidden"));
        job.comment(&["block.json"]).exits(1).says(job.permission()).never_says("fork");
        let errors = json!([{"message": "Body is too long (maximum is 65536 characters)"}]);
        job.server.fail("POST", Fault::Refuse(answer(422, json!({"message": "Validation Failed", "errors": errors}))));
        job.comment(&["block.json"]).exits(1).says("Body is too long").says("lower --max-bytes");
        assert_eq!(job.server.count("POST"), 2);
        job.comment(&["block.json", "--number", "13"]).exits(1).says("answered 404");
    });
}

#[test]
fn explains_the_read_only_token_of_a_fork() {
    let job = Job::on(Kind::Github);
    job.opened_from("someone/infra");
    job.server.fail("POST", refusal(403, "Resource not accessible by integration"));
    job.comment(&["block.json"]).exits(1).says("from a fork").says("read-only token");
}

#[test]
fn dependabot_is_told_of_the_permission_that_raises_its_token() {
    let job = Job::on(Kind::Github);
    job.server.fail("POST", refusal(403, "Resource not accessible by integration"));
    let mut command = job.command(&["block.json"]);
    run(command.env("GITHUB_ACTOR", "dependabot[bot]")).exits(1).says("pull-requests: write").never_says("read-only");
}

#[test]
fn does_not_repeat_a_token_that_the_server_quotes() {
    let job = Job::on(Kind::Gitlab);
    let mut command = job.command(&["block.json"]);
    run(command.env("GITLAB_TOKEN", "expired-secret")).exits(1).says("has expired").never_says("expired-secret");
    run(command.env("GITLAB_TOKEN", "two words")).exits(1).says("GITLAB_TOKEN holds a space").never_says("two words");
    run(command.env_remove("GITLAB_TOKEN")).exits(1).says("set GITLAB_TOKEN").says("CI_JOB_TOKEN cannot");
}

#[test]
fn follows_a_redirect_or_a_link_on_the_same_server_only() {
    on(&[Kind::Github, Kind::Gitlab], |job| {
        let other = StandIn::start(job.kind);
        let elsewhere = format!("{}/comments", other.url);
        job.server.fail("GET", Fault::Refuse(answer(302, json!({})).with("location", &elsewhere)));
        job.comment(&["block.json"]).exits(1).says("points to another server");
        job.server
            .fail("GET", Fault::Refuse(answer(200, json!([])).with("link", format!("<{elsewhere}>; rel=\"next\""))));
        job.comment(&["block.json"]).exits(1).says("points to another server");
        assert!(other.state().requests.is_empty());
    });
    let job = Job::on(Kind::Github);
    let renamed = answer(307, json!({})).with("location", "/api/v3/repositories/99/issues/12/comments");
    job.server.fail("POST", Fault::Refuse(renamed));
    job.comment(&["block.json"]).exits(0).says("Created");
}

#[test]
fn on_bitbucket_cloud_a_next_page_on_another_server_is_not_followed() {
    let (job, other) = (Job::on(Kind::BitbucketCloud), StandIn::start(Kind::BitbucketCloud));
    job.server.fail("GET", Fault::Refuse(answer(200, json!({"values": [], "next": other.url}))));
    job.comment(&["block.json"]).exits(1).says("points to another server");
    assert!(other.state().requests.is_empty());
}

#[test]
fn on_data_center_an_edit_whose_answer_was_lost_is_made_to_the_new_version() {
    let job = Job::on(Kind::BitbucketDataCenter);
    job.comment(&["block.json"]).exits(0);
    job.server.fail("PUT", Fault::CarryOutThen(answer(502, json!({})).with("retry-after", 0)));
    job.comment(&["pass.json"]).exits(0).says("/bitbucket/projects/acme/repos/infra/pull-requests/12/overview?");
    assert_eq!((job.server.count("PUT"), job.server.bodies().len()), (3, 1));
}

#[test]
fn a_personal_token_is_sent_as_a_password_and_is_not_repeated_in_any_form() {
    let cases =
        [(Kind::AzureDevops, "AZURE_DEVOPS_TOKEN", ""), (Kind::BitbucketCloud, "BITBUCKET_TOKEN", "gate@example.com:")];
    for (kind, variable, user) in cases {
        let job = Job::on(kind);
        job.server.state().login = "gate@example.com";
        let with = |report, token: &str| run(job.command(&[report]).env(variable, format!("{user}{token}")));
        with("block.json", TOKEN).exits(0).says("Created").never_says("warning");
        with("pass.json", TOKEN).exits(0).says("Updated");
        with("pass.json", "expired-secret").exits(1).says(": Basic (token))").says("has expired");
    }
}

#[test]
fn on_azure_flags_stand_in_for_the_environment_and_names_may_hold_spaces() {
    let job = Job::on(Kind::AzureDevops);
    run(job.command(&["block.json"]).env("BUILD_REPOSITORY_PROVIDER", "GitHub")).exits(1).says("give --platform");
    run(job.command(&["block.json"]).env_remove("SYSTEM_ACCESSTOKEN")).exits(1).says("$(System.AccessToken)");
    let mut command = job.folder.plangate();
    command.env("AZURE_DEVOPS_TOKEN", TOKEN).args(["comment", "block.json", "--platform", "azure-devops"]);
    run(&mut command).exits(1).says("give --repo PROJECT/NAME");
    run(command.args(["--repo", "My Project/infra"])).exits(1).says("give --api-url https://dev.azure.com/");
    run(command.arg(format!("--api-url={}/org", job.server.url))).exits(1).says("build validation policy");
    run(command.args(["--number", "12"])).exits(0).says("/org/My%20Project/_git/infra/pullrequest/12?discussionId=1");
}

#[test]
fn on_bitbucket_a_limit_above_its_own_is_refused() {
    let job = Job::on(Kind::BitbucketDataCenter);
    job.comment(&["block.json", "--max-bytes", "65536"]).exits(1).says("Bitbucket takes at most 32768");
    assert!(job.server.state().requests.is_empty());
}

#[test]
fn one_platforms_token_is_not_sent_to_another() {
    let job = Job::on(Kind::Github);
    let flags = ["--platform", "gitea", "--api-url", &job.server.url, "--repo", "acme/infra", "--number", "12"];
    job.comment(&[&["block.json"], &flags[..]].concat()).exits(1).says("set GITEA_TOKEN");
    assert!(job.server.state().requests.is_empty());
}

#[test]
fn goes_through_a_proxy_unless_told_not_to() {
    let job = Job::on(Kind::Github);
    let proxy = StandIn::start(Kind::Github);
    let mut command = job.command(&["block.json"]);
    run(command.env("HTTP_PROXY", &proxy.url)).exits(0);
    assert_eq!(proxy.state().requests[0], job.server.url.replace("http://", "CONNECT "));
    assert!(job.server.bodies().is_empty());
    run(command.env("NO_PROXY", "127.0.0.1")).exits(0);
    assert_eq!(job.server.bodies().len(), 1);
}

#[test]
fn flags_stand_in_for_the_environment() {
    let job = Job::on(Kind::Gitlab);
    let mut command = job.folder.plangate();
    command.env("GITLAB_TOKEN", TOKEN).args(["comment", "block.json"]);
    run(&mut command).exits(1).says("give --platform");
    command.args(["--platform", "gitlab", "--api-url", &format!("{}/api/v4/", job.server.url)]);
    run(&mut command).exits(1).says("give --repo");
    run(command.args(["--repo", "acme/platform/infra"])).exits(1).says("give --number");
    run(command.args(["--number", "12"])).exits(0).says("Created");
}

#[test]
fn refuses_what_is_not_a_repository_or_an_address() {
    let job = Job::on(Kind::Github);
    job.comment(&["block.json", "--repo", "infra"]).exits(1).says("is not a repository");
    job.comment(&["block.json", "--repo", "acme/.."]).exits(1).says("is not a repository");
    let with_password = job.server.url.replace("://", "://me:hunter2@");
    job.comment(&["block.json", "--api-url", &with_password]).exits(1).says("no user, password").never_says("hunter2");
    job.comment(&["block.json", "--max-bytes", "70000"]).exits(1).says("65536");
    assert!(job.server.state().requests.is_empty());
}

#[test]
fn a_dry_run_prints_what_would_be_posted_and_needs_nothing() {
    on_each(|job| {
        let printed = job.comment(&["block.json", "--dry-run"]).exits(0).stdout;
        assert!(job.server.state().requests.is_empty());
        job.comment(&["block.json"]).exits(0);
        assert_eq!(job.server.bodies(), [printed]);
        job.folder.run(&["comment", "block.json", "--dry-run"]).exits(0).says(MARKER);
    });
}
