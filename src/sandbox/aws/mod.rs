//! One endpoint for all AWS services: faults and permissions first, then an emulator or moto.

mod account;
mod arn;
mod eks;
mod error;
mod identity;
mod moto;
mod parameters;
mod permissions;
mod quotas;
mod request;
mod resources;
mod routes;
mod s3;
mod service;
mod wire;

use std::sync::Arc;

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::request::Parts,
    response::{IntoResponse, Response},
};
use serde_json::json;

pub use self::{
    account::{Account, Item},
    arn::Arn,
    eks::{Eks, KubernetesVersion},
    error::AwsError,
    moto::Moto,
    quotas::initial_quotas,
    resources::Resources,
};
use self::{
    request::Request,
    service::Service,
    wire::{Reply, element},
};
use super::{
    calls::Call,
    faults::{Effect, Endpoint, InjectedError, perform_with},
    sandbox::Sandbox,
};

pub const ACCESS_KEY_ID: &str = "SANDBOXACCESSKEY";
pub const SECRET_ACCESS_KEY: &str = "sandbox-key-that-opens-nothing";
pub const HOME_REGION: &str = "us-east-1";

pub fn router(sandbox: Arc<Sandbox>) -> Router {
    Router::new().fallback(receive).with_state(sandbox)
}

async fn receive(State(sandbox): State<Arc<Sandbox>>, head: Parts, body: Bytes) -> Response {
    let request = match Request::parse(head, body) {
        Ok(request) => request,
        Err((service, error)) => return Reply::error(service, &error).into(),
    };
    let effect = (sandbox.faults).meet(&request.iam_action(), request.is_write()).await;
    sandbox.faults.deliver(effect.clone(), answer(Arc::clone(&sandbox), request, effect)).await
}

async fn answer(sandbox: Arc<Sandbox>, request: Request, effect: Option<Effect>) -> Response {
    let received = jiff::Timestamp::now();
    sandbox.add_latency().await;
    let (service, is_throttled) = (request.service, matches!(effect, Some(Effect::Throttle)));
    let outcome = match record(&sandbox, &request) {
        Ok(()) => perform_with(&Incoming { sandbox: &sandbox, request: &request }, effect).await,
        Err(error) => Err(error),
    };
    let reply = outcome.unwrap_or_else(|error| Reply::error(service, &error));
    let call = Call {
        received,
        service: service.prefix(),
        write: request.is_write(),
        status: reply.status,
        implied: permissions::implied_by(&request),
        resources: sandbox.resources.of(&sandbox.account(&request.region), &request),
        action: request.action,
    };
    sandbox.calls.push(call).await;
    let date = sandbox.settings.borrow().server_time().strftime("%a, %d %b %Y %T GMT").to_string();
    let date = (service == Service::S3).then_some([("date", date)]);
    (sandbox.retry_after(is_throttled), date, Response::from(reply)).into_response()
}

struct Incoming<'a> {
    sandbox: &'a Sandbox,
    request: &'a Request,
}

impl Endpoint for Incoming<'_> {
    type Reply = Reply;
    type Error = AwsError;

    async fn perform(&self) -> Result<Reply, Self::Error> {
        perform(self.sandbox, self.request).await
    }

    fn throttled(&self) -> Self::Error {
        self.request.service.throttled()
    }

    fn token_expired(&self) -> Self::Error {
        self.request.service.token_expired()
    }

    fn server_error(&self) -> Self::Error {
        self.request.service.server_error()
    }

    fn injected(&self, error: InjectedError) -> Self::Error {
        AwsError::new(error.status, &error.code, error.message)
    }
}

fn record(sandbox: &Sandbox, request: &Request) -> Result<(), AwsError> {
    let Some(recorder) = &sandbox.recorder else {
        return Ok(());
    };
    let method = request.head.method.as_str();
    recorder
        .append("aws", method, request.target(), &request.document)
        .map_err(|error| AwsError::internal(format!("cannot record the request: {error}")))
}

async fn perform(sandbox: &Sandbox, request: &Request) -> Result<Reply, AwsError> {
    let account = sandbox.account(&request.region);
    permissions::authorise(&account, request)?;
    match (request.service, request.action.as_str()) {
        (Service::Eks, _) => sandbox.eks.serve(&account, &sandbox.kubernetes, request).await,
        (Service::AutoScaling, "DescribeScalingActivities") => {
            Ok(sandbox.eks.scaling_activities(&account, request).await)
        }
        (Service::FreeTier, "GetAccountPlanState") => {
            let plan = if account.settings().free_plan { "FREE" } else { "PAID" };
            let state = json!({"accountId": account.id, "accountPlanType": plan, "accountPlanStatus": "ACTIVE"});
            Ok(Reply::json(request.service, state))
        }
        (Service::AutoScaling | Service::FreeTier, action) => Err(AwsError::not_served(action)),
        (Service::Quotas, _) => quotas::serve(&account, request),
        (Service::Ssm, _) => parameters::serve(&account, request),
        (Service::Ec2, "CreateFlowLogs") if account.spend_one(|it| &mut it.fail_flow_logs) => {
            Ok(unsuccessful_flow_log(request))
        }
        (Service::Sts, "GetCallerIdentity") => Ok(identity::describe_caller(&account)),
        (Service::Iam, "SimulatePrincipalPolicy") => permissions::simulate(&account, request).await,
        (Service::Logs, "DeleteLogGroup") => {
            let reply = account.forward(request).await?;
            sandbox.eks.deliver_logs().await?;
            Ok(reply)
        }
        _ => account.forward(request).await,
    }
}

/// EC2 reports a destination that it cannot use inside a successful reply.
fn unsuccessful_flow_log(request: &Request) -> Reply {
    let resource =
        element("resourceId", request.document["ResourceId.1"].as_str().unwrap_or_default());
    let error = element("code", "400") + &element("message", "Access Denied for LogDestination.");
    let failure = format!("<item>{resource}<error>{error}</error></item>");
    let result = format!("<flowLogIdSet/><unsuccessful>{failure}</unsuccessful>");
    Reply::ec2_result(&request.action, &result)
}
