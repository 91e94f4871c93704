//! Random choices. Once the entropy is spent every draw gives its first, simplest answer.

use arbitrary::Unstructured;

pub struct Draw<'u, 'e>(&'u mut Unstructured<'e>);

impl<'u, 'e> Draw<'u, 'e> {
    pub fn new(entropy: &'u mut Unstructured<'e>) -> Self {
        Draw(entropy)
    }

    pub fn borrowed(&mut self) -> Draw<'_, 'e> {
        Draw(self.0)
    }

    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        self.0.int_in_range(low..=high).unwrap_or(low)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.choose_index(count).unwrap_or(0)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(256) * 100 / 256 + chance >= 100
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| self.pick(options))
    }

    pub fn weighted<T: Copy>(&mut self, options: &[(usize, T)]) -> T {
        // Two bytes, so that the remainder is close to uniform.
        let mut rest =
            usize::from(self.0.arbitrary::<u16>().unwrap_or(0)) % options.iter().map(|option| option.0).sum::<usize>();
        let chosen = options.iter().find(|(weight, _)| rest.checked_sub(*weight).map(|less| rest = less).is_none());
        chosen.expect("the weights add up").1
    }

    /// A number of `bits` bits: small, at an edge, next to a power of two, or anything.
    pub fn integer(&mut self, bits: u32) -> i64 {
        let value = match self.below(8) {
            0..=2 => self.between(-2, 9).into(),
            3 => (1i64 << (bits - 1)).wrapping_add(self.between(-2, 1).into()),
            4 => (1i64 << self.below(bits as usize))
                .wrapping_add(self.between(-1, 1).into())
                .wrapping_mul(self.pick(&[1, -1])),
            5 => self.pick(&[
                127,
                128,
                -128,
                -129,
                255,
                256,
                32767,
                32768,
                -32768,
                65535,
                65536,
                31,
                32,
                63,
                64,
                0xffff_ffff,
            ]),
            6 => self.between(-3000, 3000).into(),
            _ => self.0.arbitrary().unwrap_or(0),
        };
        value << (64 - bits) >> (64 - bits)
    }

    /// Mostly ordinary values, since NaN and the infinities swallow whatever they meet.
    pub fn real(&mut self) -> f64 {
        let limits = [
            f32::MAX.into(),
            f32::MIN_POSITIVE.into(),
            1e-45,
            f64::MAX,
            5e-324,
            2f64.powi(31),
            -(2f64.powi(63)),
            2f64.powi(63),
        ];
        match self.below(16) {
            0..=3 => self.pick(&[1.0, 2.0, 0.0, -1.0, 0.5, -0.0]),
            4 => self.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]),
            5 => self.pick(&limits),
            6 => self.integer(64) as f64,
            _ => f64::from(self.between(-30000, 30000)) / self.pick(&[7.0, 64.0, 1000.0]),
        }
    }
}
