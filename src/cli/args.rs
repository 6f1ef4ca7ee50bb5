//! The command line's grammar. Doc comments here are the help text.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

use super::source::SourceArgs;
use crate::answers::{AzureCloud, AzureCredentials};
use crate::engine::{Address, Consent, Selection};
use crate::run::RunOptions;
use crate::targets::Check;
use crate::ui::AppearanceOptions;

const EXAMPLES: &str = "\
Examples:
  keelup sandbox                    Try it without a cloud account
  keelup                            Answer the questions, preview, and build
  keelup --plain                    The same, with line-by-line prompts
  keelup plan --answers shop.yaml   See what would change, and what it costs
  keelup list                       See the clusters that exist
  keelup explain target.eks.network Read about any option
  keelup --preset eks-dev --set name=shop --set target.eks.region=us-east-1 --yes

Exit codes: 0 done, 1 failed, 2 wrong usage or answers, 3 differences found, 130 interrupted.";

macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:" $(, "\n  ", $line)+) };
}

/// Takes an empty cloud account to a Kubernetes cluster with DNS, ingress and sign-in.
///
/// With no arguments it opens the wizard. With answers and no command it applies them.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub apply: ApplyArgs,
}

/// Parsed for its error when a first argument is no file, and so probably a mistyped command.
#[derive(Parser)]
#[command(name = "keelup")]
pub struct CommandOnly {
    #[command(subcommand)]
    _command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open saved answers in the wizard
    #[command(after_help = examples!("keelup edit shop.yaml", "keelup edit shop.yaml --plain"))]
    Edit {
        /// The answers file. Saving keeps its comments
        file: PathBuf,
        #[command(flatten)]
        appearance: AppearanceArgs,
    },
    /// Check the answers, without contacting the cloud
    #[command(after_help = examples!("keelup validate --answers shop.yaml --output json"))]
    Validate(ReadArgs),
    /// Show what would change, and change nothing
    #[command(after_help = examples!("keelup plan --answers shop.yaml --offline --documents", "keelup plan --answers shop.yaml --check", "keelup plan shop.yaml --out plan.json --output markdown"))]
    Plan(super::plan::PlanArgs),
    /// Build the cluster, or only add-ons for an existing one. Run it again to resume or to update
    #[command(after_help = examples!("keelup apply --answers shop.yaml", "keelup apply --answers shop.yaml --set target.eks.version=1.36 --yes", "keelup apply --cluster shop --set tags.team=web", "keelup apply --plan plan.json --lock-timeout 30m"))]
    Apply(ApplyArgs),
    /// Show what is out of date, or upgrade the control plane, pools, node images or add-ons
    #[command(after_help = examples!("keelup upgrade --cluster shop", "keelup upgrade --cluster shop --node-images", "keelup upgrade shop.yaml --control-plane 1.36"))]
    Upgrade(super::upgrade::UpgradeArgs),
    /// Delete everything keelup created: the cluster, or only the add-ons on an existing one
    #[command(after_help = examples!("keelup destroy --answers shop.yaml", "keelup destroy --answers shop.yaml --delete-data --yes"))]
    Destroy(DestroyArgs),
    /// List the clusters that this machine's credentials can see, in every cloud
    #[command(after_help = examples!("keelup list", "keelup list --output json"))]
    List(super::list::ListArgs),
    /// End the lock of a run that has died, without waiting for it to expire
    #[command(after_help = examples!("keelup unlock --cluster shop"))]
    Unlock(super::unlock::UnlockArgs),
    /// Show the cluster's health and outputs, and check DNS, TLS and ingress
    #[command(after_help = examples!("keelup status --answers shop.yaml --output json", "keelup status --answers shop.yaml --wait 15m"))]
    Status(StatusArgs),
    /// Print the ids and addresses that other tools attach to, or one of them
    #[command(after_help = examples!("keelup output shop.yaml vpc_id", "keelup output shop.yaml --output json"))]
    Output(super::output::OutputArgs),
    /// Print the merged answers as one file
    #[command(after_help = examples!("keelup answers --cluster shop > shop.yaml", "keelup answers base.yaml prod.yaml"))]
    Answers(SourceArgs),
    /// Print a kubeconfig for the cluster
    #[command(after_help = examples!("keelup kubeconfig --answers shop.yaml --merge", "keelup kubeconfig --cluster shop --oidc > shop.kubeconfig"))]
    Kubeconfig(KubeconfigArgs),
    /// Print a password that keelup generated, from the cloud's secret store
    ///
    /// KEY is the password's answer key, or the name of its user or server.
    #[command(after_help = examples!("keelup secret --answers shop.yaml target.rosa.admin.password", "keelup secret --answers shop.yaml postgres.main"))]
    Secret(SecretArgs),
    /// Print the Kubernetes objects as YAML, without contacting the cloud
    #[command(after_help = examples!("keelup render --answers shop.yaml > objects.yaml"))]
    Render(SourceArgs),
    /// Print the least-privilege IAM policy or Azure role for the answers
    #[command(after_help = examples!("keelup permissions --answers shop.yaml > policy.json"))]
    Permissions(super::permissions::PermissionsArgs),
    /// Turn an eksctl file, or a Terraform module's .tfvars, into answers
    #[command(after_help = examples!("keelup import cluster.yaml > shop.yaml", "keelup import terraform.tfvars --set name=shop --save shop.yaml"))]
    Import(super::import::ImportArgs),
    /// List the ready-made answers, or print one
    #[command(after_help = examples!("keelup presets", "keelup presets eks-dev > shop.yaml"))]
    Presets {
        /// The preset to print
        name: Option<String>,
    },
    /// Describe an option and its values, or list the options below it
    #[command(after_help = examples!("keelup explain target.eks.network.nat", "keelup explain dns.zones"))]
    Explain {
        /// An option's path, as for --set. Omit it to list the top-level options
        path: Option<String>,
    },
    /// Print the JSON Schema of an answers file
    #[command(after_help = examples!("keelup schema > keelup.schema.json"))]
    Schema,
    /// Print a shell completion script
    #[command(after_help = examples!("source <(keelup completions bash)", "keelup completions fish > ~/.config/fish/completions/keelup.fish"))]
    Completions { shell: clap_complete::Shell },
    /// Run the wizard, or any command, against local cloud emulators
    #[command(after_help = examples!("keelup sandbox", "keelup sandbox -- keelup apply --answers shop.yaml --yes"))]
    Sandbox {
        /// Append each cloud request to this file, as one line of JSON
        #[arg(long, value_name = "FILE")]
        record: Option<PathBuf>,
        /// Run this instead of the wizard, with no added delays
        #[arg(last = true)]
        command: Vec<OsString>,
        #[command(flatten)]
        appearance: AppearanceArgs,
    },
    /// Print a token for kubectl. The kubeconfigs that keelup writes call this
    #[command(subcommand, hide = true)]
    Token(TokenFor),
}

