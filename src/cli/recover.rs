//! `lookonce recover`

use super::dataset_arguments::DatasetArguments;
use super::print_result;
use super::saving_arguments::SavingArguments;
use crate::Result;
use crate::formats::Store;
use crate::support::wording::with_noun;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("choice").args(["finish", "discard"]).required(true))]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    /// Write its edits to the files that lack them
    #[arg(long)]
    finish: bool,
    /// Leave the files as they are, as after restoring them from a backup
    #[arg(long)]
    discard: bool,
    #[command(flatten)]
    saving: SavingArguments,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut store = arguments.dataset.open_without_warnings()?.store;
    let Some(save) = store.interrupted_save() else { return print_result("No save was interrupted") };
    if arguments.discard {
        arguments.saving.run(&mut store, Store::discard_interrupted_save)?;
        return print_result("Discarded the interrupted save; its journal is in .lookonce/set-aside");
    }
    arguments.saving.run(&mut store, |store| {
        store.finish_interrupted_save()?;
        store.write_pending(true, &|| false)
    })?;
    print_result(format!("Finished the interrupted save, in {}", with_noun(save.files, "file")))
}
