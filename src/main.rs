use std::process::ExitCode;

use lookonce::platform::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    #[cfg(feature = "gui")]
    if lookonce::platform::IS_BROWSER {
        return lookonce::ui::run_in_page().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    lookonce::cli::main()
}