#[derive(Subcommand)]
pub enum TokenFor {
    Eks {
        #[arg(long)]
        cluster: String,
        #[arg(long)]
        region: String,
        #[arg(long)]
        profile: Option<String>,
    },
    /// For an AKS cluster, from Entra ID
    Aks {
        #[arg(long)]
        tenant: String,
        #[arg(long, default_value = "public", value_parser = choice::<AzureCloud>)]
        cloud: AzureCloud,
        #[arg(long, default_value = "auto", value_parser = choice::<AzureCredentials>)]
        credentials: AzureCredentials,
    },
    /// From an OpenID provider, by signing in with a browser or a device code
    Oidc {
        #[arg(long, value_name = "URL")]
        issuer: String,
        #[arg(long)]
        client_id: String,
        #[arg(long = "scope")]
        scopes: Vec<String>,
        /// Also trust this PEM, in base64
        #[arg(long, value_parser = from_base64)]
        certificate_authority_data: Option<String>,
    },
    /// For a ROSA cluster, by signing in to its OAuth server
    Rosa {
        /// The URL of the cluster's API
        #[arg(long)]
        server: String,
        #[arg(long)]
        user: String,
        /// Where the password is: env:NAME or file:PATH
        #[arg(long, value_name = "REFERENCE")]
        password: String,
    },
}

fn from_base64(text: &str) -> anyhow::Result<String> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    Ok(String::from_utf8(BASE64_STANDARD.decode(text)?)?)
}

/// Parses an enum value as it is spelt in an answers file.
fn choice<T: serde::de::DeserializeOwned>(word: &str) -> serde_json::Result<T> {
    serde_json::from_value(word.into())
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "plain")]
    Text,
    Json,
}

#[derive(Args)]
pub struct ReadArgs {
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    pub output: Format,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Args)]
pub struct StatusArgs {
    /// Exit with 3 if a status check, such as DNS, TLS or ingress, fails
    #[arg(long)]
    pub check: bool,
    /// Like --check, but first wait up to this long for the checks to pass, as in 15m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub wait: Option<Duration>,
    #[command(flatten)]
    pub read: ReadArgs,
}

