//! Fetching a file over HTTP, whole or not at all.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::{AtPath, Error, Progress, Result, write_atomically_with};

const MOST_BYTES: u64 = 2 << 30;

/// A file to fetch.
pub struct Download<'a> {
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
        let body = request.call().map_err(|error| failed(&error))?.into_body();
        // A network's sign-in page answers every address, and must not be kept as the file.
        if body.mime_type() == Some("text/html") {
            return Err(failed(&"the answer is a web page; the network may want you to sign in"));
        }
        progress.begin(stage, body.content_length().unwrap_or(0));
        let mut reader = body.into_with_config().limit(MOST_BYTES).reader();
        write_atomically_with(target, |file| {
            let (mut hash, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
            while let len @ 1.. = reader.read(&mut chunk).map_err(|error| failed(&error))? {
                hash.update(&chunk[..len]);
                file.write_all(&chunk[..len]).at(target)?;
                progress.advance(len as u64)?;
            }
            match self.sha256 {
                Some(expected) if expected != hexadecimal(&hash.finalize()) => {
                    Err(failed(&"its SHA-256 is not the expected one"))
                }
                _ => Ok(()),
            }
        })
    }
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
