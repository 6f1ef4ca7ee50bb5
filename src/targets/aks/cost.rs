//! What Azure bills for AKS and the services beside it.

use crate::answers::{Aks, Answers, EgressKind, IngressController, Secret, word};
use crate::targets::cost::{Bill, table, volumes};

pub fn bill(answers: &Answers, aks: &Aks) -> Bill {
    let mut bill = Bill::new(&table().azure);
    let tier = word(&aks.tier);
    bill.count(
        "target.aks.tier",
        &format!("Control plane, {tier} tier"),
        1,
        &format!("aks_{tier}"),
    );
    let mut addresses = usize::from(answers.has_public_ingress());
    for (name, pool) in aks.pools() {
        let key = |option: &str| format!("{}.{option}", aks.pool_key(name));
        bill.machines(
            &key("vm_size"),
            &format!("Pool {name}"),
            &pool.vm_size,
            (pool.min, pool.max),
        );
        let disk = volumes::disk_item("Premium_LRS", pool.disk_gib.into());
        let what = format!("Disks of {name}: {} x {} GiB", pool.min, pool.disk_gib);
        bill.amount(&key("disk_gib"), what, pool.min.into(), &disk);
        addresses += if pool.public_ips { pool.min.into() } else { 0 };
    }

    let (egress, key) = (&aks.network.egress, "target.aks.network.egress.via");
    let makes_gateway = egress.via == EgressKind::NatGateway
        && egress.nat_gateway.is_none()
        && aks.network.subnets.nodes.existing.is_none();
    let sends_by_balancer = egress.via == EgressKind::LoadBalancer;
    addresses += usize::from((makes_gateway || sends_by_balancer) && egress.public_ip.is_none());
    let is_internal =
        answers.ingress.controller != IngressController::None && answers.ingress.internal;
    let balancers =
        usize::from(sends_by_balancer || answers.has_public_ingress()) + usize::from(is_internal);
    bill.count(key, "NAT gateway", makes_gateway.into(), "nat_gateway");
    bill.count("ingress.controller", "Load balancer", balancers, "load_balancer");
    bill.count(key, "Public IPv4 address", addresses, "public_ip");

    let made = |private| {
        answers.dns.zones.values().filter(|it| it.create && it.private == private).count()
    };
    let for_servers = aks.postgres.values().filter(|server| server.private).count();
    bill.count("dns.zones", "DNS zone", made(false), "dns_zone");
    bill.count("dns.zones", "Private DNS zone", made(true) + for_servers, "private_dns_zone");
    bill.data_services(aks);
    if aks.monitoring.enabled {
        bill.by_use("target.aks.monitoring.enabled", "Azure Monitor");
    }
    bill.by_use(key, "Traffic");
    bill
}

impl Bill {
    fn data_services(&mut self, aks: &Aks) {
        if let Some(registry) = &aks.registry {
            let sku = word(&registry.sku).to_lowercase();
            let (what, copies) = (format!("Registry, {sku}"), 1 + registry.replicas.len());
            self.count("target.aks.registry.sku", &what, copies, &format!("registry_{sku}"));
        }
        for (name, server) in &aks.postgres {
            let key = |option: &str| format!("target.aks.postgres.{name}.{option}");
            let what = format!("PostgreSQL {name}: {}", server.sku);
            self.count(&key("sku"), &what, 1, &format!("postgres_{}", server.sku));
            let what = format!("Storage of {name}, {} GiB", server.storage_gib);
            self.amount(&key("storage_gib"), what, server.storage_gib.into(), "postgres_storage");
            if server.asks_for_standby() {
                let (key, size) = (key("high_availability"), server.storage_gib);
                let what = format!("Standby of {name}: {}", server.sku);
                self.count(&key, &what, 1, &format!("postgres_{}", server.sku));
                let what = format!("Storage of the standby of {name}, {size} GiB");
                self.amount(&key, what, size.into(), "postgres_storage");
            }
            if server.password == Secret::Generate {
                self.by_use(&key("password"), &format!("Key vault of {name}"));
            }
        }
        if let Some(netapp) = &aks.netapp {
            let level = word(&netapp.service_level).to_lowercase();
            let what = format!("NetApp Files, {} TiB {level}", netapp.size_tib);
            let gib = 1024.0 * f64::from(netapp.size_tib);
            self.amount("target.aks.netapp.size_tib", what, gib, &format!("netapp_{level}"));
        }
    }
}
