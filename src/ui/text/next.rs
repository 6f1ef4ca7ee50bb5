//! What is left for the user to do after a run, with commands that can be pasted.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Tone, TonedText};
use crate::engine::Output;
use crate::form::{AnswersSource, program, quoted};
use crate::targets::outputs::TO_DELEGATE;

const INDENT: &str = "  ";

/// One thing to do: in words, and what to enter or to run for it.
pub(in crate::ui) struct NextStep {
    words: String,
    values: Option<String>,
    pub commands: Vec<String>,
}

impl NextStep {
    pub fn run(words: impl Into<String>, commands: Vec<String>) -> Self {
        Self { words: words.into(), values: None, commands }
    }

    fn enter(words: String, output: &Output) -> Self {
        Self { words, values: Some(output.value.replace('\n', " ")), commands: Vec::new() }
    }

    /// The step that `output` calls for, and its place: first what nothing works without.
    fn for_output(output: &Output, source: Option<&AnswersSource>) -> Option<(u8, Self)> {
        let Output { key, label, value, hint } = output;
        Some(match key.split_once('.').map_or(key.as_str(), |(group, _)| group) {
            "name_servers" if hint.as_deref() == Some(TO_DELEGATE) => {
                (0, Self::enter(format!("{label}: enter at the registrar or parent zone"), output))
            }
            _ if key.starts_with("callback.") || key == "sign_in.redirect_urls" => {
                (1, Self::enter(format!("{label}: {}", hint.as_ref()?), output))
            }
            "kubeconfig" => {
                let export = hint.clone().filter(|hint| hint.starts_with("export "))?;
                (2, Self::run("Kubeconfig: point kubectl at the cluster", vec![export]))
            }
            "url" => {
                let status = source?.command("status", &["--wait", "15m"]);
                (3, Self::run(format!("Wait until {value} works"), vec![status]))
            }
            "sign_in" => {
                // The command names the kubeconfig that developers need, if they need one.
                let shared = value.split(' ').skip_while(|word| *word != "--kubeconfig").nth(1);
                let write = match shared {
                    Some(shared) => Some(source?.command("kubeconfig", &["--oidc", ">", shared])),
                    None => None,
                };
                let words = match write {
                    Some(_) => format!("Write a kubeconfig to share. {label} the second command"),
                    None => label.clone(),
                };
                (4, Self::run(words, write.into_iter().chain([value.clone()]).collect()))
            }
            _ => return None,
        })
    }
}

/// The steps that `outputs` call for, and the outputs that are only for information. `source` has
/// the answers, if one is known to.
pub(in crate::ui) fn next_steps<'a>(
    outputs: &'a [Output],
    source: Option<&AnswersSource>,
) -> (Vec<NextStep>, Vec<&'a Output>) {
    let (mut steps, mut rest) = (Vec::new(), Vec::new());
    for output in outputs {
        match NextStep::for_output(output, source) {
            Some(step) => steps.push(step),
            None => rest.push(output),
        }
    }
    steps.sort_by_key(|(place, _)| *place);
    (steps.into_iter().map(|(_, step)| step).collect(), rest)
}

/// With a `width`, no command is longer: a screen's own wrapping would cut it in two.
pub(super) fn next_lines(steps: &[NextStep], width: Option<usize>) -> Vec<TonedText> {
    let mut lines = Vec::from_iter((!steps.is_empty()).then(|| (Tone::Strong, "Next:".to_owned())));
    for NextStep { words, values, commands } in steps {
        lines.push((Tone::Plain, format!("- {words}")));
        let whole_values = textwrap::Options::new(width.unwrap_or(usize::MAX))
            .initial_indent(INDENT)
            .subsequent_indent(INDENT)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let values = values.iter().flat_map(|values| textwrap::wrap(values, &whole_values));
        let commands = commands.iter().flat_map(|command| fitted(command, width));
        lines.extend(values.map(String::from).chain(commands).map(|line| (Tone::Strong, line)));
    }
    lines
}

/// `words` with each command that they mention under the name that keelup has here.
pub fn with_program(words: &str) -> String {
    words.replace("`keelup ", &format!("`{} ", program()))
}

