//! Tampers with datagrams as the input says.

/// One order for each datagram. Once it is used up, they pass unchanged.
pub struct Script<'a>(pub &'a [u8]);

impl Script<'_> {
    pub fn byte(&mut self) -> usize {
        self.0.split_off_first().map_or(0, |&byte| byte.into())
    }

    fn place(&mut self) -> usize {
        self.byte() | self.byte() >> 5 << 8
    }

    fn bytes(&mut self) -> Vec<u8> {
        (0..self.byte() % 64).map(|_| self.byte() as u8).collect()
    }

    /// What arrives in place of a datagram.
    pub fn tamper(&mut self, mut datagram: Vec<u8>) -> Vec<Vec<u8>> {
        match self.byte() % 8 {
            1 => return Vec::new(),
            2 => return vec![self.bytes(), datagram.clone(), datagram],
            3 => datagram.truncate(self.place()),
            4 => {
                datagram.truncate(self.byte());
                datagram.extend(self.bytes());
            }
            5 | 6 => {
                let (at, mask) = (self.place() % datagram.len(), self.byte());
                datagram[at] ^= mask as u8;
            }
            _ => {}
        }
        vec![datagram]
    }
}
