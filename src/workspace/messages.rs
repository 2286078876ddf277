//! What the program has to tell the user.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::platform::Instant;
use crate::{Error, Result};

const MOST_SHOWN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub level: Level,
    pub text: String,
    /// An error has no time until the user is known to be there.
    pub expires: Option<Instant>,
}

/// The messages on show. Clones share one list.
#[derive(Clone, Default)]
pub struct Messages(Arc<Mutex<Vec<Message>>>);

impl Messages {
    /// Says what has just happened, in place of the last such message.
    pub fn info(&self, text: impl Display) {
        self.0.lock().retain(|message| message.level != Level::Info);
        self.post(Level::Info, text, Some(Duration::from_secs(3)));
    }

    /// Says something that takes longer to read.
    pub fn note(&self, text: impl Display) {
        self.post(Level::Info, text, Some(Duration::from_secs(8)));
    }

    pub fn warn(&self, text: impl Display) {
        self.post(Level::Warning, text, Some(Duration::from_secs(10)));
    }

    pub fn error(&self, text: impl Display) {
        self.post(Level::Error, text, None);
    }

    /// Starts the clock of the errors on show, since the user is at the window to read them.
    pub fn notice_user(&self) {
        for message in self.0.lock().iter_mut() {
            message.expires.get_or_insert_with(|| Instant::now() + Duration::from_secs(15));
        }
    }

    /// The value, or nothing after showing the error. Cancelling is not shown.
    pub fn or_report<T>(&self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(Error::Cancelled) => {}
            Err(error) => self.error(error),
        }
        None
    }

    fn post(&self, level: Level, text: impl Display, life: Option<Duration>) {
        let text = text.to_string();
        self.dismiss(&text);
        let mut messages = self.0.lock();
        if messages.len() == MOST_SHOWN {
            messages.remove(0);
        }
        messages.push(Message { level, text, expires: life.map(|life| Instant::now() + life) });
    }

    pub fn dismiss(&self, text: &str) {
        self.0.lock().retain(|message| message.text != text);
    }

    /// The messages that have not expired, oldest first.
    pub fn current(&self) -> Vec<Message> {
        let mut messages = self.0.lock();
        messages.retain(|message| message.expires.is_none_or(|expires| expires > Instant::now()));
        messages.clone()
    }
}
