fn main() -> std::process::ExitCode {
    host::main::<needs_you::NeedsYou>()
}
