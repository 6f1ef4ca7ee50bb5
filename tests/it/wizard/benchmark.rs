//! How quickly the real binary shows itself and answers a key, and whether it rests.
//! `docs/wizard.md` has the command and the figures.

use std::time::Instant;

use super::*;

const SAMPLES: usize = 21;
const FIRST_FRAME_BUDGET: Duration = Duration::from_millis(50);

fn median(name: &str, sample: impl FnMut() -> Duration) -> Duration {
    let mut times: Vec<Duration> = std::iter::repeat_with(sample).take(SAMPLES).collect();
    times.sort_unstable();
    println!("{name}: median {:.1?}, slowest {:.1?}", times[SAMPLES / 2], times[SAMPLES - 1]);
    times[SAMPLES / 2]
}

/// Replies as a terminal with a black background does.
fn tell_colours(pty: &mut Pty) {
    pty.wait_until("the question about colours", |pty| pty.written().contains("\x1b[c"));
    pty.send("\x1b]10;rgb:ffff/ffff/ffff\x07\x1b]11;rgb:0000/0000/0000\x07\x1b[?62c");
}

#[test]
#[ignore = "a benchmark"]
fn the_first_frame_while_every_cloud_is_silent() {
    let (offline, silent) = (Offline::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    offline.write("shop.yaml", "name: shop\ntarget: {eks: {region: us-east-1}}\n");
    let time = |words: &str, terminal: fn(&mut Pty)| {
        let start = Instant::now();
        let mut pty = Pty::of(offline.command_at(&silent).args(words.split_whitespace()), 80, 24);
        terminal(&mut pty);
        pty.wait_for("? help");
        start.elapsed()
    };
    let usual = median("first frame", || time("", tell_colours));
    median("first frame, if the terminal does not tell its colours", || time("", |_| {}));
    median("first frame of `edit`", || time("edit shop.yaml", tell_colours));
    assert!(usual <= FIRST_FRAME_BUDGET);
}

#[test]
#[ignore = "a benchmark"]
fn keys_and_rest_while_the_account_is_silent() {
    let (offline, silent) = (Offline::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut pty = Pty::of(&offline.command_at(&silent), 80, 24);
    let rest = |pty: &mut Pty, screen: &str| {
        pty.listen(Duration::from_secs(1));
        let bytes = pty.listen(Duration::from_secs(3));
        println!("{screen}, idle for 3 s: {bytes} bytes written");
        assert_eq!(bytes, 0);
    };
    rest(pty.wait_for(FIRST_SCREEN), "start");
    assert_eq!(pty.screen().matches("… looking").count(), 4, "{}", pty.screen());
    rest(pty.begin("shop").send("\r\r").wait_for("fetching the list").send("\r"), "questions");
    let mut typed = String::new();
    median("from a typed letter to its frame", || {
        let start = Instant::now();
        typed.push('z');
        pty.send("z").wait_for(&typed);
        start.elapsed()
    });
    rest(pty.send(CTRL_U).send(CTRL_R).wait_for("Checking the account"), "preview");
}
