//! Resolves the theme and display modes from flags, the environment, a theme file and the terminal.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use etcetera::BaseStrategy;
use serde_json::Value;
use terminal_colorsaurus::{QueryOptions, ThemeMode};
use termprofile::{DetectorSettings, TermProfile};

use super::theme::{BUILT_IN, Theme};
use crate::answers::{text, yaml};
use crate::files::with_home;

/// How long the terminal may take to report its background colour. The first frame waits for it.
const LOCAL_TIMEOUT: Duration = Duration::from_millis(30);
const REMOTE_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Default)]
pub struct AppearanceOptions {
    /// The name of a built-in theme, or a file.
    pub theme: Option<String>,
    pub ascii: bool,
    pub no_mouse: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Appearance {
    pub(super) theme: Theme,
    pub(super) has_only_16_colours: bool,
    pub(super) ascii: bool,
    pub(super) mouse: bool,
    pub(super) banner: Option<String>,
}

impl AppearanceOptions {
    pub fn ascii(&self) -> bool {
        self.ascii || variable("KEELUP_ASCII").is_some()
    }

    /// May query the terminal, so it must run before anything else reads keys.
    pub fn resolve(&self) -> anyhow::Result<Appearance> {
        let settings = DetectorSettings::new().enable_tmux_info(false);
        let mut colours = TermProfile::detect(&std::io::stdout(), settings);
        let wish = self.theme.clone().or_else(|| variable("KEELUP_THEME"));
        let (named, path) = match wish {
            Some(name) if Theme::is_built_in(&name) => (Some(name), None),
            Some(path) => (None, Some(with_home(path))),
            None => (None, users_theme().filter(|path| path.is_file())),
        };
        let is_colourless = variable("NO_COLOR").is_some() || colours < TermProfile::Ansi16;
        let mut read = || {
            let file = path.as_deref().map(read_theme).transpose()?.unwrap_or_default();
            if is_colourless {
                return Theme::built_in("no-colour", colours);
            }
            let base = named.as_deref().or(file["base"].as_str()).or_else(|| for_background());
            if base.is_none() {
                // The terminal's own palette suits its background, whichever that is.
                colours = TermProfile::Ansi16;
            }
            Theme::built_in(base.unwrap_or("dark"), colours)?.overridden(&file, colours)
        };
        let name = || path.clone().unwrap_or_default().display().to_string();
        let theme = read().with_context(|| format!("the theme {} cannot be used", name()))?;
        Ok(Appearance {
            theme,
            has_only_16_colours: colours <= TermProfile::Ansi16,
            ascii: self.ascii(),
            mouse: !self.no_mouse && variable("KEELUP_NO_MOUSE").is_none(),
            banner: banner(),
        })
    }
}

pub fn banner() -> Option<String> {
    variable("KEELUP_BANNER")
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn users_theme() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("keelup/theme.yaml"))
}

fn read_theme(path: &Path) -> anyhow::Result<Value> {
    let names = BUILT_IN.map(|(name, _)| name).join(", ");
    anyhow::ensure!(path.exists(), "it is not a file or a built-in theme ({names})");
    Ok(match yaml::from_str(&text::read(path)?)? {
        Value::Object(roles) => {
            roles.into_iter().map(|(role, style)| (role.trim().to_lowercase(), style)).collect()
        }
        other => other,
    })
}

fn for_background() -> Option<&'static str> {
    let mut options = QueryOptions::default();
    let is_remote = variable("SSH_CONNECTION").is_some();
    options.timeout = if is_remote { REMOTE_TIMEOUT } else { LOCAL_TIMEOUT };
    Some(match terminal_colorsaurus::theme_mode(options).ok()? {
        ThemeMode::Dark => "dark",
        ThemeMode::Light => "light",
    })
}
