//! A cluster's outputs, without a plan.

use super::session::{Session, no_cluster};
use crate::answers::Answers;
use crate::engine::{Fault, ReadCutoff};
use crate::targets::outputs::{OutputMap, OutputRequest};

/// All the outputs, or just `key`. If the cluster has no such output, all that it does have.
pub async fn outputs(answers: &Answers, key: Option<&str>) -> Result<OutputMap, Fault> {
    let session = Session::open(answers).await?;
    let reads = async {
        let mut map = session.read_outputs(key).await?;
        let Some(key) = key else { return Ok(map) };
        // The others may be incomplete, since what they come from was not read.
        map.values.retain(|other, _| other == key);
        match (map.values.is_empty(), map.unread.take()) {
            (false, _) => Ok(map),
            (true, Some(fault)) => Err(fault),
            (true, None) => session.read_outputs(None).await,
        }
    };
    ReadCutoff::now().over(Box::pin(reads)).await
}

impl Session {
    pub(super) async fn read_outputs(&self, key: Option<&str>) -> Result<OutputMap, Fault> {
        let Self { answers, catalog, connections, .. } = self;
        let request = OutputRequest { key, catalog, connections, has_addons: answers.has_addons() };
        let mut map = self.target.read_outputs(request).await?;
        if !map.exists {
            return Err(no_cluster(answers));
        }
        map.add_summary(self.saved_kubeconfig());
        Ok(map)
    }
}
