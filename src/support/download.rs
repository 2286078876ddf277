//! Fetching a file over HTTP, whole or not at all.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::{AtPath, Error, Progress, Result, write_atomically_with};

const MOST_BYTES: u64 = 2 << 30;
/// How soon cancelling takes effect while nothing arrives.
const CANCEL_DELAY: Duration = Duration::from_millis(50);

/// A file to fetch.
pub struct Download<'a> {
    /// HTTP or HTTPS.
    pub url: &'a str,
    /// In lower-case hexadecimal, where it is known.
    pub sha256: Option<&'a str>,
    /// Sent to the URL's own host only.
    pub bearer_token: Option<&'a str>,
}

impl Download<'_> {
    /// Saves the file as `target`, trusting the system's certificates. A failure leaves nothing behind.
    pub fn save_as(&self, target: &Path, progress: &Progress) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| Error::invalid(format!("cannot download {}: {cause}", self.url));
        let stage = format!("Downloading {}", target.file_name().unwrap_or_default().display());
        progress.begin(&stage, 0);
        let answer = self.start();
        write_atomically_with(target, |file| {
            let mut hash = Sha256::new();
            loop {
                match answer.recv_timeout(CANCEL_DELAY) {
                    Ok(Ok(Part::Length(bytes))) => progress.begin(&stage, bytes),
                    Ok(Ok(Part::Bytes(bytes))) => {
                        hash.update(&bytes);
                        file.write_all(&bytes).at(target)?;
                        progress.advance(bytes.len() as u64)?;
                    }
                    Ok(Ok(Part::End)) => break,
                    Ok(Err(cause)) => return Err(failed(&cause)),
                    Err(RecvTimeoutError::Timeout) => progress.check()?,
                    Err(error) => return Err(failed(&error)),
                }
            }
            match self.sha256 {
                Some(expected) if expected != hexadecimal(&hash.finalize()) => {
                    Err(failed(&"its SHA-256 is not the expected one"))
                }
                _ => Ok(()),
            }
        })
    }

    /// Receives on a thread of its own, since a read from a silent server cannot be interrupted.
    fn start(&self) -> Receiver<Result<Part, String>> {
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            .timeout_recv_body(Some(Duration::from_secs(3600)))
            .build()
            .new_agent();
        let mut request = agent.get(self.url);
        if let Some(token) = self.bearer_token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let (sender, receiver) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let outcome = request.call().map_err(Into::into).and_then(|answer| pass_on(answer.into_body(), &sender));
            sender.send(outcome.map(|()| Part::End).map_err(|cause| cause.to_string()))
        });
        receiver
    }
}

enum Part {
    /// 0 if the server does not say.
    Length(u64),
    Bytes(Vec<u8>),
    End,
}

/// Stops as soon as nobody is listening.
fn pass_on(body: ureq::Body, sender: &SyncSender<Result<Part, String>>) -> Result<(), Box<dyn std::error::Error>> {
    // A network's sign-in page answers every address, and must not be kept as the file.
    if body.mime_type() == Some("text/html") {
        return Err("the answer is a web page; the network may want you to sign in".into());
    }
    sender.send(Ok(Part::Length(body.content_length().unwrap_or(0))))?;
    let (mut reader, mut chunk) = (body.into_with_config().limit(MOST_BYTES).reader(), vec![0; 1 << 16]);
    while let length @ 1.. = reader.read(&mut chunk)? {
        sender.send(Ok(Part::Bytes(chunk[..length].to_vec())))?;
    }
    Ok(())
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
