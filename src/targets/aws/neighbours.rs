//! The parts of keelup's network that hold unmanaged resources.

use crate::engine::{Fault, InUse, Inventory};
use crate::providers::aws::Aws;
use crate::providers::aws::ec2::{Subnet, Vpc};
use crate::providers::aws::leftovers::unmanaged;

/// `own` lists the names by which the cluster's controllers know it. The catalog keeps the routes
/// and NAT gateway of a kept subnet.
pub async fn in_use(aws: &Aws, inventory: &Inventory, own: &[&str]) -> Result<InUse, Fault> {
    let (subnets, mut in_use) = (inventory.all::<Subnet>(), InUse::new());
    for vpc in inventory.all::<Vpc>() {
        for unmanaged_one in unmanaged::in_vpc(aws, &vpc.id, own).await? {
            let homes = subnets.iter().filter(|subnet| unmanaged_one.subnets.contains(&subnet.id));
            for address in homes.filter_map(|subnet| subnet.address()).chain(vpc.address()) {
                let reason =
                    || format!("holds {}, which is not this cluster's", unmanaged_one.name);
                in_use.entry(address.clone()).or_insert_with(reason);
            }
        }
    }
    Ok(in_use)
}
