//! The `plangate` binary.

fn main() -> std::process::ExitCode {
    plangate::run()
}
