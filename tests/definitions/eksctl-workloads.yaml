apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: books
  region: us-east-2
availabilityZones: [us-east-2a, us-east-2b]
accessConfig:
  accessEntries:
    - principalARN: arn:aws:iam::012345678901:role/teams/billing
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
          accessScope: {type: namespace, namespaces: [billing, billing-*]}
addons:
  - name: vpc-cni
    configurationValues: |
      enableNetworkPolicy: "true"
      env:
        ENABLE_PREFIX_DELEGATION: "true"
        WARM_PREFIX_TARGET: "1"
  - name: coredns
    version: latest
    configurationValues: '{"replicaCount": 3}'
  - name: aws-ebs-csi-driver
    wellKnownPolicies: {ebsCSIController: true}
  - name: aws-efs-csi-driver
    attachPolicyARNs: ["arn:aws:iam::aws:policy/service-role/AmazonEFSCSIDriverPolicy"]
iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {name: invoices, namespace: billing}
      attachPolicyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]
    - metadata: {name: aws-load-balancer-controller, namespace: kube-system}
      wellKnownPolicies: {awsLoadBalancerController: true}
  podIdentityAssociations:
    - namespace: billing
      serviceAccountName: mailer
      createServiceAccount: true
      permissionPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: "*"
            Condition: {StringEquals: {aws:ResourceTag/token: outgoing-mail}}
managedNodeGroups:
  - name: apps
    privateNetworking: true
    minSize: 1
    desiredCapacity: 3
    disablePodIMDS: true
    maxSize: 5
    availabilityZones: [us-east-2a]
    tags: {cost-centre: books}
    updateConfig: {maxUnavailablePercentage: 50}
    nodeRepairConfig: {enabled: true}
    iam:
      withAddonPolicies: {autoScaler: true, cloudWatch: true, xRay: false}
gitops:
  flux:
    gitProvider: gitlab
    flags:
      owner: example/platform
      repository: fleet
      branch: live
      path: ./clusters/books
