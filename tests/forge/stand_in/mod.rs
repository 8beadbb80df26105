//! A loopback server that answers the routes of one pull request as a forge does, with faults to order.

pub mod azure_devops;
pub mod bitbucket_cloud;
pub mod bitbucket_data_center;
mod github_and_gitlab;

use std::collections::{HashMap, VecDeque};
use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::support::request::{Request, read_request};

pub const TOKEN: &str = "token-of-the-stand-in";
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const WRITTEN_AT: &str = "2026-01-05T10:00:00Z";
const TOUCHED_AT: &str = "2026-01-05T10:07:00Z";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// As seen with a workflow's or an app's token, which may not ask `/user`.
    Github,
    Gitlab,
    AzureDevops,
    BitbucketCloud,
    BitbucketDataCenter,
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
    /// Of the pull request.
    pub author: &'static str,
    pub comments: Vec<Comment>,
    /// Small at first, so that a few items take several pages.
    pub page_size: usize,
    pub head: String,
    pub reviews: Vec<Value>,
    /// By what names it in the route. Any other team is refused.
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
        let login = match kind {
            Kind::Github => "github-actions[bot]",
            Kind::Gitlab => "project_7_bot",
            Kind::AzureDevops => "Build\\7",
            Kind::BitbucketCloud => "gate[bot]",
            Kind::BitbucketDataCenter => "access-token-user/1/7",
        };
        let state = State {
            kind,
            url: url.clone(),
            login,
            author: "author",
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
    ["/comments", "/notes", "/threads", "/activities"].iter().any(|route| path.contains(route))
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
            Kind::AzureDevops => ("acme/teams/platform", |name| json!({"identity": azure_devops::identity(name)})),
            Kind::BitbucketDataCenter => ("acme/platform", |name| bitbucket_data_center::user(name)),
            Kind::BitbucketCloud => return,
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
        match self.kind {
            Kind::Github | Kind::Gitlab => self.route_as_github_or_gitlab(request),
            Kind::AzureDevops => azure_devops::route(self, request),
            Kind::BitbucketCloud => bitbucket_cloud::route(self, request),
            Kind::BitbucketDataCenter => bitbucket_data_center::route(self, request),
        }
    }

    fn fixed_answer(&self, path: &str) -> Option<Answer> {
        self.fixed.iter().find(|(end, _)| path.ends_with(end.as_str())).map(|(_, fixed)| fixed.clone())
    }

    fn one_page(&self, items: &[Value], start: usize) -> Vec<Value> {
        items.iter().skip(start).take(self.page_size).cloned().collect()
    }

    fn position_of(&self, id: Option<&str>) -> Option<usize> {
        let id: u64 = id?.parse().ok()?;
        self.comments.iter().position(|comment| comment.id == id)
    }

    fn rewrite(&mut self, position: usize, text: &Value) {
        let comment = &mut self.comments[position];
        (comment.body, comment.is_edited) = (text.as_str().unwrap().to_owned(), true);
    }

    /// Both Bitbuckets take it in this form.
    fn add_build_status(&mut self, status: &Value) -> Answer {
        let outcome = match status["state"].as_str().filter(|_| status["url"].is_string()) {
            Some("SUCCESSFUL") => "success",
            Some("FAILED") => "failure",
            _ => return answer(400, json!({"message": "A state and a url are required"})),
        };
        self.statuses.push(format!("{} {} {outcome}", self.head, status["key"].as_str().unwrap()));
        answer(201, json!({}))
    }
}
