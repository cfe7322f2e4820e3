//! The `parapet` binary.

fn main() -> std::process::ExitCode {
    parapet::cli::main()
}
