use super::*;

#[test]
fn each_target_is_offered_only_what_it_can_use() {
    let offered = |draft: &Draft| match asked(draft, ADVANCED, "ingress.controller").unwrap().ask {
        Ask::One(all) => all
            .iter()
            .map(|it| format!("{}{}", it.label, if it.chosen { "!" } else { "" }))
            .collect(),
        _ => Vec::new(),
    };
    let mut draft = Draft::new(Document::default(), Some("eu-west-1"));
    assert_eq!(offered(&draft), ["traefik!", "nginx", "none"]);
    draft.choose(&KeyPath::dotted("target"), json!("rosa"));
    assert_eq!(offered(&draft), ["traefik", "nginx", "platform!", "none"]);
    assert_eq!(draft.get(&KeyPath::dotted("target.rosa.region")), Some(&json!("eu-west-1")));
}

#[test]
fn a_secret_typed_in_place_of_its_reference_is_neither_shown_nor_saved() {
    let key = "target.rosa.admin.password";
    let mut draft = Draft::new(Document::default(), None);
    draft.choose(&KeyPath::dotted("target"), json!("rosa"));
    for (typed, shown) in [("Canary", "••••••"), ("en", "en"), ("env:NAME", "env:NAME")]
    {
        draft.type_in(&KeyPath::dotted(key), typed);
        let question = asked(&draft, ADVANCED, key).unwrap();
        assert_eq!(question.masked(question.given_text()), shown);
        assert!(
            !format!("{}{:?}", draft.document().to_yaml().unwrap(), draft.errors())
                .contains("Canary")
        );
    }
    assert!(draft.document().to_yaml().unwrap().contains("env: NAME"));
}

#[test]
fn a_newcomer_gets_few_questions_and_needs_only_a_name() {
    let questions = questions(&Draft::new(Document::default(), None), QuestionFilter::default());
    let to_answer = |q: &&Question| matches!(q.ask, Ask::Text | Ask::One(_));
    assert!(questions.iter().filter(to_answer).count() <= 17);
    let wrong = questions.iter().filter(|question| question.error.is_some());
    assert_eq!(wrong.map(|question| question.path.to_string()).collect::<Vec<_>>(), ["name"]);
}

#[test]
fn an_idle_option_is_hidden_unless_it_is_wrong() {
    let mut draft = Draft::new(Document::default(), None);
    draft.choose(&KeyPath::dotted("ingress.controller"), json!("none"));
    assert!(asked(&draft, ADVANCED, "ingress.replicas").unwrap().idle.is_some());
    draft.type_in(&KeyPath::dotted("ingress.replicas"), "3");
    assert!(asked(&draft, QuestionFilter::default(), "ingress.replicas").is_none());
    draft.type_in(&KeyPath::dotted("ingress.replicas"), "many");
    assert!(asked(&draft, QuestionFilter::default(), "ingress.replicas").unwrap().error.is_some());
}

#[test]
fn what_a_file_got_wrong_has_a_row_to_put_it_right_on() {
    let mut document = Document::default();
    document.set(&KeyPath::dotted("ingress.controler"), json!("none"));
    document.set(&KeyPath::dotted("dns"), json!("yes"));
    let draft = Draft::new(document, None);
    for path in ["ingress.controler", "dns"] {
        let question = asked(&draft, QuestionFilter::default(), path).unwrap();
        assert!(question.error.is_some() && question.takes_focus(), "{path}");
    }
}

#[test]
fn a_provider_named_after_a_type_starts_as_that_type_and_says_what_it_needs() {
    let mut draft = named();
    draft.choose(&path("target"), json!("rosa"));
    draft.add_typed(&path("identity.providers"), "github").unwrap();
    let below = |key| format!("identity.providers.github.github.{key}");
    let question = |key| asked(&draft, ADVANCED, &below(key)).unwrap();
    assert_eq!(question("organizations").placeholder(), "such as example-org");
    assert_eq!(question("hostname").placeholder(), "optional");
    let secret = question("client_secret");
    let help = format!("{} {}", secret.help, secret.secret_advice());
    assert!(!help.contains("generate") && !help.contains("refused"), "{help}");
}

#[test]
fn an_open_api_that_was_chosen_stays_chosen_in_the_file_and_the_record() {
    for (target, key, typed) in [
        ("eks", "allowed_cidrs", "0.0.0.0/0"),
        ("aks", "allowed_cidrs", "0.0.0.0/0"),
        ("rosa", "access", "public"),
    ] {
        let warnings = |document: &Document| {
            crate::targets::answer_warnings(&document.check().unwrap().answers, &[]).len()
        };
        let mut draft = named();
        draft.choose(&path("target"), json!(target));
        assert_eq!(warnings(draft.document()), 1, "{target}");
        draft.type_in(&path(&format!("target.{target}.endpoint.{key}")), typed);

        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("shop.yaml");
        draft.save(&file, false).unwrap();
        let recorded = draft.document().portable().for_record().document("the record").unwrap();
        assert_eq!([opened(&file).document(), &recorded].map(warnings), [0, 0], "{target}");
    }
}
