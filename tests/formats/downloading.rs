//! A download from a server on this machine that goes silent.

use std::io::{Read, Write};
use std::net::TcpListener;

use lookonce::Error;
use lookonce::support::{Download, Progress};

use super::common::Folder;

#[test]
fn a_stalled_download_can_be_cancelled_and_leaves_nothing() {
    for answer in ["", "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf"] {
        let (server, progress, folder) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Progress::default(), Folder::with(&[]));
        let url = format!("http://{}/model", server.local_addr().unwrap());
        let (target, shared, (done, outcome)) = (folder.path("model"), progress.clone(), std::sync::mpsc::channel());
        std::thread::spawn(move || {
            done.send(
                Download { name: "a file", url: &url, sha256: None, bearer_token: None }.save_as(&target, &shared),
            )
        });
        let (mut stream, _) = server.accept().unwrap();
        assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
        stream.write_all(answer.as_bytes()).unwrap();
        let wait = |milliseconds| outcome.recv_timeout(std::time::Duration::from_millis(milliseconds));
        assert!(wait(200).is_err());
        progress.cancel();
        assert_eq!(wait(20_000), Ok(Err(Error::Cancelled)));
        assert!(folder.files().is_empty());
    }
}
