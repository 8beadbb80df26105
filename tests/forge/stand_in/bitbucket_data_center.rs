//! Bitbucket Data Center, after Atlassian's OpenAPI file, as seen with a project's access token.

use serde_json::{Value, json};

use super::{Answer, Comment, Request, State, TOKEN, answer};

const API: &str = "/bitbucket/rest/api/latest";

fn refusal(status: u16, message: &str) -> Answer {
    answer(status, json!({"errors": [{"context": null, "message": message}]}))
}

pub fn user(name: &str) -> Value {
    json!({"name": name, "displayName": "dana", "active": true})
}

/// A comment has one version as written, and one once edited.
fn comment(Comment { id, author, body, is_edited, .. }: &Comment) -> Value {
    json!({"id": id, "version": u8::from(*is_edited), "text": body, "author": user(author), "state": "OPEN"})
}

fn page(state: &State, request: &Request, items: &[Value]) -> Answer {
    let start = request.number("start").unwrap_or(0);
    let next = Some(start + state.page_size).filter(|next| *next < items.len());
    answer(200, json!({"values": state.one_page(items, start), "isLastPage": next.is_none(), "nextPageStart": next}))
}

pub fn route(state: &mut State, request: &Request) -> Answer {
    if request.header("authorization") != format!("Bearer {TOKEN}") {
        return refusal(401, &format!("Authentication failed: {}", request.header("authorization")));
    }
    let answer = state.fixed_answer(request.route()).unwrap_or_else(|| signed_in(state, request));
    answer.with("X-AUSERNAME", state.login.replace('/', "%2F"))
}

fn signed_in(state: &mut State, request: &Request) -> Answer {
    let path = request.route().strip_prefix(API).unwrap_or_default();
    if path == "/users" {
        let members = request.parameter("group").and_then(|group| state.teams.get(group));
        return page(state, request, members.map_or(&[], Vec::as_slice));
    }
    let Some(route) = path.strip_prefix("/projects/acme/repos/infra") else { return refusal(404, "No repository") };
    match (request.method.as_str(), route) {
        ("GET", "/pull-requests/12") => {
            answer(200, json!({"author": {"user": user(state.author)}, "fromRef": {"latestCommit": state.head}}))
        }
        ("GET", "/pull-requests/12/participants") => page(state, request, &state.reviews),
        ("GET", "/pull-requests/12/activities") => {
            let added = |added| json!({"action": "COMMENTED", "commentAction": "ADDED", "comment": comment(added)});
            let newest_first = state.comments.iter().rev().map(added).chain([json!({"action": "OPENED"})]);
            page(state, request, &newest_first.collect::<Vec<_>>())
        }
        ("POST", "/pull-requests/12/comments") => {
            answer(201, comment(&state.add(state.login, request.body["text"].as_str().unwrap())))
        }
        ("POST", _) if route == format!("/commits/{}/builds", state.head) => {
            assert_eq!(request.body["parent"], request.body["key"]);
            state.add_build_status(&request.body)
        }
        _ => one_comment(state, request, route),
    }
}

fn one_comment(state: &mut State, request: &Request, route: &str) -> Answer {
    let Some(position) = state.position_of(route.strip_prefix("/pull-requests/12/comments/")) else {
        return refusal(404, "Not found");
    };
    let current = comment(&state.comments[position]);
    match request.method.as_str() {
        "GET" => return answer(200, current),
        "PUT" if request.body["version"] == current["version"] => state.rewrite(position, &request.body["text"]),
        "DELETE" if json!(request.number("version")) == current["version"] => drop(state.comments.remove(position)),
        _ => return refusal(409, "You are attempting to modify a comment based on out-of-date information"),
    }
    answer(200, Value::Null)
}
