use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The outcome of anything in lookonce that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done, worded for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A file cannot be read, understood or written.
    #[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// From 1, where it is known.
        line: Option<usize>,
        /// The cause, worded to follow the file's name.
        message: String,
    },
    /// The request cannot be met, and no one file is at fault.
    #[error("{0}")]
    Invalid(String),
    /// The job was stopped through its [`Progress`](super::Progress).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// An error about a file as a whole. The system's error number, which tells a user nothing more, is left out.
    pub fn file(path: impl AsRef<Path>, message: impl Display) -> Self {
        let mut message = message.to_string();
        message.truncate(message.rfind(" (os error ").unwrap_or(message.len()));
        Self::File { path: path.as_ref().to_owned(), line: None, message }
    }

    /// An error about one line of a file.
    pub fn line(path: impl AsRef<Path>, line: usize, message: impl Display) -> Self {
        Self::File { path: path.as_ref().to_owned(), line: Some(line), message: message.to_string() }
    }

    /// An error that no one file is to blame for.
    pub fn invalid(message: impl Display) -> Self {
        Self::Invalid(message.to_string())
    }

    /// The same with a sentence on what to do about it.
    pub(crate) fn with_advice(self, advice: &str) -> Self {
        if self == Self::Cancelled { self } else { Self::invalid(format!("{self}. {advice}")) }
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
