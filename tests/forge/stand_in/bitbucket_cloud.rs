//! Bitbucket Cloud, after Atlassian's OpenAPI file, as seen with a repository's access token or a person's API token.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Answer, Comment, Request, State, TOKEN, answer};

const REPOSITORY: &str = "/2.0/repositories/acme/infra";
const BRANCH: &str = "feature";

fn refusal(status: u16, message: &str) -> Answer {
    answer(status, json!({"type": "error", "error": {"message": message}}))
}

/// Everyone has chosen the nickname of an approver.
pub fn account(id: &str) -> Value {
    let kind = if id.ends_with("[bot]") { "app_user" } else { "user" };
    json!({"type": kind, "account_id": id, "uuid": "{0}", "nickname": "dana", "display_name": "dana"})
}

fn comment(Comment { id, author, body, is_edited, .. }: &Comment) -> Value {
    let updated = if *is_edited { "2026-01-05T10:00:04.500000+00:00" } else { "2026-01-05T10:00:01.006206+00:00" };
    json!({
        "id": id, "user": account(author), "content": {"raw": body, "markup": "markdown"}, "deleted": false,
        "created_on": "2026-01-05T10:00:00.990000+00:00", "updated_on": updated, "pending": false
    })
}

pub fn route(state: &mut State, request: &Request) -> Answer {
    let of_a_person = format!("Basic {}", BASE64_STANDARD.encode(format!("gate@example.com:{TOKEN}")));
    let is_person = request.header("authorization") == of_a_person;
    if !is_person && request.header("authorization") != format!("Bearer {TOKEN}") {
        return refusal(401, &format!("Token is invalid: {}", request.header("authorization")));
    }
    if let Some(fixed) = state.fixed_answer(request.route()) {
        return fixed;
    }
    match request.route() {
        "/2.0/user" if is_person => return answer(200, account(state.login)),
        "/2.0/user" => return refusal(403, "This API is not accessible by this authentication mechanism"),
        _ => {}
    }
    let Some(route) = request.route().strip_prefix(REPOSITORY) else { return refusal(404, "Repository not found") };
    let short_head = &state.head[..12];
    match (request.method.as_str(), route) {
        ("GET", "/pullrequests/12") => {
            let source = json!({"branch": {"name": BRANCH}, "commit": {"hash": short_head}});
            let participants = json!([{"user": account("dana"), "approved": true, "state": "approved"}]);
            answer(200, json!({"author": account(state.author), "source": source, "participants": participants}))
        }
        ("GET", _) if route == format!("/commit/{short_head}") => answer(200, json!({"hash": state.head})),
        ("POST", _) if route == format!("/commit/{}/statuses/build", state.head) => set_status(state, &request.body),
        ("GET", "/pullrequests/12/comments") => comments(state, request),
        ("POST", "/pullrequests/12/comments") => {
            answer(201, comment(&state.add(state.login, request.body["content"]["raw"].as_str().unwrap())))
        }
        _ => change_comment(state, request, route),
    }
}

fn comments(state: &State, request: &Request) -> Answer {
    let number = request.number("page").unwrap_or(1);
    let all: Vec<_> = state.comments.iter().map(comment).collect();
    let mut page = json!({"page": number, "values": state.one_page(&all, (number - 1) * state.page_size)});
    if all.len() > number * state.page_size {
        page["next"] = format!("{}{}?pagelen=100&page={}", state.url, request.route(), number + 1).into();
    }
    answer(200, page)
}

fn change_comment(state: &mut State, request: &Request, route: &str) -> Answer {
    let Some(position) = state.position_of(route.strip_prefix("/pullrequests/12/comments/")) else {
        return refusal(404, "Not found");
    };
    match request.method.as_str() {
        _ if state.comments[position].author != state.login => return refusal(403, "Forbidden"),
        "PUT" => state.rewrite(position, &request.body["content"]["raw"]),
        "DELETE" => drop(state.comments.remove(position)),
        _ => return refusal(405, "Method not allowed"),
    }
    answer(200, Value::Null)
}

fn set_status(state: &mut State, status: &Value) -> Answer {
    if status["key"].as_str().is_none_or(|key| key.len() > 40) || status["refname"] != BRANCH {
        return refusal(400, "key: Ensure this value has at most 40 characters");
    }
    state.add_build_status(status)
}
