//! Seeded fuzzing of the import. `PROPTEST_CASES` makes a run longer.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::*;

const DEFINITIONS: &[&str] = &[
    include_str!("../../tests/definitions/eksctl.yaml"),
    include_str!("../../tests/definitions/eksctl-workloads.yaml"),
    include_str!("../../tests/definitions/rosa.tfvars"),
    include_str!("../../tests/definitions/aks.tfvars"),
    include_str!("../../tests/definitions/external-dns.tfvars"),
];

/// Values that are as good in HCL as in YAML, so that most edits get past the parser.
const VALUES: &[&str] = &[
    "null",
    "true",
    "-1",
    "1.30",
    "99999999999999999999",
    "\"\"",
    "\"é日\"",
    "\"a\\nb\"",
    "[]",
    "[[]]",
    "[null, 1]",
    "[\"--\", \"--é-token=x\"]",
    "{}",
    "{\"\": {}}",
    "[{\"name\": []}]",
];

#[derive(Debug, Clone)]
enum Edit {
    Remove,
    Value(&'static str),
    Insert(Index, String),
}

fn edited(definition: &str, edits: Vec<(Index, Edit)>) -> String {
    let mut lines: Vec<String> = definition.lines().map(str::to_owned).collect();
    for (place, edit) in edits {
        let line = place.get_mut(&mut lines);
        match edit {
            Edit::Remove => line.clear(),
            Edit::Value(value) => {
                let after_key = line.find([':', '=']).map_or(0, |at| at + 1);
                line.replace_range(after_key.., &format!(" {value}"));
            }
            Edit::Insert(at, text) => {
                line.insert_str(line.floor_char_boundary(at.index(line.len() + 1)), &text);
            }
        }
    }
    lines.join("\n")
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let edit = prop_oneof![
        Just(Edit::Remove),
        select(VALUES).prop_map(Edit::Value),
        (any::<Index>(), "[ -~é\t\n]{1,3}").prop_map(|(at, text)| Edit::Insert(at, text)),
    ];
    vec((any::<Index>(), edit), 1..4)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_definition_gives_a_fault_or_answers_that_can_be_read_back(
        definition in select(DEFINITIONS),
        edits in edits(),
    ) {
        let text = edited(definition, edits);
        match convert(&text, None, Path::new("/nowhere")) {
            Err(fault) => prop_assert!(!fault.fix.is_empty()),
            Ok((_, draft)) => {
                prop_assert!(review::review(&draft, &draft.document).is_ok(), "{text}");
                prop_assert!(yaml::parse(&draft.document.to_yaml().unwrap()).is_ok(), "{text}");
            }
        }
    }
}
