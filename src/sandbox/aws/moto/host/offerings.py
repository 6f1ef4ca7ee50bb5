"""EC2 describes only the instance types that a region offers."""

from typing import Any

from moto.ec2.models.instance_types import InstanceTypeBackend

from .ec2_catalog import zones_by_type

describe_everywhere = InstanceTypeBackend.describe_instance_types


def describe_in_region(backend: Any, *args: Any, **kwargs: Any) -> list[Any]:
    offered = zones_by_type(backend.region_name)
    types = describe_everywhere(backend, *args, **kwargs)
    return [each for each in types if each["InstanceType"] in offered]


InstanceTypeBackend.describe_instance_types = describe_in_region
