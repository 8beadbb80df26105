//! A loopback server that keeps objects by their paths, which is enough for the `http` backend and for a bucket.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::support::request::{Request, read_request};

#[derive(Default)]
pub struct Content {
    pub objects: BTreeMap<String, Vec<u8>>,
    /// The record of the `http` backend's lock.
    pub lock: Option<Value>,
    /// A method, and the status that it is refused with.
    pub fault: Option<(&'static str, u16)>,
    pub requests: Vec<Request>,
}

pub struct Server {
    pub url: String,
    content: Arc<Mutex<Content>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), content: Arc::default() };
        let shared = Arc::clone(&server.content);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let content = Arc::clone(&shared);
                std::thread::spawn(move || serve(&stream, &content));
            }
        });
        server
    }

    pub fn holding(path: &str, text: String) -> Self {
        let server = Self::start();
        server.content().objects.insert(path.to_owned(), text.into());
        server
    }

    pub fn content(&self) -> MutexGuard<'_, Content> {
        self.content.lock().unwrap()
    }

    pub fn object(&self, path: &str) -> Value {
        serde_json::from_slice(&self.content().objects[path]).unwrap()
    }

    pub fn methods(&self) -> Vec<String> {
        self.content().requests.iter().map(|request| request.method.clone()).collect()
    }

    /// The settings of an `http` backend whose state is `/state`.
    pub fn as_http_backend(&self) -> Value {
        let (state, lock) = (format!("{}/state", self.url), format!("{}/lock", self.url));
        json!({"address": state, "lock_address": lock, "unlock_address": lock, "retry_max": 0})
    }
}

fn serve(mut stream: &TcpStream, content: &Mutex<Content>) {
    let mut reader = BufReader::new(stream);
    while let Some(request) = read_request(&mut reader) {
        let mut content = content.lock().unwrap();
        let (status, body) = content.answer(&request);
        content.requests.push(request);
        let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n", body.len());
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
    }
}

impl Content {
    fn answer(&mut self, request: &Request) -> (u16, Vec<u8>) {
        let path = request.route().to_owned();
        let held = self.lock.as_ref().map(|lock| lock["ID"].as_str().unwrap());
        let locked = (423, self.lock.as_ref().map(Value::to_string).unwrap_or_default().into_bytes());
        match request.method.as_str() {
            // As a careless server would, it repeats the credentials.
            method if self.fault.is_some_and(|(refused, _)| refused == method) => {
                return (self.fault.unwrap().1, request.header("authorization").into());
            }
            "GET" => {
                let found = self.objects.get(&path).map(|bytes| (200, bytes.clone()));
                return found.unwrap_or((404, "<Error><Code>NoSuchKey</Code></Error>".into()));
            }
            "LOCK" if held.is_some() => return locked,
            "UNLOCK" if held != request.body["ID"].as_str() => return locked,
            "POST" if held.is_some() && held != request.parameter("ID") => return locked,
            "PUT" if request.header("if-none-match") == "*" && self.objects.contains_key(&path) => {
                return (412, Vec::new());
            }
            "LOCK" => self.lock = Some(request.body.clone()),
            "UNLOCK" => self.lock = None,
            "DELETE" => drop(self.objects.remove(&path)),
            _ => drop(self.objects.insert(path, request.bytes.clone())),
        }
        (200, Vec::new())
    }
}
