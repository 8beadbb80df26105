//! A loopback server that answers the routes of one pull request as GitHub or GitLab does, with faults to order.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub const TOKEN: &str = "token-of-the-stand-in";
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const WRITTEN_AT: &str = "2026-01-05T10:00:00Z";
const TOUCHED_AT: &str = "2026-01-05T10:07:00Z";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// As seen with a workflow's or an app's token, which may not ask `/user`.
    Github,
    Gitlab,
}

#[derive(Clone, Debug)]
pub struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

pub fn answer(status: u16, body: Value) -> Answer {
    Answer { status, headers: Vec::new(), body }
}

impl Answer {
    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }
}

#[derive(Clone)]
pub enum Fault {
    Refuse(Answer),
    CarryOutThen(Answer),
    CarryOutThenHang,
    Hang,
}

#[derive(Debug, Clone)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub is_edited: bool,
    /// Whether its time has moved, which an edit in the first second does not do, and a reaction on GitLab does.
    pub is_touched: bool,
}

pub struct State {
    kind: Kind,
    url: String,
    pub login: &'static str,
    pub comments: Vec<Comment>,
    /// Small at first, so that a few items take several pages.
    pub page_size: usize,
    pub head: String,
    pub reviews: Vec<Value>,
    /// By the path between `orgs` or `groups` and `members`. Any other team is refused.
    pub teams: HashMap<&'static str, Vec<Value>>,
    /// Each as "commit name state".
    pub statuses: Vec<String>,
    /// Fixed answers, by the end of the path.
    pub fixed: HashMap<String, Answer>,
    /// Each as "METHOD path".
    pub requests: Vec<String>,
    faults: VecDeque<(&'static str, Fault)>,
}

pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start(kind: Kind) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let login = if kind == Kind::Github { "github-actions[bot]" } else { "project_7_bot" };
        let state = State {
            kind,
            url: url.clone(),
            login,
            comments: Vec::new(),
            page_size: 2,
            head: COMMIT.to_owned(),
            reviews: Vec::new(),
            teams: HashMap::new(),
            statuses: Vec::new(),
            fixed: HashMap::new(),
            requests: Vec::new(),
            faults: VecDeque::new(),
        };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || serve(&stream, &state));
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The next request about comments with this method meets the fault.
    pub fn fail(&self, method: &'static str, fault: Fault) -> &Self {
        self.state().faults.push_back((method, fault));
        self
    }

    pub fn count(&self, method: &str) -> usize {
        self.state().requests.iter().filter(|request| request.starts_with(method) && is_about_comments(request)).count()
    }

    pub fn bodies(&self) -> Vec<String> {
        self.state().comments.iter().map(|comment| comment.body.clone()).collect()
    }
}

fn is_about_comments(path: &str) -> bool {
    path.contains("/comments") || path.contains("/notes")
}

struct Request {
    method: String,
    path: String,
    headers: HashMap<String, String>,
    body: Value,
}

