//! Replies in the wire formats of the AWS protocols.

use axum::{body::Body, response::Response};
use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};

use super::{
    AwsError,
    service::{Protocol, Service},
};

/// moto's placeholder for the request id in EC2 bodies, used here for all XML.
const ID_PLACEHOLDER: &str = ">request-id<";

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    fn new(status: u16, content_type: &str, body: String) -> Self {
        let headers = vec![("content-type".into(), content_type.into())];
        Self { status, headers, body }
    }

    /// Fields that are null are left out, as AWS's models expect.
    pub fn json(service: Service, mut document: Value) -> Self {
        drop_nulls(&mut document);
        let content_type = match service.protocol() {
            Protocol::Json => "application/x-amz-json-1.1",
            _ => "application/json",
        };
        Self::new(200, content_type, document.to_string())
    }

    /// The reply of IAM or STS to `action`, around some XML.
    pub fn query_result(action: &str, result: &str) -> Self {
        let body = format!(
            "<{action}Response><{action}Result>{result}</{action}Result>\
             <ResponseMetadata><RequestId>request-id</RequestId></ResponseMetadata>\
             </{action}Response>"
        );
        Self::new(200, "text/xml", body)
    }

    /// The reply of EC2 to `action`, around some XML.
    pub fn ec2_result(action: &str, result: &str) -> Self {
        let body = format!(
            "<{action}Response><requestId>request-id</requestId>{result}</{action}Response>"
        );
        Self::new(200, "text/xml", body)
    }

    pub fn error(service: Service, error: &AwsError) -> Self {
        let AwsError { status, code, message } = error;
        let fields = element("Code", code) + &element("Message", message);
        let party = if *status < 500 { "Sender" } else { "Receiver" };
        let body = match service.protocol() {
            Protocol::Ec2 => format!(
                "<Response><Errors><Error>{fields}</Error></Errors>\
                 <RequestID>request-id</RequestID></Response>"
            ),
            Protocol::RestXml if service == Service::S3 => {
                format!("<Error>{fields}<RequestId>request-id</RequestId></Error>")
            }
            Protocol::Query | Protocol::RestXml => format!(
                "<ErrorResponse><Error><Type>{party}</Type>{fields}</Error>\
                 <RequestId>request-id</RequestId></ErrorResponse>"
            ),
            Protocol::RestJson | Protocol::Json => {
                let mut reply = Self::json(service, json!({"__type": code, "message": message}));
                reply.status = *status;
                reply.headers.push(("x-amzn-errortype".into(), code.into()));
                return reply;
            }
        };
        Self::new(*status, "text/xml", body)
    }
}

impl From<Reply> for Response {
    fn from(reply: Reply) -> Self {
        let id = uuid::Uuid::new_v4().to_string();
        let body = reply.body.replace(ID_PLACEHOLDER, &format!(">{id}<"));
        let mut response = Self::new(Body::from(body));
        *response.status_mut() =
            StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let id_header = ("x-amzn-requestid".to_owned(), id);
        for (name, value) in reply.headers.into_iter().chain([id_header]) {
            if let (Ok(name), Ok(value)) =
                (HeaderName::try_from(name), HeaderValue::try_from(value))
            {
                response.headers_mut().insert(name, value);
            }
        }
        response
    }
}

pub fn element(name: &str, text: &str) -> String {
    let text = text.replace('&', "&amp;");
    let text = text.replace('<', "&lt;").replace('>', "&gt;");
    format!("<{name}>{text}</{name}>")
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
