//! The command line against a stand-in for Hugging Face on this machine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use lookonce::Error;
use lookonce::support::{Download, Progress};

use super::common::{Folder, load, pattern};
use super::darknet::{Net, weights_file};
use super::onnx::pose;
use super::onnx_writer::Table;

struct Hub {
    home: Folder,
    address: String,
    /// The head of each request, in lower case.
    requests: Receiver<String>,
}

fn answer(status: &str, kind: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

fn redirect(location: &str) -> Vec<u8> {
    answer(&format!("307 Temporary Redirect\r\nLocation: {location}"), "text/plain", b"")
}

/// Serves a Darknet model without names.
fn repository(path: &str) -> Vec<u8> {
    match path.strip_prefix("/owner/repo/resolve/main/") {
        Some("net.cfg") => answer("200 OK", "text/plain", Net::like_v4().cfg.as_bytes()),
        Some("net.weights") => answer("200 OK", "application/octet-stream", &weights_file(&Net::like_v4().values)),
        _ => answer("404 Not Found", "text/plain", b""),
    }
}

impl Hub {
    fn start(mut respond: impl FnMut(&str) -> Vec<u8> + Send + 'static) -> Self {
        let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let address = format!("http://{}/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n");
                sender.send(head.to_lowercase()).unwrap();
                drop(stream.write_all(&respond(head.split(' ').nth(1).unwrap())));
            }
        });
        Self { home: Folder::new(), address, requests }
    }

    /// Runs the program, and gives what it printed to stderr if it failed.
    fn run(&self, arguments: &str, variables: &[(&str, &str)]) -> Result<(), String> {
        let mut command = crate::program::at_home(&self.home.path(""));
        command.envs(variables.iter().copied());
        command.env("HF_HOME", self.home.path("hf")).env("HF_ENDPOINT", &self.address);
        let output = command.args(arguments.split(' ')).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
    }

    fn export(&self, variables: &[(&str, &str)]) -> Result<(), String> {
        self.run("export hf:owner/repo/net.cfg --out net.onnx", variables)
    }

    /// The token of each request since the last call.
    fn tokens(&self) -> Vec<Option<String>> {
        let token =
            |head: String| Some(head.lines().find_map(|line| line.strip_prefix("authorization: bearer "))?.to_owned());
        self.requests.try_iter().map(token).collect()
    }

    fn cached_files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.home.path("hf")).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.file_name().display().to_string())
            .collect()
    }
}

#[test]
fn a_model_is_downloaded_once_with_the_users_token() {
    let hub = Hub::start(repository);
    hub.export(&[("HF_TOKEN", "made-up")]).unwrap();
    assert_eq!(load(&hub.home.path("net.onnx")).info().grids.len(), 2);
    assert_eq!(hub.cached_files(), ["net.cfg", "net.weights"]);
    assert_eq!(hub.requests.try_iter().filter(|head| head.contains("authorization: bearer made-up")).count(), 3);
    hub.export(&[]).unwrap();
    assert_eq!(hub.requests.try_iter().count(), 0);
}

#[test]
fn the_token_is_found_where_hugging_faces_clients_find_it() {
    for (variables, token) in [
        (&[][..], Some("stored")),
        (&[("HF_TOKEN", " given\r\n")], Some("given")),
        (&[("HF_TOKEN", " ")], Some("stored")),
        (&[("HUGGING_FACE_HUB_TOKEN", "older")], Some("older")),
        (&[("HF_TOKEN_PATH", "~/elsewhere")], Some("moved")),
        (&[("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")], None),
    ] {
        let hub = Hub::start(repository);
        hub.home.write("hf/token", "stored\n");
        hub.home.write("elsewhere", "moved\r\n");
        hub.export(variables).unwrap();
        assert_eq!(hub.tokens()[0].as_deref(), token);
    }
}

