# Gateway API, Flux and the user's own objects.
name: edge
target:
  existing: { context: sandbox, cloud: aws }
dns:
  zones:
    main: { domain: edge.example.com }
  external_dns: { provider: google }
ingress: { gateway_api: true }
gitops:
  url: https://git.example.com/platform.git
  path: clusters/edge
  credentials:
    https: { password: { env: GIT_TOKEN } }
manifests: [hand-off/objects.yaml]
