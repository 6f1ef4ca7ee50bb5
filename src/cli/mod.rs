//! The commands, their flags and their exit codes. `docs/commands.md` is the manual.

mod args;
mod cluster;
mod confirm;
mod import;
mod kubeconfig;
mod list;
mod loaded;
mod log;
mod output;
mod permissions;
mod plan;
mod print;
mod read;
mod reference;
mod run;
mod saved_plan;
mod secret;
mod source;
mod status;
mod stop;
mod unlock;
mod upgrade;
mod wizard;

use std::process::ExitCode;

use clap::Parser;

use crate::stdout;
use args::{AppearanceArgs, Cli, Command, CommandOnly};
use stop::{Stop, until_interrupted};

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
    let result = tokio::runtime::Runtime::new()
        .map_err(anyhow::Error::from)
        .map_err(Stop::from)
        .and_then(|runtime| {
            let result = runtime.block_on(dispatch(cli));
            // A prompt may still be waiting for a line.
            runtime.shutdown_background();
            result
        });
    let code = result.unwrap_or_else(Stop::report);
    match stdout::failure() {
        Some(error) => {
            Stop::Other(anyhow::anyhow!("the result could not be written: {error}")).report()
        }
        None => code,
    }
}

async fn dispatch(cli: Cli) -> Result<ExitCode, Stop> {
    let command = match cli.command {
        Some(command) => command,
        None if AppearanceArgs::try_parse().is_ok() => {
            return wizard::wizard(None, &cli.apply.run.appearance).await;
        }
        None => {
            if cli.apply.run.read.source.files.first().is_some_and(|word| !word.is_file()) {
                CommandOnly::parse();
            }
            Command::Apply(cli.apply)
        }
    };
    match command {
        Command::Edit { file, appearance } => wizard::wizard(Some(file), &appearance).await,
        Command::Validate(args) => read::validate(&args).await,
        Command::Plan(args) => until_interrupted(plan::plan(&args)).await?,
        Command::Apply(args) => run::apply(&args).await,
        Command::Upgrade(args) => upgrade::upgrade(&args).await,
        Command::Destroy(args) => run::destroy(&args).await,
        Command::List(args) => until_interrupted(list::list(&args)).await?,
        Command::Unlock(args) => until_interrupted(unlock::unlock(&args)).await?,
        Command::Status(args) => until_interrupted(status::status(&args)).await?,
        Command::Kubeconfig(args) => until_interrupted(kubeconfig::kubeconfig(&args)).await?,
        Command::Secret(args) => until_interrupted(secret::secret(args)).await?,
        Command::Render(source) => read::render(&source).await,
        Command::Answers(source) => read::answers(&source).await,
        Command::Output(args) => until_interrupted(output::output(args)).await?,
        Command::Permissions(args) => permissions::permissions(&args).await,
        Command::Import(args) => import::import(&args),
        Command::Presets { name } => reference::presets(name.as_deref()),
        Command::Explain { path } => reference::explain(path.as_deref()),
        Command::Schema => Ok(reference::schema()),
        Command::Completions { shell } => Ok(reference::completions(shell)),
        Command::Token(cluster) => kubeconfig::token(&cluster).await,
        Command::Sandbox { record, command, appearance } => {
            Ok(keelup_sandbox::run(keelup_sandbox::Options {
                record,
                command,
                wizard_flags: appearance.words(),
            })
            .await?)
        }
    }
}
