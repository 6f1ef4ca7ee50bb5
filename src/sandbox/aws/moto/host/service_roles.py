"""Service-linked roles whose names do not follow from their service's."""

from moto.iam.models import SERVICE_NAME_CONVERSION

SERVICE_NAME_CONVERSION["eks-nodegroup"] = "AmazonEKSNodegroup"
