//! Reads a byte map or a grid as a picture, and finds the cells in which two machines differ.

use retick::internal::analysis::Sight;
use retick::internal::schema::{Path, Schema, Value, ValueRef};

/// A plain list is a grid from so many cells on, and a list of rows from so many each way.
const MIN_CELLS: usize = 256;
const MIN_SIDE: usize = 8;
/// What every graphics card can hold. A larger grid shows one cell of several.
const MAX_SIDE: usize = 2048;
/// How wide a plain list may be said to be.
pub(crate) const MAX_WIDTH: usize = 1 << 16;

/// Which grid is shown.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub(crate) path: Path,
    /// Unless it is to be guessed.
    pub(crate) width: Option<usize>,
}

impl Choice {
    pub(crate) fn new(path: Path) -> Self {
        Self { path, width: None }
    }
}

pub(crate) struct Picture {
    pub(crate) width: usize,
    /// Whether the grid has rows, so that its width is no guess.
    pub(crate) has_rows: bool,
    /// Each machine's cells. One that is no number has a part of its hash.
    pub(crate) cells: [Option<Vec<f32>>; 2],
    /// The least and the greatest of them.
    pub(crate) range: [f32; 2],
    /// The positions of those that differ, in order.
    pub(crate) differing: Vec<usize>,
}

fn is_plain(cell: &ValueRef<'_>) -> bool {
    cell.to_f64().is_some() || cell.variant().is_some()
}

/// The length of its rows, if it is a list of lists of one length.
fn row_length(value: &ValueRef<'_>) -> Option<usize> {
    value.item_count().filter(|&rows| rows >= MIN_SIDE)?;
    let mut lengths =
        value.children().map(|row| row.value().item_count().filter(|_| row.name().is_none()));
    let first = lengths.next()??;
    (first >= MIN_SIDE && lengths.all(|length| length == Some(first))).then_some(first)
}

pub(super) fn is_grid(value: &ValueRef<'_>) -> bool {
    let is_list = |count| {
        count >= MIN_CELLS
            && value.children().next().is_some_and(|c| c.name().is_none() && is_plain(c.value()))
    };
    match value.item_count() {
        Some(count) => is_list(count) || row_length(value).is_some(),
        None if value.is_compound() => false,
        None => matches!(value.to_value(), Value::Bytes(bytes) if bytes.len() >= MIN_CELLS),
    }
}

/// The outermost grid that holds `field`.
pub(super) fn around(state: &ValueRef<'_>, field: &Path) -> Option<Path> {
    let outwards = std::iter::successors(Some(field.clone()), Path::parent);
    outwards.filter(|path| state.get(path).is_some_and(|value| is_grid(&value))).last()
}

/// Each cell as a number to draw, and as one to compare.
fn cells(grid: &ValueRef<'_>, has_rows: bool) -> Vec<(f32, u64)> {
    let cell = |cell: &ValueRef<'_>| match cell.to_f64() {
        // Above 2^53, equal floats may be different numbers.
        Some(number) if number.abs() < 9e15 => (number as f32, number.to_bits()),
        number => (number.unwrap_or((cell.digest() % 251) as f64) as f32, cell.digest()),
    };
    match grid.is_compound() {
        true if has_rows => grid
            .children()
            .flat_map(|row| row.value().children())
            .map(|c| cell(c.value()))
            .collect(),
        true => grid.children().map(|child| cell(child.value())).collect(),
        false => match grid.to_value() {
            Value::Bytes(bytes) => {
                bytes.into_iter().map(|byte| (byte.into(), byte.into())).collect()
            }
            _ => Vec::new(),
        },
    }
}

/// By a field beside it that says so, or else as near to a square as divides it.
fn guess_width(state: &ValueRef<'_>, path: &Path, count: usize) -> usize {
    let beside = path.parent().and_then(|parent| state.get(&parent));
    let stated = beside.iter().flat_map(ValueRef::children).find_map(|field| {
        let name = field.name()?.to_lowercase();
        let is_width =
            ["w", "cols", "columns", "side"].contains(&&*name) || name.ends_with("width");
        let width = field.value().to_f64().filter(|_| is_width)? as usize;
        (width > 1 && count.is_multiple_of(width)).then_some(width)
    });
    let root = count.isqrt().max(1);
    stated.or((root..=2 * root).find(|&width| count.is_multiple_of(width))).unwrap_or(root)
}

impl Picture {
    pub(super) fn new(
        schema: &Schema,
        sights: &[Option<Sight>; 2],
        choice: &Choice,
    ) -> Result<Self, String> {
        let states = sights.each_ref().map(|sight| Some(schema.value_ref(&sight.as_ref()?.state)));
        let grids = states.each_ref().map(|state| state.as_ref()?.get(&choice.path));
        let (Some(state), Some(grid)) =
            (states.iter().flatten().next(), grids.iter().flatten().next())
        else {
            return Err(format!("No machine has {} on this tick.", choice.path));
        };
        let rows = row_length(grid);
        let cells = grids.each_ref().map(|grid| Some(cells(grid.as_ref()?, rows.is_some())));
        let count = cells.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let differing = match &cells {
            [Some(left), Some(right)] if !schema.is_cosmetic(&choice.path) => (0..count)
                .filter(|&at| left.get(at).map(|c| c.1) != right.get(at).map(|c| c.1))
                .collect(),
            _ => Vec::new(),
        };
        let cells =
            cells.map(|cells| Some(cells?.into_iter().map(|(drawn, _)| drawn).collect::<Vec<_>>()));
        let finite = cells.iter().flatten().flatten().filter(|cell| cell.is_finite());
        let range = finite.fold([f32::MAX, f32::MIN], |[low, high], &c| [low.min(c), high.max(c)]);
        let width =
            rows.or(choice.width).unwrap_or_else(|| guess_width(state, &choice.path, count));
        let width = width.clamp(1, count.max(1));
        Ok(Self { width, has_rows: rows.is_some(), cells, range, differing })
    }

    pub(crate) fn height(&self) -> usize {
        self.cells.iter().flatten().map(Vec::len).max().unwrap_or(0).div_ceil(self.width).max(1)
    }

    /// One cell in so many is drawn, each way.
    pub(crate) fn stride(&self) -> usize {
        self.width.max(self.height()).div_ceil(MAX_SIDE)
    }

    /// The cell at `position`, as a path from the grid.
    pub(crate) fn name(&self, position: usize) -> String {
        let (row, column) = (position / self.width, position % self.width);
        match self.has_rows {
            true => format!("[{row}][{column}]"),
            false => format!("[{position}], at x {column}, y {row}"),
        }
    }
}