#[test]
fn the_token_follows_a_redirect_within_the_host_and_no_further() {
    let store = Hub::start(repository);
    let elsewhere = store.address.replace("127.0.0.1", "localhost");
    let hub = Hub::start(move |path| match path.strip_prefix("/renamed/") {
        Some(rest) => redirect(&format!("{elsewhere}{rest}")),
        None => redirect(&format!("/renamed{path}")),
    });
    hub.export(&[("HF_TOKEN", "made-up")]).unwrap();
    assert_eq!((hub.tokens(), store.tokens()), (vec![Some("made-up".into()); 6], vec![None; 3]));
}

#[test]
fn external_weights_are_fetched_from_beside_the_model_and_from_nowhere_else() {
    let serve = |external| {
        Hub::start(move |path| match path.strip_prefix("/owner/repo/resolve/main/onnx/") {
            Some("a.onnx") => answer("200 OK", "text/plain", &Table { external: Some(external), ..pose() }.to_bytes()),
            Some("data/my%20table") => answer("200 OK", "text/plain", &pose().table_bytes()),
            _ => repository(""),
        })
    };
    let detect = |hub: &Hub| {
        pattern(8, 8).save(hub.home.path("a.png")).unwrap();
        hub.run("detect a.png --model hf:owner/repo/onnx/a.onnx --out found.json", &[])
    };
    let hub = serve("./data/my table");
    detect(&hub).unwrap();
    assert_eq!(hub.cached_files(), ["a.onnx", "my table"]);
    for name in ["../table", "data/../../table", "/table", ""] {
        let hub = serve(name);
        assert!(detect(&hub).unwrap_err().contains("outside its folder"));
        assert!(hub.requests.try_iter().all(|head| head.contains("/onnx/a.")));
    }
}

#[test]
fn a_passing_failure_is_tried_again_but_not_for_ever() {
    let busy = |status| answer(status, "text/html", b"<html>Later</html>");
    let cut_short = answer("200 OK", "text/plain", &[b'x'; 9000])[..5000].to_vec();
    for mut failures in
        [vec![busy("503 Service Unavailable"), cut_short], vec![busy("429 Too Many Requests"), Vec::new()]]
    {
        let hub = Hub::start(move |path| failures.pop().unwrap_or_else(|| repository(path)));
        hub.export(&[]).unwrap();
    }
    for (status, attempts) in [("500 Internal Server Error", 4), ("401 Unauthorized", 1)] {
        let hub = Hub::start(move |_| busy(status));
        assert!(hub.export(&[]).unwrap_err().contains(status));
        assert_eq!(hub.tokens().len(), attempts);
    }
}

#[test]
fn the_wait_for_another_attempt_can_be_cancelled() {
    let hub = Hub::start(|_| answer("429 Too Many Requests\r\nRetry-After: 3600", "text/plain", b""));
    let progress = Progress::observed(|progress| {
        if progress.stage().ends_with("again") {
            progress.cancel();
        }
    });
    let download = Download { name: "a model", url: &hub.address, sha256: None, bearer_token: None };
    assert_eq!(download.save_as(&hub.home.path("hf/model"), &progress), Err(Error::Cancelled));
    assert_eq!((hub.tokens().len(), hub.cached_files().len()), (1, 0));
}

#[test]
fn what_another_client_has_cached_is_not_downloaded_again() {
    let hub = Hub::start(repository);
    hub.home.write("hf/hub/models--owner--repo/refs/main", "0a1b");
    hub.home.write("hf/hub/models--owner--repo/snapshots/0a1b/net.cfg", Net::like_v4().cfg);
    hub.export(&[]).unwrap();
    let requests: Vec<String> = hub.requests.try_iter().collect();
    assert!(matches!(&requests[..], [only] if only.contains("net.weights")), "{requests:?}");
}