fn read_request(reader: &mut impl BufRead) -> Option<Request> {
    let mut lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = first.split(' ').map(str::to_owned);
    Some(Request {
        method: words.next()?,
        path: words.next()?,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    while let Some(request) = read_request(&mut reader) {
        let Some(Answer { status, headers, body }) = state.lock().unwrap().meet(&request) else { break };
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let reply = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
        stream.write_all(reply.as_bytes()).unwrap();
    }
    // Says nothing until the client gives up.
    let _ = reader.read_to_end(&mut Vec::new());
}

impl State {
    pub fn add(&mut self, author: &str, body: &str) -> Comment {
        let id = self.comments.last().map_or(1, |last| last.id + 1);
        self.comments.push(Comment {
            id,
            author: author.to_owned(),
            body: body.to_owned(),
            is_edited: false,
            is_touched: false,
        });
        self.comments.last().unwrap().clone()
    }

    /// Fills `platform`, a team of the organization `acme`.
    pub fn set_team(&mut self, accounts: &[&str]) {
        let (team, member): (_, fn(&&str) -> Value) = match self.kind {
            Kind::Github => ("acme/teams/platform", |name| json!({"login": name})),
            Kind::Gitlab => {
                ("acme%2Fplatform", |name| json!({"username": name, "state": "active", "access_level": 30}))
            }
        };
        self.teams.insert(team, accounts.iter().map(member).collect());
    }

    fn meet(&mut self, request: &Request) -> Option<Answer> {
        self.requests.push(format!("{} {}", request.method, request.path));
        let is_due = |(method, _): &mut (&str, Fault)| *method == request.method && is_about_comments(&request.path);
        match self.faults.pop_front_if(is_due).map(|(_, fault)| fault) {
            None => Some(self.route(request)),
            Some(Fault::Refuse(answer)) => Some(answer),
            Some(Fault::Hang) => None,
            Some(late) => {
                self.route(request);
                if let Fault::CarryOutThen(answer) = late { Some(answer) } else { None }
            }
        }
    }

    fn route(&mut self, request: &Request) -> Answer {
        // As a proxy, it is its own far end.
        if request.method == "CONNECT" {
            return answer(200, Value::Null);
        }
        let (header, credentials, thread, one, edit) = match self.kind {
            Kind::Github => (
                "authorization",
                format!("Bearer {TOKEN}"),
                "/api/v3/repos/acme/infra/issues/12/comments",
                "/api/v3/repos/acme/infra/issues/comments/",
                "PATCH",
            ),
            Kind::Gitlab => (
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
        let id = path.strip_prefix(one).and_then(|id| id.parse().ok());
        let position = self.comments.iter().position(|comment| Some(comment.id) == id);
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
        if let Some((_, fixed)) = self.fixed.iter().find(|(end, _)| path.ends_with(end.as_str())) {
            return Some(fixed.clone());
        }
        let (repository, teams, pull, name_key, states) = match self.kind {
            Kind::Github => {
                ("/api/v3/repos/acme/infra/", "/api/v3/orgs/", "pulls/12", "context", ["success", "failure"])
            }
            Kind::Gitlab => {
                ("/api/v4/projects/7/", "/api/v4/groups/", "merge_requests/12", "name", ["success", "failed"])
            }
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
                json!({"user": {"login": "author"}, "head": {"sha": self.head}, "base": {"ref": "main"}}),
            )),
            ("", Kind::Gitlab) => Some(answer(
                200,
                json!({"author": {"username": "author"}, "sha": self.head, "head_pipeline": {"id": 70}}),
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
        let page =
            answer(200, items.iter().skip((number - 1) * self.page_size).take(self.page_size).cloned().collect());
        let link =
            |number| format!("<{}{}?page={number}>", self.url, path.replace("repos/acme/infra", "repositories/99"));
        match (self.kind, items.len() > number * self.page_size) {
            (Kind::Github, true) => {
                page.with("link", format!(r#"{}; rel="first", {}; rel="next""#, link(1), link(number + 1)))
            }
            (Kind::Github, false) => page.with("link", format!(r#"{}; rel="first""#, link(1))),
            (Kind::Gitlab, true) => page.with("x-next-page", number + 1),
            (Kind::Gitlab, false) => page.with("x-next-page", ""),
        }
    }

    fn json(&self, Comment { id, author, body, is_touched, .. }: &Comment) -> Value {
        let mut comment = match self.kind {
            Kind::Github => json!({"id": id, "node_id": format!("IC_{id}"), "body": body, "user": {"login": author}}),
            Kind::Gitlab => json!({"id": id, "body": body, "author": {"username": author}, "system": false}),
        };
        comment["created_at"] = WRITTEN_AT.into();
        comment["updated_at"] = if *is_touched { TOUCHED_AT } else { WRITTEN_AT }.into();
        comment
    }
}
