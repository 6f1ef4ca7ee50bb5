# The options that rosa-full.yaml cannot have: a private cluster in a VPC that exists, with external
# authentication. The tests make the network, and put its real ids in.
format: 1
name: vault
target:
  rosa:
    region: us-east-1
    channel: stable-4.20
    network:
      subnets: { private: [subnet-00000001] }
      machine_cidr: 10.9.0.0/17
    endpoint: { access: private, security_groups: [sg-00000001] }
    workers: { security_groups: [sg-00000001] }
    node_pools:
      extra: { subnet: subnet-00000002, security_groups: [sg-00000001], metadata_tokens: optional }
    iam: { external_id: vault-7f3a }
    external_auth: true
ingress: { controller: traefik, internal: true }
identity:
  providers:
    corp:
      openid:
        issuer: https://login.example.org
        client_id: corp-client
        client_secret: { env: CLIENT_SECRET }
        username_claim: email
        username_prefix: "corp:"
        groups_claim: roles
        groups_prefix: "corp:"
        required_claims: { hd: example.org }
        ca_file: ca.pem
  groups: { platform: cluster-admin }
