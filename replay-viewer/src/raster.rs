//! Fills egui's triangles on the CPU, for pictures without a display.

use std::collections::HashMap;
use std::io::Write;

use egui::epaint::{Primitive, Vertex};
use egui::{
    ClippedPrimitive, Color32, ColorImage, ImageData, Pos2, Rect, TextureId, TexturesDelta,
};

/// Corners snap to so many steps a pixel. In integers, triangles that share an
/// edge agree exactly on which of them covers a pixel on it.
const SUBPIXELS: i64 = 256;
/// Samples snap to so many steps a texel.
const SUBTEXELS: f32 = 16.0;

/// The textures that egui has sent so far.
#[derive(Default)]
pub(crate) struct Raster {
    textures: HashMap<TextureId, ColorImage>,
}

impl Raster {
    pub(crate) fn update(&mut self, mut delta: TexturesDelta) {
        for (id, changes) in delta.set.drain() {
            for change in changes {
                let ImageData::Color(patch) = &change.image;
                match (change.pos, self.textures.get_mut(&id)) {
                    (Some([x, y]), Some(texture)) => {
                        let width = texture.width();
                        for (row, pixels) in patch.pixels().chunks(patch.width().max(1)).enumerate()
                        {
                            let start = (y + row) * width + x;
                            texture.pixels_mut()[start..][..pixels.len()].copy_from_slice(pixels);
                        }
                    }
                    _ => drop(self.textures.insert(id, ColorImage::clone(patch))),
                }
            }
        }
        delta.clear();
    }

    /// Paints at one pixel a point.
    pub(crate) fn paint(&self, size: [usize; 2], primitives: &[ClippedPrimitive]) -> ColorImage {
        let mut image = ColorImage::filled(size, Color32::BLACK);
        let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(size[0] as f32, size[1] as f32));
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            if let Primitive::Mesh(mesh) = primitive
                && let Some(texture) = self.textures.get(&mesh.texture_id)
            {
                for corners in mesh.triangles() {
                    let corners = corners.map(|corner| mesh.vertices[corner as usize]);
                    fill(&mut image, clip_rect.intersect(whole), corners, texture);
                }
            }
        }
        image
    }
}

fn fill(image: &mut ColorImage, clip: Rect, mut corners: [Vertex; 3], texture: &ColorImage) {
    let snap = |value: f32| (value.clamp(-1e6, 1e6) * SUBPIXELS as f32).round() as i64;
    let place = |corners: &[Vertex; 3]| corners.map(|c| [snap(c.pos.x), snap(c.pos.y)]);
    let side = |a: [i64; 2], b: [i64; 2], p: [i64; 2]| {
        (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])
    };
    let [a, b, c] = place(&corners);
    let area = side(a, b, c);
    if area < 0 {
        corners.swap(1, 2);
    }
    let [a, b, c] = place(&corners);
    let edges = [(b, c), (c, a), (a, b)];
    // Of two triangles on one edge, the one in which it runs this way owns it.
    let least = edges.map(|(from, to)| i64::from([from[1], from[0]] < [to[1], to[0]]));

    let bounds = Rect::from_points(&corners.map(|corner| corner.pos)).expand(1.0).intersect(clip);
    if area == 0 || !bounds.is_positive() {
        return;
    }
    let (width, is_flat) =
        (image.width(), corners[0].uv == corners[1].uv && corners[1].uv == corners[2].uv);
    let flat = is_flat.then(|| sample(texture, corners[0].uv));
    for y in bounds.top().round() as usize..bounds.bottom().round() as usize {
        for x in bounds.left().round() as usize..bounds.right().round() as usize {
            let center = [x, y].map(|value| value as i64 * SUBPIXELS + SUBPIXELS / 2);
            let sides = edges.map(|(from, to)| side(from, to, center));
            if (0..3).any(|edge| sides[edge] < least[edge]) {
                continue;
            }
            let weights = sides.map(|side| side as f32 / area.abs() as f32);
            let mix =
                |of: &dyn Fn(&Vertex) -> f32| (0..3).map(|i| weights[i] * of(&corners[i])).sum();
            let texel = flat
                .unwrap_or_else(|| sample(texture, Pos2::new(mix(&|v| v.uv.x), mix(&|v| v.uv.y))));
            let over: [f32; 4] = std::array::from_fn(|i| mix(&|v| v.color[i].into()) * texel[i]);
            let under = &mut image.pixels_mut()[y * width + x];
            let [r, g, b] = std::array::from_fn(|i| {
                (over[i] + f32::from(under[i]) * (1.0 - over[3] / 255.0) + 0.5) as u8
            });
            *under = Color32::from_rgb(r, g, b);
        }
    }
}

/// Bilinear, premultiplied, and from 0 to 1.
fn sample(texture: &ColorImage, uv: Pos2) -> [f32; 4] {
    let [width, height] = texture.resolution();
    // Unrounded, a pixel would depend on where in the atlas its glyph happens to lie.
    let snap = |at: f32| ((at - 0.5).max(0.0) * SUBTEXELS).round() / SUBTEXELS;
    let [x, y] = [uv.x * width as f32, uv.y * height as f32].map(snap);
    let texel = |right: usize, down: usize| {
        let (x, y) = ((x as usize + right).min(width - 1), (y as usize + down).min(height - 1));
        texture.pixels()[y * width + x]
    };
    let rows = [0, 1].map(|down| [0, 1].map(|right| texel(right, down)));
    std::array::from_fn(|i| {
        let [top, bottom] =
            rows.map(|[a, b]| egui::lerp(f32::from(a[i])..=f32::from(b[i]), x.fract()));
        egui::lerp(top..=bottom, y.fract()) / 255.0
    })
}

pub(crate) fn write_png(image: &ColorImage, out: impl Write) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(out, image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgb);
    let bytes: Vec<_> = image.pixels().iter().flat_map(|p| [p.r(), p.g(), p.b()]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    writer.finish()
}

#[cfg(test)]
mod tests {
    use egui::{Mesh, pos2};

    use super::*;

    #[test]
    fn a_translucent_square_has_no_seam_and_keeps_to_its_clip() {
        let mut mesh = Mesh::default();
        let square = Rect::from_min_max(pos2(0.0, 0.0), pos2(8.0, 8.0));
        mesh.add_colored_rect(square, Color32::from_rgba_premultiplied(100, 0, 0, 100));
        let white = ColorImage::filled([1, 1], Color32::WHITE);
        let raster = Raster { textures: [(mesh.texture_id, white)].into() };
        let clip_rect = square.with_max_y(6.0);
        let image = raster
            .paint([8, 8], &[ClippedPrimitive { clip_rect, primitive: Primitive::Mesh(mesh) }]);
        assert_eq!(image.pixels()[..48], [Color32::from_rgb(100, 0, 0); 48]);
        assert_eq!(image.pixels()[48..], [Color32::BLACK; 16]);
    }
}
