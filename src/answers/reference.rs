//! Keeps `docs/options.md` in step with the answers' types.

use super::shape::as_typed;
use super::{Field, Shape, TargetSet};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/options.md");
const HEAD: &str = "# Options

Generated from the answers' types by `KEELUP_UPDATE_DOCS=1 cargo test reference`. `NAME` stands for a key
of your choice. [Answers](answers.md) describes the file itself.
";

/// Writes a table of the group's own options, and then a section for each group below it.
fn describe_group(path: &str, help: &str, group: &Shape, page: &mut String) {
    let (groups, options): (Vec<&Field>, Vec<&Field>) =
        group.fields().iter().partition(|field| !entries_of(&field.shape).fields().is_empty());
    if !path.is_empty() {
        *page += &format!("\n## `{path}`\n\n{help}\n");
    }
    if !options.is_empty() {
        *page += "\n| Key | Default | Meaning |\n|---|---|---|\n";
        page.extend(options.into_iter().map(row));
    }
    for field in groups {
        let entry = if matches!(field.shape, Shape::Map { .. }) { ".NAME" } else { "" };
        let path = format!("{path}.{}{entry}", field.key);
        describe_group(
            path.trim_start_matches('.'),
            &meaning(field),
            entries_of(&field.shape),
            page,
        );
    }
}

fn entries_of(shape: &Shape) -> &Shape {
    match shape {
        Shape::Map { entry, .. } | Shape::List { item: entry, .. } => entry,
        other => other,
    }
}

fn row(field: &Field) -> String {
    let default = match field.default.as_ref().map(as_typed) {
        _ if field.required => "required".to_owned(),
        Some(default) if !["", "{}"].contains(&default.as_str()) => format!("`{default}`"),
        _ => String::new(),
    };
    format!("| `{}` | {default} | {} |\n", field.key, meaning(field).replace('|', "\\|"))
}

fn meaning(field: &Field) -> String {
    let only = |target: &Option<TargetSet>| {
        target.as_ref().map(|it| format!(" For `{it}` only.")).unwrap_or_default()
    };
    let mut text = field.help.clone() + &only(&field.target);
    for (target, default) in &field.target_defaults {
        text += &format!(" On `{target}` the default is `{}`.", as_typed(default));
    }
    if let Shape::List { .. } = field.shape {
        text += " A list.";
    }
    match entries_of(&field.shape) {
        Shape::Choice(choices) => text.extend(
            choices.iter().map(|it| format!("<br>`{}`: {}{}", it.value, it.help, only(&it.target))),
        ),
        Shape::Integer(range) if *range.end() < u16::MAX.into() && range.start() != range.end() => {
            text += &format!(" From {} to {}.", range.start(), range.end());
        }
        _ => {}
    }
    text.extend(
        field
            .condition
            .as_ref()
            .map(|condition| format!("<br>Applies only {}.", condition.describe())),
    );
    text
}

#[test]
fn the_reference_page_is_current() {
    let mut page = HEAD.to_owned();
    describe_group("", "", Shape::root(), &mut page);
    if std::env::var_os("KEELUP_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).is_ok_and(|written| written == page);
    assert!(is_current, "run `KEELUP_UPDATE_DOCS=1 cargo test reference`");
}
