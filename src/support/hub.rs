//! Files from Hugging Face, by the same environment variables as its own clients.

use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

use super::{Download, Error, Progress, Result};

/// A file on the main branch of a model repository, written `owner/repo/path`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HubFile {
    owner: String,
    repository: String,
    path: String,
}

impl FromStr for HubFile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_plain = |part: &str| {
            part.chars().any(|c| c != '.') && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+=".contains(c))
        };
        match text.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, repository, path] if text.split('/').all(is_plain) => {
                Ok(Self { owner: owner.into(), repository: repository.into(), path: path.into() })
            }
            _ => Err(Error::invalid(format!("hf:{text} is not hf:owner/repo/file in letters, digits and -_.+="))),
        }
    }
}

impl fmt::Display for HubFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.owner, self.repository, self.path)
    }
}

impl HubFile {
    /// The file of the same name with another ending.
    pub fn with_extension(&self, extension: &str) -> Self {
        let stem = self.path.rsplit_once('.').map_or(&*self.path, |(stem, _)| stem);
        Self { path: format!("{stem}.{extension}"), ..self.clone() }
    }

    /// The copy that lookonce or Hugging Face's own clients have already downloaded.
    pub fn cached(&self) -> Option<PathBuf> {
        let shared_cache = variable("HF_HUB_CACHE").map_or_else(|| home().join("hub"), PathBuf::from);
        let repository = shared_cache.join(format!("models--{}--{}", self.owner, self.repository));
        let commit = fs::read_to_string(repository.join("refs/main")).ok();
        let shared = commit.map(|commit| repository.join("snapshots").join(commit.trim()).join(&self.path));
        [Some(self.own_copy()), shared].into_iter().flatten().find(|path| path.is_file())
    }

    /// Where the file is on disk, after downloading it if need be.
    pub fn fetch(&self, progress: &Progress) -> Result<PathBuf> {
        if let Some(path) = self.cached() {
            return Ok(path);
        }
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        if variable("HF_HUB_OFFLINE").is_some_and(is_true) {
            return Err(Error::invalid(format!("cannot download {self}: HF_HUB_OFFLINE is set")));
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let Self { owner, repository, path } = self;
        let url = format!("{}/{owner}/{repository}/resolve/main/{path}", endpoint.trim_end_matches('/'));
        let download = Download { url: &url, sha256: None, bearer_token: None };
        Download { bearer_token: variable("HF_TOKEN").as_deref(), ..download }.save_as(&self.own_copy(), progress)?;
        Ok(self.own_copy())
    }

    fn own_copy(&self) -> PathBuf {
        home().join("lookonce").join(self.to_string())
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Hugging Face uses `~/.cache` on every system.
fn home() -> PathBuf {
    let user_cache = || {
        variable("XDG_CACHE_HOME")
            .map_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"), PathBuf::from)
    };
    variable("HF_HOME").map_or_else(|| user_cache().join("huggingface"), PathBuf::from)
}
