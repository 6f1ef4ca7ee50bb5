//! Random keys, clicks, pastes, replies and resizes, from fixed seeds.

use std::time::Duration;

use crossterm::event::KeyCode::{self, *};
use crossterm::event::{MouseButton, MouseEventKind};
use fastrand::Rng;

use super::{Driver, Input, samples};
use crate::engine::{ConsentRequest, Fault, Finding, Status};
use crate::ui::app::popup::{Asking, Prompt};
use crate::ui::app::{Popup, Stage};
use crate::ui::request::Goal;
use crate::ui::text;

const KEYS: [KeyCode; 16] = [
    Enter, Enter, Enter, Esc, Tab, BackTab, Up, Down, Down, Left, Right, PageUp, PageDown, End,
    Backspace, Delete,
];

const LETTERS: [char; 25] = [
    '+', '+', ' ', ' ', '?', '/', 'y', 'y', 'y', 'n', 'e', 'd', 'r', 'u', 'c', 's', 'x', 'D', 'K',
    '2', '3', '4', ',', '東', '\x1b',
];

const PASTES: [&str; 7] = [
    "東京 👩‍👩‍👧 e\u{301}",
    "\x1b[2J\u{9b}\u{202e}",
    "a\r\nb\n",
    "y\n",
    "main",
    "--flag=a,b",
    "-----BEGIN X-----\r",
];

const MOUSE: [MouseEventKind; 3] = [
    MouseEventKind::Down(MouseButton::Left),
    MouseEventKind::Down(MouseButton::Left),
    MouseEventKind::ScrollDown,
];

fn reply(rng: &mut Rng) -> Input {
    let plans =
        [samples::verified_plan, samples::update_plan, samples::held_plan, samples::destroy_plan];
    let mut plan = rng.choice(plans).unwrap()();
    match rng.u8(..6) {
        0 => return Input::Verified(Err(Fault::permanent(PASTES[1]))),
        1 => plan.findings.push(Finding::error("blocked", PASTES[1]).about("no.such.key")),
        2 => plan.entries.truncate(rng.usize(..3)),
        _ => {}
    }
    Input::Verified(Ok(plan))
}

const NAME_TYPED: char = '\n';

fn asks_for_name(driver: &Driver) -> bool {
    matches!(&driver.app.popup, Some(Popup::Prompt(Prompt { asking: Asking::ClusterName(_), .. })))
}

fn granted(driver: &Driver) -> &[ConsentRequest] {
    match &driver.app.stage {
        Stage::Preview(preview) => preview.request.decisions.granted(),
        _ => &[],
    }
}

/// Returns the letter, if one was typed.
fn act(driver: &mut Driver, rng: &mut Rng) -> Option<char> {
    // Whatever was typed there, files go only into the test's own folder.
    let asks_for_file =
        |it: &Prompt| matches!(it.asking, Asking::AnswersFile(_) | Asking::PrivateFile(..));
    if matches!(&driver.app.popup, Some(Popup::Prompt(it)) if asks_for_file(it))
        && !driver.app.is_too_small
    {
        if rng.u8(..4) == 0 {
            driver.press(Esc)
        } else {
            driver.name_file()
        };
        return None;
    }
    // No random text would be the cluster's name.
    if asks_for_name(driver) && rng.u8(..3) == 0 {
        driver.control('u').paste("shop").press(Enter);
        return Some(NAME_TYPED);
    }
    let letter = rng.choice(LETTERS).unwrap();
    let size = driver.terminal.size().unwrap();
    match rng.u8(..48) {
        0 => driver.resize(rng.u16(..70), rng.u16(..40)),
        1 | 2 => driver.resize(rng.u16(64..80), rng.u16(20..24)),
        3 => driver.resize(rng.u16(120..125), rng.u16(20..40)),
        4 | 5 => driver.paste(&rng.choice(PASTES).unwrap().repeat(rng.usize(1..30))),
        6 | 7 if driver.app.popup.is_none() => driver.send(reply(rng)),
        8 => driver.offer(&[(PASTES[0], PASTES[1]), ("main", ""), ("", "")]),
        9 | 10 => {
            let reports = rng.choose_multiple(samples::failing_run(), 6);
            driver.send(Input::Progress(reports, Duration::from_secs(rng.u64(..5000))))
        }
        11 if rng.u8(..4) == 0 => driver.send(Input::Finished(samples::outcome(Status::Failed))),
        12..=16 => driver.control(*rng.choice(b"orrsuwxxcqfn").unwrap() as char),
        17 => driver.step(rng.digit(10)),
        18..=21 => driver.mouse(
            rng.choice(MOUSE).unwrap(),
            rng.u16(..=size.width),
            rng.u16(..=size.height),
        ),
        34 => driver.read_clusters().find_clusters(Vec::from_iter(
            ["blog", "shop"].into_iter().skip(rng.usize(..3)).map(samples::cluster),
        )),
        22..=33 => {
            driver.press(Char(letter));
            return Some(letter);
        }
        _ => driver.press(rng.choice(KEYS).unwrap()),
    };
    None
}

