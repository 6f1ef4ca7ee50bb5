//! What an EC2 instance type's name says about its hardware.

/// The traits of an instance type that decide which node image it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Machine {
    pub architecture: Architecture,
    pub accelerator: Option<Accelerator>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86,
    Arm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Accelerator {
    Nvidia,
    Neuron,
}

impl Machine {
    /// Follows EC2's naming scheme: series, generation, options, as in `c7gn`. It is the fallback
    /// for when EC2 cannot be asked.
    pub fn guess(instance_type: &str) -> Self {
        let family = instance_type.split(['.', '-']).next().unwrap_or_default();
        let mut parts = family.split(|c: char| c.is_ascii_digit());
        let series = parts.next().unwrap_or_default();
        let options = parts.next_back().unwrap_or_default();
        let is_graviton = options.starts_with('g') || family == "a1";
        Self {
            architecture: if is_graviton { Architecture::Arm } else { Architecture::X86 },
            accelerator: match series {
                // The one GPU family with AMD cards, which the standard image serves.
                _ if family == "g4ad" => None,
                "g" | "gr" | "p" => Some(Accelerator::Nvidia),
                "inf" | "trn" => Some(Accelerator::Neuron),
                _ => None,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Accelerator::{Neuron, Nvidia};
    use super::Architecture::{Arm, X86};
    use super::*;

    #[test]
    fn names_give_away_the_hardware() {
        for (name, architecture, accelerator) in [
            ("m6i.large", X86, None),
            ("m7i-flex.large", X86, None),
            ("c7gn.xlarge", Arm, None),
            ("t4g.small", Arm, None),
            ("g5.xlarge", X86, Some(Nvidia)),
            ("g5g.xlarge", Arm, Some(Nvidia)),
            ("inf2.xlarge", X86, Some(Neuron)),
        ] {
            assert_eq!(Machine::guess(name), Machine { architecture, accelerator }, "{name}");
        }
    }
}
