//! The add-ons' configuration schemas. Each has a few of the real one's fields, and its draft.

use serde_json::{Value, json};

const DRAFT_6: &str = "http://json-schema.org/draft-06/schema#";
const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
const DRAFT_2019: &str = "https://json-schema.org/draft/2019-09/schema";

fn of(kind: &str) -> Value {
    json!({"type": kind})
}

fn any_object() -> Value {
    json!({"type": ["object", "null"]})
}

fn string_map() -> Value {
    json!({"type": "object", "additionalProperties": of("string")})
}

fn replicas() -> Value {
    json!({"type": "integer", "minimum": 1})
}

fn closed(properties: Value) -> Value {
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn switch() -> Value {
    closed(json!({"enabled": of("boolean")}))
}

/// A schema whose root only refers to a definition. All of these take `resources` somewhere.
fn by_reference(draft: &str, name: &str, properties: Value) -> Value {
    let amounts = json!({"$ref": "#/definitions/Amounts"});
    json!({
        "$schema": draft,
        "$ref": format!("#/definitions/{name}"),
        "definitions": {
            name: closed(properties),
            "Resources": closed(json!({"limits": amounts, "requests": amounts})),
            "Amounts": closed(json!({"cpu": of("string"), "memory": of("string")})),
        },
    })
}

fn resources() -> Value {
    json!({"$ref": "#/definitions/Resources"})
}

fn inline(properties: Value) -> Value {
    let mut schema = closed(properties);
    schema["$schema"] = DRAFT_2019.into();
    schema
}

pub fn cloudwatch() -> Value {
    let agent = json!({"config": {"type": ["object", "string"]}, "resources": any_object()});
    inline(json!({"agent": closed(agent), "containerLogs": switch()}))
}

pub fn coredns() -> Value {
    let scaling =
        json!({"enabled": of("boolean"), "minReplicas": replicas(), "maxReplicas": replicas()});
    let properties = json!({
        "autoScaling": closed(scaling),
        "corefile": of("string"),
        "nodeSelector": string_map(),
        "replicaCount": of("integer"),
        "resources": resources(),
        "tolerations": of("array"),
    });
    by_reference(DRAFT_6, "Coredns", properties)
}

pub fn ebs() -> Value {
    let mut schema = inline(json!({
        "controller": closed(json!({
            "extraVolumeTags": {"$ref": "#/$defs/tags"},
            "nodeSelector": any_object(),
            "replicaCount": replicas(),
            "resources": any_object(),
            "tolerations": of("array"),
        })),
        "defaultStorageClass": switch(),
        "node": closed(json!({"enableWindows": of("boolean"), "resources": any_object()})),
    }));
    schema["$defs"] = json!({"tags": {
        "type": "object",
        "propertyNames": {"maxLength": 128},
        "additionalProperties": {"type": "string", "maxLength": 256},
    }});
    schema
}

pub fn efs() -> Value {
    inline(json!({
        "controller": closed(json!({"replicaCount": of("integer"), "resources": any_object()})),
        "node": closed(json!({"resources": any_object(), "tolerations": of("array")})),
    }))
}

pub fn kube_proxy() -> Value {
    by_reference(DRAFT_6, "KubeProxy", json!({"mode": of("string"), "resources": resources()}))
}

pub fn metrics_server() -> Value {
    inline(json!({"replicas": replicas(), "resources": of("object"), "tolerations": of("array")}))
}

pub fn node_monitoring() -> Value {
    let agent = closed(json!({"resources": resources(), "tolerations": of("array")}));
    by_reference(DRAFT_7, "NodeMonitoring", json!({"dcgmAgent": agent, "nodeAgent": agent}))
}

pub fn pod_identity() -> Value {
    let agent = closed(json!({"additionalArgs": any_object()}));
    by_reference(DRAFT_6, "PodIdentity", json!({"agent": agent, "resources": resources()}))
}

pub fn snapshots() -> Value {
    inline(json!({
        "nodeSelector": any_object(),
        "resources": any_object(),
        "tolerations": of("array"),
    }))
}

pub fn vpc_cni() -> Value {
    // The real schema has these formats too, which no draft defines.
    let [flag, number] = ["boolean", "integer"].map(|it| json!({"type": "string", "format": it}));
    let properties = json!({
        "enableNetworkPolicy": flag,
        "env": closed(json!({
            "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": flag,
            "AWS_VPC_K8S_CNI_EXTERNALSNAT": flag,
            "AWS_VPC_K8S_CNI_LOGLEVEL": of("string"),
            "ENABLE_POD_ENI": flag,
            "ENABLE_PREFIX_DELEGATION": flag,
            "MINIMUM_IP_TARGET": number,
            "WARM_ENI_TARGET": number,
            "WARM_IP_TARGET": number,
            "WARM_PREFIX_TARGET": number,
        })),
        "nodeAgent": closed(json!({"enablePolicyEventLogs": flag})),
        "resources": resources(),
    });
    by_reference(DRAFT_6, "VpcCni", properties)
}
