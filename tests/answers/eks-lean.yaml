# The cloud resources only. With a private endpoint no API server has to start, so trials are quick.
name: lean
target:
  eks:
    region: us-east-1
    network: { zones: 2, flow_logs: true, interface_endpoints: [sts] }
    endpoint: { access: private }
    logging: { types: [api] }
    encryption: { create_key: true }
dns:
  zones:
    main: { domain: lean.example.com, create: true }
  external_dns: { enabled: false }
ingress: { controller: none }
identity:
  providers:
    corp:
      openid: { issuer: "https://login.example.com", client_id: kubernetes }
