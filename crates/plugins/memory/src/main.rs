fn main() -> std::process::ExitCode {
    host::main::<memory::Memory>()
}