#[derive(Args)]
pub struct ApplyArgs {
    /// Apply what `keelup plan --out` saved, without asking, or exit with 2 if the plan is now different
    #[arg(long, value_name = "FILE", conflicts_with_all = ["prune", "replace", "allow", "delete_data", "cluster"])]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub consent_args: ConsentArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

pub type DestroyArgs = RunArgs;

#[derive(Args)]
pub struct RunArgs {
    /// Do not ask for confirmation
    #[arg(long, short)]
    pub yes: bool,
    /// Give up on any one step after this long, as in 45m. Running again resumes it
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Wait up to this long for another run's lock, as in 30m
    #[arg(long, value_name = "DURATION", value_parser = duration_or_zero)]
    pub lock_timeout: Option<Duration>,
    #[command(flatten)]
    pub safety: SafetyArgs,
    #[command(flatten)]
    pub read: ReadArgs,
    #[command(flatten)]
    pub appearance: AppearanceArgs,
}

// A parser too, since a command line of nothing but these opens the wizard.
#[derive(Parser, Clone, Default)]
#[command(next_help_heading = "Screen")]
pub struct AppearanceArgs {
    /// Use plain lines instead of the full screen, for screen readers and simple terminals
    #[arg(long)]
    pub plain: bool,
    /// dark, light, high-contrast, no-colour, or a theme file
    #[arg(long, value_name = "THEME")]
    pub theme: Option<String>,
    /// Draw with ASCII symbols only
    #[arg(long)]
    pub ascii: bool,
    /// Do not capture the mouse
    #[arg(long)]
    pub no_mouse: bool,
}

impl AppearanceArgs {
    pub fn options(&self) -> AppearanceOptions {
        AppearanceOptions { theme: self.theme.clone(), ascii: self.ascii, no_mouse: self.no_mouse }
    }

    /// These flags as arguments for a child process.
    pub fn words(&self) -> Vec<OsString> {
        let flags =
            [("--plain", self.plain), ("--ascii", self.ascii), ("--no-mouse", self.no_mouse)];
        let flags = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.into());
        flags.chain(self.theme.iter().map(|theme| format!("--theme={theme}").into())).collect()
    }
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct ConsentArgs {
    /// Delete what is no longer in the answers
    #[arg(long)]
    pub prune: bool,
    /// Allow this resource to be deleted and recreated, if a change requires it. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    pub replace: Vec<String>,
    /// Accept that changing this resource exposes or interrupts something. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    pub allow: Vec<String>,
}

#[derive(Args, Clone, Default)]
pub struct SafetyArgs {
    /// Also delete data: volumes, logs, backups, keys, zones or namespaces with unmanaged contents
    #[arg(long)]
    pub delete_data: bool,
    /// Skip a preflight check that is wrong about your account. May be repeated
    #[arg(long, value_name = "CHECK", ignore_case = true)]
    pub skip_check: Vec<Check>,
}

#[derive(Args)]
pub struct KubeconfigArgs {
    /// Add it to your own kubeconfig instead: the first file in KUBECONFIG, or ~/.kube/config
    #[arg(long)]
    pub merge: bool,
    /// Sign in at the cluster's identity provider. The file holds no secret, so it can be handed round
    #[arg(long)]
    pub oidc: bool,
    /// The program that gets kubectl its token
    #[arg(long, value_enum, default_value = "keelup")]
    pub plugin: crate::targets::Plugin,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Args)]
#[command(override_usage = "keelup secret [OPTIONS] [FILE]... KEY")]
pub struct SecretArgs {
    #[command(flatten)]
    pub source: SourceArgs,
}

pub fn request(
    consent_args: &ConsentArgs,
    safety: &SafetyArgs,
    step_limit: Option<Duration>,
) -> RunOptions {
    let addresses =
        |all: &[String]| all.iter().map(|address| Address::new(address.trim())).collect();
    let consent = Consent {
        prune: Selection::all_if(consent_args.prune),
        replace: addresses(&consent_args.replace),
        allow: addresses(&consent_args.allow),
        delete_data: Selection::all_if(safety.delete_data),
        is_interactive: false,
    };
    RunOptions {
        consent,
        skipped_checks: safety.skip_check.clone(),
        step_limit,
        ..RunOptions::default()
    }
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed =
        text.trim().parse::<jiff::SignedDuration>().ok().filter(jiff::SignedDuration::is_positive);
    parsed.map(jiff::SignedDuration::unsigned_abs).ok_or("write a duration such as 90s, 45m or 2h")
}

fn duration_or_zero(text: &str) -> Result<Duration, &'static str> {
    if ["0", "0s", "0m"].contains(&text.trim()) { Ok(Duration::ZERO) } else { duration(text) }
}
