//! GitHub and GitLab, whose routes have the same shape.

use serde_json::{Value, json};

use super::{Answer, Comment, Kind, Request, State, TOKEN, TOUCHED_AT, WRITTEN_AT, answer};

impl State {
    pub(super) fn route_as_github_or_gitlab(&mut self, request: &Request) -> Answer {
        let (header, credentials, thread, one, edit) = match self.kind {
            Kind::Github => (
                "authorization",
                format!("Bearer {TOKEN}"),
                "/api/v3/repos/acme/infra/issues/12/comments",
                "/api/v3/repos/acme/infra/issues/comments/",
                "PATCH",
            ),
            _ => (
                "private-token",
                TOKEN.to_owned(),
                "/api/v4/projects/7/merge_requests/12/notes",
                "/api/v4/projects/7/merge_requests/12/notes/",
                "PUT",
            ),
        };
        let is_bearer = request.headers.get("authorization") == Some(&format!("Bearer {TOKEN}"));
        if (request.headers.get(header) != Some(&credentials) && !is_bearer)
            || !request.headers.contains_key("user-agent")
        {
            return answer(401, json!({"message": format!("Bad credentials {:?}", request.headers.get(header))}));
        }
        let path = request.path.replace("acme%2Fplatform%2Finfra", "7").replace("repositories/99", "repos/acme/infra");
        let (path, query) = path.split_once('?').unwrap_or((&path, ""));
        if let Some(answer) = self.beyond_comments(request, path, query) {
            return answer;
        }
        let position = self.position_of(path.strip_prefix(one));
        let text = request.body["body"].as_str().unwrap_or_default();
        match (request.method.as_str(), path, position) {
            ("GET", "/api/v3/user", _) => answer(403, json!({"message": "Resource not accessible by integration"})),
            ("POST", "/api/graphql", _) => answer(200, json!({"data": self.graphql(&request.body)})),
            ("GET", "/api/v4/user", _) => answer(200, json!({"id": 5, "username": self.login})),
            ("GET", ..) if path == thread => {
                let comments: Vec<_> = self.comments.iter().map(|comment| self.json(comment)).collect();
                self.page(&comments, path, query)
            }
            ("POST", ..) if path == thread => {
                let comment = self.add(self.login, text);
                answer(201, self.json(&comment))
            }
            (method, _, Some(position)) if method == edit => {
                text.clone_into(&mut self.comments[position].body);
                answer(200, self.json(&self.comments[position]))
            }
            ("DELETE", _, Some(position)) => {
                self.comments.remove(position);
                answer(204, Value::Null)
            }
            _ => answer(404, json!({"message": "Not Found"})),
        }
    }

    fn beyond_comments(&mut self, request: &Request, path: &str, query: &str) -> Option<Answer> {
        if let Some(fixed) = self.fixed_answer(path) {
            return Some(fixed);
        }
        let (repository, teams, pull, name_key, states) = match self.kind {
            Kind::Github => {
                ("/api/v3/repos/acme/infra/", "/api/v3/orgs/", "pulls/12", "context", ["success", "failure"])
            }
            _ => ("/api/v4/projects/7/", "/api/v4/groups/", "merge_requests/12", "name", ["success", "failed"]),
        };
        if let Some(team) = path.strip_prefix(teams).and_then(|rest| rest.strip_suffix("/members")) {
            return self.teams.get(team).map(|members| self.page(members, path, query));
        }
        let route = path.strip_prefix(repository)?;
        if let Some(commit) = route.strip_prefix("statuses/").filter(|_| request.method == "POST") {
            let (name, state) = (request.body[name_key].as_str()?, request.body["state"].as_str()?);
            if !states.contains(&state) || request.body["description"].as_str().is_some_and(|text| text.len() > 140) {
                return Some(answer(422, json!({"message": "Validation Failed"})));
            }
            self.statuses.push(format!("{commit} {name} {}", state.replace("failed", "failure")));
            return Some(answer(201, json!({})));
        }
        match (route.strip_prefix(pull)?, self.kind) {
            ("", Kind::Github) => Some(answer(
                200,
                json!({"user": {"login": self.author}, "head": {"sha": self.head}, "base": {"ref": "main"}}),
            )),
            ("", Kind::Gitlab) => Some(answer(
                200,
                json!({"author": {"username": self.author}, "sha": self.head, "head_pipeline": {"id": 70}}),
            )),
            ("/reviews", Kind::Github) => Some(self.page(&self.reviews, path, query)),
            _ => None,
        }
    }

    fn graphql(&self, request: &Value) -> Value {
        let query = request["query"].as_str().unwrap();
        if query.contains("viewer") {
            return json!({"viewer": {"login": self.login}});
        }
        if let Some(ids) = request["variables"]["ids"].as_array() {
            let find = |id: &Value| self.comments.iter().find(|comment| *id == format!("IC_{}", comment.id));
            let node = |comment: &Comment| json!({"lastEditedAt": comment.is_edited.then_some(WRITTEN_AT)});
            return json!({"nodes": ids.iter().map(|id| find(id).map(node)).collect::<Vec<_>>()});
        }
        let is_asked =
            |note: &&Comment| query.contains(&format!(r#"note{0}: note(id: "gid://gitlab/Note/{0}")"#, note.id));
        let editor =
            |note: &Comment| json!({"lastEditedBy": note.is_edited.then(|| json!({"id": "gid://gitlab/User/3"}))});
        self.comments.iter().filter(is_asked).map(|note| (format!("note{}", note.id), editor(note))).collect()
    }

    fn page(&self, items: &[Value], path: &str, query: &str) -> Answer {
        let number = query.split('&').find_map(|pair| pair.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
        let page = answer(200, self.one_page(items, (number - 1) * self.page_size).into());
        let link =
            |number| format!("<{}{}?page={number}>", self.url, path.replace("repos/acme/infra", "repositories/99"));
        match (self.kind, items.len() > number * self.page_size) {
            (Kind::Github, true) => {
                page.with("link", format!(r#"{}; rel="first", {}; rel="next""#, link(1), link(number + 1)))
            }
            (Kind::Github, false) => page.with("link", format!(r#"{}; rel="first""#, link(1))),
            (_, true) => page.with("x-next-page", number + 1),
            (_, false) => page.with("x-next-page", ""),
        }
    }

    fn json(&self, Comment { id, author, body, is_touched, .. }: &Comment) -> Value {
        let mut comment = match self.kind {
            Kind::Github => json!({"id": id, "node_id": format!("IC_{id}"), "body": body, "user": {"login": author}}),
            _ => json!({"id": id, "body": body, "author": {"username": author}, "system": false}),
        };
        comment["created_at"] = WRITTEN_AT.into();
        comment["updated_at"] = if *is_touched { TOUCHED_AT } else { WRITTEN_AT }.into();
        comment
    }
}
