apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
  tags: {team: platform}
vpc:
  nat: {gateway: HighlyAvailable}
  publicAccessCIDRs: [203.0.113.0/24]
cloudWatch:
  clusterLogging:
    enableTypes: [audit, controllerManager]
accessConfig:
  accessEntries:
    - principalARN: arn:aws:iam::012345678901:role/operators
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
          accessScope: {type: cluster}
    - principalARN: arn:aws:iam::012345678901:role/readers
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy
          accessScope: {type: cluster}
managedNodeGroups:
  - name: web
    privateNetworking: true
    desiredCapacity: 3
    maxPodsPerNode: 20
  - name: batch
    privateNetworking: true
    instanceTypes: [c6i.large, c5.large]
    spot: true
    minSize: 0
    maxSize: 8
    amiFamily: AmazonLinux2
    labels: {work: batch}
    taints:
      - {key: work, value: batch, effect: NoSchedule}
zonalShiftConfig:
  enabled: true
identityProviders:
  - name: corp
    type: oidc
    issuerURL: https://login.example.com
    clientID: kubernetes
    groupsClaim: groups
    groupsPrefix: "corp:"
