//! How the full screen treats the terminal.

use rustix::process::Signal;

use super::*;

#[test]
fn ctrl_c_warns_and_then_restores_the_terminal() {
    let offline = Offline::new();
    let mut pty = offline.open("");
    pty.begin("shop").send(CTRL_C).wait_for("Unsaved answers");
    assert_eq!(pty.send(CTRL_C).wait_for_exit(), 130);
    pty.assert_restored();
}

#[test]
fn signals_restore_the_terminal() {
    let offline = Offline::new();
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let mut pty = offline.open("");
        pty.wait_for(FIRST_SCREEN).signal(signal);
        assert_eq!(pty.wait_for_exit(), 130);
        pty.assert_restored();
    }
}

#[test]
fn ctrl_z_gives_the_terminal_to_the_shell_and_fg_takes_it_again() {
    let offline = Offline::new();
    let keelup = offline.command("");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-mc", "\"$0\"; echo suspended; read line; fg"]).arg(keelup.get_program());
    shell.envs(keelup.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut pty = Pty::of(shell.current_dir(offline.path()), 80, 24);
    pty.begin("shop\x1a").wait_for("suspended").assert_restored();
    pty.send("\r").wait_for(FIRST_QUESTION).send("-two").wait_for("shop-two");
    assert_eq!(pty.send(CTRL_Q).send("d").wait_for_exit(), 0);
}

#[test]
fn a_click_a_wide_paste_and_a_small_window_are_handled() {
    let offline = Offline::new();
    let mut pty = offline.open("");
    pty.begin("").paste("東京\u{9b}2J").wait_for("東京2J");
    pty.send("\x1b[<0;8;5M").wait_for("Address range");
    pty.resize(40, 10).wait_for("too small").resize(80, 24).wait_for("Address range");
}

#[test]
fn an_account_that_never_answers_blocks_no_key() {
    let (offline, silent) = (Offline::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut pty = Pty::of(&offline.command_at(&silent), 80, 24);
    pty.wait_for("looking").begin("shop").send("\r\r").wait_for("fetching the list");
    pty.send("eu-north-1").send(CTRL_R).wait_for("Checking the account").wait_for("eu-north-1");
    pty.send("q").wait_for("Unsaved answers");
    assert_eq!(pty.send("d").wait_for_exit(), 0);
}

#[test]
fn colours_and_symbols_keep_to_what_the_terminal_and_the_user_allow() {
    let offline = Offline::new();
    let first_frame = |words: &str, variables: &[(&str, &str)]| {
        let mut pty = Pty::of(offline.command(words).envs(variables.iter().copied()), 80, 24);
        pty.wait_for("q quit").written()
    };
    let rich = ("COLORTERM", "truecolor");
    for (variables, expected) in [
        (&[rich][..], [true, false, false]),
        (&[], [false, true, false]),
        (&[("TERM", "linux")], [false, false, true]),
        (&[rich, ("NO_COLOR", "1")], [false, false, false]),
    ] {
        let frame = first_frame("--theme dark", variables);
        let kinds = ["38;2;", "38;5;", "\x1b[36"].map(|code| frame.contains(code));
        assert_eq!(kinds, expected, "{variables:?}");
    }
    assert!(first_frame("--ascii", &[]).is_ascii());

    offline.write(".config/keelup/theme.yaml", "\u{feff}Base: Dark\r\nAccent: '#010203'\r\n");
    let frame = first_frame("", &[rich]);
    let darks_border = "38;2;75;84;120";
    assert!(frame.contains("38;2;1;2;3") && frame.contains(darks_border));
    assert_eq!(
        offline.open("--theme drak").wait_for("built-in theme (dark, light").wait_for_exit(),
        2
    );
}
