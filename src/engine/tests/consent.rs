//! Risks, the flags that they need, and how far an approval goes.

use super::*;

fn requires(changes: &ChangeSet) -> Vec<Option<&str>> {
    changes.entries.iter().map(|entry| entry.requires.as_deref()).collect()
}

#[tokio::test(start_paused = true)]
async fn each_risk_has_its_flag_and_an_unclassed_field_is_not_harmless() {
    for (field, flag) in [
        ("note", None),
        ("public", Some("--allow x")),
        ("restart", Some("--allow x")),
        ("days", Some("--delete-data")),
        ("unheard-of", Some("--allow x")),
    ] {
        let mut bench = Bench::new();
        bench.memory.put(0, "x", "x", json!({}));
        let wanted = blueprint([thing::<0>("x", json!({ field: true }))]);
        let changes = bench.plan(Some(&wanted)).await;
        assert_eq!(requires(&changes), [flag], "{field}");
        assert_eq!(changes.findings.iter().any(Finding::is_error), flag.is_some());

        bench.consent.replace = vec![Address::new("x")];
        let is_interruption = ["restart", "unheard-of"].contains(&field);
        assert_eq!(requires(&bench.plan(Some(&wanted)).await), [flag.filter(|_| !is_interruption)]);

        bench.consent = Consent { is_interactive: true, ..Consent::default() };
        assert_eq!(bench.plan(Some(&wanted)).await.entries[0].to_accept, Vec::from_iter(flag));
    }
}

#[tokio::test(start_paused = true)]
async fn a_replacement_that_opens_something_needs_both_flags() {
    let bench = Bench::new();
    bench.memory.put(0, "x", "x", json!({ "size": 1 }));
    let wanted = blueprint([thing::<0>("x", json!({ "size": 2, "public": true }))]);
    assert_eq!(requires(&bench.plan(Some(&wanted)).await), [Some("--replace x --allow x")]);
}

#[tokio::test(start_paused = true)]
async fn approval_does_not_cover_a_sibling_field_that_changed_since() {
    let bench = Bench::new();
    bench.memory.put(0, "x", "x", json!({ "note": 1, "peer": "mine" }));
    let changes =
        bench.plan(Some(&blueprint([thing::<0>("x", json!({ "note": 2, "peer": "mine" }))]))).await;
    bench.memory.put(0, "x", "x", json!({ "note": 1, "peer": "a colleague's" }));
    assert!(failure(&bench.run(changes).await).starts_with("its settings.peer differs"));
    assert_eq!(bench.writes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn what_could_not_be_read_is_never_changed_at_a_risk() {
    let mut catalog = Catalog::default();
    catalog.add::<Thing<0>>().may_be_unreachable();
    let bench = Bench::with(catalog);
    bench.memory.put(0, "x", "x", json!({ "public": false }));
    bench.memory.state().unlistable.insert(0);
    let changes = bench.plan(Some(&blueprint([thing::<0>("x", json!({ "public": true }))]))).await;
    assert!(changes.entries[0].unread);
    bench.memory.state().unlistable.clear();
    assert!(failure(&bench.run(changes).await).starts_with("it opens"));
    assert_eq!(bench.writes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_update_that_only_disconnects_waits_with_the_deletion() {
    let mut bench = Bench::new();
    bench.memory.put(1, "certificate", "certificate", json!({}));
    bench.memory.put(0, "x", "x", json!({ "peer": "certificate" }));
    bench.memory.put(0, "y", "y", json!({ "peer": "certificate", "note": 1 }));
    let wanted = blueprint([thing::<0>("x", json!({})), thing("y", json!({ "note": 2 }))]);
    assert_eq!(
        requires(&bench.plan(Some(&wanted)).await),
        [Some("--prune"), None, Some("--prune")]
    );
    bench.apply(&wanted).await;
    assert!(bench.writes().iter().all(|write| write.starts_with("set y")));

    bench.consent.prune = Selection::All;
    bench.apply(&wanted).await;
    assert!(bench.writes().ends_with(&["set x peer".into(), "delete certificate".into()]));
}

/// Plans, replies to each request with whether its id is in `granted`, and plans again until
/// nothing is left to ask. Returns the flags of what was asked, and the last plan.
async fn decide(
    bench: &mut Bench,
    wanted: &Blueprint,
    granted: &[&str],
) -> (Vec<String>, Decisions, Plan) {
    let (mut decisions, mut asked) = (Decisions::default(), Vec::new());
    loop {
        bench.consent = decisions.consent();
        let ChangeSet { entries, findings, .. } = bench.plan(Some(wanted)).await;
        let place = ClusterLocation {
            account: Some("1".into()),
            ..ClusterLocation::offline("a", "eks", "b")
        };
        let plan = Plan { purpose: Purpose::Apply, place, entries, findings, record: None };
        let open = decisions.open(&plan);
        if open.is_empty() {
            return (asked, decisions, plan);
        }
        for request in open {
            asked.push(format!(
                "{} {}",
                request.hold.as_ref().map_or("risk", Hold::flag),
                request.id
            ));
            let is_granted = granted.contains(&request.id.as_str());
            decisions.decide(request, is_granted);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_consent_for_one_resource_releases_no_other() {
    let mut bench = Bench::new();
    for id in ["a", "b", "c"] {
        bench.memory.put(0, id, id, json!({}));
    }
    bench.memory.state().with_data.insert("a".into());
    let nothing = Blueprint::default();
    let (asked, decisions, plan) = decide(&mut bench, &nothing, &["a", "c"]).await;
    assert_eq!(asked, ["--prune a", "--prune b", "--prune c", "--delete-data a"]);
    assert_eq!(decisions.flags(&plan), ["--delete-data"], "--prune would delete b too");

    // The consent to lose the data of one does not cover data that another has gained since.
    let changes = bench.plan(Some(&nothing)).await;
    bench.memory.state().with_data.insert("c".into());
    bench.run(changes).await;
    assert_eq!(bench.writes(), ["delete a"]);
}

#[tokio::test(start_paused = true)]
async fn no_run_is_allowed_until_each_replacement_and_risk_is_accepted() {
    let mut bench = Bench::new();
    bench.memory.put(0, "x", "x", json!({ "size": 1 }));
    bench.memory.put(0, "y", "y", json!({}));
    let wanted =
        blueprint([thing::<0>("x", json!({ "size": 2 })), thing("y", json!({ "public": true }))]);
    for (granted, is_allowed) in [(&["x"][..], false), (&["y"], false), (&["x", "y"], true)] {
        let (asked, decisions, plan) = decide(&mut bench, &wanted, granted).await;
        assert_eq!(asked, ["risk y", "--replace x"], "the most serious comes first");
        assert_eq!(decisions.allow_run(&plan), is_allowed, "{granted:?}");
    }
}
