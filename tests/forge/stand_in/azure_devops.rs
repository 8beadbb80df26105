//! Azure DevOps, after its REST API's reference for version 7, as seen with a pipeline's token or a personal one.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Answer, Comment, Request, State, TOKEN, TOUCHED_AT, WRITTEN_AT, answer};

/// A pipeline's token is a JWT.
pub const JOB_TOKEN: &str = "header.token-of-the-stand-in.signature";
const PULL: &str = "/org/acme/_apis/git/repositories/infra/pullRequests/12";
const FIRST_PUSH: &str = "1111111111111111111111111111111111111111";

fn refusal(status: u16, message: &str) -> Answer {
    answer(status, json!({"$id": "1", "message": message, "errorCode": 0}))
}

fn list(items: Vec<Value>) -> Answer {
    answer(200, json!({"count": items.len(), "value": items}))
}

/// Everyone has chosen the display name of an approver.
pub fn identity(account: &str) -> Value {
    json!({"id": format!("id-of-{account}"), "displayName": "dana", "uniqueName": account})
}

/// Each comment starts a thread, and so has the id 1.
fn thread(Comment { id, author, body, is_edited, is_touched }: &Comment) -> Value {
    let time = |has_moved: &bool| if *has_moved { TOUCHED_AT } else { WRITTEN_AT };
    let comment = json!({
        "id": 1, "parentCommentId": 0, "author": identity(author), "content": body, "commentType": "text",
        "publishedDate": WRITTEN_AT, "lastUpdatedDate": time(is_touched), "lastContentUpdatedDate": time(is_edited)
    });
    json!({"id": id, "comments": [comment], "isDeleted": false})
}

pub fn route(state: &mut State, request: &Request) -> Answer {
    let accepted = [format!("Bearer {JOB_TOKEN}"), format!("Basic {}", BASE64_STANDARD.encode(format!(":{TOKEN}")))];
    if !accepted.iter().any(|header| header == request.header("authorization")) {
        return match request.header("x-tfs-fedauthredirect") {
            "Suppress" => refusal(401, &format!("TF400813: not authorized: {}", request.header("authorization"))),
            _ => answer(203, json!("a sign-in page")),
        };
    }
    let path = request.route().replace("/My%20Project/", "/acme/");
    if let Some(fixed) = state.fixed_answer(&path) {
        return fixed;
    }
    if path == "/org/_apis/connectionData" {
        let properties = json!({"Account": {"$type": "System.String", "$value": "another-name-of-the-build-service"}});
        let user = json!({"id": format!("id-of-{}", state.login), "properties": properties});
        return answer(200, json!({"authenticatedUser": user}));
    }
    if request.parameter("api-version").is_none() {
        return refusal(400, "No api-version was supplied");
    }
    if let Some(team) = path.strip_prefix("/org/_apis/projects/").and_then(|rest| rest.strip_suffix("/members")) {
        let Some(members) = state.teams.get(team) else { return refusal(404, "The team does not exist") };
        return list(state.one_page(members, request.number("$skip").unwrap_or(0)));
    }
    let Some(route) = path.strip_prefix(PULL) else { return refusal(404, "TF401180: not found") };
    match (request.method.as_str(), route) {
        ("GET", "") => {
            answer(200, json!({"createdBy": identity(state.author), "lastMergeSourceCommit": {"commitId": FIRST_PUSH}}))
        }
        ("GET", "/iterations") => {
            let iteration = |id, commit: &str| json!({"id": id, "sourceRefCommit": {"commitId": commit}});
            list(vec![iteration(1, FIRST_PUSH), iteration(2, &state.head)])
        }
        ("POST", "/statuses") => set_status(state, &request.body),
        ("GET", "/threads") => list(state.comments.iter().map(thread).collect()),
        // With a status, the thread would hold up the merge or be folded.
        ("POST", "/threads") if request.body["status"].is_null() => {
            answer(200, thread(&state.add(state.login, request.body["comments"][0]["content"].as_str().unwrap())))
        }
        _ => change_comment(state, request, route),
    }
}

fn change_comment(state: &mut State, request: &Request, route: &str) -> Answer {
    let thread = route.strip_prefix("/threads/").and_then(|rest| rest.strip_suffix("/comments/1"));
    match (request.method.as_str(), state.position_of(thread)) {
        ("PATCH", Some(position)) => state.rewrite(position, &request.body["content"]),
        ("DELETE", Some(position)) => drop(state.comments.remove(position)),
        _ => return refusal(404, "not found"),
    }
    answer(200, Value::Null)
}

fn set_status(state: &mut State, status: &Value) -> Answer {
    let commit = if status["iterationId"] == 2 { &state.head } else { "no iteration of the head" };
    let context = [&status["context"]["genre"], &status["context"]["name"]].map(Value::as_str);
    let name = context.into_iter().flatten().collect::<Vec<_>>().join("/");
    let outcome = match status["state"].as_str() {
        Some("succeeded") => "success",
        Some("failed") => "failure",
        _ => return refusal(400, "Invalid state"),
    };
    state.statuses.push(format!("{commit} {name} {outcome}"));
    answer(200, json!({"id": 1}))
}
