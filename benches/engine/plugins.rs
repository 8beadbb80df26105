//! The engine with real providers, against OpenTofu: many `null_resource`s, and an AWS root on a mock.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::{Outcome, PLANGATE, RUNS, compare, median, seconds};

const AWS_ROOT: &str = include_str!("aws.tf");
const LEAST_SPEED_UP: f64 = 3.0;
const LEAST_SPEED_UP_ON_AWS: f64 = 4.0;
const MOST_GROWTH: f64 = 12.0;

pub fn null_resources() -> Outcome<bool> {
    let (theirs, ours) = (measure_null("tofu", 1_000)?, measure_null(PLANGATE, 1_000)?);
    let title = format!("null_resource: OpenTofu / plangate at 1,000 resources (at least {LEAST_SPEED_UP})");
    let is_fast = compare(&title, theirs, ours, |ratio| ratio >= LEAST_SPEED_UP);
    let title = format!("null_resource: plangate at 10,000 / at 1,000 resources (at most {MOST_GROWTH})");
    let scales = compare(&title, measure_null(PLANGATE, 10_000)?, ours, |ratio| ratio <= MOST_GROWTH);
    Ok(is_fast && scales)
}

fn measure_null(program: &str, size: usize) -> Outcome<[f64; 2]> {
    let sources =
        format!("resource \"null_resource\" \"r\" {{\n  count = {size}\n  triggers = {{ n = count.index }}\n}}\n");
    crate::measure_in(program, |dir| initialise(dir, &sources))
}

pub fn aws_root() -> Outcome<bool> {
    let (dir, mock) = (tempfile::tempdir()?, Mock::start()?);
    initialise(dir.path(), AWS_ROOT)?;
    let run = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script, PLANGATE]).env("AWS_EC2_METADATA_DISABLED", "true");
        // S3 Control puts the account in the host name, so only a proxy catches its calls.
        shell.envs(["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &mock.url)));
        seconds(shell, dir.path())
    };
    run("tofu apply -auto-approve")?;
    let theirs = r#"tofu plan -detailed-exitcode -out=plan; tofu show -json plan >plan.json; "$0" check plan.json"#;
    let ours = r#""$0" plan -detailed-exitcode -out=plan; "$0" check plan"#;
    // This fills the schema cache.
    run(ours)?;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        times[0].push(run(theirs)?);
        times[1].push(run(ours)?);
    }
    let [theirs, ours] = times.map(median);
    println!("AWS root: OpenTofu / plangate (at least {LEAST_SPEED_UP_ON_AWS})");
    Ok(crate::compare_step("plan and review", theirs, ours, |ratio| ratio >= LEAST_SPEED_UP_ON_AWS))
}

/// The mirror has the providers under Terraform's host, so the sources name that.
fn initialise(dir: &Path, sources: &str) -> Outcome<()> {
    let mirror =
        std::env::var("PLANGATE_TEST_PLUGINS").map_err(|_| "PLANGATE_TEST_PLUGINS names the provider mirror")?;
    let name = if sources == AWS_ROOT { "aws" } else { "null" };
    let required = format!(
        "terraform {{\n  required_providers {{\n    {name} = {{ source = \"registry.terraform.io/hashicorp/{name}\" }}\n  }}\n}}\n"
    );
    fs::write(dir.join("main.tf"), required + sources)?;
    let mut init = Command::new("tofu");
    init.args(["init", &format!("-plugin-dir={mirror}")]);
    seconds(init, dir).map(drop)
}

/// moto, on loopback.
struct Mock {
    server: Child,
    url: String,
}

impl Mock {
    fn start() -> Outcome<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut command = Command::new("moto_server");
        command
            .args(["-H", "127.0.0.1", "-p", &address.port().to_string()])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let server = command.spawn().map_err(|error| format!("cannot run moto_server: {error}"))?;
        let mut mock = Self { server, url: format!("http://{address}") };
        while TcpStream::connect(address).is_err() {
            if mock.server.try_wait()?.is_some() {
                return Err("moto_server has ended".into());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(mock)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
