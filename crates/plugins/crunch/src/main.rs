fn main() -> std::process::ExitCode {
    crunch::main()
}
