//! The items that AWS bills alike for EKS and ROSA.

use crate::answers::Answers;
use crate::targets::cost::Bill;

impl Bill {
    pub fn note_spot(&mut self, is_spot: bool) {
        if is_spot && self.items.last().is_some_and(|item| item.monthly.is_some()) {
            self.note("on-demand price; spot varies");
        }
    }

    /// `disks` gives pairs of count and size in GiB.
    pub fn disks(&mut self, key: &str, disks: impl Iterator<Item = (u16, u16)>) {
        let gib: f64 = disks.map(|(count, gib)| f64::from(count) * f64::from(gib)).sum();
        self.amount(key, format!("Node disks, {gib} GiB"), gib, "gp3");
    }

    pub fn network(&mut self, key: &str, gateways: usize, balancers: usize, addresses: usize) {
        self.count(&format!("{key}.nat"), "NAT gateway", gateways, "nat_gateway");
        self.count("ingress.controller", "Load balancer", balancers, "nlb");
        self.count(key, "Public IPv4 address", addresses, "public_ipv4");
    }

    pub fn zones(&mut self, answers: &Answers) {
        let made = answers.dns.zones.values().filter(|zone| zone.create).count();
        self.count("dns.zones", "DNS zone", made, "route53_zone");
    }
}
