//! `keelup import`: the answers go to stdout or a file, and the report to stderr.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;

use super::print;
use super::stop::Stop;
use crate::files::{with_home, write_atomically, write_new};
use crate::import::{self, Certificate, Import, Note, Tool, Topic};

const NO_ADOPTION: &str = "This converts a definition, and does not adopt a running cluster: \
                           keelup only manages what it created.";

#[derive(Args)]
pub struct ImportArgs {
    /// An eksctl ClusterConfig, or a .tfvars file in HCL or JSON
    file: PathBuf,
    /// The tool that the file is for, if keelup cannot detect it
    #[arg(long, value_name = "TOOL", ignore_case = true)]
    from: Option<Tool>,
    /// Supply or change one answer, as in name=shop. May be repeated
    #[arg(long = "set", value_name = "PATH=VALUE")]
    settings: Vec<String>,
    /// Write the answers to this new file, and any certificates beside it, instead of printing them
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long, requires = "save")]
    force: bool,
}

pub fn import(args: &ImportArgs) -> Result<ExitCode, Stop> {
    let file = with_home(&args.file);
    let Import { tool, document, mut notes, certificates } =
        import::import(&file, args.from, &args.settings)?;
    if args.save.is_none() {
        for Certificate { file_name, line, key, .. } in &certificates {
            let text = format!("save it as {file_name} beside the answers, or import with --save");
            notes.push(Note { topic: Topic::ToDo, line: *line, key: key.clone(), text });
        }
    }
    let to_do = [notes.section(Topic::Decide), notes.section(Topic::ToDo)].concat();
    let comments = [vec![format!("Imported from {}.", tool.describe())], to_do.clone()].concat();
    let comments: String = comments.iter().map(|line| format!("# {line}\n")).collect();
    let answers = comments + &document.to_yaml()?;
    match &args.save {
        Some(path) => save(&with_home(path), &answers, &certificates, &file, args.force)?,
        None => print::result(&answers),
    }

    print::note(&format!("Read {} as {}.\n{NO_ADOPTION}", file.display(), tool.describe()));
    for section in Topic::ALL.map(|topic| notes.section(topic)).iter().filter(|it| !it.is_empty()) {
        print::note(&format!("\n{}", section.join("\n")));
    }
    let saved = args.save.as_ref().map_or("FILE".to_owned(), |it| it.display().to_string());
    print::note(&match to_do.is_empty() {
        true => {
            format!("\nThe answers are valid. Preview them with `keelup plan --answers {saved}`.")
        }
        false => format!(
            "\nThe answers are not complete. Import again with --set, or use `keelup edit {saved}`."
        ),
    });
    Ok(ExitCode::SUCCESS)
}

/// Writes nothing unless it may write everything.
fn save(
    path: &Path,
    answers: &str,
    certificates: &[Certificate],
    definition: &Path,
    may_replace: bool,
) -> Result<(), Stop> {
    let beside = certificates.iter().map(|it| (path.with_file_name(&it.file_name), &*it.contents));
    let files: Vec<(PathBuf, &str)> = beside.chain([(path.to_owned(), answers)]).collect();
    for (path, _) in files.iter().rev().filter(|(path, _)| path.symlink_metadata().is_ok()) {
        let name = path.display();
        if fs::canonicalize(path).ok() == fs::canonicalize(definition).ok() {
            return Err(Stop::Usage(format!("{name} is the file being imported; choose another")));
        }
        if !may_replace {
            return Err(Stop::Usage(format!("{name} exists; pass --force to replace it")));
        }
    }
    for (path, contents) in files {
        let written = match may_replace {
            true => write_atomically(&path, contents),
            false => write_new(&path, contents.as_bytes()),
        };
        written.with_context(|| format!("{} could not be written", path.display()))?;
        print::note(&format!("Wrote {}.", path.display()));
    }
    Ok(())
}
