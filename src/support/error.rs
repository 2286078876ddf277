use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done, worded for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A file cannot be read, understood or written. Lines count from 1.
    #[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    File { path: PathBuf, line: Option<usize>, message: String },
    /// The request cannot be met, and no one file is at fault.
    #[error("{0}")]
    Invalid(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub fn file(path: impl AsRef<Path>, message: impl Display) -> Self {
        Self::File { path: path.as_ref().to_owned(), line: None, message: message.to_string() }
    }

    pub fn line(path: impl AsRef<Path>, line: usize, message: impl Display) -> Self {
        Self::File { path: path.as_ref().to_owned(), line: Some(line), message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::Invalid(message.to_string())
    }
}

/// Blames any error on a file: `fs::read(path).at(path)?`.
pub trait AtPath<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> AtPath<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| Error::file(path, error))
    }
}
