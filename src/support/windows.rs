//! What Windows does differently. It compiles everywhere, so that every system checks it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The waits before each further attempt on a file that is held open.
const PAUSES_IN_MILLISECONDS: [u64; 7] = [5, 15, 40, 90, 150, 300, 400];

/// Virus scanners, search indexes and sync clients open each new file for a moment, and on Windows nobody can replace,
/// move or remove it meanwhile. So there `change` is tried for a second.
pub fn patiently<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    for pause in PAUSES_IN_MILLISECONDS {
        match change() {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(Duration::from_millis(pause));
            }
            outcome => return outcome,
        }
    }
    change()
}

/// A canonical path without its `\\?\`, unless it would then mean another file.
///
/// Long paths and those on a network lose it too, or a file would not start with the path of its own folder.
/// The standard library puts it back where it is needed.
pub fn without_prefix(path: PathBuf) -> PathBuf {
    let Some(rest) = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) else { return path };
    let plain = rest.strip_prefix(r"UNC\").map_or(rest.to_owned(), |shared| format!(r"\\{shared}"));
    match std::path::absolute(&plain) {
        Ok(meant) if meant.as_os_str() == &*plain => meant,
        _ => path,
    }
}

/// Whether a path starts from a drive or a root, on whichever system it was written.
pub fn is_rooted(path: &Path) -> bool {
    path.has_root()
        || matches!(path.as_os_str().as_encoded_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

/// Whether a file's name cannot hold this character.
pub fn is_forbidden(c: char) -> bool {
    c.is_control() || "/\\:*?\"<>|".contains(c)
}

/// Whether the name is taken for a device's, as it is whatever follows a dot.
pub fn is_device(name: &str) -> bool {
    let name = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let port = name.strip_suffix(|c: char| c.is_numeric());
    ["con", "prn", "aux", "nul"].contains(&&*name) || matches!(port, Some("com" | "lpt"))
}

/// Whether a file can have this name. Others fail, or silently reach a device, a hidden stream or another name.
pub fn is_file_name(name: &str) -> bool {
    !name.contains(is_forbidden) && !is_device(name) && !name.ends_with(['.', ' '])
}

/// One argument as it is typed in the Command Prompt, and in PowerShell too unless it holds `$`, `` ` `` or `"`.
pub fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || r"-_./\=:".contains(c)) {
        return word.to_owned();
    }
    // Backslashes count half before a quote.
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", Vec::from_iter(word.split('"').map(before_quote)).join("\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_quoted_as_programs_split_them() {
        let cases = [
            (r"C:\pets\a.json", r"C:\pets\a.json"),
            (r"C:\My pets\", r#""C:\My pets\\""#),
            ("cat&dog=0.5", r#""cat&dog=0.5""#),
            (r#"5" nail\"s"#, r#""5"" nail\\""s""#),
            ("0.1,0.2", r#""0.1,0.2""#),
            ("", r#""""#),
        ];
        for (word, typed) in cases {
            assert_eq!(quoted(word), typed);
        }
    }

    #[test]
    #[cfg(windows)]
    fn the_prefix_goes_unless_the_name_needs_it() {
        let long = format!(r"C:\{}a.jpg", r"folder\".repeat(60));
        let cases = [
            (r"\\?\C:\pets", r"C:\pets"),
            (r"\\?\UNC\school\share\pets", r"\\school\share\pets"),
            (&format!(r"\\?\{long}"), &long),
            (r"\\?\C:\pets.", r"\\?\C:\pets."),
            (r"\\?\Volume{1}\pets", r"\\?\Volume{1}\pets"),
        ];
        for (canonical, plain) in cases {
            assert_eq!(without_prefix(canonical.into()).as_os_str(), plain);
        }
    }
}
