//! Pods that pass the `restricted` Pod Security standard, and the Services in front of them.

use k8s_openapi::api::apps::v1::{
    Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment,
};
use k8s_openapi::api::core::v1::{
    Capabilities, Container, ContainerPort, EnvVar, HTTPGetAction, ObjectFieldSelector,
    PodSecurityContext, PodSpec, PodTemplateSpec, Probe, ProjectedVolumeSource,
    ResourceRequirements, SeccompProfile, SecurityContext, Service, ServicePort, ServiceSpec,
    Volume, VolumeMount, VolumeProjection,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::parts::{App, StringMap, list, texts, unless_empty};
use super::{Distribution, Manifest};
use crate::answers::{Allowance, ProcessOwner};

/// The UID that most distroless images are built for.
const NON_ROOT: u32 = 65532;

/// What a Deployment runs.
#[derive(Default)]
pub(super) struct Pod {
    pub container: Container,
    pub mounts: Vec<Mount>,
    pub owner: ProcessOwner,
    pub labels: StringMap,
    pub annotations: StringMap,
    /// The remaining fields of its spec.
    pub spec: PodSpec,
}

/// How a Deployment's pods are replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rollout {
    /// The old pods are deleted first.
    Recreate,
    Rolling,
    /// The new ones all start at once, and the old ones stay until those have been ready this long.
    Overlapping {
        seconds: i32,
    },
}

impl Rollout {
    fn strategy(self) -> DeploymentStrategy {
        let at_once = RollingUpdateDeployment {
            max_surge: Some(IntOrString::String("100%".to_owned())),
            max_unavailable: None,
        };
        DeploymentStrategy {
            type_: Some(
                if self == Self::Recreate { "Recreate" } else { "RollingUpdate" }.to_owned(),
            ),
            rolling_update: self.overlap().map(|_| at_once),
        }
    }

    fn overlap(self) -> Option<i32> {
        match self {
            Self::Overlapping { seconds } => Some(seconds),
            Self::Recreate | Self::Rolling => None,
        }
    }
}

/// A mount path and its volume.
pub(super) struct Mount(pub &'static str, pub Volume);

impl Mount {
    pub fn projected(name: &str, folder: &'static str, sources: Vec<VolumeProjection>) -> Self {
        let projected = Some(ProjectedVolumeSource { sources: Some(sources), default_mode: None });
        Self(folder, Volume { name: name.to_owned(), projected, ..Default::default() })
    }

    pub fn scratch(folder: &'static str) -> Self {
        let (name, empty_dir) = (folder.trim_matches('/').to_owned(), Some(Default::default()));
        Self(folder, Volume { name, empty_dir, ..Default::default() })
    }
}

impl App<'_> {
    /// A container with probes at `health_path`, on its port named `health`.
    pub fn container(&self, image: String, args: Vec<String>, health_path: &str) -> Container {
        let request = HTTPGetAction {
            path: Some(health_path.to_owned()),
            port: IntOrString::String("health".to_owned()),
            ..Default::default()
        };
        let probe =
            Probe { http_get: Some(request), timeout_seconds: Some(5), ..Default::default() };
        Container {
            name: self.name.to_owned(),
            image: Some(image),
            args: unless_empty(args),
            readiness_probe: Some(probe.clone()),
            liveness_probe: Some(Probe { initial_delay_seconds: Some(10), ..probe }),
            security_context: Some(SecurityContext {
                allow_privilege_escalation: Some(false),
                read_only_root_filesystem: Some(true),
                capabilities: Some(Capabilities { drop: Some(list(&["ALL"])), add: None }),
                ..Default::default()
            }),
            // Puts its last log lines in the pod's status, where a stuck rollout can show them.
            termination_message_policy: Some("FallbackToLogsOnError".to_owned()),
            ..Default::default()
        }
    }

    pub fn deployment(
        &self,
        replicas: u8,
        rollout: Rollout,
        pod: Pod,
        on: Distribution,
    ) -> Manifest {
        let Pod { mut container, mounts, owner, mut labels, annotations, spec } = pod;
        let mount = |Mount(folder, volume): &Mount| VolumeMount {
            name: volume.name.clone(),
            mount_path: (*folder).to_owned(),
            read_only: volume.empty_dir.is_none().then_some(true),
            ..Default::default()
        };
        container.volume_mounts = unless_empty(mounts.iter().map(mount).collect());
        labels.extend(self.labels());
        let (labels, annotations) = (Some(labels), unless_empty(annotations));
        let on_linux = texts([("kubernetes.io/os", "linux")]);
        let template = PodTemplateSpec {
            metadata: Some(ObjectMeta { labels, annotations, ..Default::default() }),
            spec: Some(PodSpec {
                service_account_name: spec
                    .service_account_name
                    .clone()
                    .or_else(|| Some(self.name.to_owned())),
                node_selector: Some(
                    on_linux
                        .into_iter()
                        .chain(spec.node_selector.clone().unwrap_or_default())
                        .collect(),
                ),
                security_context: Some(security_context(&owner, on)),
                containers: vec![container],
                volumes: unless_empty(mounts.into_iter().map(|it| it.1).collect()),
                ..spec
            }),
        };
        let spec = Some(DeploymentSpec {
            replicas: Some(replicas.into()),
            selector: self.selector(),
            strategy: Some(rollout.strategy()),
            min_ready_seconds: rollout.overlap(),
            template,
            ..Default::default()
        });
        Manifest::new(
            "deployment",
            Deployment { metadata: self.metadata(StringMap::new()), spec, status: None },
        )
    }

    /// A ClusterIP Service with this name, for the pods of `target`.
    pub fn inner_service(&self, target: App<'_>, port: ServicePort) -> Manifest {
        let (selector, ports) = (Some(target.labels()), Some(vec![port]));
        let spec = Some(ServiceSpec { selector, ports, ..Default::default() });
        Manifest::new(
            "service",
            Service { metadata: self.metadata(StringMap::new()), spec, status: None },
        )
    }
}