/// `KEELUP_TEST_SEEDS` asks for a longer search.
#[test]
fn nothing_panics_and_no_run_starts_or_consent_is_given_unconfirmed() {
    let (mut by_yes, mut by_name, mut consents) = (0, 0, 0);
    for seed in 0..std::env::var("KEELUP_TEST_SEEDS").map_or(32, |count| count.parse().unwrap()) {
        let (mut rng, mut driver) = (Rng::with_seed(seed), start(seed));
        for _ in 0..100 {
            let asked = match &driver.app.popup {
                Some(Popup::Consent(consenting)) => Some(consenting.request.clone()),
                _ => None,
            };
            let is_binding = driver.app.popup.as_ref().is_some_and(Popup::is_binding);
            let before = if is_binding && !driver.app.is_too_small {
                driver.screen()
            } else {
                String::new()
            };
            let earlier = granted(&driver).len();
            let needs_name = earlier > 0 || matches!(driver.app.goal, Goal::Destroy(_));
            driver.effects.clear();
            let letter = act(&mut driver, &mut rng);
            if driver.has_run() {
                *(if needs_name { &mut by_name } else { &mut by_yes }) += 1;
                assert_eq!(letter, Some(if needs_name { NAME_TYPED } else { 'y' }), "seed {seed}");
                for words in ["go back", "111122223333", "us-east-1"] {
                    assert!(before.contains(words), "seed {seed} ran from:\n{before}");
                }
            }
            if let Some(new @ [request, ..]) = granted(&driver).get(earlier..) {
                consents += 1;
                assert_eq!((letter, new), (Some('y'), asked.as_slice()), "seed {seed}");
                assert!(
                    before.contains(request.address.as_str()),
                    "seed {seed} consented on:\n{before}"
                );
            }
            let cells = &driver.terminal.backend().buffer().content;
            assert!(!cells.iter().any(|cell| cell.symbol().contains(text::steers_terminal)));
        }
    }
    assert!(by_yes > 0 && by_name > 0 && consents > 0, "untested: {by_yes} {by_name} {consents}");
}

fn start(seed: u64) -> Driver {
    let mut driver = match seed % 8 {
        0 => Driver::at_home(vec![samples::cluster("shop")]),
        1 => Driver::named(),
        2 | 3 => Driver::previewing(samples::verified_plan()),
        _ => Driver::on_page(),
    };
    match seed % 8 {
        1 => driver.keys("\n").keys(&" ".repeat((seed / 8 % 4) as usize)).keys("\n"),
        3 => driver.keys("\n").name_file(),
        5 | 6 => {
            driver.keys("e").control('r').send(Input::Verified(Ok(samples::held_plan()))).keys("\n")
        }
        7 => driver.keys("D").send(Input::Verified(Ok(samples::destroy_plan()))).keys("\nn"),
        _ => &mut driver,
    };
    driver
}
