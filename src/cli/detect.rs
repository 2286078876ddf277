//! `lookonce detect`

use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<()> {
    Err(Error::invalid("not written yet"))
}
