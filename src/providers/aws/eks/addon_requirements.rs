//! What one version of a managed add-on says about its settings and its identity.

use std::collections::{BTreeMap, BTreeSet};

use boon::{Compiler, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use crate::engine::Fault;
use crate::providers::aws::Aws;

pub struct Requirements {
    schema: Option<String>,
    /// The recommended policies of each service account that needs a role.
    pub policies: BTreeMap<String, BTreeSet<String>>,
}

impl Requirements {
    pub async fn of(aws: &Aws, name: &str, version: &str) -> Result<Self, Fault> {
        let call = aws.read.eks.describe_addon_configuration().addon_name(name);
        let reply = call.addon_version(version).send().await?;
        let policies = reply.pod_identity_configuration().iter().filter_map(|it| {
            Some((
                it.service_account.clone()?,
                it.recommended_managed_policies().iter().cloned().collect(),
            ))
        });
        Ok(Self { policies: policies.collect(), schema: reply.configuration_schema })
    }

    /// Each way in which `configuration` breaks the schema.
    pub fn objections(&self, configuration: &Value) -> Result<Vec<String>, Fault> {
        const LOCATION: &str = "urn:addon";
        let unusable = |error: boon::CompileError| {
            Fault::permanent(format!("its schema is unusable: {error}"))
        };
        let schema = serde_json::from_str(self.schema.as_deref().unwrap_or("{}"))?;
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        // The default loader would follow a reference to a local file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.add_resource(LOCATION, schema).map_err(unusable)?;
        let index = compiler.compile(LOCATION, &mut schemas).map_err(unusable)?;
        Ok(schemas.validate(configuration, index).err().as_ref().map(causes).unwrap_or_default())
    }
}

fn causes(error: &ValidationError<'_, '_>) -> Vec<String> {
    if !error.causes.is_empty() {
        return error.causes.iter().flat_map(causes).collect();
    }
    let place = error.instance_location.to_string().trim_start_matches('/').replace('/', ".");
    vec![if place.is_empty() { error.kind.to_string() } else { format!("{place}: {}", error.kind) }]
}
