//! The commands that change nothing.

use std::process::ExitCode;

use serde_json::json;

use super::args::{Format, ReadArgs};
use super::loaded::{Loaded, check, located};
use super::print;
use super::source::SourceArgs;
use super::stop::{Stop, WRONG_INPUT};
use crate::answers::calendar::ended_versions;
use crate::answers::withheld::PLACEHOLDER;
use crate::answers::{Answers, Document, Problem, Problems, yaml};
use crate::run;

/// What would stop an apply, but no other command.
fn further_problems(document: &Document, answers: &Answers) -> Vec<Problem> {
    [ended_versions(answers), located(document, run::manifest_problems(answers))].concat()
}

pub async fn validate(args: &ReadArgs) -> Result<ExitCode, Stop> {
    if args.output == Format::Text {
        let Loaded { answers, document } = args.source.load().await?;
        let problems = further_problems(&document, &answers);
        if !problems.is_empty() {
            return Err(Problems(problems).into());
        }
        print::result(&format!("The answers for {} are valid.", answers.name));
        return Ok(ExitCode::SUCCESS);
    }
    let check_all = |document: Document| {
        let checked = check(&document)?;
        Ok((further_problems(&document, &checked.answers), checked.warnings))
    };
    let checked = args.source.source().await?.load().and_then(check_all);
    let (errors, warnings) = checked.unwrap_or_else(|problems| (problems.0, Vec::new()));
    print::json(&json!({ "valid": errors.is_empty(), "errors": errors, "warnings": warnings }));
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { WRONG_INPUT.into() })
}

pub async fn render(source: &SourceArgs) -> Result<ExitCode, Stop> {
    let Loaded { answers, document } = source.load().await?;
    let problems = located(&document, run::manifest_problems(&answers));
    if !problems.is_empty() {
        return Err(Problems(problems).into());
    }
    for manifest in run::manifests(&answers) {
        print::result(&format!("---\n{}", yaml::to_string(&manifest)?));
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn answers(source: &SourceArgs) -> Result<ExitCode, Stop> {
    let document = source.load().await?.document;
    print::result(&document.to_yaml()?);
    for key in document.portable().unfilled {
        print::note(&format!(
            "warning: {key} has {PLACEHOLDER} in place of a likely secret, which was not saved; fill it in before you apply"
        ));
    }
    Ok(ExitCode::SUCCESS)
}
