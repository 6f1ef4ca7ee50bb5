//! Finds other ingress controllers whose Ingresses keelup's would serve.

use serde_json::Value;

use crate::addons::ingress::{DEFAULT_CLASS_ANNOTATION, served_controllers};
use crate::answers::Ingress;
use crate::engine::{Finding, Owner};
use crate::providers::kubernetes::types::INGRESS_CLASS;
use crate::providers::kubernetes::{Kubernetes, manager_of};

/// A controller matches classes by `spec.controller`, not by name. So it would publish another
/// controller's internal Ingresses on its own load balancer.
pub async fn check(ingress: &Ingress, cluster: &Kubernetes) -> Vec<Finding> {
    let classes = match cluster.everywhere(&[INGRESS_CLASS]).await {
        Ok(classes) => classes,
        Err(fault) => return vec![Finding::unchecked("the other ingress controllers", &fault)],
    };
    let served = served_controllers(ingress);
    let objection = |class: &Value| {
        let name = class["metadata"]["name"].as_str()?;
        let keeper = manager_of(class).map(|it| format!(", which belongs to {it}"));
        let class_named = format!("the class {name}{}", keeper.unwrap_or_default());
        let is_default = class["metadata"]["annotations"][DEFAULT_CLASS_ANNOTATION] == "true";
        if served.contains(&class["spec"]["controller"].as_str()?) {
            let message = format!("would also serve the Ingresses of {class_named}");
            let fix = "choose another controller or `none`, or remove that class";
            Some(Finding::error(message, fix).about("ingress.controller"))
        } else if is_default && ingress.default_class {
            let message = format!("would take over the Ingresses with no class from {class_named}");
            Some(Finding::error(message, "set it to false").about("ingress.default_class"))
        } else {
            None
        }
    };
    classes.iter().filter(|it| cluster.owner_of(it) == Owner::Other).filter_map(objection).collect()
}
