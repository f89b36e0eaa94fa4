fn main() -> std::process::ExitCode {
    host::main::<shell_undo::ShellUndo>()
}
