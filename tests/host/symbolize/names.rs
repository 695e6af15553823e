// SPDX-License-Identifier: GPL-2.0
#![no_std]

pub struct Till<T>(T);

impl Till<[u8; 4]> {
    #[inline(never)]
    pub fn ring(&self) -> u8 { self.0[1] } // @ring
}
