//! The arguments of the commands that change a dataset in place.

use std::path::PathBuf;

use crate::formats::Store;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct SavingArguments {
    /// Agree to changing files under this folder, which lies outside the dataset's own
    #[arg(long, value_name = "FOLDER")]
    allow: Vec<PathBuf>,
}

impl SavingArguments {
    /// Runs `save`. If that fails, the error says what is left to do.
    pub fn run(&self, store: &mut Store, save: impl FnOnce(&mut Store) -> Result<()>) -> Result<()> {
        for folder in &self.allow {
            store.allow(folder);
        }
        save(store).map_err(|error| {
            let flags = store.not_allowed().iter().map(|folder| format!(" --allow {folder:?}")).collect::<String>();
            if !flags.is_empty() {
                Error::invalid(format!("{error}. To change the files there, add{flags}"))
            } else if store.has_pending() {
                let advice =
                    "Some files lack the change, though none is wrong; `lookonce recover --finish` completes it";
                Error::invalid(format!("{error}. {advice}"))
            } else {
                error
            }
        })
    }
}
