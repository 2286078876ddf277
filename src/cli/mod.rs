//! The command line: a file per subcommand, each a thin layer over the library, and files for what several share.

mod anchors;
mod check;
mod classes;
mod convert;
mod dataset_arguments;
mod detect;
mod detections;
mod eval;
mod export;
mod frames;
mod outline;
mod progress_bar;
mod propose;
mod recover;
mod sample;
mod saving_arguments;
mod track;
mod train;
mod warnings;
mod window;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{Error, Result};

/// Label images, train a detector, see why it predicts what it does, and measure it.
#[derive(Parser)]
#[command(name = "lookonce", version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Count a dataset's images and labels, and list its problems
    Check(check::Arguments),
    /// Rename, merge or delete a class, in place
    Classes(classes::Arguments),
    /// Finish or discard a save that was interrupted
    Recover(recover::Arguments),
    /// Copy a dataset, with its images, into another format
    Convert(convert::Arguments),
    /// Run a model over a dataset and write COCO results
    Detect(detect::Arguments),
    /// Find more objects like the labelled ones, or by their class names, and write COCO results
    Propose(propose::Arguments),
    /// Copy a dataset, giving every box an outline
    Outline(outline::Arguments),
    /// Write a video's frames as images
    Frames(frames::Arguments),
    /// Follow the objects of labelled frames through the others, and write COCO results
    Track(track::Arguments),
    /// Score a model or a predictions file against a dataset's labels
    Eval(Box<eval::Arguments>),
    /// Train a detector on a dataset's labels
    Train(train::Arguments),
    /// Find anchor shapes for a dataset by k-means
    Anchors(anchors::Arguments),
    /// Write a native or Darknet model as ONNX
    Export(export::Arguments),
    /// Write generated, labelled street scenes
    Sample(sample::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    exit_if_command_is_misspelt();
    let arguments = CommandLine::try_parse().unwrap_or_else(|error| exit_with(&error));
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// The first word may be a dataset, so a slip in a command's name would otherwise be taken for one.
fn exit_if_command_is_misspelt() {
    const MOST_SLIPS: usize = 2;
    let words: Vec<_> = std::env::args_os().take(2).collect();
    let commands = Command::augment_subcommands(clap::Command::new("lookonce"));
    let is_near =
        |word: &str| commands.get_subcommands().any(|own| strsim::osa_distance(word, own.get_name()) <= MOST_SLIPS);
    if words.get(1).is_some_and(|word| !std::path::Path::new(word).exists() && is_near(&word.to_string_lossy()))
        && let Err(error) = commands.try_get_matches_from(words)
        && error.kind() == clap::error::ErrorKind::InvalidSubcommand
        && error.get(clap::error::ContextKind::SuggestedSubcommand).is_some()
    {
        exit_with(&error)
    }
}

fn exit_with(error: &clap::Error) -> ! {
    window::tell_without_console(error);
    error.exit()
}

fn run(arguments: CommandLine) -> Result<()> {
    match arguments.command {
        None => window::run(arguments.window).inspect_err(|error| window::tell_without_console(error)),
        Some(Command::Check(arguments)) => check::run(arguments),
        Some(Command::Classes(arguments)) => classes::run(arguments),
        Some(Command::Recover(arguments)) => recover::run(arguments),
        Some(Command::Convert(arguments)) => convert::run(arguments),
        Some(Command::Detect(arguments)) => detect::run(arguments),
        Some(Command::Propose(arguments)) => propose::run(arguments),
        Some(Command::Outline(arguments)) => outline::run(arguments),
        Some(Command::Frames(arguments)) => frames::run(arguments),
        Some(Command::Track(arguments)) => track::run(arguments),
        Some(Command::Eval(arguments)) => eval::run(*arguments),
        Some(Command::Train(arguments)) => train::run(arguments),
        Some(Command::Anchors(arguments)) => anchors::run(arguments),
        Some(Command::Export(arguments)) => export::run(arguments),
        Some(Command::Sample(arguments)) => sample::run(arguments),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "lookonce", &mut script);
            print_result(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

/// Huge pages pay in reading large label files and in training. For the window and for running a model they only cost
/// memory and start-up time: half a second for a large model, in a virtual machine that has given its free pages back.
fn forgo_huge_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// Prints a line of results. A reader that stops early, as `head` does, is not a failure.
fn print_result(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::invalid(format!("stdout: {error}"))),
        _ => Ok(()),
    }
}

/// Models are recognised by their endings, and a slip in `--out` must not replace some other kind of file.
fn require_extension(out: &std::path::Path, extension: &str) -> Result<()> {
    match crate::support::has_extension(out, &[extension]) {
        true => Ok(()),
        false => Err(Error::file(out, format!("--out must end in .{extension}"))),
    }
}
