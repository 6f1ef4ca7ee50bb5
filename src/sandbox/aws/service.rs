//! The emulated AWS services, and each one's form of the common errors.

use super::AwsError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    AutoScaling,
    Ec2,
    Eks,
    Elb,
    FreeTier,
    Iam,
    Kms,
    Logs,
    Route53,
    Quotas,
    S3,
    Secrets,
    Ssm,
    Sts,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Ec2,
    Query,
    RestXml,
    RestJson,
    Json,
}

impl Service {
    pub fn with_prefix(prefix: &str) -> Option<Self> {
        use Service::*;
        let all = [
            AutoScaling,
            Ec2,
            Eks,
            Elb,
            FreeTier,
            Iam,
            Kms,
            Logs,
            Route53,
            Quotas,
            S3,
            Secrets,
            Ssm,
            Sts,
        ];
        all.into_iter().find(|service| service.prefix() == prefix)
    }

    /// The name in IAM actions, which for these services is also the name in signatures.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::AutoScaling => "autoscaling",
            Self::Ec2 => "ec2",
            Self::Eks => "eks",
            Self::Elb => "elasticloadbalancing",
            Self::FreeTier => "freetier",
            Self::Iam => "iam",
            Self::Kms => "kms",
            Self::Logs => "logs",
            Self::Route53 => "route53",
            Self::Quotas => "servicequotas",
            Self::S3 => "s3",
            Self::Secrets => "secretsmanager",
            Self::Ssm => "ssm",
            Self::Sts => "sts",
        }
    }

    pub fn protocol(self) -> Protocol {
        match self {
            Self::Ec2 => Protocol::Ec2,
            Self::AutoScaling | Self::Elb | Self::Iam | Self::Sts => Protocol::Query,
            Self::Route53 | Self::S3 => Protocol::RestXml,
            Self::Eks => Protocol::RestJson,
            Self::FreeTier | Self::Kms | Self::Logs | Self::Quotas | Self::Secrets | Self::Ssm => {
                Protocol::Json
            }
        }
    }

    pub fn throttled(self) -> AwsError {
        let (status, code) = match self {
            Self::Ec2 => (503, "RequestLimitExceeded"),
            Self::AutoScaling | Self::Elb | Self::Iam | Self::Route53 | Self::Sts => {
                (400, "Throttling")
            }
            Self::FreeTier | Self::Kms | Self::Logs | Self::Secrets | Self::Ssm => {
                (400, "ThrottlingException")
            }
            Self::S3 => (503, "SlowDown"),
            Self::Eks | Self::Quotas => (429, "TooManyRequestsException"),
        };
        AwsError::new(status, code, "Rate exceeded")
    }

    pub fn server_error(self) -> AwsError {
        let (status, code) = match self {
            Self::Ec2 | Self::S3 => (500, "InternalError"),
            Self::Eks => (500, "ServerException"),
            Self::AutoScaling | Self::Elb | Self::Route53 | Self::Sts => (500, "InternalFailure"),
            Self::FreeTier => (500, "InternalServerException"),
            Self::Iam => (500, "ServiceFailure"),
            Self::Kms => (500, "KMSInternalException"),
            Self::Logs => (503, "ServiceUnavailableException"),
            Self::Secrets => (500, "InternalServiceError"),
            Self::Ssm => (500, "InternalServerError"),
            Self::Quotas => (500, "ServiceException"),
        };
        AwsError::new(status, code, "An internal error has occurred.")
    }

    pub fn token_expired(self) -> AwsError {
        let (status, code) = match self.protocol() {
            Protocol::Ec2 => return AwsError::new(400, "RequestExpired", "Request has expired."),
            Protocol::RestXml if self == Self::S3 => (400, "ExpiredToken"),
            Protocol::Query | Protocol::RestXml => (403, "ExpiredToken"),
            Protocol::RestJson => (403, "ExpiredTokenException"),
            Protocol::Json => (400, "ExpiredTokenException"),
        };
        let message = "The security token included in the request is expired";
        AwsError::new(status, code, message)
    }

    pub fn denied(self, reason: &str) -> AwsError {
        match self.protocol() {
            Protocol::Ec2 => {
                let message = format!("You are not authorized to perform this operation. {reason}");
                AwsError::new(403, "UnauthorizedOperation", message)
            }
            Protocol::Query | Protocol::RestXml => AwsError::new(403, "AccessDenied", reason),
            Protocol::RestJson => AwsError::new(403, "AccessDeniedException", reason),
            Protocol::Json => AwsError::new(400, "AccessDeniedException", reason),
        }
    }
}