#[test]
fn a_broken_download_says_why_and_leaves_nothing_behind() {
    let cut_short: fn(&str) -> Vec<u8> = |path| repository(path)[..200].to_vec();
    let sign_in = |_: &str| answer("200 OK", "text/html; charset=utf-8", b"<html>Welcome to the hotel</html>");
    let missing = |_: &str| repository("");
    for (respond, cause) in [(cut_short, "cannot download"), (sign_in, "web page"), (missing, "404")] {
        let hub = Hub::start(respond);
        let error = hub.export(&[]).unwrap_err();
        assert!(error.contains(cause) && error.contains("net.cfg"), "{error}");
        assert_eq!(hub.cached_files(), [""; 0]);
    }
}

#[test]
fn nothing_is_asked_for_when_offline_or_for_a_name_that_leaves_the_cache() {
    let hub = Hub::start(repository);
    assert!(hub.export(&[("HF_HUB_OFFLINE", "1")]).unwrap_err().contains("HF_HUB_OFFLINE"));
    assert!(hub.run("export hf:owner/repo/../net.cfg --out net.onnx", &[]).unwrap_err().contains("hf:owner/repo/file"));
    assert_eq!(hub.requests.try_iter().count(), 0);
}

#[test]
fn training_without_the_backbone_offers_to_do_without() {
    let hub = Hub::start(repository);
    hub.run("sample --out streets --images 1", &[]).unwrap();
    let error = hub.run("train streets --out a.safetensors", &[]).unwrap_err();
    assert!(error.contains("mobilenetv3_small_100") && error.matches("--backbone none").count() == 1, "{error}");
}

#[test]
fn a_download_whose_hash_is_known_goes_on_where_it_broke_off() {
    const SHA256: &str = "84d89877f0d4041efb6bf91a16f0248f2fd573e6af05c19f96bedb9f882f7882";
    let broken = |status: &str, rest: &[u8], missing: usize| {
        let whole = answer(status, "application/octet-stream", rest);
        whole[..whole.len() - missing].to_vec()
    };
    let (rest, refusal) = (|| broken("206 Partial Content", b"456789", 0), || repository(""));
    let cases = [
        (vec![refusal(), rest()], vec![Some(4), Some(4)]),
        (
            vec![broken("206 Partial Content", b"456789", 3), broken("206 Partial Content", b"789", 0)],
            vec![Some(4), Some(7)],
        ),
        (vec![broken("200 OK", b"0123456789", 0)], vec![Some(4)]),
        (vec![broken("206 Partial Content", b"wrong!", 0), broken("200 OK", b"0123456789", 0)], vec![Some(4), None]),
        (vec![broken("416 Range Not Satisfiable", b"", 0), broken("200 OK", b"0123456789", 0)], vec![Some(4), None]),
    ];
    for (answers, starts) in cases {
        let mut answers = [broken("200 OK", b"0123456789", 6)].into_iter().chain(answers);
        let hub = Hub::start(move |_| answers.next().unwrap());
        let (download, target) = (
            Download { name: "a model", url: &hub.address, sha256: Some(SHA256), bearer_token: None },
            hub.home.path("hf/model"),
        );
        if download.save_as(&target, &Progress::default()).is_err() {
            assert_eq!(hub.cached_files(), ["model.partial"]);
            download.save_as(&target, &Progress::default()).unwrap();
        }
        let start = |head: String| {
            head.lines().find_map(|line| line.strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok())
        };
        assert_eq!(Vec::from_iter(hub.requests.try_iter().skip(1).map(start)), starts);
        assert_eq!((hub.cached_files(), std::fs::read(&target).unwrap()), (vec!["model".into()], b"0123456789".into()));
    }
}

#[test]
fn propose_says_what_it_downloads_and_what_to_do_without() {
    let hub = Hub::start(repository);
    hub.run("sample --out streets --images 1", &[]).unwrap();
    let error = hub.run("propose streets --out a.json", &[]).unwrap_err();
    assert!(error.contains("703 MB") && error.contains("404") && error.contains("lookonce train"), "{error}");
    assert!(hub.requests.try_iter().all(|head| head.contains("/google/owlvit-base-patch32/resolve/cbc355fb")));
}
