//! The shell that is offered after the wizard, while what it built still exists.

use std::io::{IsTerminal, Write, stderr, stdin};

use tokio::process::Command;

/// The question is a child process too, so a signal ends it as it does any command. The shell
/// reads no start-up file, since one could bring real credentials back.
const OFFER: &str = r#"
printf '\nOpen a shell in the sandbox, where what you built still exists? [Y/n] ' >&2
read -r answer || { echo >&2; exit; }
case $answer in '' | [Yy]*) ;; *) exit ;; esac
echo 'Here keelup and kubectl reach only the sandbox. `exit` deletes it.' >&2
unset ENV BASH_ENV PROMPT_COMMAND
export PS1='(sandbox) $ ' HISTFILE=/dev/null
command -v bash >/dev/null && exec bash --noprofile --norc -i
exec sh -i
"#;

pub fn can_offer() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Asks, and then runs a shell with the environment that `wizard` had.
pub fn offer(wizard: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", OFFER]);
    for (name, value) in wizard.as_std().get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}

pub fn say_it_is_gone() {
    let words = "The sandbox is deleted, with all that was built in it. Saved answers stay,\n\
                 and outside the sandbox they build a real cluster, which is billed.";
    writeln!(stderr(), "{words}").ok();
}
