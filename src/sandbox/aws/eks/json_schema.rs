//! Checks a value against a JSON Schema. It knows only the keywords that the add-ons' schemas use.

use serde_json::Value;

/// One line for each fault, which starts with the path of the value.
pub fn faults(schema: &Value, value: &Value) -> Vec<String> {
    let mut check = Check { root: schema, faults: Vec::new() };
    check.visit(schema, value, "$");
    check.faults
}

struct Check<'a> {
    root: &'a Value,
    faults: Vec<String>,
}

impl Check<'_> {
    fn visit(&mut self, schema: &Value, value: &Value, path: &str) {
        let root = self.root;
        let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        if let Some(target) = pointer.and_then(|pointer| root.pointer(pointer)) {
            return self.visit(target, value, path);
        }
        let expected: Vec<&str> = match &schema["type"] {
            Value::Array(types) => types.iter().filter_map(Value::as_str).collect(),
            single => single.as_str().into_iter().collect(),
        };
        let found = type_of(value);
        if !expected.is_empty() && !expected.contains(&found) {
            let expected = expected.join(" or ");
            return self.faults.push(format!("{path}: {found} found, {expected} expected"));
        }
        if let (Some(least), Some(number)) = (schema["minimum"].as_f64(), value.as_f64())
            && number < least
        {
            self.faults.push(format!("{path}: must be at least {least}"));
        }
        if let (Some(most), Some(text)) = (schema["maxLength"].as_u64(), value.as_str())
            && text.chars().count() as u64 > most
        {
            self.faults.push(format!("{path}: must be at most {most} characters long"));
        }
        for (name, field) in value.as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            self.visit(&schema["propertyNames"], &Value::from(name.as_str()), &path);
            match schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]) {
                Value::Bool(false) => {
                    self.faults.push(format!("{path}: is not defined in the schema"));
                }
                inner => self.visit(inner, field, &path),
            }
        }
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
