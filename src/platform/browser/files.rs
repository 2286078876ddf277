//! Files without a disk. Settings go to the browser's storage, what is saved for the user becomes a download, and the
//! rest is held in memory.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use web_time::web::SystemTimeExt;

use super::host;
use crate::{Error, Result};

const DOWNLOADS: &str = "Downloads";
/// With the file's name, this is the key in `localStorage`.
pub(super) const KEPT: &str = "lookonce";

pub const SAVING_FOLDER: Option<&str> = Some(DOWNLOADS);

pub type NativePath = Box<Path>;

static HELD: Mutex<BTreeMap<PathBuf, Arc<[u8]>>> = Mutex::new(BTreeMap::new());

pub struct File(Cursor<Arc<[u8]>>);

impl File {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = match path.starts_with(KEPT) {
            true => host::read_kept(&path.to_string_lossy()).map(|text| text.as_bytes().into()),
            false => HELD.lock().get(path).cloned(),
        };
        Ok(Self(Cursor::new(bytes.ok_or(io::ErrorKind::NotFound)?)))
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    Ok(File::open(path)?.0.get_ref().to_vec())
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.starts_with(KEPT) {
        return match host::keep(&path.to_string_lossy(), &String::from_utf8_lossy(bytes)) {
            true => Ok(()),
            false => Err(Error::invalid("This browser lets the page keep nothing, so hand in before you close it.")),
        };
    }
    let download = path.strip_prefix(DOWNLOADS).ok();
    if let Some(name) = download {
        host::download(&name.to_string_lossy(), bytes);
    }
    // Of a download only the name is needed again, so that the next gets another.
    HELD.lock().insert(path.to_owned(), if download.is_some() { Arc::default() } else { bytes.into() });
    Ok(())
}

pub fn exists(path: &Path) -> bool {
    File::open(path).is_ok()
}

/// It goes away with the instance.
pub fn scratch_folder() -> Result<impl AsRef<Path>> {
    Ok("scratch")
}

pub fn now() -> SystemTime {
    web_time::SystemTime::now().to_std()
}
