//! Feeds the app with keys, replies and reports, and carries out what it asks for.

use std::time::Duration;

use crossterm::event::{
    Event, EventStream, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind,
};
use futures::StreamExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::app::{App, Effect, Input};
use super::terminal::FullScreen;
use super::work::Work;
use super::{Exit, WizardOutcome};
use crate::form::DraftKeeper;

/// How often the list of clusters is searched for again while it shows.
const REFRESH: Duration = Duration::from_secs(30);

/// Shows `app` until it ends.
pub async fn run(
    mut app: App,
    mut work: Work,
    drafts: DraftKeeper,
) -> anyhow::Result<WizardOutcome> {
    let left = interact(&mut app, &mut work, &drafts).await;
    let is_draft_kept = drafts.finish();
    let exit = match left {
        Ok(Some(exit)) => exit,
        unasked => {
            work.wind_down().await.into_iter().for_each(|it| app.update(Input::Finished(it)));
            unasked?;
            app.cut_short()
        }
    };
    let (exit, source) = app.ending(exit);
    Ok(WizardOutcome { exit, source, is_draft_kept, remarks: app.remarks })
}

/// Returns how the user chose to leave, or nothing after a signal or a hang-up.
async fn interact(
    app: &mut App,
    work: &mut Work,
    drafts: &DraftKeeper,
) -> anyhow::Result<Option<Exit>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut resumed = signal(SignalKind::from_raw(libc::SIGCONT))?;
    let mut screen = FullScreen::enter(app.appearance())?;
    let (mut events, mut late_reply) = (EventStream::new(), LateReply::default());
    screen.draw(|frame| app.draw(frame))?;
    let mut is_stale = false;
    let mut refresh = interval_at(Instant::now() + REFRESH, REFRESH);
    refresh.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        for effect in app.take_effects() {
            match effect {
                Effect::FindCredentials => work.find_credentials(),
                Effect::LookUp(lookup) => work.look_up(lookup),
                Effect::Keep(copy) => drafts.keep(copy),
                Effect::Search(source) => work.search(source),
                Effect::Read(place, answers) => work.read(place, answers),
                Effect::AddToKubeconfig(answers, path) => work.add_to_kubeconfig(answers, path),
                Effect::Preview(request) => {
                    request.sketch().into_iter().for_each(|plan| app.update(Input::Sketched(plan)));
                    work.verify(*request);
                }
                Effect::Release => work.release(),
                Effect::Run => work.start(),
                Effect::Retry(steps) => work.retry(steps),
                Effect::GiveUp => work.give_up(),
                Effect::Stop => work.stop(),
                Effect::Bell => screen.ring_bell(),
                Effect::Copy(text) => screen.copy(&text),
                Effect::Suspend => screen.suspend()?,
                Effect::Leave(exit) => return Ok(Some(exit)),
            }
        }
        if std::mem::replace(&mut is_stale, true) {
            screen.draw(|frame| app.draw(frame))?;
        }
        tokio::select! {
            event = events.next() => match event {
                Some(Ok(Event::Key(key))) if key.kind != KeyEventKind::Release && !late_reply.claims(key) => {
                    app.update(Input::Key(key));
                }
                Some(Ok(Event::Mouse(mouse))) if !matches!(mouse.kind, MouseEventKind::Up(_)) => app.update(Input::Mouse(mouse)),
                Some(Ok(Event::Paste(text))) => app.update(Input::Paste(text)),
                Some(Ok(other)) => is_stale = matches!(other, Event::Resize(..)),
                Some(Err(_)) | None => return Ok(None),
            },
            update = work.update(app.is_animated()) => update?.into_iter().for_each(|input| app.update(input)),
            _ = refresh.tick(), if app.shows_clusters() => app.update(Input::RefreshDue),
            _ = resumed.recv() => screen.take()?,
            _ = terminate.recv() => return Ok(None),
            _ = hangup.recv() => return Ok(None),
            _ = interrupt.recv() => return Ok(None),
        }
    }
}

/// Swallows a terminal's late reply to the background colour query, which arrives as keys: Alt-]
/// and then `11;rgb:…`.
#[derive(Default)]
struct LateReply {
    is_under_way: bool,
}

impl LateReply {
    fn claims(&mut self, key: KeyEvent) -> bool {
        let begins = (key.code, key.modifiers) == (KeyCode::Char(']'), KeyModifiers::ALT);
        let goes_on =
            key.code.as_char().is_some_and(|c| c.is_ascii_hexdigit() || ";:/rg".contains(c));
        self.is_under_way =
            begins || (self.is_under_way && goes_on && key.modifiers != KeyModifiers::CONTROL);
        self.is_under_way
    }
}
