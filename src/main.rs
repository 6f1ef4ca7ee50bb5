//! keelup takes an empty cloud account to a Kubernetes cluster with DNS, ingress and sign-in.
//! `docs/architecture.md` shows how the parts fit.

mod addons;
mod answers;
mod cli;
mod engine;
mod errors;
mod files;
mod form;
mod import;
mod json;
mod providers;
mod run;
mod stdout;
mod targets;
mod ui;

fn main() -> std::process::ExitCode {
    // An abort could leave a core dump, with credentials in it.
    if cfg!(panic = "abort") {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            std::process::exit(101);
        }));
    }
    cli::main()
}
