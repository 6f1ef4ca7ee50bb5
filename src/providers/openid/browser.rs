//! Sends the user's browser to the provider, and receives its redirect on loopback.

use std::collections::HashMap;
use std::env;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// The same as kubelogin's, so that one registration serves both.
pub const REDIRECT_URLS: [&str; 2] = ["http://localhost:8000", "http://localhost:18000"];
pub const REDIRECT_PORTS: [u16; 2] = [8000, 18000];
const PATIENCE: Duration = Duration::from_mins(3);

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|it| !it.is_empty())
}

pub(super) fn is_available() -> bool {
    cfg!(target_os = "macos")
        || ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(|it| variable(it).is_some())
}

/// The user has been shown the URL too, so a failure is no error.
pub(super) fn open(url: &str) {
    match variable("BROWSER") {
        Some(browser) => open::with_detached(url, browser).ok(),
        None => open::that_detached(url).ok(),
    };
}

pub(super) struct Redirect {
    listener: TcpListener,
    pub url: &'static str,
}

impl Redirect {
    pub async fn listen() -> anyhow::Result<Self> {
        for (port, url) in REDIRECT_PORTS.into_iter().zip(REDIRECT_URLS) {
            if let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
                return Ok(Self { listener, url });
            }
        }
        bail!(
            "the ports {} and {} are both in use, and signing in needs one",
            REDIRECT_PORTS[0],
            REDIRECT_PORTS[1]
        )
    }

    /// The authorisation code. A request without `state` is not the provider's, and is ignored.
    pub async fn code(self, state: String) -> anyhow::Result<String> {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let answer = move |Query(query): Query<HashMap<String, String>>| async move {
            if query.get("state") != Some(&state) {
                return (
                    StatusCode::BAD_REQUEST,
                    "This is not the sign-in that keelup is waiting for.",
                );
            }
            sender.send(query).ok();
            (StatusCode::OK, "You can close this page, and go back to the terminal.")
        };
        let done = CancellationToken::new();
        let server = axum::serve(self.listener, Router::new().fallback(answer));
        let server = tokio::spawn(
            server.with_graceful_shutdown(done.clone().cancelled_owned()).into_future(),
        );
        let query = timeout(PATIENCE, receiver.recv()).await;
        // Lets the page be sent.
        done.cancel();
        timeout(Duration::from_secs(1), server).await.ok();
        let mut query = query.ok().flatten().context("nobody signed in within three minutes")?;
        query.remove("code").ok_or_else(|| {
            let reason = query.get("error_description").or(query.get("error"));
            anyhow!("the provider refused: {}", reason.map_or("it gave no reason", String::as_str))
        })
    }
}
