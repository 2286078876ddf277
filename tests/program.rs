//! Running the built program.

use std::path::Path;
use std::process::Command;

/// The program, started in `home`. It knows nothing of this user's settings, and keeps its own files there.
pub fn at_home(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lookonce"));
    command.current_dir(home).env_clear().env("HOME", home).env("USERPROFILE", home);
    command.env("XDG_CACHE_HOME", home.join(".cache"));
    // Windows needs the first for its sockets, and keeps the locks of datasets in the others.
    command.envs(["SystemRoot", "TMP", "TEMP"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}
