//! Answers in the forms that people, editors and Windows give them.

use crate::support::offline::Offline;

const CLEAN: &str = "\
name: shop
target:
  eks:
    region: us-east-1
    account: '012345678901'
    version: '1.40'
    node_pools:
      one: {min: 3}
      two: {min: 3}
dns:
  zones:
    main: {domain: shop.example.com}
";

/// The same text as Notepad, PowerShell and other editors save it.
pub fn encodings(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    [
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.trim_end().into(),
    ]
}

#[test]
fn every_ordinary_form_gives_the_same_plan() {
    let spellings = [
        CLEAN.replace('\'', ""),
        CLEAN.replace("3}", "'3'}"),
        CLEAN.replace("3}", "3.0}"),
        CLEAN.replace("region: us-east-1", "Region: ' US-EAST-1'  "),
        CLEAN.replace("shop.example.com", "Shop.Example.COM."),
        CLEAN.replace("one: ", "one: &pool ").replace("two: {min: 3}", "two: *pool"),
        format!("x-pool: &pool {{min: 3}}\n{}", CLEAN.replace("{min: 3}", "{<<: *pool}")),
        format!("---\n# a comment\n{CLEAN}...\n"),
        format!("---\n{CLEAN}---\n"),
        r#"{"$schema": "s.json", "name": "shop", "dns": {"zones": {"main": {"domain": "shop.example.com"}}},
	"target": {"eks": {"region": "us-east-1", "account": "012345678901", "version": 1.40,
	"node_pools": {"one": {"min": 3}, "two": {"min": 3}}}}}"#
            .to_owned(),
    ];
    let clean = Offline::with(CLEAN).plan("");
    for form in spellings.map(String::into_bytes).into_iter().chain(encodings(CLEAN)) {
        assert_eq!(Offline::with(&form).plan(""), clean, "{}", String::from_utf8_lossy(&form));
    }
    let aks =
        |place: &str| Offline::with(format!("name: a1\ntarget: {{aks: {{location: {place}}}}}"));
    assert_eq!(aks("East US").plan(""), aks("eastus").plan(""));
}

#[test]
fn a_base_and_the_file_that_extends_it_may_each_be_in_any_ordinary_form() {
    const CHILD: &str =
        "extends: team/base.yaml\ntarget:\n  eks:\n    node_pools:\n      one: {max: 9}\n";
    let merged = |base: &[u8], child: &[u8]| {
        let offline = Offline::with(child);
        offline.write("team/base.yaml", base);
        offline.run("answers --answers a.yaml").exits(0).stdout
    };
    let clean = merged(CLEAN.as_bytes(), CHILD.as_bytes());
    assert!(
        ["\"1.40\"", "\"012345678901\"", "max: 9"].iter().all(|it| clean.contains(it)),
        "{clean}"
    );
    let retyped = |text: &str| {
        let text = text.replace('\'', "").replace("eks", "EKS").replace("node_pools", "Node-Pools");
        let text = text.replace("extends: team/base.yaml", "Extends: ' ./team/base.yaml '");
        format!("---\n{}", text.replace('\n', "  \n")).into_bytes()
    };
    let forms = |text| encodings(text).into_iter().chain([retyped(text)]);
    for (base, child) in forms(CLEAN).zip(forms(CHILD)) {
        assert_eq!(merged(&base, CHILD.as_bytes()), clean);
        assert_eq!(merged(CLEAN.as_bytes(), &child), clean);
    }
}

#[test]
fn a_path_is_relative_to_its_file_or_to_home() {
    let offline = Offline::new();
    offline.write("team/ca.pem", include_str!("../answers/ca.pem"));
    for path in ["ca.pem", "~/team/ca.pem"] {
        let proxy = format!("{{https: 'http://proxy.example.com', trust_bundle_file: {path}}}");
        let answers =
            format!("name: core\ntarget: {{rosa: {{region: us-east-1, proxy: {proxy}}}}}");
        offline.write("team/a.yaml", answers);
        let plan = offline.run("plan --offline --documents --answers=~/team/a.yaml").exits(0);
        plan.says(&["team/ca.pem"]);
    }
}

#[test]
fn what_cannot_be_read_gets_its_line_and_cause() {
    for (contents, cause) in [
        (format!("{CLEAN}name: again\n"), "a.yaml:13: repeats the key `name`"),
        (format!("{CLEAN}Name: again\n"), "twice"),
        (format!("format: 2\n{CLEAN}"), "upgrade keelup"),
        (CLEAN.replace("  eks", "\teks"), "a.yaml:3: is indented with a tab"),
        (CLEAN.replace("  eks", "\u{a0}\u{a0}eks"), "a.yaml:3: has a no-break space"),
        (CLEAN.replace("'1.40'", "“1.40”"), "curly quotes"),
        (CLEAN.replace("name: ", "name:"), "a.yaml:1: has no space after its key"),
        (format!("```yaml\n{CLEAN}```\n"), "a.yaml:1: has a Markdown code fence"),
        (format!("<<<<<<< ours\n{CLEAN}"), "merge conflict"),
        (format!("{CLEAN}---\n{CLEAN}"), "second document"),
        ("name = \"shop\"\n".to_owned(), "keelup import"),
        ("kind: ClusterConfig\n".to_owned(), "keelup import"),
        (String::new(), "holds no answers"),
    ] {
        Offline::with(contents).run("validate --answers a.yaml").exits(2).says(&["a.yaml", cause]);
    }
}

#[test]
fn a_file_past_a_limit_is_refused_by_every_reader() {
    let tenfold =
        |level: u8| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(10));
    let laughs: String = (1..10).map(tenfold).collect();
    for (contents, cause) in [
        ("#".repeat(2 << 20), "larger than 1 MiB"),
        (format!("a: {}", "[".repeat(100_000)), "nested more than 32"),
        (format!("a: [{}]", "1,".repeat(60_000)), "too many values"),
        (format!("a: &a 1\nb: [{}]", "*a,".repeat(1_001)), "too many aliases"),
        (format!("a0: &a0 x\n{laughs}"), "too many values"),
    ] {
        let offline = Offline::with(contents);
        for command in ["validate --answers a.yaml", "import a.yaml"] {
            offline.run(command).exits(2).says(&[cause]);
        }
    }
    for (contents, cause) in [
        (format!("a = \"{}\"", "x".repeat(300 << 10)), "larger than 256 KiB"),
        (format!("a = {}", "[".repeat(100_000)), "nested more than 32"),
        (format!("a = {}1", "-!".repeat(50_000)), "a.yaml"),
        (format!("a = [{}]", "1,".repeat(6_000)), "too many values"),
    ] {
        Offline::with(contents).run("import a.yaml").exits(2).says(&[cause]);
    }
}

#[test]
fn a_key_under_another_target_does_not_replace_the_cluster() {
    let offline = Offline::with(CLEAN);
    offline.write("rosa.tfvars", include_str!("../definitions/rosa.tfvars"));
    for (command, earlier) in [
        ("validate --answers a.yaml --set target.aks.location=eastus", "are for eks"),
        ("validate --preset aks-dev --answers a.yaml", "are for aks"),
        ("import rosa.tfvars --set target.existing.context=edge", "are for rosa"),
    ] {
        offline.run(command).exits(2).says(&[earlier]);
    }
    for on_purpose in [
        "--set target.eks=null --set target.rosa.region=us-east-1",
        "--set 'target={rosa: {region: us-east-1}, eks: null}'",
    ] {
        assert_eq!(offline.plan(on_purpose)["target"], "rosa");
    }
}
