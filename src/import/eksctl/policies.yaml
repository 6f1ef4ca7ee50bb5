# What eksctl's well-known policies allowed in August 2026. A statement without a `Resource` is for all.
autoScaler:
  - Action: [
      autoscaling:DescribeAutoScalingGroups, autoscaling:DescribeAutoScalingInstances,
      autoscaling:DescribeLaunchConfigurations, autoscaling:DescribeScalingActivities,
      autoscaling:DescribeTags, autoscaling:SetDesiredCapacity,
      autoscaling:TerminateInstanceInAutoScalingGroup, ec2:DescribeImages,
      ec2:DescribeInstanceTypes, ec2:DescribeLaunchTemplateVersions,
      ec2:GetInstanceTypesFromInstanceRequirements, eks:DescribeNodegroup,
    ]

certManager:
  - Action: [route53:ListHostedZonesByName, route53:ListResourceRecordSets]
  - Action: [route53:ChangeResourceRecordSets]
    Resource: arn:aws:route53:::hostedzone/*
  - Action: [route53:GetChange]
    Resource: arn:aws:route53:::change/*

externalDNS:
  - Action: [route53:ListHostedZones, route53:ListResourceRecordSets, route53:ListTagsForResource]
  - Action: [route53:ChangeResourceRecordSets]
    Resource: arn:aws:route53:::hostedzone/*

efsCSIController:
  - Action: [elasticfilesystem:DescribeAccessPoints, elasticfilesystem:DescribeFileSystems]
  - Action: [elasticfilesystem:CreateAccessPoint, elasticfilesystem:TagResource]
    Condition:
      StringLike: {aws:RequestTag/efs.csi.aws.com/cluster: "true"}
  - Action: [elasticfilesystem:DeleteAccessPoint]
    Condition:
      StringLike: {aws:ResourceTag/efs.csi.aws.com/cluster: "true"}

awsLoadBalancerController:
  # Reads.
  - Action: [
      acm:DescribeCertificate, acm:ListCertificates, cognito-idp:DescribeUserPoolClient,
      ec2:DescribeAccountAttributes, ec2:DescribeAddresses, ec2:DescribeAvailabilityZones,
      ec2:DescribeCoipPools, ec2:DescribeInstances, ec2:DescribeInternetGateways,
      ec2:DescribeIpamPools, ec2:DescribeNetworkInterfaces, ec2:DescribeRouteTables,
      ec2:DescribeSecurityGroups, ec2:DescribeSubnets, ec2:DescribeTags,
      ec2:DescribeVpcPeeringConnections, ec2:DescribeVpcs, ec2:GetCoipPoolUsage,
      ec2:GetSecurityGroupsForVpc, elasticloadbalancing:DescribeCapacityReservation,
      elasticloadbalancing:DescribeListenerAttributes,
      elasticloadbalancing:DescribeListenerCertificates, elasticloadbalancing:DescribeListeners,
      elasticloadbalancing:DescribeLoadBalancerAttributes,
      elasticloadbalancing:DescribeLoadBalancers, elasticloadbalancing:DescribeRules,
      elasticloadbalancing:DescribeSSLPolicies, elasticloadbalancing:DescribeTags,
      elasticloadbalancing:DescribeTargetGroupAttributes, elasticloadbalancing:DescribeTargetGroups,
      elasticloadbalancing:DescribeTargetHealth, elasticloadbalancing:DescribeTrustStores,
      iam:GetServerCertificate, iam:ListServerCertificates, shield:DescribeProtection,
      shield:GetSubscriptionState, waf-regional:GetWebACL, waf-regional:GetWebACLForResource,
      wafv2:GetWebACL, wafv2:GetWebACLForResource,
    ]
  # Writes to any resource.
  - Action: [
      ec2:AuthorizeSecurityGroupIngress, ec2:CreateSecurityGroup, ec2:RevokeSecurityGroupIngress,
      elasticloadbalancing:AddListenerCertificates, elasticloadbalancing:CreateListener,
      elasticloadbalancing:CreateRule, elasticloadbalancing:DeleteListener,
      elasticloadbalancing:DeleteRule, elasticloadbalancing:ModifyListener,
      elasticloadbalancing:ModifyRule, elasticloadbalancing:RemoveListenerCertificates,
      elasticloadbalancing:SetRulePriorities, elasticloadbalancing:SetWebAcl,
      shield:CreateProtection, shield:DeleteProtection, waf-regional:AssociateWebACL,
      waf-regional:DisassociateWebACL, wafv2:AssociateWebACL, wafv2:DisassociateWebACL,
    ]
  - Action: [elasticloadbalancing:DeregisterTargets, elasticloadbalancing:RegisterTargets]
    Resource: arn:aws:elasticloadbalancing:*:*:targetgroup/*/*
  - Action: [elasticloadbalancing:AddTags, elasticloadbalancing:RemoveTags]
    Resource:
      - arn:aws:elasticloadbalancing:*:*:listener/app/*/*/*
      - arn:aws:elasticloadbalancing:*:*:listener/net/*/*/*
      - arn:aws:elasticloadbalancing:*:*:listener-rule/app/*/*/*
      - arn:aws:elasticloadbalancing:*:*:listener-rule/net/*/*/*
  - Action: [iam:CreateServiceLinkedRole]
    Condition:
      StringEquals: {iam:AWSServiceName: elasticloadbalancing.amazonaws.com}
  # Creating what carries the controller's tag.
  - Action: [elasticloadbalancing:CreateLoadBalancer, elasticloadbalancing:CreateTargetGroup]
    Condition:
      "Null": {aws:RequestTag/elbv2.k8s.aws/cluster: "false"}
  - Action: [elasticloadbalancing:AddTags]
    Resource:
      - arn:aws:elasticloadbalancing:*:*:loadbalancer/app/*/*
      - arn:aws:elasticloadbalancing:*:*:loadbalancer/net/*/*
      - arn:aws:elasticloadbalancing:*:*:targetgroup/*/*
    Condition:
      StringEquals: {elasticloadbalancing:CreateAction: [CreateLoadBalancer, CreateTargetGroup]}
      "Null": {aws:RequestTag/elbv2.k8s.aws/cluster: "false"}
  - Action: [ec2:CreateTags]
    Resource: arn:aws:ec2:*:*:security-group/*
    Condition:
      StringEquals: {ec2:CreateAction: CreateSecurityGroup}
      "Null": {aws:RequestTag/elbv2.k8s.aws/cluster: "false"}
  # Changing what carries it.
  - Action: [
      ec2:DeleteSecurityGroup, elasticloadbalancing:DeleteLoadBalancer,
      elasticloadbalancing:DeleteTargetGroup, elasticloadbalancing:ModifyCapacityReservation,
      elasticloadbalancing:ModifyIpPools, elasticloadbalancing:ModifyListenerAttributes,
      elasticloadbalancing:ModifyLoadBalancerAttributes, elasticloadbalancing:ModifyTargetGroup,
      elasticloadbalancing:ModifyTargetGroupAttributes, elasticloadbalancing:SetIpAddressType,
      elasticloadbalancing:SetSecurityGroups, elasticloadbalancing:SetSubnets,
    ]
    Condition:
      "Null": {aws:ResourceTag/elbv2.k8s.aws/cluster: "false"}
  - Action: [
      ec2:CreateTags, ec2:DeleteTags, elasticloadbalancing:AddTags, elasticloadbalancing:RemoveTags,
    ]
    Resource:
      - arn:aws:ec2:*:*:security-group/*
      - arn:aws:elasticloadbalancing:*:*:loadbalancer/app/*/*
      - arn:aws:elasticloadbalancing:*:*:loadbalancer/net/*/*
      - arn:aws:elasticloadbalancing:*:*:targetgroup/*/*
    Condition:
      "Null":
        aws:RequestTag/elbv2.k8s.aws/cluster: "true"
        aws:ResourceTag/elbv2.k8s.aws/cluster: "false"
