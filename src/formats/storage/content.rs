//! What a file is to hold, and putting it there.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, WINDOWS_1252};

use super::{Fingerprint, backups, folder};
use crate::formats::syntax::PatchedText;
use crate::support::{AtPath, text};
use crate::{Error, Result};

/// A file of this size is too slow to read or write after every edit.
pub const LARGE_FILE: u64 = 4 << 20;

/// The content of a file, or its absence.
#[derive(Clone, Default)]
pub struct Content {
    pub body: Option<Body>,
    pub fingerprint: Option<Fingerprint>,
}

#[derive(Clone)]
pub enum Body {
    Utf8(PatchedText),
    Bytes(Arc<[u8]>),
}

impl Body {
    /// The text, for a file in `encoding` if that is not UTF-8.
    pub fn of(patched: PatchedText, encoding: Option<&'static Encoding>) -> Self {
        let Some(encoding) = encoding else { return Self::Utf8(patched) };
        // This one also stands for ASCII and Latin-1, which lack some of its letters.
        let patched = if encoding == WINDOWS_1252 { patched.with_new_text(character_references) } else { patched };
        Self::Bytes(text::encode(&patched.parts().collect::<String>(), encoding).into())
    }

    pub fn parts(&self) -> Vec<&[u8]> {
        match self {
            Self::Utf8(patched) => patched.parts().map(str::as_bytes).collect(),
            Self::Bytes(bytes) => vec![bytes],
        }
    }
}

fn character_references(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii() { c.to_string() } else { format!("&#{};", u32::from(c)) }).collect()
}

impl Content {
    pub fn new(body: Option<Body>) -> Self {
        Self { fingerprint: body.as_ref().map(|body| Fingerprint::of(body.parts())), body }
    }

    pub fn of_bytes(bytes: Option<Vec<u8>>) -> Self {
        Self::new(bytes.map(|bytes| Body::Bytes(bytes.into())))
    }

    pub fn is_large(&self) -> bool {
        self.fingerprint.is_some_and(|Fingerprint(length, _)| length >= LARGE_FILE)
    }

    /// Replaces a file. A large one is given up, with [`Error::Cancelled`], as soon as `is_interrupted`.
    pub fn write(&self, root: &Path, file: &Path, is_interrupted: &dyn Fn() -> bool) -> Result<()> {
        let path = root.join(file);
        folder::check_writable(&path)?;
        backups::keep_original(root, file)?;
        let Some(body) = &self.body else { return folder::remove_if_there(&path) };
        folder::write_with(root, file, |output| {
            let (mut output, mut unsynced) = (BufWriter::new(output), 0);
            for chunk in body.parts().into_iter().flat_map(|part| part.chunks(LARGE_FILE as usize)) {
                output.write_all(chunk).at(&path)?;
                unsynced += chunk.len() as u64;
                // Syncing as it goes keeps the last sync, which cannot be interrupted, short.
                if unsynced >= LARGE_FILE {
                    output.get_ref().sync_data().at(&path)?;
                    unsynced = 0;
                    if is_interrupted() {
                        return Err(Error::Cancelled);
                    }
                }
            }
            output.flush().at(&path)
        })
    }
}
