# eks-full.yaml with everything changed that can be changed in place.
name: full
tags: { team: payments, owner: ops }
target:
  eks:
    region: us-east-1
    version: "1.36"
    support: standard
    network: { zones: 2, nat: single, prefix_delegation: true }
    node_repair: false
    access:
      support: { principal: "arn:aws:iam::210987654321:role/Support", role: view }
    addons:
      coredns: { configuration: { replicaCount: 4 } }
    endpoint: { allowed_cidrs: [203.0.113.0/24] }
    admins: ["arn:aws:iam::210987654321:role/Auditor"]
    logging: { types: [audit], retention_days: 7 }
    encryption: { create_key: true }
    iam: { node_policies: ["arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"] }
    metrics_server: true
    node_pools:
      general: { min: 3, max: 5, disk_gib: 80, taints: ["busy:PreferNoSchedule"], max_unavailable: 50% }
      arm: { instance_types: [m7g.large], image: bottlerocket, spot: true, min: 0, max: 2 }
dns:
  zones:
    main: { domain: full.example.com, create: true }
  external_dns: { identity: irsa, policy: sync }
ingress: { replicas: 3 }
identity:
  providers:
    corp:
      openid: { issuer: "https://login.example.com", client_id: cluster, username_claim: email }
  groups: { platform: cluster-admin, developers: edit }
workload_identities:
  reports:
    namespace: shop
    service_account: reports
    identity: irsa
    policy_document: { Statement: [{ Effect: Allow, Action: "s3:GetObject", Resource: "arn:aws:s3:::reports/*" }] }
