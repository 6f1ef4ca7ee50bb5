//! Reads a `.tfvars` file. It is the one place that knows the HCL library.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Structure;
use indexmap::IndexMap;

use super::decision::EXPRESSION;
use super::definition::{Content, Node};
use crate::answers::text::{self, MAX_DEPTH, Unreadable};

/// The parser has no budget, and takes quadratic time over an object's keys, so both limits are
/// checked before it starts.
const MAX_BYTES: usize = 256 << 10;
const MAX_SEPARATORS: usize = 5_000;

/// Goes by the first line that is not a comment. JSON is read as YAML.
pub fn is_hcl(text: &str) -> bool {
    let is_comment =
        |line: &str| line.is_empty() || line.starts_with('#') || line.starts_with("//");
    text.lines().map(str::trim).find(|line| !is_comment(line)).is_some_and(|line| {
        let rest = line.trim_start_matches(|c: char| c.is_alphanumeric() || "_-".contains(c));
        let starts_with_name = rest.len() < line.len() && !line.starts_with('-');
        line.starts_with("/*")
            || (starts_with_name && rest.trim_start().starts_with(['=', '"', '{']))
    })
}

pub fn parse(text: &str) -> Result<Node, Unreadable> {
    if text.len() > MAX_BYTES {
        return Err(Unreadable::past_limit("is larger than 256 KiB, the limit for HCL"));
    }
    if text.split(['=', ':', ',']).filter(|part| !part.is_empty()).count() > MAX_SEPARATORS {
        return Err(Unreadable::past_limit("has too many values"));
    }
    let body = hcl_edit::parser::parse_body(text).map_err(|error| explain(&error, text))?;
    let reader = Reader { text, line_ends: text.match_indices('\n').map(|it| it.0).collect() };
    let variable = |structure: &Structure| match structure {
        Structure::Attribute(it) => {
            Ok((it.key.as_str().to_owned(), reader.node(&it.value, reader.line(it), 1)?))
        }
        Structure::Block(block) => {
            let message = format!("has a `{}` block, as a .tf file would", block.ident.as_str());
            let fix = "put the module's arguments in a file of their own, each as `name = value`";
            Err(Unreadable::new(message, fix).at(reader.line(block)))
        }
    };
    Ok(Node::new(None, Content::Map(body.iter().map(variable).collect::<Result<_, _>>()?)))
}

/// The error's own rendering quotes the line, and with it any secret there.
fn explain(error: &hcl_edit::parser::Error, text: &str) -> Unreadable {
    let line = u64::try_from(error.location().line()).ok();
    text::leftover(text, line).or_else(|| unclosed_quote(text, line?)).unwrap_or_else(|| {
        let fault = match error.message() {
            said if said.contains("nesting depth") => Unreadable::too_deep(),
            said if said.contains("redefined") => repeated_key(),
            said => Unreadable::new(
                format!("is not valid HCL: {said}"),
                "write `name = value`, with text in double quotes, and close every bracket",
            ),
        };
        fault.at(line)
    })
}

/// The parser reads on past the end of such a line, and fails only after the next quote.
fn unclosed_quote(text: &str, failed_at: u64) -> Option<Unreadable> {
    let leaves_one_open = |line: &str| {
        let (mut is_open, mut chars) = (false, line.chars().peekable());
        while let Some(c) = chars.next() {
            match c {
                '"' => is_open = !is_open,
                '\\' if is_open => _ = chars.next(),
                '#' if !is_open => break,
                '/' if !is_open && chars.peek() == Some(&'/') => break,
                _ => {}
            }
        }
        is_open
    };
    // In a heredoc or a block comment, a quote means nothing.
    let is_plain = |line: &str| !line.contains("<<") && !line.contains("/*");
    let mut lines = (1..=failed_at).zip(text.lines()).take_while(|it| is_plain(it.1));
    let (number, _) = lines.find(|it| leaves_one_open(it.1))?;
    let fault = Unreadable::new("is not valid HCL: a quote is not closed", "close it on this line");
    Some(fault.at(Some(number)))
}

fn repeated_key() -> Unreadable {
    Unreadable::new("repeats a key", "give each key once")
}

struct Reader<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl Reader<'_> {
    fn line(&self, item: &impl Span) -> Option<u64> {
        let start = item.span()?.start;
        u64::try_from(self.line_ends.partition_point(|end| *end < start) + 1).ok()
    }

    fn node(
        &self,
        value: &Expression,
        line: Option<u64>,
        depth: usize,
    ) -> Result<Node, Unreadable> {
        if depth > MAX_DEPTH {
            return Err(Unreadable::too_deep().at(line));
        }
        let content = match value {
            Expression::Null(_) => Content::Null,
            Expression::Parenthesis(it) => return self.node(it.inner(), line, depth + 1),
            // The ROSA module's examples wrap lists in this, and the module unwraps them again.
            Expression::FuncCall(call) if call.name.name.as_str() == "jsonencode" => {
                match call.args.get(0) {
                    Some(argument) => return self.node(argument, line, depth + 1),
                    None => Content::Text(EXPRESSION.to_owned()),
                }
            }
            Expression::Array(items) => {
                let item = |item| self.node(item, self.line(item).or(line), depth + 1);
                Content::List(items.iter().map(item).collect::<Result<_, _>>()?)
            }
            Expression::Object(object) => {
                let mut entries = IndexMap::new();
                for (key, value) in object.iter() {
                    let line = self.line(key).or(line);
                    let name = match key {
                        ObjectKey::Ident(name) => name.as_str().to_owned(),
                        ObjectKey::Expression(name) => self.scalar(name),
                    };
                    if entries.insert(name, self.node(value.expr(), line, depth + 1)?).is_some() {
                        return Err(repeated_key().at(line));
                    }
                }
                Content::Map(entries)
            }
            scalar => Content::Text(self.scalar(scalar)),
        };
        Ok(Node::new(line, content))
    }

    fn scalar(&self, value: &Expression) -> String {
        let written = || Some(self.text.get(value.span()?)?.trim().to_owned());
        let literal = match value {
            Expression::Bool(flag) => Some(flag.value().to_string()),
            Expression::String(text) => Some(text.value().clone()),
            // As written, so that `1.30` stays a version and an account keeps its zeros.
            Expression::Number(_) => written(),
            Expression::UnaryOp(it) if matches!(it.expr, Expression::Number(_)) => written(),
            Expression::HeredocTemplate(it) => {
                it.template.iter().map(|part| Some(part.as_literal()?.as_str())).collect()
            }
            _ => None,
        };
        literal.unwrap_or_else(|| EXPRESSION.to_owned())
    }
}