fn security_context(owner: &ProcessOwner, on: Distribution) -> PodSecurityContext {
    let user = owner.run_as_user.or((on == Distribution::Plain).then_some(NON_ROOT));
    PodSecurityContext {
        run_as_non_root: Some(true),
        run_as_user: user.map(i64::from),
        run_as_group: owner.run_as_group.or(user).map(i64::from),
        // Lets the process read the tokens that are mounted for it.
        fs_group: owner.fs_group.or(user).map(i64::from),
        seccomp_profile: Some(SeccompProfile {
            type_: "RuntimeDefault".to_owned(),
            localhost_profile: None,
        }),
        ..Default::default()
    }
}

pub(super) fn port(name: &str, number: u16, protocol: &str) -> ContainerPort {
    ContainerPort {
        name: Some(name.to_owned()),
        container_port: number.into(),
        protocol: Some(protocol.to_owned()),
        ..Default::default()
    }
}

/// Targets the container port with the same name.
pub(super) fn service_port(name: &str, number: u16, protocol: &str) -> ServicePort {
    ServicePort {
        name: Some(name.to_owned()),
        port: number.into(),
        protocol: Some(protocol.to_owned()),
        target_port: Some(IntOrString::String(name.to_owned())),
        ..Default::default()
    }
}

pub(super) fn variable(name: &str, value: String) -> EnvVar {
    EnvVar { name: name.to_owned(), value: unless_empty(value), value_from: None }
}

pub(super) fn own_field(field_path: String) -> Option<ObjectFieldSelector> {
    Some(ObjectFieldSelector { api_version: Some("v1".to_owned()), field_path })
}

pub(super) fn resources(allowance: &Allowance) -> Option<ResourceRequirements> {
    let amount = |name: &str, amount: &String| (name.to_owned(), Quantity(amount.clone()));
    let Allowance { request_cpu, request_memory, limit_cpu, limit_memory } = allowance;
    let cpu_limit = limit_cpu.as_ref().map(|limit| amount("cpu", limit));
    Some(ResourceRequirements {
        requests: Some([amount("cpu", request_cpu), amount("memory", request_memory)].into()),
        limits: Some(cpu_limit.into_iter().chain([amount("memory", limit_memory)]).collect()),
        ..Default::default()
    })
}
