use super::*;
use crate::providers::offer::{Offer, ZoneFacts};

fn listed(domain: &str, is_private: bool, group: Option<&str>) -> Offer {
    let zone = Some(ZoneFacts { is_private, resource_group: group.map(str::to_owned) });
    Offer { zone, ..Offer::new(domain, "") }
}

fn with_zone(target: &str) -> (Draft, KeyPath) {
    let mut draft = named();
    draft.choose(&path("target"), json!(target));
    let zone = draft.add_typed(&path("dns.zones"), " Shop.Example.com. ").unwrap();
    (draft, zone)
}

#[test]
fn a_zone_is_named_after_its_domain() {
    let (mut draft, zone) = with_zone("eks");
    assert_eq!(zone, path("dns.zones.shop"));
    assert_eq!(draft.add_typed(&path("dns.zones"), "shop.test"), Ok(path("dns.zones.shop-2")));
    assert!(draft.add_typed(&path("dns.zones"), "no good").is_err());
}

#[test]
fn the_account_decides_whether_a_new_zone_is_created_and_where_it_is() {
    let domain = "shop.example.com";
    let (public, private) = (listed(domain, false, None), listed(domain, true, None));
    for (target, account, expected) in [
        ("eks", vec![listed("example.com", false, None)], json!({"create": true})),
        ("rosa", vec![private.clone(), public], json!({})),
        ("eks", vec![private], json!({"private": true})),
        ("aks", vec![listed(domain, false, Some("dns"))], json!({"resource_group": "dns"})),
        ("existing", vec![], json!({})),
    ] {
        let (mut draft, zone) = with_zone(target);
        draft.match_new_zones(&account);
        let mut answers = draft.get(&zone).unwrap().clone();
        assert_eq!(answers.as_object_mut().unwrap().remove("domain").unwrap(), domain);
        assert_eq!(answers, expected, "{target}");
    }
}

#[test]
fn a_late_list_changes_nothing_that_was_answered_reviewed_or_hosted_elsewhere() {
    let edits: [fn(&mut Draft); 3] = [
        |draft| draft.choose(&path("dns.zones.shop.create"), json!(false)),
        Draft::keep_zones,
        |draft| draft.choose(&path("dns.external_dns.provider"), json!("cloudflare")),
    ];
    for edit in edits {
        let (mut draft, zone) = with_zone("eks");
        edit(&mut draft);
        let before = draft.get(&zone).cloned();
        draft.match_new_zones(&[]);
        assert_eq!(draft.get(&zone).cloned(), before);
    }
}

#[test]
fn the_dns_provider_is_asked_only_where_there_is_no_cloud_to_default_to() {
    for (target, is_asked) in [("eks", false), ("aks", false), ("existing", true)] {
        let question =
            asked(&with_zone(target).0, QuestionFilter::default(), "dns.external_dns.provider");
        assert_eq!(question.is_some(), is_asked, "{target}");
    }
}
