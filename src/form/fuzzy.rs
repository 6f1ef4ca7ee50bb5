//! Narrows a list to what the user has typed.

use frizbee::{CaseMatching, Config, Matcher};

use crate::targets::lookups::Offer;

/// The indexes of the `texts` that match each word of `query`, the best first. Those that have the
/// words as they were typed come before those that only have their letters, and keep their order.
pub fn best_first(query: &str, texts: &[String]) -> Vec<usize> {
    let query = query.to_lowercase();
    let words: Vec<&str> = query.split_whitespace().collect();
    let lower: Vec<String> = texts.iter().map(|text| text.to_lowercase()).collect();
    let (mut found, others): (Vec<usize>, Vec<usize>) =
        (0..texts.len()).partition(|index| words.iter().all(|word| lower[*index].contains(word)));
    found.sort_by_key(|index| !lower[*index].starts_with(query.trim()));

    // Comparing letters is cheap, and spares the matcher nearly all of a long list.
    let has_letters = |text: &str, word: &str| {
        let mut rest = text.chars();
        word.chars().all(|letter| rest.any(|next| next == letter))
    };
    let near: Vec<usize> = others
        .into_iter()
        .filter(|index| words.iter().all(|word| has_letters(&lower[*index], word)))
        .collect();
    if found.len() < ENOUGH && !near.is_empty() && query.len() <= LONGEST_LOOSE_QUERY {
        let config = Config { casing: CaseMatching::Ignore, ..Config::default() };
        let near_texts: Vec<&str> = near.iter().map(|index| &*lower[*index]).collect();
        let matches = Matcher::from_query(&query, &config).match_list(&near_texts);
        found.extend(matches.iter().filter_map(|hit| near.get(hit.index as usize)));
    }
    found
}

/// Likewise for a list to choose from, in which a value that was typed in full comes first.
pub fn best_offers(query: &str, offers: &[Offer]) -> Vec<usize> {
    let words: Vec<String> =
        offers.iter().map(|it| format!("{} {}", it.value, it.detail)).collect();
    let mut found = best_first(query, &words);
    found.sort_by_key(|index| offers[*index].value != query.trim());
    found
}

/// With this many exact matches, fuzzy ones are only noise.
const ENOUGH: usize = 3;

/// Anything longer was pasted, and the matcher has a limit.
const LONGEST_LOOSE_QUERY: usize = 64;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_matches_lead_and_loose_ones_follow() {
        let texts =
            ["c6i.large 2 vCPU", "m6id.large 2 vCPU", "m6i.xlarge 4 vCPU", "m6i.large 2 vCPU"]
                .map(String::from);
        assert_eq!(best_first("", &texts), [0, 1, 2, 3]);
        assert_eq!(best_first("M6I.L", &texts)[0], 3);
        assert_eq!(best_first("m6xl", &texts), [2]);
        assert_eq!(best_first("4 vcpu", &texts), [2]);
        assert!(best_first("東京", &texts).is_empty());
    }
}
