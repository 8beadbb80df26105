//! The action's first step, against a release that is served on loopback.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::pipeline::scripts::blocks_under;
use crate::support::{Folder, Run, repository};

const ARCHIVE: &str = "plangate-x86_64-unknown-linux-musl.tar.gz";
const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Serves the files of `folder` as those of this version's release, and returns the server's URL.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let name = path.strip_prefix(&format!("/owner/plangate/releases/download/{TAG}/"));
            let file = name.and_then(|name| std::fs::read(folder.join(name)).ok());
            let (status, body) = file.map_or((404, Vec::new()), |body| (200, body));
            write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len())
                .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    url
}

fn release() -> Folder {
    let release = Folder::new();
    release.write("plangate", "the released binary").write("COMMIT", format!("{COMMIT}\n"));
    release.tool("tar", &["-czf", ARCHIVE, "plangate"]);
    release.write("SHA256SUMS", release.tool("sha256sum", &[ARCHIVE]).stdout);
    release
}

/// Runs the step with a `cargo` that only says that it was called. Returns what it installed too.
fn install(release: &Folder, action_ref: &str) -> (Run, Option<String>) {
    let runner = Folder::new();
    let action = std::fs::read_to_string(repository("action.yml")).unwrap();
    let script = format!("cargo() {{ echo compiling; }}\n{}", blocks_under("run:", &action)[0]);
    let mut bash = runner.program("bash");
    bash.args(["-e", "-o", "pipefail", "-c", &script]).env("PATH", "/usr/bin:/bin");
    bash.env("GITHUB_ACTION_PATH", repository("")).env("RUNNER_TEMP", runner.path());
    bash.env("GITHUB_PATH", runner.path().join("path")).env("GITHUB_SERVER_URL", serve(release.path().to_owned()));
    bash.env("GATE_ACTION_REPOSITORY", "owner/plangate").env("GATE_ACTION_REF", action_ref);
    let run = Run::of(&bash.output().unwrap());
    (run, std::fs::read_to_string(runner.path().join("plangate/bin/plangate")).ok())
}

#[test]
#[ignore = "needs bash, curl and tar"]
fn a_release_is_downloaded_by_its_tag_or_its_commit() {
    for action_ref in [TAG, COMMIT] {
        let (run, installed) = install(&release(), action_ref);
        run.exits(0).never_says("compiling");
        assert_eq!(installed.as_deref(), Some("the released binary"));
    }
}

#[test]
#[ignore = "needs bash, curl and tar"]
fn it_compiles_on_a_branch_and_when_the_release_has_no_binary() {
    let release = release();
    install(&release, "main").0.exits(0).says("compiling");
    std::fs::remove_file(release.path().join(ARCHIVE)).unwrap();
    install(&release, TAG).0.exits(0).says("compiling");
}

#[test]
#[ignore = "needs bash, curl and tar"]
fn an_archive_with_another_digest_or_with_none_fails_the_step() {
    for sums in [format!("{}  {ARCHIVE}\n", "0".repeat(64)), String::new()] {
        let release = release();
        release.write("SHA256SUMS", sums);
        let (run, installed) = install(&release, TAG);
        run.exits(1).says("digest").never_says("compiling");
        assert_eq!(installed, None);
    }
}