/// `command` as indented lines that fit the `width`, and together do the same.
fn fitted(command: &str, width: Option<usize>) -> Vec<String> {
    let whole = format!("{INDENT}{command}");
    match width.filter(|width| whole.width() > *width) {
        Some(width) => short_export(command, width).unwrap_or_else(|| continued(&whole, width)),
        None => vec![whole],
    }
}

/// Exports a long path in one command, or else in two. Unlike a continued line, these work even if
/// a terminal copies the blanks after them.
fn short_export(command: &str, width: usize) -> Option<Vec<String>> {
    let words = shlex::split(command)?;
    let [export, setting] = &words[..] else { return None };
    let (name, path) = setting.split_once('=').filter(|_| export == "export")?;
    let (start, rest) = known_folder(path).unwrap_or(("", path));
    let in_one = vec![format!("{INDENT}export {name}={start}{}", quoted(rest))];
    let in_two = rest.rmatch_indices('/').map(|(at, _)| {
        let (folder, file) = rest.split_at(at);
        vec![
            format!("{INDENT}dir={start}{}", quoted(folder)),
            format!("{INDENT}export {name}=\"$dir\"{}", quoted(file)),
        ]
    });
    std::iter::once(in_one).chain(in_two).find(|lines| lines.iter().all(|it| it.width() <= width))
}

/// A variable of the user's shell that `path` starts with, and the rest of the path.
fn known_folder(path: &str) -> Option<(&'static str, &str)> {
    // Only the sandbox is known to have exported its state folder.
    let in_sandbox = crate::ui::banner().map(|_| ("KEELUP_STATE_DIR", "\"$KEELUP_STATE_DIR\""));
    in_sandbox.into_iter().chain([("HOME", "\"$HOME\"")]).find_map(|(name, spelt)| {
        let folder = std::env::var(name).ok().filter(|folder| folder.len() > 1)?;
        Some((spelt, path.strip_prefix(&folder).filter(|rest| rest.starts_with('/'))?))
    })
}

/// Breaks a shell command into lines that a shell joins again. The backslash is in the last
/// column where it can be, so that no blank is copied after it.
fn continued(command: &str, width: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    let (mut quote, mut is_escaped) = (None, false);
    for c in command.chars() {
        let (next_quote, escapes) = match (c, quote) {
            _ if is_escaped => (quote, false),
            ('\\', None | Some('"')) => (quote, true),
            ('\'' | '"', None) => (Some(c), false),
            _ => (quote.filter(|quote| *quote != c), false),
        };
        // Within single quotes a backslash would be text, so they are closed and opened again.
        let closing = |quote| if quote == Some('\'') { "'" } else { "" };
        let needed = c.width().unwrap_or(0) + usize::from(escapes) + closing(next_quote).len() + 1;
        if line.width() + needed > width && !is_escaped {
            lines.push(format!("{line}{}\\", closing(quote)));
            line = closing(quote).to_owned();
        }
        line.push(c);
        (quote, is_escaped) = (next_quote, escapes);
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_export_becomes_commands_that_each_fit() {
        let path = "/srv/our state/clusters/aks.eastus.shop/aaaaaaaa-0000-4000-8000-000000000001/kubeconfig";
        let lines = fitted(&format!("export KUBECONFIG={}", quoted(path)), Some(80));
        assert!(lines.iter().all(|it| it.len() <= 80 && !it.ends_with('\\')), "{lines:#?}");
        let script = format!("{}  \nprintenv KUBECONFIG", lines.join("  \n"));
        let shell = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&shell.stdout).trim_end(), path);
    }

    #[test]
    fn a_shell_reads_a_continued_command_as_the_whole() {
        let file = AnswersSource::File("our team's $HOME/a \"b\" \\ 東京/shop.yaml".into());
        let command = file.command("status", &["--wait", "15m"]);
        for width in 8..80 {
            let lines = continued(&command, width);
            assert!(lines.iter().all(|it| it.width() <= width));
            assert_eq!(shlex::split(&lines.join("\n")), shlex::split(&command), "{lines:#?}");
        }
    }
}
