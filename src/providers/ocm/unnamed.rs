//! Tracks the OCM objects that have no name, tag or idempotency token.
//!
//! Before the create request, a note on the cluster's record stores the time and the objects that
//! already existed. Afterwards the note holds the id. If the reply is lost, the one unused object
//! created at that time is taken as the result. Two cannot be told apart, and are reported.

use jiff::Timestamp;
use serde_json::Value;

use super::client::{REQUEST_LIMIT, segment};
use super::discovery::other_clusters;
use super::rosa_client::before_write;
use super::{RosaClient, text};
use crate::engine::{Fault, FaultClass};
use crate::providers::aws::digest;

/// The allowed clock skew between OCM's servers, in seconds.
const CLOCK_SLACK: i64 = 30;
const DIGEST_LENGTH: usize = 6;

pub(super) struct UnnamedCollection {
    /// The subject of the note.
    pub subject: &'static str,
    pub path: &'static str,
    /// The JSON pointer to the creation time.
    pub created: &'static str,
    /// Whether an item is of the type that the request creates.
    pub is_candidate: fn(&Value) -> bool,
    /// The JSON pointer to the field in which a cluster refers to the item.
    pub used_as: &'static str,
}

pub(super) struct FoundItem {
    pub id: String,
    pub item: Value,
    /// Whether the note has the id yet.
    pub is_noted: bool,
}

impl UnnamedCollection {
    pub async fn find(&self, rosa_client: &RosaClient) -> Result<Option<FoundItem>, Fault> {
        let note = rosa_client.note(self.subject).await?.unwrap_or_default();
        let words: Vec<&str> = note.split(' ').collect();
        let (sent, earlier) = match words[..] {
            ["id", id] => {
                let item = rosa_client.ocm.get(&self.path_of(id), &[]).await?;
                return Ok(item.map(|item| FoundItem { id: id.to_owned(), item, is_noted: true }));
            }
            ["sent", time, ref earlier @ ..] => (time.parse().unwrap_or_default(), earlier),
            _ => return Ok(None),
        };
        let (others, mut candidates) = (other_clusters(rosa_client).await?, Vec::new());
        for (id, item) in self.made_around(rosa_client, sent).await? {
            if !earlier.contains(&digest(&id, DIGEST_LENGTH).as_str())
                && others.iter().all(|cluster| text(cluster, self.used_as) != Some(&id))
            {
                candidates.push(FoundItem { id, item, is_noted: false });
            }
        }
        if candidates.len() > 1 {
            let ids: Vec<&str> = candidates.iter().map(|it| it.id.as_str()).collect();
            let message = format!(
                "the reply to a create request was lost, and keelup cannot tell which of these it created: {}",
                ids.join(", ")
            );
            return Err(Fault::permanent(message).advise(
                "find out who owns each, delete those that nobody owns, and run the same command",
            ));
        }
        Ok(candidates.pop())
    }

    pub async fn create(&self, rosa_client: &RosaClient, body: &Value) -> Result<String, Fault> {
        let now = rosa_client.ocm.now().as_second();
        let earlier = self.made_around(rosa_client, now).await.map_err(before_write)?;
        let earlier: String =
            earlier.iter().map(|(id, _)| format!(" {}", digest(id, DIGEST_LENGTH))).collect();
        rosa_client
            .take_note(self.subject, &format!("sent {now}{earlier}"))
            .await
            .map_err(before_write)?;
        match rosa_client.ocm.post(self.path, body).await {
            Ok(made) => {
                let id = text(&made, "/id").ok_or_else(|| Fault::incomplete("an id"))?;
                // If this fails, the next read recognises it by the time and tries again.
                self.note_id(rosa_client, id).await.ok();
                Ok(id.to_owned())
            }
            Err(fault) => {
                if fault.class != FaultClass::Uncertain {
                    rosa_client.take_note(self.subject, "").await.ok();
                }
                Err(fault)
            }
        }
    }

    pub async fn note_id(&self, rosa_client: &RosaClient, id: &str) -> Result<(), Fault> {
        rosa_client.take_note(self.subject, &format!("id {id}")).await
    }

    pub fn path_of(&self, id: &str) -> String {
        format!("{}/{}", self.path, segment(id))
    }

    async fn made_around(
        &self,
        rosa_client: &RosaClient,
        sent: i64,
    ) -> Result<Vec<(String, Value)>, Fault> {
        let slack = CLOCK_SLACK + REQUEST_LIMIT.as_secs().cast_signed();
        let window = sent.saturating_sub(CLOCK_SLACK)..=sent.saturating_add(slack);
        let entry = |item: Value| {
            let created: Timestamp = text(&item, self.created)?.parse().ok()?;
            let id = text(&item, "/id")?.to_owned();
            ((self.is_candidate)(&item) && window.contains(&created.as_second()))
                .then_some((id, item))
        };
        Ok(rosa_client.ocm.list(self.path, &[]).await?.into_iter().filter_map(entry).collect())
    }
}
