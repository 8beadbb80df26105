//! The HTML page in a real Chromium, driven through ChromeDriver on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::render::html::page;
use crate::render::markdown::full_report;
use crate::support::Folder;

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const QUIET: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

struct Browser {
    folder: Folder,
    driver: Child,
    url: String,
}

impl Browser {
    fn start() -> Self {
        let folder = Folder::new();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let driver =
            folder.program("chromedriver").arg(format!("--port={port}")).stdout(Stdio::null()).spawn().unwrap();
        let mut browser = Self { folder, driver, url: format!("http://127.0.0.1:{port}/session") };
        let deadline = Instant::now() + Duration::from_secs(60);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(Instant::now() < deadline, "ChromeDriver did not start");
            std::thread::sleep(Duration::from_millis(100));
        }

        let mut arguments = QUIET.map(str::to_owned).to_vec();
        arguments.push(format!("--user-data-dir={}", browser.folder.path().join("profile").display()));
        // Chromium refuses to start as root with its sandbox.
        if browser.folder.tool("id", &["-u"]).stdout.trim() == "0" {
            arguments.push("--no-sandbox".to_owned());
        }
        let options = json!({"goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = browser.post("", &json!({"capabilities": {"alwaysMatch": options}}));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn post(&self, path: &str, body: &Value) -> Value {
        let mut reply = agent().post(format!("{}{path}", self.url)).send(body.to_string()).unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert!(reply.status().is_success(), "{path}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    fn devtools(&self, command: &str, parameters: &Value) {
        self.post("/goog/cdp/execute", &json!({"cmd": command, "params": parameters}));
    }

    fn open(&self, page: &str) {
        self.folder.write("page.html", page);
        self.post("/url", &json!({"url": format!("file://{}", self.folder.path().join("page.html").display())}));
    }

    fn value_of(&self, expression: &str) -> Value {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []}))
    }

    fn type_keys(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.post("/actions", &json!({"actions": [keyboard]}));
    }

    fn rows_shown(&self) -> Value {
        self.value_of("document.querySelectorAll('.batch > :not([hidden])').length")
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(agent().delete(&self.url).call());
        drop(self.driver.kill());
        drop(self.driver.wait());
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent()
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn the_page_works_by_keyboard_on_a_phone_in_the_dark_and_without_scripts() {
    let browser = Browser::start();
    let markup = "\"><img src=x onerror=document.title=1><script>document.title=1</script>";
    let page = page(&full_report(markup, 150));
    browser.open(&page);
    assert_eq!(browser.value_of("document.querySelectorAll('img, script').length"), 1);
    assert_eq!(browser.value_of("performance.getEntriesByType('resource').length"), 0);
    assert_eq!(browser.post("/se/log", &json!({"type": "browser"})), json!([]), "the page's policy refused something");
    assert!(browser.value_of("document.querySelector('#rows code').textContent").as_str().unwrap().contains(markup));
    let all = browser.rows_shown();
    assert_eq!(all, 453);

    browser.value_of("document.getElementById('search').focus()");
    browser.type_keys("[\"42-");
    assert_eq!(browser.value_of("document.getElementById('count').textContent"), "3 of 453 shown");
    browser.type_keys(&format!("{TAB}replace"));
    assert_eq!(browser.rows_shown(), 1);
    browser.type_keys(&format!("{TAB}{TAB}{ENTER}"));
    assert_eq!(browser.value_of("document.querySelectorAll('#rows details[open]').length"), 1);

    let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true});
    browser.devtools("Emulation.setDeviceMetricsOverride", &phone);
    assert_eq!(browser.value_of("document.documentElement.scrollWidth"), 360);

    let background = || browser.value_of("getComputedStyle(document.body).backgroundColor");
    let light = background();
    let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.devtools("Emulation.setEmulatedMedia", &dark);
    assert_ne!(background(), light);

    browser.devtools("Emulation.setScriptExecutionDisabled", &json!({"value": true}));
    browser.open(&page);
    browser.devtools("Emulation.setScriptExecutionDisabled", &json!({"value": false}));
    assert_eq!(browser.value_of("document.getElementById('controls').hidden"), true);
    assert_eq!(browser.rows_shown(), all);
}
