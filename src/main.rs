/// It keeps freed memory and asks for huge pages, which takes a fifth off scoring large files.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lookonce::cli::main()
}
