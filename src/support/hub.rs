//! Files from Hugging Face, by the same environment variables as its own clients.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Download, Error, Progress, Result};

/// What cannot stand for itself in a URL's path.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'+').remove(b'=');

/// A file of a model repository, written `owner/repo/path`. It is the one on the main branch unless it is pinned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HubFile {
    owner: String,
    repository: String,
    path: String,
    /// The commit to take it from, and its SHA-256 there.
    pin: Option<[&'static str; 2]>,
}

impl FromStr for HubFile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_plain = |part: &str| {
            part.chars().any(|c| c != '.') && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+=".contains(c))
        };
        match text.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, repository, path] if text.split('/').all(is_plain) => {
                Ok(Self { owner: owner.into(), repository: repository.into(), path: path.into(), pin: None })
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
    /// The file as one commit has it. An interrupted download of it is resumed.
    pub fn pinned(self, commit: &'static str, sha256: &'static str) -> Self {
        Self { pin: Some([commit, sha256]), ..self }
    }

    /// The file of the same name with another ending.
    pub fn with_extension(&self, extension: &str) -> Self {
        let stem = self.path.rsplit_once('.').map_or(&*self.path, |(stem, _)| stem);
        Self { path: format!("{stem}.{extension}"), ..self.clone() }
    }

    /// The file at `name` below this one's folder. The caller makes sure that `name` does not leave that folder.
    pub(crate) fn beside(&self, name: &Path) -> Self {
        let folder = &self.path[..self.path.rfind('/').map_or(0, |slash| slash + 1)];
        let parts: Vec<_> = name.iter().map(|part| part.to_string_lossy()).collect();
        Self { path: format!("{folder}{}", parts.join("/")), ..self.clone() }
    }

    /// The copy that lookonce or Hugging Face's own clients have already downloaded.
    pub fn cached(&self) -> Option<PathBuf> {
        let shared_cache = path_variable("HF_HUB_CACHE").unwrap_or_else(|| home().join("hub"));
        let repository = shared_cache.join(format!("models--{}--{}", self.owner, self.repository));
        let commit = self
            .pin
            .map(|[commit, _]| commit.to_owned())
            .or_else(|| fs::read_to_string(repository.join("refs/main")).ok());
        let shared = commit.map(|commit| repository.join("snapshots").join(commit.trim()).join(&self.path));
        [Some(self.own_copy()), shared].into_iter().flatten().find(|path| path.is_file())
    }

    /// Where the file is on disk, after downloading it if need be.
    pub fn fetch(&self, progress: &Progress) -> Result<PathBuf> {
        if let Some(path) = self.cached() {
            return Ok(path);
        }
        if is_on("HF_HUB_OFFLINE") {
            return Err(Error::invalid(format!("cannot download {self}: HF_HUB_OFFLINE is set")));
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let Self { owner, repository, path, pin } = self;
        let (revision, sha256) = pin.map_or(("main", None), |[commit, sha256]| (commit, Some(sha256)));
        let path = utf8_percent_encode(path, ESCAPED);
        let url = format!("{}/{owner}/{repository}/resolve/{revision}/{path}", endpoint.trim_end_matches('/'));
        Download { name: repository, url: &url, sha256, bearer_token: token().as_deref() }
            .save_as(&self.own_copy(), progress)?;
        Ok(self.own_copy())
    }

    fn own_copy(&self) -> PathBuf {
        let repository =
            self.pin.map_or(self.repository.clone(), |[commit, _]| format!("{}@{commit}", self.repository));
        home().join("lookonce").join(&self.owner).join(repository).join(&self.path)
    }
}

/// The one in the environment, or else the one that `hf auth login` stored.
fn token() -> Option<String> {
    if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return None;
    }
    let trimmed = |token: String| Some(token.trim().to_owned()).filter(|token| !token.is_empty());
    let stored = || fs::read_to_string(path_variable("HF_TOKEN_PATH").unwrap_or_else(|| home().join("token"))).ok();
    let given = variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN"));
    given.and_then(trimmed).or_else(|| stored().and_then(trimmed))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}

/// It may start with `~`.
fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    Some(path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| user_home().join(rest)))
}

fn user_home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

/// Hugging Face uses `~/.cache` on every system.
fn home() -> PathBuf {
    let user_cache = || path_variable("XDG_CACHE_HOME").unwrap_or_else(|| user_home().join(".cache"));
    path_variable("HF_HOME").unwrap_or_else(|| user_cache().join("huggingface"))
}
