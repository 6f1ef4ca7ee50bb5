# Stands in for cert-manager's release manifest: one object of each type that the release has,
# under the release's names. Nothing here issues a certificate.
apiVersion: v1
kind: Namespace
metadata: { name: cert-manager }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: certificates.cert-manager.io }
spec:
  group: cert-manager.io
  scope: Namespaced
  names: { kind: Certificate, plural: certificates }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: issuers.cert-manager.io }
spec:
  group: cert-manager.io
  scope: Namespaced
  names: { kind: Issuer, plural: issuers }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: clusterissuers.cert-manager.io }
spec:
  group: cert-manager.io
  scope: Cluster
  names: { kind: ClusterIssuer, plural: clusterissuers }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: challenges.acme.cert-manager.io }
spec:
  group: acme.cert-manager.io
  scope: Namespaced
  names: { kind: Challenge, plural: challenges }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: cert-manager, namespace: cert-manager }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: cert-manager-controller-certificates }
rules: [{ apiGroups: [cert-manager.io], resources: [certificates], verbs: [get, list, watch] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: cert-manager-controller-certificates }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cert-manager-controller-certificates }
subjects: [{ kind: ServiceAccount, name: cert-manager, namespace: cert-manager }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: "cert-manager:leaderelection", namespace: kube-system }
rules: [{ apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: "cert-manager:leaderelection", namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: "cert-manager:leaderelection" }
subjects: [{ kind: ServiceAccount, name: cert-manager, namespace: cert-manager }]
---
apiVersion: v1
kind: Service
metadata: { name: cert-manager-webhook, namespace: cert-manager }
spec:
  selector: { app.kubernetes.io/name: cert-manager }
  ports: [{ name: https, port: 443, protocol: TCP }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager
  namespace: cert-manager
  labels: { app.kubernetes.io/name: cert-manager, app.kubernetes.io/component: controller }
spec:
  replicas: 1
  selector: { matchLabels: { app.kubernetes.io/name: cert-manager } }
  template:
    metadata: { labels: { app.kubernetes.io/name: cert-manager } }
    spec:
      serviceAccountName: cert-manager
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: cert-manager-controller
          image: quay.io/jetstack/cert-manager-controller:sandbox
          args: ["--cluster-resource-namespace=$(POD_NAMESPACE)", "--leader-election-namespace=kube-system"]
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: cert-manager-webhook }
webhooks:
  - name: webhook.cert-manager.io
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: { service: { name: cert-manager-webhook, namespace: cert-manager } }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: cert-manager-webhook }
webhooks:
  - name: webhook.cert-manager.io
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: { service: { name: cert-manager-webhook, namespace: cert-manager } }
