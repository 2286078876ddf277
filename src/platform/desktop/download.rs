//! Fetching a file over HTTP. It appears whole or not at all.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};

use crate::platform::Download;
use crate::support::{AtPath, Error, Progress, Result, hexadecimal, rename, write_atomically_with};

const MOST_BYTES: u64 = 2 << 30;
/// How soon cancelling takes effect while nothing arrives.
const CANCEL_DELAY: Duration = Duration::from_millis(50);
/// The waits before each further attempt, after a failure that may pass.
const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
/// The longest wait that a server may ask for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

impl Download<'_> {
    /// Saves the file as `target`, trusting the system's certificates.
    ///
    /// What has arrived of a file whose SHA-256 is known outlasts a failure, and the next call goes on from there.
    pub fn save_as(&self, target: &Path, progress: &Progress) -> Result<()> {
        if self.sha256.is_none() {
            return write_atomically_with(target, |file| self.complete(file, target, progress));
        }
        let partial = target.with_added_extension("partial");
        fs::create_dir_all(target.parent().unwrap_or(target)).at(target)?;
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(&partial).at(target)?;
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            progress.begin("Waiting for another lookonce's download", 0);
            wait(PAUSES[0], progress)?;
        }
        // That other program may have finished it.
        if !partial.exists() && target.is_file() {
            return Ok(());
        }
        let outcome = self.complete(&mut file, target, progress);
        if outcome.is_err() && file.metadata().is_ok_and(|file| file.len() == 0) {
            fs::remove_file(&partial).ok();
        }
        outcome?;
        file.sync_data().and_then(|()| rename(&partial, target)).at(target)
    }

    fn complete(&self, file: &mut File, target: &Path, progress: &Progress) -> Result<()> {
        let stage = format!("Downloading {}", self.name);
        let (mut pauses, mut most) = (PAUSES.into_iter(), 0);
        while let Err(failure) = self.attempt(file, target, &stage, progress)? {
            let arrived = file.stream_position().at(target)?;
            // A connection that keeps dropping still gets there, as long as each attempt adds something.
            if self.sha256.is_some() && arrived > most {
                (pauses, most) = (PAUSES.into_iter(), arrived);
            }
            let Some((asked, usual)) = failure.retry_after.zip(pauses.next()) else {
                return Err(Error::invalid(format!("cannot download {}: {}", self.url, failure.cause)));
            };
            progress.begin(format!("{stage} again"), 0);
            wait(asked.clamp(usual, LONGEST_PAUSE), progress)?;
        }
        Ok(())
    }

    /// The outer error is one of this machine's: the disk's, or being cancelled.
    fn attempt(&self, file: &mut File, target: &Path, stage: &str, progress: &Progress) -> Result<Result<(), Failure>> {
        progress.begin(stage, 0);
        let empty = |file: &mut File| file.set_len(0).and_then(|()| file.rewind()).at(target);
        // Without a hash, nothing would show that the file has changed on the server between two parts.
        let mut kept = if self.sha256.is_some() { file.seek(SeekFrom::End(0)).at(target)? } else { 0 };
        let answer = self.start(kept);
        loop {
            match answer.recv_timeout(CANCEL_DELAY) {
                Ok(Ok(Received::Start { is_rest, length })) => {
                    if !is_rest {
                        empty(file)?;
                        kept = 0;
                    }
                    progress.begin(stage, kept + length);
                    progress.advance(kept)?;
                }
                Ok(Ok(Received::Bytes(bytes))) => {
                    file.write_all(&bytes).at(target)?;
                    progress.advance(bytes.len() as u64)?;
                }
                Ok(Ok(Received::End)) => break,
                Ok(Err(failure)) => return Ok(Err(failure)),
                Err(RecvTimeoutError::Timeout) => progress.check()?,
                Err(error) => return Ok(Err(Failure::lasting(error))),
            }
        }
        if self.sha256.is_some() && self.sha256 != Some(&sha256_of(file).at(target)?) {
            empty(file)?;
            // The part that was kept may be what is wrong.
            let retry_after = (kept > 0).then_some(Duration::ZERO);
            return Ok(Err(Failure { cause: "its SHA-256 is not the expected one".into(), retry_after }));
        }
        Ok(Ok(()))
    }

    /// Receives on a thread of its own, since a read from a silent server cannot be interrupted.
    fn start(&self, from: u64) -> Receiver<Result<Received, Failure>> {
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            .timeout_recv_body(Some(Duration::from_secs(3600)))
            .build()
            .new_agent();
        let mut request = agent.get(self.url);
        if let Some(token) = self.bearer_token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if from > 0 {
            request = request.header("Range", format!("bytes={from}-")).header("Accept-Encoding", "identity");
        }
        let (sender, receiver) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let outcome = request.call().map_err(Failure::from).and_then(|answer| pass_on(answer, from > 0, &sender));
            sender.send(outcome.map(|()| Received::End))
        });
        receiver
    }
}

enum Received {
    Start {
        /// Whether what follows is the rest of the file, not all of it.
        is_rest: bool,
        /// 0 if the server does not say.
        length: u64,
    },
    Bytes(Vec<u8>),
    End,
}

/// Why the network or the server did not deliver.
struct Failure {
    cause: String,
    /// The least wait before another attempt; `None` if that would fail too.
    retry_after: Option<Duration>,
}

impl Failure {
    fn lasting(cause: impl Display) -> Self {
        Self { cause: cause.to_string(), retry_after: None }
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let was_dropped = matches!(&error, ureq::Error::Io(cause)
            if matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof));
        Self { cause: error.to_string(), retry_after: was_dropped.then_some(Duration::ZERO) }
    }
}

/// Stops as soon as nobody is listening.
fn pass_on(
    answer: Response<ureq::Body>,
    is_resumed: bool,
    sender: &SyncSender<Result<Received, Failure>>,
) -> Result<(), Failure> {
    let status = answer.status();
    // All of it had already arrived.
    if status == StatusCode::RANGE_NOT_SATISFIABLE && is_resumed {
        return Ok(());
    }
    if !status.is_success() {
        let seconds = answer.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let may_pass = status.is_server_error() || [408, 429].contains(&status.as_u16());
        let retry_after = may_pass.then(|| Duration::from_secs(seconds.unwrap_or(0)));
        return Err(Failure { cause: format!("the server answers {status}"), retry_after });
    }
    let body = answer.into_body();
    // A network's sign-in page answers every address, and must not be kept as the file.
    if body.mime_type() == Some("text/html") {
        return Err(Failure::lasting("the answer is a web page; the network may want you to sign in"));
    }
    let send = |part| sender.send(Ok(part)).map_err(Failure::lasting);
    send(Received::Start {
        is_rest: status == StatusCode::PARTIAL_CONTENT,
        length: body.content_length().unwrap_or(0),
    })?;
    let (mut reader, mut chunk) = (body.into_with_config().limit(MOST_BYTES).reader(), vec![0; 1 << 16]);
    while let length @ 1.. = reader.read(&mut chunk).map_err(ureq::Error::from)? {
        send(Received::Bytes(chunk[..length].to_vec()))?;
    }
    Ok(())
}

fn sha256_of(file: &mut File) -> std::io::Result<String> {
    let (mut hash, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
    file.rewind()?;
    while let length @ 1.. = file.read(&mut chunk)? {
        hash.update(&chunk[..length]);
    }
    Ok(hexadecimal(&hash.finalize()))
}

fn wait(pause: Duration, progress: &Progress) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < pause {
        progress.check()?;
        std::thread::sleep(CANCEL_DELAY);
    }
    Ok(())
}
