//! Access to a cluster through a context of the user's kubeconfig.

use std::path::Path;

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError, NamedContext};

use crate::engine::Fault;
use crate::providers::offer::Offer;

/// Without `file`, the kubeconfig is found as kubectl finds it.
pub(super) async fn config(file: Option<&str>, context: &str) -> Result<Config, Fault> {
    let kubeconfig = file.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(unusable)?;
    let names: Vec<&str> = kubeconfig.contexts.iter().map(|it| it.name.as_str()).collect();
    if !names.contains(&context) {
        let advice = match names.as_slice() {
            [] => "it has none: check KUBECONFIG, or set target.existing.kubeconfig".to_owned(),
            names => format!("set target.existing.context to one of: {}", names.join(", ")),
        };
        return Err(
            Fault::permanent(format!("the kubeconfig has no context {context}")).advise(advice)
        );
    }
    let options = KubeConfigOptions { context: Some(context.to_owned()), ..Default::default() };
    Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(unusable)
}

/// The contexts for the wizard to list, each with its cluster's name. No cluster is contacted.
pub fn contexts(file: Option<&Path>) -> Result<Vec<Offer>, Fault> {
    let kubeconfig = file.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(unusable)?;
    let describe = |it: NamedContext| {
        Offer::new(
            it.name,
            it.context.map(|it| format!("cluster {}", it.cluster)).unwrap_or_default(),
        )
    };
    Ok(kubeconfig.contexts.into_iter().map(describe).collect())
}

fn unusable(error: KubeconfigError) -> Fault {
    let cause = match error {
        // The parser's message quotes the file, which may hold tokens and keys.
        KubeconfigError::Parse(_) => "it is not in the form that kubectl writes".to_owned(),
        other => other.to_string(),
    };
    Fault::permanent(format!("the kubeconfig cannot be used: {cause}"))
        .advise("check KUBECONFIG, or set target.existing.kubeconfig")
}
