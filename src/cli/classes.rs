//! `lookonce classes`

use super::dataset_arguments::DatasetArguments;
use super::print_result;
use super::saving_arguments::SavingArguments;
use crate::dataset::editing::classes;
use crate::dataset::{Change, ClassIndex, Dataset, Edit};
use crate::formats::Opened;
use crate::support::wording::with_noun;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    dataset: DatasetArguments,
    #[command(flatten)]
    change: ClassChange,
    #[command(flatten)]
    saving: SavingArguments,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct ClassChange {
    /// Give a class another name
    #[arg(long, value_name = "OLD=NEW")]
    rename: Option<String>,
    /// Give a class's objects to another, and leave its number unused
    #[arg(long, value_name = "FROM=INTO")]
    merge: Option<String>,
    /// Delete a class's objects, and leave its number unused
    #[arg(long, value_name = "NAME")]
    delete: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Opened { mut dataset, mut store, .. } = arguments.dataset.open()?;
    let interrupted = store.interrupted_save();
    arguments.saving.run(&mut store, |store| store.save(&dataset))?;
    let edit = arguments.change.edit(&dataset);
    if let Some(save) = interrupted {
        eprintln!("note: finished an interrupted save, in {}", with_noun(save.files, "file"));
        // That may have been this very command.
        if let Err(error) = &edit {
            return print_result(format!("Nothing more was changed: {error}"));
        }
    }
    let edit = edit?;
    store.rules().check(&dataset, &edit).map_err(|refusal| Error::file(&dataset.root, refusal))?;
    let description = edit.description.clone();
    let images = edit.changes.iter().filter(|change| matches!(change, Change::Image(..))).count();
    edit.apply(&mut dataset);
    arguments.saving.run(&mut store, |store| store.save(&dataset))?;
    let extent = if images == 0 { String::new() } else { format!(", in {}", with_noun(images, "image")) };
    print_result(format!("{description}: done{extent}"))
}

impl ClassChange {
    fn edit(&self, dataset: &Dataset) -> Result<Edit> {
        if let Some(pair) = &self.rename {
            let (class, name) = split(dataset, pair)?;
            return match classes::find(&dataset.classes, name).filter(|&other| other != class) {
                Some(_) => Err(Error::invalid(format!("there is a class {name:?} already; --merge joins the two"))),
                None => Ok(classes::rename(dataset, class, name)),
            };
        }
        if let Some(pair) = &self.merge {
            let (class, name) = split(dataset, pair)?;
            return match find(dataset, name)? {
                into if into == class => Err(Error::invalid("a class cannot be merged into itself")),
                into => Ok(classes::merge(dataset, class, into)),
            };
        }
        Ok(classes::delete(dataset, find(dataset, self.delete.as_deref().unwrap_or_default())?))
    }
}

/// The class before an `=` and the name after it. Either may have an `=` of its own.
fn split<'a>(dataset: &Dataset, pair: &'a str) -> Result<(ClassIndex, &'a str)> {
    let halves = pair.match_indices('=').map(|(at, _)| (&pair[..at], pair[at + 1..].trim()));
    let mut halves = halves.filter(|(_, after)| !after.is_empty());
    let known = halves.clone().rfind(|(before, _)| classes::find(&dataset.classes, before).is_some());
    let (before, after) = known
        .or(halves.next())
        .ok_or_else(|| Error::invalid(format!("{pair:?} is not two names with = between them")))?;
    Ok((find(dataset, before)?, after))
}

fn find(dataset: &Dataset, name: &str) -> Result<ClassIndex> {
    let names = || dataset.live_classes().into_iter().map(|class| dataset.classes[class].name.as_str());
    match classes::find(&dataset.classes, name) {
        Some(class) if names().filter(|own| *own == dataset.classes[class].name).count() > 1 => {
            Err(Error::invalid(format!("several classes are called {name:?}; tell them apart in the window")))
        }
        Some(class) => Ok(class),
        None => {
            Err(Error::invalid(format!("there is no class {name:?}; there are {}", crate::report::some_names(names()))))
        }
    }
}
