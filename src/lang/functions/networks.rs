//! Functions over CIDR prefixes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{Arguments, Function, MANY, boolean, string, strings};
use crate::lang::Value;
use crate::lang::error::{Result, error, fail};

pub static FUNCTIONS: &[Function] = &[
    boolean("cidrcontains", 2..=2, contains),
    string("cidrhost", 2..=2, host),
    string("cidrnetmask", 1..=1, netmask),
    string("cidrsubnet", 3..=3, subnet),
    strings("cidrsubnets", 1..=MANY, consecutive_subnets),
];

/// Terraform reads `010` in an IPv4 address as ten, where `ipnet` refuses it.
fn prefix(args: &Arguments<'_>) -> Result<IpNet> {
    let without_zeros = |octet: &str| octet.parse::<u8>().map_or_else(|_| octet.to_owned(), |octet| octet.to_string());
    let text = args.text(0)?;
    let (address, length) = text.split_once('/').unwrap_or_default();
    let octets: Vec<String> = address.split('.').map(without_zeros).collect();
    let plain = format!("{}/{length}", octets.join("."));
    let network: IpNet = plain.parse().map_err(|_| error!("a prefix such as 10.0.0.0/16 is needed"))?;
    Ok(network.trunc())
}

fn integer(value: &Value) -> Result<BigInt> {
    value.to_number()?.to_integer().ok_or_else(|| error!("a whole number is needed, not a fraction"))
}

/// How many addresses a prefix of this `length` has, in the family of `network`.
fn size(network: IpNet, length: u8) -> BigInt {
    BigInt::from(1) << (network.max_prefix_len() - length)
}

fn address_at(network: IpNet, offset: &BigInt) -> Result<IpAddr> {
    let inside = offset.to_u128().filter(|_| *offset < size(network, network.prefix_len()));
    let offset = inside.ok_or_else(|| error!("the prefix has no room for that"))?;
    Ok(match network.network() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() + offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() + offset).into(),
    })
}

fn extended(network: IpNet, new_bits: &Value) -> Result<u8> {
    let length = u8::try_from(new_bits.to_index()?).ok().and_then(|bits| bits.checked_add(network.prefix_len()));
    length.filter(|length| *length <= network.max_prefix_len()).ok_or_else(|| error!("the prefix would be too long"))
}

fn contains(args: &Arguments<'_>) -> Result<Value> {
    let (outer, text) = (prefix(args)?, args.text(1)?);
    let inner = text.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse::<IpNet>());
    let inner = inner.map_err(|_| error!("an address or a prefix is needed"))?;
    if inner.max_prefix_len() != outer.max_prefix_len() {
        fail!("one is IPv4 and the other IPv6");
    }
    Ok(outer.contains(&inner).into())
}

/// A negative number counts from the end.
fn host(args: &Arguments<'_>) -> Result<Value> {
    let (network, number) = (prefix(args)?, integer(args.get(1))?);
    let offset = if number.is_negative() { size(network, network.prefix_len()) + number } else { number };
    Ok(address_at(network, &offset)?.to_string().into())
}

fn netmask(args: &Arguments<'_>) -> Result<Value> {
    match prefix(args)? {
        IpNet::V4(network) => Ok(network.netmask().to_string().into()),
        IpNet::V6(_) => fail!("IPv6 has no netmasks"),
    }
}

fn subnet(args: &Arguments<'_>) -> Result<Value> {
    let network = prefix(args)?;
    let length = extended(network, args.get(1))?;
    let first = address_at(network, &(integer(args.get(2))? * size(network, length)))?;
    Ok(format!("{first}/{length}").into())
}

fn consecutive_subnets(args: &Arguments<'_>) -> Result<Value> {
    let network = prefix(args)?;
    let (mut subnets, mut free_from) = (Vec::new(), BigInt::ZERO);
    for new_bits in args.rest() {
        let length = extended(network, new_bits)?;
        if length == network.prefix_len() {
            fail!("each subnet needs at least one more bit");
        }
        let size = size(network, length);
        let aligned = (free_from + &size - 1) / &size * &size;
        subnets.push(format!("{}/{length}", address_at(network, &aligned)?));
        free_from = aligned + size;
    }
    Ok(Value::strings(subnets))
}
