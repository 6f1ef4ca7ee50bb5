//! Emulates every name server, with the records of the `dns` setting.

use std::net::Ipv4Addr;

use anyhow::{Context, ensure};
use hickory_resolver::proto::{
    op::Message,
    rr::{Name, RData, Record, RecordType},
};
use serde::{Deserialize, Serialize};
use tokio::{net::UdpSocket, sync::watch};

use super::settings::Settings;

/// A record, written as in `shop.example.com NS ns1.example.net`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct DnsRecord(Record);

impl TryFrom<String> for DnsRecord {
    type Error = anyhow::Error;

    fn try_from(line: String) -> anyhow::Result<Self> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [name, kind, value] = words.try_into().ok().context("write NAME TYPE VALUE")?;
        let data = RData::try_from_str(kind.parse()?, value)?;
        // Clients connect to the addresses that they resolve, so these must be on loopback.
        ensure!(data.ip_addr().is_none_or(|it| it.is_loopback()), "{value} is not on loopback");
        Ok(Self(Record::from_rdata(Name::from_ascii(name)?, 0, data)))
    }
}

impl From<DnsRecord> for String {
    fn from(DnsRecord(record): DnsRecord) -> Self {
        format!("{} {} {}", record.name, record.record_type(), record.data)
    }
}

pub async fn serve(socket: UdpSocket, settings: watch::Receiver<Settings>) {
    let mut packet = [0; 4096];
    loop {
        let Ok((length, client)) = socket.recv_from(&mut packet).await else { continue };
        let Ok(request) = Message::from_vec(&packet[..length]) else { continue };
        if settings.borrow().block_name_servers && !request.metadata.recursion_desired {
            continue;
        }
        let response = respond(request, &settings.borrow().dns).to_vec();
        if let Ok(response) = response {
            let _ = socket.send_to(&response, client).await;
        }
    }
}

fn respond(request: Message, records: &[DnsRecord]) -> Message {
    let mut response = Message::response(request.metadata.id, request.metadata.op_code);
    let is_recursive = request.metadata.recursion_desired;
    for query in &request.queries {
        let (name, kind) = (query.name(), query.query_type());
        let mut found = look_up(records, name, kind);
        if is_recursive && let Some(RData::CNAME(alias)) = found.first().map(|it| it.data.clone()) {
            found.extend(look_up(records, &fully_qualified(&alias.0), kind));
        }
        // A parent's server does not answer for its child, and only refers the client on.
        if kind == RecordType::NS && !is_recursive {
            response.add_authorities(found);
        } else {
            response.add_answers(found);
        }
    }
    response.add_queries(request.queries);
    response
}

fn look_up(records: &[DnsRecord], name: &Name, kind: RecordType) -> Vec<Record> {
    let is_asked = |other: &Name| fully_qualified(other) == *name;
    let data_of = |DnsRecord(record): &DnsRecord| match &record.data {
        // Every name server's name resolves to this server.
        RData::NS(server) if kind == RecordType::A && is_asked(&server.0) => {
            Some(RData::A(Ipv4Addr::LOCALHOST.into()))
        }
        data => {
            let fits = [kind, RecordType::CNAME].contains(&record.record_type());
            (fits && is_asked(&record.name)).then(|| data.clone())
        }
    };
    let record = |data| Record::from_rdata(name.clone(), 0, data);
    records.iter().filter_map(data_of).map(record).collect()
}

fn fully_qualified(name: &Name) -> Name {
    let mut name = name.clone();
    name.set_fqdn(true);
    name
}
