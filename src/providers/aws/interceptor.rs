//! The interceptor and retry classifier that keelup adds to every SDK call.

use std::time::Duration;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeSerializationInterceptorContextRef, BeforeTransmitInterceptorContextRef,
    FinalizerInterceptorContextRef, InterceptorContext,
};
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::client::retries::classifiers::{
    ClassifyRetry, RetryAction, RetryClassifierPriority,
};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::{ConfigBag, Storable, StoreReplace};
use aws_smithy_types::retry::ErrorKind;

use super::Credentials;
use super::fault::{asked_pause, refuses_credentials, request_id};
use crate::engine::{PendingReply, may_write};

pub(super) const LONGEST_BACKOFF: Duration = Duration::from_secs(20);

/// Logs each call by name and request id, never by content, and notices refused credentials.
#[derive(Debug, Clone)]
pub(super) struct CallInterceptor(pub Credentials);

impl Storable for PendingReply {
    type Storer = StoreReplace<Self>;
}

fn name_of_call(config: &ConfigBag) -> String {
    let call = config.load::<Metadata>().map(|call| format!("{} {}", call.service(), call.name()));
    call.unwrap_or_default()
}

impl Intercept for CallInterceptor {
    fn name(&self) -> &'static str {
        "keelup"
    }

    fn read_before_serialization(
        &self,
        _: &BeforeSerializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let pending = PendingReply::from(&*format!("AWS ({})", name_of_call(config)));
        config.interceptor_state().store_put(pending);
        Ok(())
    }

    /// Aborts a step's write between two of its calls, once the run has been stopped.
    fn read_before_transmit(
        &self,
        _: &BeforeTransmitInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        Ok(may_write()?)
    }

    fn read_after_attempt(
        &self,
        context: &FinalizerInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let call = name_of_call(config);
        let Some(response) = context.response() else {
            tracing::info!("{call}: no reply");
            return Ok(());
        };
        let id = request_id(response).unwrap_or_default();
        tracing::info!("{call}: {} {id:?}", response.status());
        self.0.note_reply(refuses_credentials(response));
        Ok(())
    }
}

impl ClassifyRetry for CallInterceptor {
    fn name(&self) -> &'static str {
        "keelup"
    }

    fn priority(&self) -> RetryClassifierPriority {
        RetryClassifierPriority::run_after(RetryClassifierPriority::transient_error_classifier())
    }

    fn classify_retry(&self, context: &InterceptorContext) -> RetryAction {
        let Some(response) = context.response() else { return RetryAction::NoActionIndicated };
        match asked_pause(response) {
            _ if refuses_credentials(response) && self.0.are_worth_reloading() => {
                RetryAction::transient_error()
            }
            pause if pause.is_zero() => RetryAction::NoActionIndicated,
            // The SDK would cut a longer pause short, so that one is left to the step.
            pause if pause > LONGEST_BACKOFF => RetryAction::RetryForbidden,
            pause => {
                RetryAction::retryable_error_with_explicit_delay(ErrorKind::ThrottlingError, pause)
            }
        }
    }
}
