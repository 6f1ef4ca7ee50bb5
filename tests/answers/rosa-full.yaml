# Every option that goes with a new VPC and OpenShift's own sign-in. The tests make the keys, the
# policy and the log destinations, and put the keys' real ids in.
format: 1
name: ledger
tags: { team: platform, empty: "" }
target:
  rosa:
    region: us-east-1
    account: "123456789012"
    billing_account: "123456789012"
    version: 4.19.3
    channel_group: fast
    network:
      cidr: 10.4.0.0/16
      zones: 2
      zone_names: [us-east-1a, us-east-1c]
      nat: single
      service_cidr: 172.31.0.0/16
      pod_cidr: 10.132.0.0/14
      host_prefix: 24
    endpoint:
      access: public
      router: public
      allowed_principals: ["arn:aws:iam::444455556666:role/Peering"]
    domain: { prefix: books, reserve: true }
    proxy:
      http: http://10.4.0.10:3128
      https: https://10.4.0.10:3129
      no_proxy: [.corp.example.com, 10.4.0.0/16]
      trust_bundle_file: ca.pem
    encryption:
      key_arn: arn:aws:kms:us-east-1:123456789012:key/key-for-disks
      etcd_key_arn: arn:aws:kms:us-east-1:123456789012:key/key-for-etcd
    iam:
      path: /rosa/
      permissions_boundary: arn:aws:iam::123456789012:policy/Limit
      account_roles: { prefix: books }
      operator_roles: { prefix: books-operators }
      oidc: { managed: false }
    workers: { instance_type: m6i.xlarge, min: 2, max: 4, disk_gib: 100, metadata_tokens: optional }
    node_pools:
      batch:
        instance_type: m5.2xlarge
        min: 1
        max: 3
        zone: 2
        version: "4.18"
        auto_repair: false
        disk_gib: 120
        labels: { work: batch, example.com/tier: low }
        taints: ["dedicated=batch:NoSchedule", "slow:PreferNoSchedule"]
        tags: { cost: batch }
        kubelet_config: many-pids
        drain_minutes: 30
        max_surge: "2"
        max_unavailable: "1"
        spot: true
        spot_max_price: "0.25"
      reserved:
        min: 0
        capacity_reservation: cr-0123456789abcdef0
        capacity_preference: capacity-reservations-only
    kubelet_configs:
      many-pids: { pod_pids_limit: 8192 }
      spare: { pod_pids_limit: 4096 }
    autoscaler:
      max_nodes_total: 50
      max_pod_grace_period: 300
      pod_priority_threshold: -5
      max_node_provision_time: 20m
    registries:
      allowed: [quay.io, "*.example.com"]
      insecure: [lab.example.com]
      allowed_for_import: { quay.io: false, lab.example.com: true }
      ca_files: { registry.example.com: ca.pem }
      platform_allowlist: sandbox-platform-allowlist
    image_mirrors:
      hub: { source: docker.io/library, mirrors: [b.example.com/hub, a.example.com/hub] }
    log_forwarders:
      archive:
        to: { s3: { bucket: ledger-logs, prefix: plane } }
        groups: [api, "authentication:1"]
      watch:
        to:
          cloudwatch: { log_group: ledger, role_arn: "arn:aws:iam::123456789012:role/Logs" }
        applications: [kube-scheduler]
    admin: { username: root, password: generate }
    cluster_admins: [octocat, ada]
    dedicated_admins: [hubot]
    properties: { owner: finance, ticket: "1234" }
    wait: { create_minutes: 5, destroy_minutes: 5, ignore_pool_deletion_errors: true }
dns:
  zones:
    main: { domain: ledger.example.com, create: true }
  external_dns: { policy: sync }
ingress: { controller: platform, domain: web.ledger.example.com, replicas: 3 }
identity:
  providers:
    hub:
      github:
        client_id: hub-client
        client_secret: { env: CLIENT_SECRET }
        teams: [example-org/books]
        hostname: github.example.org
        ca_file: ca.pem
        mapping: add
    lab:
      gitlab: { url: "https://gitlab.example.org", client_id: lab-client, client_secret: { file: secret.txt }, ca_file: ca.pem }
    work:
      google: { client_id: work-client, client_secret: { env: CLIENT_SECRET }, hosted_domain: example.org }
    local:
      htpasswd:
        users: { ada: { env: USER_PASSWORD }, bob: generate }
    directory:
      ldap:
        url: ldap://ldap.example.org/ou=people,dc=example,dc=org?uid
        bind_dn: cn=reader,dc=example,dc=org
        bind_password: { env: CLIENT_SECRET }
        ca_file: ca.pem
        attributes: { id: [uid, dn], email: [mail], name: [displayName], preferred_username: [uid] }
    corp:
      openid:
        issuer: https://login.example.org
        client_id: corp-client
        client_secret: { env: CLIENT_SECRET }
        claims: { email: [email], name: [name], preferred_username: [upn], groups: [roles] }
        extra_scopes: [profile]
        extra_authorize_parameters: { prompt: consent }
        ca_file: ca.pem
        mapping: generate
  groups: { accountants: view }
  access:
    books: { group: accountants, role: edit, namespaces: [books] }
workload_identities:
  exports:
    namespace: books
    service_account: exports
    policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]
