//! The IAM identity behind the sandbox's credentials.

use serde_json::json;

use super::{
    Account, Arn, AwsError,
    wire::{Reply, element},
};

/// An IAM user or role.
#[derive(Clone, PartialEq)]
pub struct Principal {
    pub arn: Arn,
    /// For a role in this account, the id that distinguishes it from a later one of the same name.
    pub role_id: Option<String>,
}

impl Account {
    /// The ARN that STS reports.
    pub fn caller(&self) -> Arn {
        self.settings().caller.unwrap_or_else(|| Arn {
            partition: self.partition().into(),
            service: "iam".into(),
            region: String::new(),
            account: self.settings().account,
            resource: "user/operator".into(),
        })
    }

    /// The user or role behind the caller. A session's ARN leaves out its role's path.
    pub async fn calling_principal(&self) -> Result<Principal, AwsError> {
        let mut arn = self.caller();
        if let Some((name, _)) = arn.session() {
            let role = self.role_named(name).await?;
            if let Some(role) = role.filter(|role| role.arn.account == arn.account) {
                let (arn, role_id) = (role.arn, Some(role.id));
                return Ok(Principal { arn, role_id });
            }
            arn.resource = format!("role/{name}");
            arn.service = "iam".into();
        }
        Ok(Principal { arn, role_id: None })
    }

    /// The user or role with this ARN. The caller always exists, though IAM may not list it.
    pub async fn principal(&self, arn: &Arn) -> Result<Option<Principal>, AwsError> {
        let role_id = self.role(arn).await?.map(|role| role.id);
        let exists = role_id.is_some()
            || *arn == self.calling_principal().await?.arn
            || self.ask("has_user", json!({"arn": arn})).await?;
        let arn = arn.clone();
        Ok(exists.then_some(Principal { arn, role_id }))
    }
}

pub fn describe_caller(account: &Account) -> Reply {
    let caller = account.caller();
    let user_id = match caller.session() {
        Some((_, session)) => format!("AROASANDBOXSANDBOX000:{session}"),
        None => "AIDASANDBOXSANDBOX000".to_owned(),
    };
    let fields = [
        element("Arn", &caller.to_string()),
        element("UserId", &user_id),
        element("Account", &caller.account),
    ];
    Reply::query_result("GetCallerIdentity", &fields.concat())
}
