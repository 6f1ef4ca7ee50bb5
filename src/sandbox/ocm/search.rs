//! The SQL-like language of the `search` parameter.

use serde_json::Value;

use super::{
    document::{Field, fits},
    error::{Answer, invalid, require},
};

const TOKEN: &str = r"'(?:[^']|'')*'|[\w.]+|!=|<>|\S";

/// Keeps the parser's recursion within the stack.
const MOST_TOKENS: usize = 400;

pub enum Search {
    All(Vec<Search>),
    Any(Vec<Search>),
    Not(Box<Search>),
    /// A dotted field, and a regular expression for its value.
    Fits(String, String),
}

impl Search {
    /// `searchable` lists the fields that may be used, with their subfields, separated by spaces.
    pub fn parse(text: &str, searchable: &str) -> Answer<Self> {
        let token = regex_lite::Regex::new(TOKEN).map_err(invalid)?;
        let mut tokens: Vec<&str> = token.find_iter(text).map(|it| it.as_str()).collect();
        require(tokens.len() <= MOST_TOKENS, "The search is too long")?;
        if tokens.is_empty() {
            return Ok(Self::All(Vec::new()));
        }
        tokens.reverse();
        let mut parser = Parser { tokens, searchable };
        let search = parser.alternatives()?;
        parser.expect(parser.tokens.is_empty(), "the end")?;
        Ok(search)
    }

    pub fn matches(&self, item: &Value) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.matches(item)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(item)),
            Self::Not(part) => !part.matches(item),
            Self::Fits(field, pattern) => values(item, field).iter().any(|it| fits(pattern, it)),
        }
    }
}

/// What a dotted field holds, as text. A list on the way gives a value for each of its items.
pub fn values(item: &Value, field: &str) -> Vec<String> {
    match item {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(|item| values(item, field)).collect(),
        Value::String(_) if field.is_empty() => vec![item.text().to_owned()],
        _ if field.is_empty() => vec![item.to_string()],
        _ => {
            let (first, rest) = field.split_once('.').unwrap_or((field, ""));
            values(&item[first], rest)
        }
    }
}

struct Parser<'a> {
    /// The next one is last.
    tokens: Vec<&'a str>,
    searchable: &'a str,
}

impl Parser<'_> {
    fn take(&mut self, word: &str) -> bool {
        self.tokens.pop_if(|token| token.eq_ignore_ascii_case(word)).is_some()
    }

    fn expect(&self, holds: bool, what: &str) -> Answer<()> {
        let found = self.tokens.last().unwrap_or(&"the end");
        require(holds, format!("Failed to parse the search: expected {what}, found {found}"))
    }

    fn skip(&mut self, word: &str) -> Answer<()> {
        let is_there = self.take(word);
        self.expect(is_there, word)
    }

    fn separated<T>(&mut self, by: &str, part: fn(&mut Self) -> Answer<T>) -> Answer<Vec<T>> {
        let mut parts = vec![part(self)?];
        while self.take(by) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn alternatives(&mut self) -> Answer<Search> {
        let all = |parser: &mut Self| parser.separated("and", Self::condition).map(Search::All);
        self.separated("or", all).map(Search::Any)
    }

    fn condition(&mut self) -> Answer<Search> {
        if self.take("not") {
            return Ok(Search::Not(self.condition()?.into()));
        }
        if self.take("(") {
            let inner = self.alternatives()?;
            return self.skip(")").map(|()| inner);
        }
        let field = self.tokens.pop().unwrap_or_default();
        let is_known = |known: &str| field == known || field.starts_with(&format!("{known}."));
        require(
            self.searchable.split_whitespace().any(is_known),
            format!("Field '{field}' is not supported in a search"),
        )?;
        let is_unequal = self.take("!=") || self.take("<>");
        let is_negated = is_unequal || self.take("not");
        let like = |literal: String| literal.replace('%', ".*").replace('_', ".");
        let pattern = if is_unequal || self.take("=") {
            self.literal()?
        } else if self.take("like") {
            like(self.literal()?)
        } else if self.take("ilike") {
            format!("(?i){}", like(self.literal()?))
        } else {
            self.skip("in")?;
            self.skip("(")?;
            let choices = self.separated(",", Self::literal)?;
            self.skip(")")?;
            choices.join("|")
        };
        let search = Search::Fits(field.to_owned(), pattern);
        Ok(if is_negated { Search::Not(search.into()) } else { search })
    }

    /// A quoted value, as a regular expression. Booleans are quoted too.
    fn literal(&mut self) -> Answer<String> {
        let inside = self.tokens.last().and_then(|it| it.strip_prefix('\'')?.strip_suffix('\''));
        self.expect(inside.is_some(), "a quoted value")?;
        self.tokens.pop();
        Ok(regex_lite::escape(&inside.unwrap_or_default().replace("''", "'")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn searches_match_or_are_refused() {
        let item =
            json!({"name": "it's", "on": true, "roles": [{"arn": "role/a-1"}, {"arn": "b"}]});
        let outcome = |text| Search::parse(text, "name on roles").ok().map(|it| it.matches(&item));
        for (text, expected) in [
            ("", Some(true)),
            ("name = 'it''s' AND on='true'", Some(true)),
            ("on = 'false' and name = 'x' or roles.arn like '%/a-%'", Some(true)),
            ("on = 'false' and (name = 'x' or roles.arn in ('b', 'c'))", Some(false)),
            ("name != 'it.s'", Some(true)),
            ("on = true", None),
            ("name = 'it's'", None),
            ("colour = 'red'", None),
        ] {
            assert_eq!(outcome(text), expected, "{text}");
        }
    }
}
