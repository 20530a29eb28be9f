//! What the code remembers besides each word's own past.

/// How many values, and how many steps, a field remembers.
const MAX_KNOWN: usize = 255;
const SEQUELS: usize = 1 << 13;
const LINKS: usize = 1 << 11;

/// What words learn from each other.
pub(super) struct Memory {
    /// By a hash of what came before, what came next.
    pub(super) sequels: Box<[i64; SEQUELS]>,
    /// By a cell's place: its last step, and a count of its misses. Place 0 is nobody's.
    steps: Box<[(i64, u8); LINKS]>,
    /// By a hash of a step, the place of the cell that made it last.
    makers: Box<[u16; LINKS]>,
    first_place: u16,
    cells: u16,
    /// The steps that another memory has yet to be told of.
    pub(super) news: Option<Vec<(u16, i64)>>,
}

fn zeros<T: Copy + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("it has that length"))
}

#[inline(always)]
fn hash(field: u64, word: i64, bits: u32) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    (field.wrapping_mul(ODD).wrapping_add(word as u64).wrapping_mul(ODD) >> (64 - bits)) as usize
}

/// Where [`Memory::sequels`] has what followed `word`.
#[inline(always)]
pub(super) fn sequel(field: u64, word: i64) -> usize {
    hash(field, word, SEQUELS.ilog2())
}

impl Memory {
    /// The first memory has news for the second, and their cells have different places.
    pub(super) fn pair() -> [Self; 2] {
        [(0, Some(Vec::new())), (LINKS as u16 / 2, None)].map(|(first_place, news)| Self {
            sequels: zeros(),
            steps: zeros(),
            makers: zeros(),
            first_place,
            cells: 0,
            news,
        })
    }

    /// The place of a new cell. They are given out in turn, and then again.
    pub(super) fn next_place(&mut self) -> u16 {
        self.cells = self.cells % (LINKS as u16 / 2 - 1) + 1;
        self.first_place + self.cells
    }

    #[inline(always)]
    pub(super) fn step_of(&self, place: u16) -> (i64, u8) {
        self.steps[usize::from(place) % LINKS]
    }

    #[inline(always)]
    pub(super) fn maker_of(&self, step: i64) -> u16 {
        self.makers[hash(0, step, LINKS.ilog2())]
    }

    #[inline(always)]
    pub(super) fn publish(&mut self, place: u16, step: i64) {
        let known = &mut self.steps[usize::from(place) % LINKS];
        *known = (step, known.1.wrapping_add(1));
        self.makers[hash(0, step, LINKS.ilog2())] = place;
    }
}

/// Numbers in their order, so that one near the last is quick to name.
pub(super) struct Known {
    sorted: Vec<i64>,
    /// Each new number costs one, and each use earns some. Noise soon runs out.
    pub(super) credit: u32,
}

impl Default for Known {
    fn default() -> Self {
        Self { sorted: Vec::new(), credit: 48 }
    }
}

impl Known {
    #[inline]
    pub(super) fn get(&self, position: usize) -> i64 {
        self.sorted.get(position).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn position(&self, number: i64) -> usize {
        self.sorted.partition_point(|&known| known < number)
    }

    pub(super) fn nearest(&self, number: i64) -> Option<usize> {
        let above = self.position(number);
        let near = above.saturating_sub(1)..self.sorted.len().min(above + 1);
        near.min_by_key(|&position| self.sorted[position].abs_diff(number))
    }

    #[inline]
    pub(super) fn add(&mut self, number: i64) {
        if self.credit > 0 && self.sorted.len() < MAX_KNOWN {
            self.credit -= 1;
            if let Err(position) = self.sorted.binary_search(&number) {
                self.sorted.insert(position, number);
            }
        }
    }
}
