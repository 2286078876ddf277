//! The command line against a stand-in for Hugging Face on this machine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use crate::common::{Folder, load};
use crate::darknet::{Net, weights_file};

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

/// Serves a Darknet model without names.
fn repository(path: &str) -> Vec<u8> {
    match path.strip_prefix("/owner/repo/resolve/main/") {
        Some("net.cfg") => answer("200 OK", "text/plain", Net::like_v4().cfg.as_bytes()),
        Some("net.weights") => answer("200 OK", "application/octet-stream", &weights_file(&Net::like_v4().values)),
        _ => answer("404 Not Found", "text/plain", b""),
    }
}

impl Hub {
    fn start(respond: fn(&str) -> Vec<u8>) -> Self {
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
        let mut command = Command::new(env!("CARGO_BIN_EXE_lookonce"));
        command
            .current_dir(self.home.path(""))
            .env_clear()
            .env("HOME", self.home.path(""))
            .envs(variables.iter().copied());
        command.env("HF_HOME", self.home.path("hf")).env("HF_ENDPOINT", &self.address);
        let output = command.args(arguments.split(' ')).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
    }

    fn export(&self, variables: &[(&str, &str)]) -> Result<(), String> {
        self.run("export hf:owner/repo/net.cfg --out net.onnx", variables)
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
