fn main() -> std::process::ExitCode {
    lookonce::cli::main()
}
